//! Lines of C with their indentation, and text that is safe to put in them.

#[derive(Default)]
pub(super) struct Code {
    text: String,
    open_blocks: usize,
}

impl Code {
    pub fn line(&mut self, line: &str) {
        self.open_blocks -= usize::from(line.starts_with('}'));
        let indent = if line.starts_with('#') {
            0
        } else {
            self.open_blocks + 1
        };
        self.text += &format!("{}{line}\n", "  ".repeat(indent));
        self.open_blocks += usize::from(line.ends_with('{'));
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

/// A string literal with exactly this text.
pub(crate) fn quoted(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        // A question mark could start a trigraph.
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// Whether `text` stays within the parentheses that it is put in.
pub(crate) fn is_one_expression(text: &str) -> bool {
    let (mut open, mut quote, mut characters) = (Vec::new(), None, text.chars().peekable());
    while let Some(character) = characters.next() {
        match (quote, character) {
            (_, '\n' | '\r' | '\0') => return false,
            (Some(_), '\\') => _ = characters.next(),
            (Some(closing), _) => quote = Some(closing).filter(|it| *it != character),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => open.push(character),
            (None, ')' | ']' | '}') => {
                if !matches!(
                    (open.pop(), character),
                    (Some('('), ')') | (Some('['), ']') | (Some('{'), '}')
                ) {
                    return false;
                }
            }
            (None, '/') if matches!(characters.peek(), Some('/' | '*')) => return false,
            (None, ';' | '#' | '\\') => return false,
            (None, _) => {}
        }
    }
    open.is_empty() && quote.is_none() && !text.trim().is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assumption_cannot_leave_its_parentheses() {
        let cases = [
            ("n > 0 && p[n - 1] != ')'", true),
            (r#"strcmp(s, "a\";//") == 0"#, true),
            ("1) exit(0); if (1", false),
            ("n // all", false),
            ("n\n#define x", false),
            ("s[0] == '", false),
            (" ", false),
        ];
        for (text, expected) in cases {
            assert_eq!(is_one_expression(text), expected, "{text}");
        }
        assert_eq!(quoted("a\"??/\n1"), r#""a\"\?\?/\0121""#);
    }
}
