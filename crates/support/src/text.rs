//! Text that users wrote, and text that users read.
//!
//! Invariant: a file with a byte-order mark, CRLF line ends or no final newline reads exactly like
//! a clean one.

use std::path::Path;
use std::{fs, io};

/// The UTF-8 byte-order mark, for readers that stream.
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Drops a leading byte-order mark, turns CRLF into LF and ends the last line.
pub fn normalise(bytes: &[u8]) -> Vec<u8> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let mut clean = Vec::with_capacity(bytes.len() + 1);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        clean.extend_from_slice(line.strip_suffix(b"\r").unwrap_or(line));
        clean.push(b'\n');
    }
    clean
}

/// Reads and [normalises](normalise) a file in any encoding that extends ASCII.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    Ok(normalise(&fs::read(path)?))
}

/// Reads and [normalises](normalise) a file; bytes that are not UTF-8 become U+FFFD.
pub fn read_to_string(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// The lines of `text` that are not blank, without the white space around them.
pub fn trimmed_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

/// `text` on one line, with every character that could steer a terminal or reorder the line
/// written as an escape.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => safe.push_str("\\n"),
            '\r' => safe.push_str("\\r"),
            '\t' => safe.push_str("\\t"),
            '\0'..='\x1f' | '\x7f' => safe += &format!("\\x{:02x}", u32::from(character)),
            '\u{80}'..='\u{9f}'
            | '\u{61c}'
            | '\u{200e}'..='\u{200f}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => safe += &format!("\\u{:04x}", u32::from(character)),
            _ => safe.push(character),
        }
    }
    safe
}

/// Like [`printable`], but line ends and tabs stay, and a byte that is not UTF-8 is escaped too.
pub fn printable_lines(bytes: &[u8]) -> String {
    let mut safe = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for part in chunk.valid().split_inclusive(['\n', '\t']) {
            let text = part.trim_end_matches(['\n', '\t']);
            safe += &printable(text);
            safe += &part[text.len()..];
        }
        safe.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    safe
}

/// `text` as the content of an XML element or of an attribute in double quotes. Control characters,
/// most of which XML cannot hold, become `replacement`.
pub fn for_xml(text: &str, replacement: &str) -> String {
    let is_unwritable = |next: char| next.is_control() || matches!(next, '\u{fffe}' | '\u{ffff}');
    html_escape::encode_double_quoted_attribute(&text.replace(is_unwritable, replacement)).into()
}

/// Describes an I/O error as C's `strerror` does, without Rust's "(os error N)".
pub fn reason(error: &io::Error) -> String {
    let description = error.to_string();
    match description.rsplit_once(" (os error ") {
        Some((reason, _)) => reason.to_owned(),
        None => description,
    }
}

/// [`fs::write`], with an error that names the file and is ready to be shown.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    fs::write(path, content).map_err(|error| {
        io::Error::other(format!(
            "cannot write {}: {}",
            path.display(),
            reason(&error)
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn untidy_files_read_like_clean_ones() {
        let cases: [(&[u8], &[u8]); 6] = [
            (b"", b""),
            (b"a\nb\n", b"a\nb\n"),
            (b"a\nb", b"a\nb\n"),
            (b"a\r\n\r\nb\r\n", b"a\n\nb\n"),
            (b"\xef\xbb\xbfa\r\n", b"a\n"),
            (b"a\rb\xff\n", b"a\rb\xff\n"),
        ];
        for (input, expected) in cases {
            assert_eq!(normalise(input), expected, "{}", input.escape_ascii());
        }
    }

    #[test]
    fn blank_lines_are_skipped() {
        let lines: Vec<_> = trimmed_lines(b" A=1 \n\n \t\nB= 2\n").collect();
        assert_eq!(lines, [&b"A=1"[..], b"B= 2"]);
    }

    #[test]
    fn only_line_ends_and_tabs_stay_raw() {
        let safe = printable_lines(b"a\t\x1b[2J\r\n\xff\xc3\xa9\xc2\x9b\n");
        assert_eq!(safe, "a\t\\x1b[2J\\r\n\\xff\u{e9}\\u009b\n");
    }

    #[test]
    fn reasons_carry_no_error_number() {
        assert_eq!(reason(&io::Error::from_raw_os_error(17)), "File exists");
    }
}
