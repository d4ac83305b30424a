//! Keeps what is slow to make between runs, in the user's cache.
//!
//! Invariant: an entry is read whole or not at all, and a cache that cannot be read or written only
//! costs time.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

/// The entries that were used longest ago are removed to keep to this.
const MOST_BYTES: u64 = 512 << 20;

pub struct Cache {
    directory: Option<PathBuf>,
    has_grown: AtomicBool,
}

impl Cache {
    /// Without a directory, it keeps nothing.
    pub fn open(directory: Option<PathBuf>) -> Self {
        Self {
            directory,
            has_grown: false.into(),
        }
    }

    fn file(&self, key: u128) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(format!("{key:032x}")))
    }

    pub fn get<const PARTS: usize>(&self, key: u128) -> Option<[Vec<u8>; PARTS]> {
        let file = self.file(key)?;
        let bytes = fs::read(&file).ok()?;
        let (mut rest, checksum) = bytes.split_last_chunk()?;
        (xxh3_128(rest).to_le_bytes() == *checksum).then_some(())?;
        let mut parts = Vec::new();
        while let Some((length, after)) = rest.split_first_chunk() {
            let part;
            (part, rest) = after.split_at_checked(usize::from_le_bytes(*length))?;
            parts.push(part.to_vec());
        }
        _ = File::open(file).and_then(|file| file.set_modified(SystemTime::now()));
        parts.try_into().ok()
    }

    /// The file holds each part after its length, and then a checksum.
    pub fn put(&self, key: u128, parts: &[&[u8]]) {
        let mut bytes = Vec::new();
        for part in parts {
            bytes.extend(part.len().to_le_bytes());
            bytes.extend(*part);
        }
        bytes.extend(xxh3_128(&bytes).to_le_bytes());
        if (self.file(key)).is_some_and(|file| write_privately(&file, &bytes).is_ok()) {
            self.has_grown.store(true, Ordering::Relaxed);
        }
    }
}

impl Drop for Cache {
    /// Removes the entries that were used longest ago, while there are too many.
    fn drop(&mut self) {
        let directory = self.directory.iter().filter(|_| *self.has_grown.get_mut());
        let files = directory.flat_map(fs::read_dir).flatten();
        let mut entries = Vec::from_iter(files.filter_map(|file| {
            let file = file.ok()?;
            let status = file.metadata().ok()?;
            Some((status.modified().ok()?, status.len(), file.path()))
        }));
        entries.sort_unstable();
        let mut total = 0;
        for (_, size, path) in entries.into_iter().rev() {
            total += size;
            if total > MOST_BYTES {
                _ = fs::remove_file(path);
            }
        }
    }
}

/// A text that changes whenever the file does, for the key of what is made with it.
pub fn stamp(file: &Path) -> Option<String> {
    let status = fs::metadata(file).ok()?;
    let changed = (status.ctime(), status.ctime_nsec());
    Some(format!("{} {} {changed:?}", status.ino(), status.len()))
}

fn write_privately(file: &Path, contents: &[u8]) -> io::Result<()> {
    let directory = file.parent().expect("an entry is in a directory");
    (DirBuilder::new().recursive(true).mode(0o700)).create(directory)?;
    let mut draft = NamedTempFile::new_in(directory)?;
    draft.write_all(contents)?;
    draft.persist(file)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_loses_what_was_used_longest_ago() {
        let directory = tempfile::tempdir().unwrap();
        let open = || Cache::open(Some(directory.path().to_owned()));
        let old = directory.path().join("old");
        let file = File::create(&old).unwrap();
        file.set_len(MOST_BYTES).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        open().put(1, &[b"new", b""]);
        assert_eq!(open().get(1), Some([b"new".to_vec(), Vec::new()]));
        assert!(!old.exists());
    }
}
