//! Reads LLVM's text as lines, in which only the names are understood.

use std::collections::BTreeMap;

/// These say where the source is, or guide an optimiser.
const HINTS: [&str; 2] = [", !llvm.loop ", ", !srcloc "];

/// The lines of each function, variable, type, group of attributes and node of metadata.
pub(super) type Globals<'t> = BTreeMap<&'t str, Vec<&'t str>>;

/// Splits a line of LLVM's text so that each name, with its sign, is a piece. Drops a comment.
pub(super) fn pieces(line: &str) -> Vec<&str> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || "-$._".contains(it);
    let quoted_length = |text: &str| text[1..].find('"').map_or(text.len(), |end| end + 2);
    let (mut found, mut rest) = (Vec::new(), line);
    while let Some(first) = rest.chars().next().filter(|it| *it != ';') {
        let length = match first {
            '"' => quoted_length(rest),
            '%' | '@' if rest[1..].starts_with('"') => 1 + quoted_length(&rest[1..]),
            '%' | '@' | '#' | '!' => {
                1 + rest[1..]
                    .find(|it| !is_in_name(it))
                    .unwrap_or(rest.len() - 1)
            }
            _ => rest
                .find(['"', '%', '@', '#', '!', ';'])
                .unwrap_or(rest.len()),
        };
        found.push(&rest[..length]);
        rest = &rest[length..];
    }
    found
}

/// The name that an instruction or a global defines, and the rest of it.
pub(super) fn definition(line: &str) -> Option<(&str, &str)> {
    let name = *pieces(line).first()?;
    Some((name, line[name.len()..].strip_prefix(" = ")?))
}

pub(super) fn globals(text: &str) -> Globals<'_> {
    let (mut globals, mut lines) = (BTreeMap::new(), text.lines());
    while let Some(line) = lines.next() {
        let line = line.strip_prefix("attributes ").unwrap_or(line);
        let mut own = vec![line];
        if line.starts_with("define ") {
            own.extend(lines.by_ref().take_while(|it| *it != "}"));
        }
        let function = || pieces(line).into_iter().find(|it| it.starts_with('@'));
        let name = definition(line).map(|it| it.0).or_else(function);
        globals.extend(name.map(|name| (name, own)));
    }
    globals
}

pub(super) fn is_local(piece: &str, globals: &Globals) -> bool {
    piece.starts_with('%') && !globals.contains_key(piece)
}

pub(super) fn parameters<'t>(head: &'t str, globals: &Globals) -> Vec<&'t str> {
    Vec::from_iter(pieces(head).into_iter().filter(|it| is_local(it, globals)))
}

/// The name of the block, if the line of a [`body`] starts one.
pub(super) fn label(line: &str) -> Option<&str> {
    line.strip_suffix(':')
}

/// The instructions of a function, without comments and hints. Each block starts with `%NAME:`.
pub(super) fn body(function: &[&str], globals: &Globals) -> Vec<String> {
    let mut found = Vec::new();
    if function[1].starts_with(' ') {
        let parameters = parameters(function[0], globals).into_iter();
        let unnamed = parameters.filter(|it| it[1..].parse::<u32>().is_ok());
        found.push(format!("%{}:", unnamed.count()));
    }
    for line in function[1..].iter().filter(|it| !it.is_empty()) {
        let mut text = pieces(line).concat().trim().to_owned();
        for hint in HINTS {
            if let Some((before, after)) = text.rsplit_once(hint) {
                text = format!("{before}{}", &after[pieces(after)[0].len()..]);
            }
        }
        found.push(match line.starts_with(' ') {
            true => text,
            false => format!("%{text}"),
        });
    }
    found
}
