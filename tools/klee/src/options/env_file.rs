//! Reads the file of `--env-file`, which may be one of KLEE's or a `.env` file.
//!
//! Invariant: a plain `NAME=value` line is taken as it stands, as KLEE takes it. Only a line with
//! `export`, a space in front of `=` or a value in quotes is read as dotenv does. No variable is
//! ever substituted, since the host's could be secrets.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use klee_support::text;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadLine {
    #[error("line {0} has a NUL byte, which no variable can hold; save the file as UTF-8")]
    Nul(usize),
    #[error("line {0} has a carriage return that ends no line; save the file with LF or CRLF")]
    CarriageReturn(usize),
    #[error("line {0} is not NAME=VALUE, or its value is not properly quoted")]
    Syntax(usize),
    #[error("line {0} has a $, but no variable is substituted; put the value in single quotes")]
    Substitution(usize),
}

/// Gives the `NAME=value` entries of [normalised](text::normalise) `content`.
pub fn entries(content: &[u8], compat: bool) -> Result<Vec<OsString>, BadLine> {
    let lines: Vec<_> = content.split_inclusive(|byte| *byte == b'\n').collect();
    if let Some(index) = lines.iter().position(|line| line.contains(&0)) {
        return Err(BadLine::Nul(index + 1));
    }
    let entry = |line| OsStr::from_bytes(line).to_owned();
    if compat {
        return Ok(text::trimmed_lines(content).map(entry).collect());
    }
    if let Some(index) = lines
        .iter()
        .position(|line| line.trim_ascii().contains(&b'\r'))
    {
        return Err(BadLine::CarriageReturn(index + 1));
    }
    let (mut entries, mut index) = (Vec::new(), 0);
    while let Some(line) = lines.get(index).map(|line| line.trim_ascii()) {
        let mut length = 1;
        if is_plain(line) {
            entries.push(entry(line));
        } else if !line.is_empty() && !line.starts_with(b"#") {
            let quoted;
            (quoted, length) = dotenv_entry(&lines[index..], index + 1)?;
            entries.push(quoted.into());
        }
        index += length;
    }
    Ok(entries)
}

fn is_plain(line: &[u8]) -> bool {
    let Some(equals) = line.iter().position(|byte| *byte == b'=') else {
        return false;
    };
    let (name, value) = (&line[..equals], line[equals + 1..].trim_ascii_start());
    !matches!(name, [] | [b'#', ..])
        && !name.iter().any(u8::is_ascii_whitespace)
        && !matches!(value, [b'"' | b'\'', ..])
}

/// The entry that `lines` start with, and how many of them it takes. `number` is that of the first.
fn dotenv_entry(lines: &[&[u8]], number: usize) -> Result<(String, usize), BadLine> {
    // The library always substitutes. With a NUL after each `$` it finds no name to look up, and a
    // NUL that has lost its `$` shows that it tried.
    let mut text = String::new();
    for (length, line) in (1..).zip(lines) {
        let line = str::from_utf8(line).map_err(|_| BadLine::Syntax(number))?;
        text += &line.replace('$', "$\0");
        if let Some(Ok((name, value))) =
            dotenvy::from_read_iter(format!("{}\n", text.trim_end()).as_bytes()).next()
        {
            let value = value.replace("$\0", "$");
            return match value.contains('\0') {
                true => Err(BadLine::Substitution(number)),
                false => Ok((format!("{name}={value}"), length)),
            };
        }
    }
    Err(BadLine::Syntax(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &[u8]) -> Result<Vec<OsString>, BadLine> {
        entries(&text::normalise(content), false)
    }

    #[test]
    fn plain_lines_are_taken_as_they_stand() {
        let lines: [&[u8]; 9] = [
            b"A=two words",
            b"A=$PATH ${PATH}",
            b"A=b # c",
            br"A=C:\new\table\",
            b"A=b=c",
            b"A=",
            b"A= 1",
            b"a-b%=it's \"so\"",
            b"export=\xff",
        ];
        for line in lines {
            assert_eq!(read(line).unwrap(), [OsStr::from_bytes(line)]);
        }
    }

    #[test]
    fn other_lines_are_read_as_dotenv_does() {
        for (content, expected) in [
            ("export X=1", "X=1"),
            ("X = 1", "X=1"),
            ("  X\t= 1 # why  ", "X=1"),
            ("X=\"a b\" ", "X=a b"),
            ("X= \"a\\n\\\"\\$b\"", "X=a\n\"$b"),
            ("export X='$PATH # \"'", "X=$PATH # \""),
            ("X=''", "X="),
            ("#Y=2\n # Z\n\nX=\"a \r\nB=b\"", "X=a \nB=b"),
        ] {
            let entries = read(format!("A=1\n{content}\nZ=2").as_bytes()).unwrap();
            assert_eq!(entries, ["A=1", expected, "Z=2"], "{content}");
        }
    }

    #[test]
    fn a_line_that_cannot_be_read_is_named() {
        for (line, expected) in [
            ("X", BadLine::Syntax(3)),
            ("=1", BadLine::Syntax(3)),
            ("export X", BadLine::Syntax(3)),
            ("set X=1", BadLine::Syntax(3)),
            ("X = a b", BadLine::Syntax(3)),
            ("X=\"open", BadLine::Syntax(3)),
            ("X=\"$PATH\"", BadLine::Substitution(3)),
            ("export X=${PATH}", BadLine::Substitution(3)),
            ("X\0=\0a\0", BadLine::Nul(3)),
            ("X=1\rY=2", BadLine::CarriageReturn(3)),
        ] {
            let content = format!("A=1\n\n{line}\nZ=2");
            assert_eq!(read(content.as_bytes()), Err(expected), "{line}");
        }
    }

    #[test]
    fn compat_takes_every_line_as_it_stands() {
        let entries = entries(b"export X=1\nY=\"2\"\n", true).unwrap();
        assert_eq!(entries, ["export X=1", "Y=\"2\""]);
    }
}
