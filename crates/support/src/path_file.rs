//! The `.path` file: the side that a path took at each branch, as `0` or `1` on a line of its own.

use crate::text;

/// Holds the number of the line, from 1.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}: a path file holds 0 or 1 on each line")]
pub struct PathFileError(pub usize);

/// Blank lines and the white space around a digit are ignored.
pub fn parse(content: &[u8]) -> Result<Vec<bool>, PathFileError> {
    let content = text::normalise(content);
    let lines = content.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let side = |(number, line): (usize, &[u8])| match line {
        [] => None,
        b"0" | b"1" => Some(Ok(line == b"1")),
        _ => Some(Err(PathFileError(number))),
    };
    (1..).zip(lines).filter_map(side).collect()
}

pub fn to_bytes(sides: impl IntoIterator<Item = bool>) -> Vec<u8> {
    let line = |side| [b'0' + u8::from(side), b'\n'];
    sides.into_iter().flat_map(line).collect()
}
