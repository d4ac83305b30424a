//! Keeps names as text in each kind of table.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    /// Replaces control characters, as every kind but CSV does, and nothing else.
    Plain,
    Csv,
    Html,
    Latex,
    /// Character references, which Markdown and the wikis all read.
    Wiki,
}

impl Escape {
    pub fn apply(self, text: &str) -> String {
        let visible = || text.replace(char::is_control, "?");
        match self {
            Self::Plain => visible(),
            Self::Csv => csv_field(text),
            Self::Html => html_escape::encode_quoted_attribute(&visible()).into(),
            Self::Latex => visible().chars().map(for_latex).collect(),
            Self::Wiki => (html_escape::encode_text(&visible()).chars().map(for_wiki)).collect(),
        }
    }

    /// Whether columns are lined up by the text as written, and not as it will be shown.
    pub fn comes_before_padding(self) -> bool {
        !matches!(self, Self::Html | Self::Latex)
    }
}

fn for_wiki(character: char) -> String {
    match character {
        '|' | '[' | '{' | '*' | '`' | '\\' | '!' => format!("&#{};", u32::from(character)),
        _ => character.into(),
    }
}

fn for_latex(character: char) -> String {
    match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!(r"\{character}"),
        '^' => r"\^{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '\\' => r"\textbackslash{}".into(),
        '<' | '>' => format!(r"\ensuremath{{{character}}}"),
        _ => character.into(),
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
