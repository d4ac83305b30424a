//! Writes a file so that it appears whole or not at all, however the process ends.
//!
//! The file has no name until it is complete. Where the file system cannot do that (NFS), it has a
//! hidden one, which [`remove_leftovers`] clears away.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, openat, renameat, unlinkat};
use rustix::io::Errno;
use xxhash_rust::xxh3::xxh3_64;

const UNFINISHED_PREFIX: &str = ".unfinished-";

/// Replaces any file `name` in `directory`. Two threads must not write one name at once.
pub fn write(directory: &File, name: &str, content: &[u8], mode: u32) -> io::Result<()> {
    let (flags, mode) = (OFlags::WRONLY | OFlags::CLOEXEC, Mode::from_raw_mode(mode));
    let temporary = || format!("{UNFINISHED_PREFIX}{:x}", xxh3_64(name.as_bytes()));
    let rename = || Ok(renameat(directory, temporary(), directory, name)?);
    if let Ok(unnamed) = openat(directory, ".", flags | OFlags::TMPFILE, mode) {
        let mut file = File::from(unnamed);
        file.write_all(content)?;
        let path = format!("/proc/self/fd/{}", file.as_raw_fd());
        let link = |name: &str| linkat(CWD, &path, directory, name, AtFlags::SYMLINK_FOLLOW);
        match link(name) {
            Ok(()) => return Ok(()),
            Err(Errno::EXIST) if link(&temporary()).is_ok() => return rename(),
            Err(_) => {}
        }
    }
    let flags = flags | OFlags::CREATE | OFlags::TRUNC;
    let mut file = File::from(openat(directory, temporary(), flags, mode)?);
    let outcome = file.write_all(content).and_then(|()| rename());
    if outcome.is_err() {
        _ = unlinkat(directory, temporary(), AtFlags::empty());
    }
    outcome
}

pub fn remove_leftovers(directory: &Path) -> io::Result<()> {
    remove_files(directory, |name| name.starts_with(UNFINISHED_PREFIX))
}

pub fn remove_files(directory: &Path, is_unwanted: impl Fn(&str) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(&is_unwanted) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// Whether making room would let the write succeed.
pub(crate) fn is_lack_of_space(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}
