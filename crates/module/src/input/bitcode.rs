//! What can be learnt from the outer frame of a bitcode file without LLVM.

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";
/// The first word of a top-level block: the abbreviation that enters one, in two bits.
const ENTER_BLOCK: u32 = 1;
const IDENTIFICATION_BLOCK: u32 = 13;

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC) || MAGIC.starts_with(bytes)
}

fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// The blocks that follow the magic number.
fn blocks(bytes: &[u8]) -> Option<&[u8]> {
    let start = match bytes.starts_with(WRAPPER_MAGIC) {
        true => word_at(bytes, 8)? as usize,
        false => 0,
    };
    bytes.get(start + MAGIC.len()..)
}

/// Whether the file ends inside a block, or before the module and its string table.
pub fn is_truncated(bytes: &[u8]) -> bool {
    let Some(mut rest) = blocks(bytes) else {
        return true;
    };
    let mut count = 0;
    while rest
        .first()
        .is_some_and(|&byte| u32::from(byte & 3) == ENTER_BLOCK)
    {
        match word_at(rest, 4).and_then(|words| rest.get(8 + 4 * words as usize..)) {
            Some(after) => rest = after,
            None => return true,
        }
        count += 1;
    }
    rest.is_empty() && count < 3
}

/// The version of the LLVM that wrote the file, such as `16.0.6`.
pub fn producer_version(bytes: &[u8]) -> Option<String> {
    const ABBREVIATION_WIDTH: u32 = 5;
    /// The definition of the abbreviation for a string of six-bit characters.
    const DEFINITION_WIDTH: u32 = 27;
    const UNABBREVIATED: u32 = 3;
    const CHARACTERS: &[u8; 64] =
        b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

    let blocks = blocks(bytes)?;
    if word_at(blocks, 0)? & 0x3FF != IDENTIFICATION_BLOCK << 2 | ENTER_BLOCK {
        return None;
    }
    let mut reader = BitReader {
        bytes: blocks.get(8..)?,
        position: 0,
    };
    reader.fixed(DEFINITION_WIDTH)?;
    let is_plain = reader.fixed(ABBREVIATION_WIDTH)? == UNABBREVIATED;
    if is_plain {
        reader.variable()?;
    }
    let producer: Option<String> = (0..reader.variable()?)
        .map(|_| match is_plain {
            true => char::from_u32(reader.variable()?),
            false => Some(CHARACTERS[reader.fixed(6)? as usize].into()),
        })
        .collect();
    let version = producer?.strip_prefix("LLVM")?.to_owned();
    version
        .chars()
        .all(|letter| letter.is_ascii_graphic())
        .then_some(version)
}

pub fn major_version(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl BitReader<'_> {
    fn fixed(&mut self, width: u32) -> Option<u32> {
        let mut value = 0;
        for bit in 0..width {
            let byte = self.bytes.get(self.position / 8)?;
            value |= u32::from(byte >> (self.position % 8) & 1) << bit;
            self.position += 1;
        }
        Some(value)
    }

    /// A number in chunks of five bits, each with a sixth that says whether another follows.
    fn variable(&mut self) -> Option<u32> {
        let mut value = 0;
        for shift in (0..15).step_by(5) {
            let chunk = self.fixed(6)?;
            value |= (chunk & 31) << shift;
            if chunk < 32 {
                return Some(value);
            }
        }
        None
    }
}
