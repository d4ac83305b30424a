//! Numbers and the program's text as the page shows them.

use klee_support::records::coverage::Share;
use klee_support::text::printable;

pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        grouped(count),
        if count == 1 { "" } else { "s" }
    )
}

pub fn percent(share: Share) -> String {
    share
        .percent()
        .map_or("–".to_owned(), |percent| format!("{percent}%"))
}

pub fn duration(seconds: f64) -> String {
    let rounded = |value: f64| (value * 10.0).round() / 10.0;
    match seconds {
        0.0 => "0".to_owned(),
        ..0.001 => format!("{:.0} µs", seconds * 1e6),
        ..1.0 => format!("{} ms", rounded(seconds * 1e3)),
        ..120.0 => format!("{} s", rounded(seconds)),
        ..7200.0 => format!("{} min", rounded(seconds / 60.0)),
        _ => format!("{} h", rounded(seconds / 3600.0)),
    }
}

/// One line of source, with its tabs and no other control character.
pub fn code(line: &str) -> String {
    line.split('\t')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\t")
}

pub fn lines(text: &str) -> String {
    text.lines().map(code).collect::<Vec<_>>().join("\n")
}
