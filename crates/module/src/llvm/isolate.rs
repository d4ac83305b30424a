//! What the loader needs of the operating system: a throw-away process and files in memory.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};

/// Runs `work` in a forked copy of this process. Gives its answer, or `None` if it crashed or
/// used more than `cpu_seconds`.
pub fn succeeds_in_child(cpu_seconds: u64, work: impl FnOnce() -> bool) -> Option<bool> {
    const SUCCEEDED: i32 = 0;
    /// Not 1, with which LLVM exits on a fatal error.
    const FAILED: i32 = 3;
    // SAFETY: the child uses only the allocator and LLVM, whose locks `Context` keeps free, and
    // leaves through `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        let limit = |value| libc::rlimit {
            rlim_cur: value,
            rlim_max: value,
        };
        // SAFETY: these calls change only the child, and the limits outlive them.
        unsafe {
            libc::close(libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
            libc::setrlimit(libc::RLIMIT_CPU, &limit(cpu_seconds));
            libc::_exit(if work() { SUCCEEDED } else { FAILED });
        }
    }
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    while child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
        if child < 0 || io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            // With no verdict, the caller does the work itself and sees any ordinary failure.
            return Some(false);
        }
    }
    let code = libc::WIFEXITED(status).then(|| libc::WEXITSTATUS(status))?;
    matches!(code, SUCCEEDED | FAILED).then_some(code == SUCCEEDED)
}

/// A file with no name on any disk.
pub fn memory_file() -> io::Result<File> {
    // SAFETY: the name ends in a NUL.
    let descriptor = unsafe { libc::memfd_create(c"module".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// The bytes of a file. Of a large archive only the members that are read cost time or memory.
pub struct MappedFile(Storage);

enum Storage {
    Mapped { start: *const u8, length: usize },
    Copied(Vec<u8>),
}

impl MappedFile {
    pub fn new(mut file: File) -> io::Result<Self> {
        let length = file.metadata()?.len() as usize;
        let (access, sharing) = (libc::PROT_READ, libc::MAP_PRIVATE);
        let anywhere = std::ptr::null_mut();
        // SAFETY: a new mapping at an address of the kernel's choice disturbs no other.
        let start = unsafe { libc::mmap(anywhere, length, access, sharing, file.as_raw_fd(), 0) };
        if start != libc::MAP_FAILED {
            let start = start.cast_const().cast();
            return Ok(Self(Storage::Mapped { start, length }));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self(Storage::Copied(bytes)))
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            // SAFETY: the mapping is readable and lives until `self` is dropped.
            Storage::Mapped { start, length } => unsafe {
                std::slice::from_raw_parts(*start, *length)
            },
            Storage::Copied(bytes) => bytes,
        }
    }
}

impl Drop for MappedFile {
    fn drop(&mut self) {
        if let Storage::Mapped { start, length } = self.0 {
            // SAFETY: this is the mapping that `new` made, and no borrow of it is left.
            unsafe { libc::munmap(start.cast_mut().cast(), length) };
        }
    }
}
