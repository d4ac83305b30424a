//! Splits textual IR into tokens, so that a rewrite never touches a string, a name or a comment.

#[derive(Clone, Copy)]
pub struct Tokens<'t>(pub &'t [u8]);

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$-+%@!#\\".contains(&byte)
}

impl<'t> Iterator for Tokens<'t> {
    type Item = &'t [u8];

    /// A word with its sigil, a string, a comment, or any other single byte.
    fn next(&mut self) -> Option<&'t [u8]> {
        let text = self.0;
        let until = |end: u8| text[1..].iter().position(|&byte| byte == end);
        let length = match *text.first()? {
            b'"' => until(b'"').map(|at| at + 2),
            b';' => until(b'\n').map(|at| at + 1),
            first if is_in_word(first) => text.iter().position(|&byte| !is_in_word(byte)),
            _ => Some(1),
        };
        let token;
        (token, self.0) = text.split_at(length.unwrap_or(text.len()));
        Some(token)
    }
}

impl<'t> Tokens<'t> {
    /// Takes `expected` if it comes next.
    pub fn take_text(&mut self, expected: &[u8]) -> bool {
        let rest = self.0.strip_prefix(expected);
        self.0 = rest.unwrap_or(self.0);
        rest.is_some()
    }

    /// Takes one item of a list, up to the comma or the bracket that ends it.
    pub fn take_item(&mut self) -> &'t [u8] {
        let (start, mut depth) = (self.0, 0usize);
        loop {
            let before = *self;
            match self.next() {
                Some(b"(" | b"[" | b"{" | b"<") => depth += 1,
                Some(b")" | b"]" | b"}" | b">") if depth > 0 => depth -= 1,
                Some(b",") if depth > 0 => {}
                Some(b")" | b"]" | b"}" | b">" | b",") | None => {
                    *self = before;
                    return start[..start.len() - self.0.len()].trim_ascii();
                }
                Some(_) => {}
            }
        }
    }

    /// Takes a list in parentheses, if one comes next, and gives its items.
    pub fn take_list(&mut self) -> Option<Vec<&'t [u8]>> {
        let (mut rest, mut items) = (*self, Vec::new());
        rest.take_text(b"(").then_some(())?;
        loop {
            items.push(rest.take_item());
            if !rest.take_text(b",") {
                rest.take_text(b")").then_some(())?;
                *self = rest;
                return Some(items);
            }
        }
    }
}
