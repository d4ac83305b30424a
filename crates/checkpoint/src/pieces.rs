//! Files of a checkpoint that are longer than `ulimit -f` allows.
//!
//! Such a file is only an index, which gives the checksum and the number of its pieces. They are
//! written first and named by that checksum, so the file is still replaced in one step.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use rustix::process::{Resource, getrlimit};
use xxhash_rust::xxh3::xxh3_64;

use klee_support::whole_file;

const SIGNATURE: &str = "klee-pieces ";
const PREFIX: &str = "piece-";
/// An upper bound on the size of an index.
const INDEX_BYTES: u64 = 64;

fn piece_name(file: &str, checksum: &str, number: usize) -> String {
    format!("{PREFIX}{checksum}-{number}-{file}")
}

/// The checksum and the number of pieces, if `content` is an index.
fn index_in(content: &[u8]) -> Option<(&str, usize)> {
    let text = str::from_utf8(content.strip_prefix(SIGNATURE.as_bytes())?).ok()?;
    let (checksum, count) = text.trim_end().split_once(' ')?;
    u64::from_str_radix(checksum, 16).ok()?;
    Some((checksum, count.parse().ok()?))
}

pub(super) fn write(directory: &File, name: &str, content: &[u8], mode: u32) -> io::Result<()> {
    let limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
    if content.len() as u64 <= limit || limit < INDEX_BYTES {
        return whole_file::write(directory, name, content, mode);
    }
    let checksum = format!("{:016x}", xxh3_64(content));
    let pieces = content.chunks(limit as usize);
    let index = format!("{SIGNATURE}{checksum} {}\n", pieces.len());
    for (number, piece) in pieces.enumerate() {
        whole_file::write(directory, &piece_name(name, &checksum, number), piece, mode)?;
    }
    whole_file::write(directory, name, index.as_bytes(), mode)
}

pub(super) fn read(directory: &Path, name: &str) -> io::Result<Vec<u8>> {
    let content = fs::read(directory.join(name))?;
    let Some((checksum, count)) = index_in(&content) else {
        return Ok(content);
    };
    let mut whole = Vec::new();
    for number in 0..count {
        File::open(directory.join(piece_name(name, checksum, number)))?.read_to_end(&mut whole)?;
    }
    Ok(whole)
}

/// Removes the pieces of files that have been replaced or removed.
pub(super) fn remove_orphans(directory: &Path) -> io::Result<()> {
    whole_file::remove_files(directory, |name| {
        let parts = name.strip_prefix(PREFIX).map(|rest| rest.splitn(3, '-'));
        let Some([checksum, _, file]) = parts
            .map(Vec::from_iter)
            .as_deref()
            .and_then(|it| <[_; 3]>::try_from(it).ok())
        else {
            return false;
        };
        let mut start = Vec::new();
        match File::open(directory.join(file))
            .and_then(|it| it.take(INDEX_BYTES).read_to_end(&mut start))
        {
            Ok(_) => index_in(&start).is_none_or(|(current, _)| current != checksum),
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        }
    })
}
