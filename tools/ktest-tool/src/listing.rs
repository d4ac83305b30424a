//! The default output. Scripts parse it, so it follows KLEE's down to Python's `repr`.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use klee_support::ktest::KTest;

pub fn render(path: &Path, test: &KTest, trim_zeros: bool) -> String {
    let arguments: Vec<_> = test.args.iter().map(|word| quote_text(word)).collect();
    let mut listing = format!(
        "ktest file : {}\nargs       : [{}]\nnum objects: {}\n",
        quote_text(path.as_os_str().as_bytes()),
        arguments.join(", "),
        test.objects.len(),
    );
    let index_width = test.objects.len().saturating_sub(1).to_string().len();
    for (index, object) in test.objects.iter().enumerate() {
        let mut row = |label: &str, value: String| {
            listing += &format!("object {index:index_width$}: {label:4}: {value}\n");
        };
        let bytes = shown_bytes(&object.bytes, trim_zeros);
        row("name", quote_name(&object.name));
        row("size", object.bytes.len().to_string());
        row("data", quote_bytes(bytes));
        row("hex", format!("0x{}", hex::encode(bytes)));
        if let Some((signed, unsigned)) = integers(&object.bytes) {
            row("int", signed.to_string());
            row("uint", unsigned.to_string());
        }
        row("text", bytes.iter().copied().map(visible).collect());
    }
    listing
}

pub fn shown_bytes(mut bytes: &[u8], trim_zeros: bool) -> &[u8] {
    while trim_zeros && let [rest @ .., 0] = bytes {
        bytes = rest;
    }
    bytes
}

/// The signed and unsigned readings of an object that has an integer's size.
fn integers(bytes: &[u8]) -> Option<(i64, u64)> {
    if !matches!(bytes.len(), 1 | 2 | 4 | 8) {
        return None;
    }
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    let unused_bits = 64 - 8 * bytes.len();
    let signed = i64::from_le_bytes(word) << unused_bits >> unused_bits;
    Some((signed, u64::from_le_bytes(word)))
}

fn visible(byte: u8) -> char {
    match byte {
        b' '..=b'~' => byte.into(),
        _ => '.',
    }
}

fn quote_bytes(bytes: &[u8]) -> String {
    let quote = quote_for(bytes);
    let mut quoted = format!("b{quote}");
    for &byte in bytes {
        push_byte(&mut quoted, byte, quote);
    }
    quoted.push(quote);
    quoted
}

/// Like [`quote_bytes`], except that printable UTF-8 stays as it is.
fn quote_text(text: &[u8]) -> String {
    let quote = quote_for(text);
    let mut quoted = String::from(quote);
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            match u8::try_from(character) {
                Ok(byte) if byte.is_ascii() || character.is_control() => {
                    push_byte(&mut quoted, byte, quote);
                }
                _ => quoted.push(character),
            }
        }
        for &byte in chunk.invalid() {
            push_byte(&mut quoted, byte, quote);
        }
    }
    quoted.push(quote);
    quoted
}

/// A name is not a `repr`: only what would break the line or the terminal is escaped.
fn quote_name(name: &[u8]) -> String {
    let mut quoted = String::from("'");
    for character in String::from_utf8_lossy(name).chars() {
        if character.is_control() {
            quoted.extend(character.escape_default());
        } else {
            quoted.push(character);
        }
    }
    quoted + "'"
}

fn quote_for(bytes: &[u8]) -> char {
    if bytes.contains(&b'\'') && !bytes.contains(&b'"') {
        '"'
    } else {
        '\''
    }
}

fn push_byte(quoted: &mut String, byte: u8, quote: char) {
    match byte {
        // Rust escapes both kinds of quote, and Python only the enclosing one.
        b'\'' | b'"' if char::from(byte) != quote => quoted.push(byte.into()),
        _ => quoted.extend(byte.escape_ascii().map(char::from)),
    }
}
