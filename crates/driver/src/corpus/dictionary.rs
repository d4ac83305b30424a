//! Dictionaries in the format of libFuzzer and AFL: a word in quotes on each line, with an optional
//! name before it, and the escapes `\\`, `\"` and `\xAB`.

use std::path::Path;

use klee_support::text;

use crate::error::{DriverError, OrCannot, Result};

pub(super) fn read(path: &Path) -> Result<Vec<Vec<u8>>> {
    let content = text::read(path).or_cannot("read", path)?;
    parse(&content).map_err(|problem| DriverError::malformed(path, problem))
}

fn parse(content: &[u8]) -> std::result::Result<Vec<Vec<u8>>, String> {
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with(b"#"))
        .map(|(number, line)| word_of(line).map_err(|problem| format!("line {number} {problem}")))
        .collect()
}

fn word_of(line: &[u8]) -> std::result::Result<Vec<u8>, &'static str> {
    if line.contains(&0) {
        return Err("has a NUL byte; save the file as UTF-8, and write that byte as \\x00");
    }
    let quoted = line.splitn(2, |byte| *byte == b'"').nth(1);
    let mut rest = (quoted.and_then(|quoted| quoted.strip_suffix(b"\"")))
        .filter(|word| !word.is_empty())
        .ok_or("does not end with a word in double quotes")?;
    let mut word = Vec::new();
    loop {
        let mut byte = [0];
        rest = match rest {
            [] => return Ok(word),
            [b'\\', b'x', high, low, rest @ ..]
                if hex::decode_to_slice([*high, *low], &mut byte).is_ok() =>
            {
                word.extend(byte);
                rest
            }
            [b'\\', byte @ (b'\\' | b'"'), rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', ..] => return Err(r#"has an escape other than \\, \" and \xAB"#),
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn words_are_read_with_their_escapes() {
        let content = br#"
            # A comment
            "plain"
            name@1="a"b"
            kw = "\x00\xFf\\\"!"
        "#;
        let words: [&[u8]; 3] = [b"plain", b"a\"b", b"\0\xff\\\"!"];
        assert_eq!(parse(content).unwrap(), words);
    }

    #[test]
    fn a_bad_line_is_named() {
        for (line, problem) in [
            ("bare", "does not end"),
            (r#""""#, "does not end"),
            (r#""a" # why"#, "does not end"),
            (r#""a\n""#, "has an escape"),
            (r#""\x4""#, "has an escape"),
            (r#""\""#, "has an escape"),
            ("\"\0a\0\"\0", "has a NUL"),
        ] {
            let error = parse(format!("\"fine\"\n\n{line}\n").as_bytes()).unwrap_err();
            assert!(error.starts_with(&format!("line 3 {problem}")), "{error}");
        }
    }
}
