//! A rough lexer of C, for the few questions that need no parser.

/// The words and signs of `text`, without comments, strings and character constants. Each is a slice
/// of `text`.
pub(super) fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let through = |end: &str, from: usize| {
            (text[from..].find(end)).map_or(text.len(), |at| from + at + end.len())
        };
        let length = if text.starts_with("/*") {
            through("*/", 2)
        } else if text.starts_with("//") {
            through("\n", 2)
        } else if first == '"' || first == '\'' {
            let mut is_escaped = false;
            let end = text[1..].find(|next| {
                let is_end = !is_escaped && (next == first || next == '\n');
                is_escaped = !is_escaped && next == '\\';
                is_end
            });
            end.map_or(text.len(), |at| at + 2)
        } else {
            let word = text.find(|next| !is_in_name(next)).unwrap_or(text.len());
            let length = word.max(first.len_utf8());
            tokens.extend((!first.is_whitespace()).then_some(&text[..length]));
            length
        };
        text = &text[length..];
    }
    tokens
}

pub(super) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
