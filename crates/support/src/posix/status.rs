//! The `struct stat` objects of a test, and the part of them that a program can see.

use rustix::fs::FileType;

pub(super) const STATUS_BYTES: usize = 144;

/// Where the fields of x86-64 Linux's `struct stat` start.
mod offset {
    pub const INODE: usize = 8;
    pub const LINKS: usize = 16;
    pub const MODE: usize = 24;
    pub const SIZE: usize = 48;
    pub const BLOCK_SIZE: usize = 56;
    pub const BLOCKS: usize = 64;
    pub const ACCESSED: usize = 72;
    pub const MODIFIED: usize = 88;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Named,
    Stdin,
    Stdout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    Directory,
    /// A symbolic link to a regular file.
    Link,
    Pipe,
    Terminal,
    Socket,
}

/// What replay reproduces of a file's status. Times are seconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStatus {
    pub kind: FileKind,
    pub permissions: u32,
    pub accessed: u32,
    pub modified: u32,
}

impl Default for FileStatus {
    fn default() -> Self {
        Self {
            kind: FileKind::Regular,
            permissions: 0o644,
            accessed: 0,
            modified: 0,
        }
    }
}

impl FileStatus {
    /// Any bytes stand for some status: a kind of file that cannot be made is a regular file.
    pub fn decode(bytes: &[u8], role: FileRole) -> Self {
        let field = |offset: usize| {
            let word = bytes.get(offset..).and_then(<[u8]>::first_chunk);
            word.copied().map_or(0, u32::from_le_bytes)
        };
        let mode = field(offset::MODE) & 0xffff;
        let stored = mode & 0o7777;
        let (kind, permissions) = match (FileType::from_raw_mode(mode), role) {
            _ if mode == 0 => (FileKind::Regular, 0o644),
            (FileType::Fifo, _) => (FileKind::Pipe, 0o600),
            (FileType::CharacterDevice, _) => (FileKind::Terminal, 0o620),
            (FileType::Directory, FileRole::Named | FileRole::Stdin) => {
                (FileKind::Directory, stored)
            }
            (FileType::Symlink, FileRole::Named) => (FileKind::Link, stored),
            (FileType::Socket, FileRole::Named) => (FileKind::Socket, stored),
            _ => (FileKind::Regular, stored),
        };
        let seconds = |offset| field(offset) & (u32::MAX >> 1);
        Self {
            kind,
            permissions,
            accessed: seconds(offset::ACCESSED),
            modified: seconds(offset::MODIFIED),
        }
    }

    /// The other fields get values that KLEE accepts for a file of `size` bytes.
    pub fn encode(&self, size: usize) -> Vec<u8> {
        let file_type = match self.kind {
            FileKind::Regular => FileType::RegularFile,
            FileKind::Directory => FileType::Directory,
            FileKind::Link => FileType::Symlink,
            FileKind::Pipe => FileType::Fifo,
            FileKind::Terminal => FileType::CharacterDevice,
            FileKind::Socket => FileType::Socket,
        };
        let mode = file_type.as_raw_mode() | self.permissions;
        let mut bytes = vec![0; STATUS_BYTES];
        for (offset, value) in [
            (offset::INODE, 1),
            (offset::LINKS, 1),
            (offset::MODE, mode.into()),
            (offset::SIZE, size as u64),
            (offset::BLOCK_SIZE, 4096),
            (offset::BLOCKS, 8),
            (offset::ACCESSED, self.accessed.into()),
            (offset::MODIFIED, self.modified.into()),
        ] {
            bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
        }
        bytes
    }
}
