//! Notices that the disk is filling up, while there is still room for a checkpoint and for others.
//!
//! Invariant: a run may use three quarters of what was free when it began, however little that was.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustix::fs::fstatvfs;

/// What a run leaves free on a disk that had plenty.
const SPARE: Free = Free {
    bytes: 256 << 20,
    inodes: 20_000,
};
/// A file counts for at least this much, so that the disk is looked at every few files.
const LEAST_FILE_BYTES: u64 = 16 << 10;
const BYTES_BETWEEN_LOOKS: u64 = 256 << 10;

#[derive(Clone, Copy, Debug, Default)]
struct Free {
    bytes: u64,
    /// Always 0 on a file system that has no fixed number of them.
    inodes: u64,
}

#[derive(Debug, Default)]
pub(super) struct Headroom {
    floor: Free,
    written: AtomicU64,
}

impl Free {
    fn on_disk_of(directory: &File) -> Option<Self> {
        let disk = fstatvfs(directory).ok()?;
        Some(Self {
            bytes: disk.f_bavail.saturating_mul(disk.f_frsize),
            inodes: disk.f_favail,
        })
    }
}

impl Headroom {
    pub fn new(directory: &File) -> Self {
        let free = Free::on_disk_of(directory).unwrap_or_default();
        Self {
            floor: Free {
                bytes: SPARE.bytes.min(free.bytes / 4),
                inodes: SPARE.inodes.min(free.inodes / 4),
            },
            written: AtomicU64::new(0),
        }
    }

    /// Counts a file, and says whether it is time to look at the disk.
    pub fn count_file(&self, bytes: usize) -> bool {
        let bytes = LEAST_FILE_BYTES.max(bytes as u64);
        self.written.fetch_add(bytes, Relaxed) % BYTES_BETWEEN_LOOKS + bytes >= BYTES_BETWEEN_LOOKS
    }

    /// What is running out, if anything is.
    pub fn shortage(&self, directory: &File) -> Option<String> {
        let free = Free::on_disk_of(directory)?;
        if free.inodes < self.floor.inodes {
            return Some(format!("room for only {} more files", free.inodes));
        }
        (free.bytes < self.floor.bytes).then(|| format!("only {} KB free", free.bytes >> 10))
    }
}
