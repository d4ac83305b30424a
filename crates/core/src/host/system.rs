//! What the host can be asked, with the answers as the bytes of x86-64 Linux's structures.
//!
//! Invariant: only regular files and directories are opened, and only for reading.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::fs::{self, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;
use rustix::process;

use super::Reply;

/// A read may give less than it was asked for, and the program's count can be anything.
const LONGEST_READ: u64 = 64 << 20;
const SYSTEM_NAME_BYTES: usize = 65;

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn status_bytes(status: Stat) -> Vec<u8> {
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let mut bytes = words(&[
        status.st_dev,
        status.st_ino,
        status.st_nlink,
        pair(status.st_mode, status.st_uid),
        pair(status.st_gid, 0),
        status.st_rdev,
        status.st_size as u64,
        status.st_blksize as u64,
        status.st_blocks as u64,
        status.st_atime as u64,
        status.st_atime_nsec,
        status.st_mtime as u64,
        status.st_mtime_nsec,
        status.st_ctime as u64,
        status.st_ctime_nsec,
    ]);
    bytes.extend(words(&[0; 3]));
    bytes
}

pub fn status(path: &Path) -> Reply {
    fs::lstat(path).map(status_bytes)
}

/// The status of standard stream 0, 1 or 2, and whether it is a terminal.
pub fn stream(number: u64) -> (Reply, bool) {
    let (stdin, stdout, stderr) = (io::stdin(), io::stdout(), io::stderr());
    let stream = match number {
        0 => stdin.as_fd(),
        1 => stdout.as_fd(),
        _ => stderr.as_fd(),
    };
    (fs::fstat(stream).map(status_bytes), stream.is_terminal())
}

pub fn file_system(path: &Path) -> Reply {
    let (status, portable) = (fs::statfs(path)?, fs::statvfs(path)?);
    let mut bytes = words(&[
        status.f_type as u64,
        status.f_bsize as u64,
        status.f_blocks,
        status.f_bfree,
        status.f_bavail,
        status.f_files,
        status.f_ffree,
        portable.f_fsid,
        status.f_namelen as u64,
        status.f_frsize as u64,
        status.f_flags as u64,
    ]);
    bytes.extend(words(&[0; 4]));
    Ok(bytes)
}

/// Leaves the access time alone where that is allowed, which is for the file's owner.
fn open(path: &Path, expected: FileType) -> rustix::io::Result<OwnedFd> {
    // Merely opening a device can act on it.
    if FileType::from_raw_mode(fs::stat(path)?.st_mode) != expected {
        return Err(Errno::NXIO);
    }
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    fs::open(path, flags | OFlags::NOATIME, Mode::empty())
        .or_else(|_| fs::open(path, flags, Mode::empty()))
}

pub fn read(path: &Path, count: u64, offset: u64) -> Reply {
    let mut bytes = vec![0; count.min(LONGEST_READ) as usize];
    let count = rustix::io::pread(open(path, FileType::RegularFile)?, &mut bytes, offset)?;
    bytes.truncate(count);
    Ok(bytes)
}

pub fn link(path: &Path) -> Reply {
    Ok(fs::readlink(path, Vec::new())?.into_bytes())
}

/// Sorted, so that a run does not depend on the file system's order.
pub fn list(path: &Path) -> Reply {
    let mut names = Vec::new();
    for entry in fs::Dir::new(open(path, FileType::Directory)?)? {
        names.push(entry?.file_name().to_bytes_with_nul().to_vec());
    }
    names.retain(|name| name != b".\0" && name != b"..\0");
    names.sort();
    Ok(names.concat())
}

pub fn working_directory() -> Reply {
    Ok(process::getcwd(Vec::new())?.into_bytes())
}

pub fn ids() -> Vec<u8> {
    let groups = process::getgroups().unwrap_or_default();
    [process::geteuid().as_raw(), process::getegid().as_raw()]
        .into_iter()
        .chain(groups.iter().map(|group| group.as_raw()))
        .flat_map(u32::to_le_bytes)
        .collect()
}

pub fn names() -> Vec<u8> {
    let names = rustix::system::uname();
    let fields = [
        names.sysname(),
        names.nodename(),
        names.release(),
        names.version(),
        names.machine(),
        names.domainname(),
    ];
    let padded = |field: &std::ffi::CStr| {
        let mut bytes = field.to_bytes().to_vec();
        bytes.resize(SYSTEM_NAME_BYTES, 0);
        bytes
    };
    fields.into_iter().flat_map(padded).collect()
}
