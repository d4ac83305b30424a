//! Finds lines and metadata nodes in a module's text, as LLVM prints it.
//!
//! Invariant: what is missing or has another shape gives `None`.

use crate::SourceFile;

/// Where each line and each numbered node starts.
#[derive(Debug)]
pub(super) struct Offsets {
    lines: Vec<usize>,
    nodes: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
pub(super) struct Text<'a> {
    pub whole: &'a str,
    pub offsets: &'a Offsets,
}

/// What follows `!N = `.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    text: Text<'a>,
    body: &'a str,
}

impl Offsets {
    pub fn new(whole: &str) -> Self {
        let (mut lines, mut nodes, mut start) = (Vec::new(), Vec::new(), 0);
        for line in whole.split_inclusive('\n') {
            if let Some(number) = node_number(line) {
                nodes.resize(nodes.len().max(number + 1), None);
                nodes[number] = Some(start);
            }
            lines.push(start);
            start += line.len();
        }
        Self { lines, nodes }
    }
}

fn node_number(reference: &str) -> Option<usize> {
    let mut numbers = reference
        .strip_prefix('!')?
        .split(|next: char| !next.is_ascii_digit());
    numbers.next()?.parse().ok()
}

impl<'a> Text<'a> {
    /// From line `number`, counted from 1, to the end.
    pub fn lines_from(self, number: u32) -> impl Iterator<Item = &'a str> + Clone {
        let start = self.offsets.lines.get((number as usize).wrapping_sub(1));
        self.whole[*start.unwrap_or(&self.whole.len())..].lines()
    }

    /// `reference` starts with `!N`.
    pub fn node(self, reference: &str) -> Option<Node<'a>> {
        let start = (*self.offsets.nodes.get(node_number(reference)?)?)?;
        let (_, body) = self.whole[start..].lines().next()?.split_once(" = ")?;
        Some(Node {
            text: self,
            body: body.trim_start_matches("distinct "),
        })
    }

    /// The `!dbg` of an instruction or a global.
    pub fn attached(self, line: &str) -> Option<Node<'a>> {
        self.node(line.rsplit_once(" !dbg ")?.1)
    }
}

impl<'a> Node<'a> {
    pub fn is(self, kind: &str) -> bool {
        (self.body.split_once('(')).is_some_and(|(name, _)| name.strip_prefix('!') == Some(kind))
    }

    pub fn field(self, key: &str) -> Option<&'a str> {
        let mut fields = items(self.body.split_once('(')?.1);
        fields.find_map(|field| field.strip_prefix(key)?.strip_prefix(": "))
    }

    pub fn number<T: std::str::FromStr>(self, key: &str) -> Option<T> {
        self.field(key)?.parse().ok()
    }

    pub fn string(self, key: &str) -> Option<String> {
        Some(unquote(self.field(key)?))
    }

    pub fn child(self, key: &str) -> Option<Self> {
        self.text.node(self.field(key)?)
    }

    /// The nodes of the list under `key`.
    pub fn children(self, key: &str) -> impl Iterator<Item = Self> {
        let list = self
            .child(key)
            .and_then(|list| list.body.strip_prefix("!{"));
        items(list.unwrap_or_default()).filter_map(move |item| self.text.node(item))
    }

    pub fn file(self) -> Option<SourceFile> {
        let file = self.child("file")?;
        Some(SourceFile {
            name: file.string("filename")?,
            directory: file.string("directory").unwrap_or_default(),
        })
    }
}

/// Splits at the commas outside quotes and brackets, up to the bracket that closes the list.
pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(list);
    std::iter::from_fn(move || {
        let (text, mut depth, mut is_quoted) = (rest.take()?, 0_usize, false);
        for (position, byte) in text.bytes().enumerate() {
            match byte {
                b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'(' | b'{' | b'[' => depth += 1,
                b')' | b'}' | b']' if depth > 0 => depth -= 1,
                b')' | b'}' | b']' | b',' if depth == 0 => {
                    rest = (byte == b',').then(|| &text[position + 1..]);
                    return Some(text[..position].trim());
                }
                _ => {}
            }
        }
        Some(text.trim())
    })
}

/// LLVM writes a backslash as `\\`, and any other special byte as `\XX`.
pub(super) fn unquote(quoted: &str) -> String {
    let mut rest = quoted.trim_matches('"').as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let code = || u8::from_str_radix(str::from_utf8(rest.get(1..3)?).ok()?, 16).ok();
        let (byte, length) = match first {
            b'\\' => code().map_or((first, 2), |byte| (byte, 3)),
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = rest.get(length..).unwrap_or_default();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
