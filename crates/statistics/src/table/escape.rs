//! Keeps names as text in each kind of table.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    /// Only control characters, as every kind does.
    Plain,
    Csv,
    Html,
    Latex,
    /// Character references, which Markdown and the wikis all read.
    Wiki,
}

impl Escape {
    pub fn apply(self, text: &str) -> String {
        if self == Self::Csv {
            return csv_field(text);
        }
        let mut escaped = String::new();
        for character in text.chars() {
            match (self, character) {
                (_, control) if control.is_control() => escaped.push('?'),
                (Self::Html | Self::Wiki, '&') => escaped.push_str("&amp;"),
                (Self::Html | Self::Wiki, '<') => escaped.push_str("&lt;"),
                (Self::Html | Self::Wiki, '>') => escaped.push_str("&gt;"),
                (Self::Html, '"') => escaped.push_str("&quot;"),
                (Self::Html, '\'') => escaped.push_str("&#x27;"),
                (Self::Wiki, '|' | '[' | '{' | '*' | '`' | '\\' | '!') => {
                    escaped += &format!("&#{};", u32::from(character));
                }
                (Self::Latex, '&' | '%' | '$' | '#' | '_' | '{' | '}') => {
                    escaped.extend(['\\', character])
                }
                (Self::Latex, '^') => escaped.push_str(r"\^{}"),
                (Self::Latex, '~') => escaped.push_str(r"\textasciitilde{}"),
                (Self::Latex, '\\') => escaped.push_str(r"\textbackslash{}"),
                (Self::Latex, '<' | '>') => escaped += &format!(r"\ensuremath{{{character}}}"),
                _ => escaped.push(character),
            }
        }
        escaped
    }

    /// Whether columns are lined up by the text as written, and not as it will be shown.
    pub fn comes_before_padding(self) -> bool {
        !matches!(self, Self::Html | Self::Latex)
    }
}

/// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
pub fn csv_field(text: &str) -> String {
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        "'"
    } else {
        ""
    };
    match text.contains([',', '"', '\n', '\r']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")),
        false => format!("{guard}{text}"),
    }
}
