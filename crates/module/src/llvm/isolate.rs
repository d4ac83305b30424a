//! A throw-away process, for work in which LLVM may crash, hang or take all memory.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{fs, io};

/// What a child may use.
#[derive(Clone, Copy)]
pub struct ResourceLimits {
    pub cpu_seconds: u64,
    /// The address space that the child may map beyond what this process has.
    pub bytes: u64,
}

/// Runs `work` in a forked copy of this process. Gives its answer, or `None` if it crashed or
/// went over its limits.
pub fn succeeds_in_child(limits: ResourceLimits, work: impl FnOnce() -> bool) -> Option<bool> {
    const SUCCEEDED: i32 = 0;
    /// The child's status if the work fails. It is not 1, with which LLVM exits on a fatal error.
    const FAILED: i32 = 3;
    const PANICKED: i32 = 4;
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
            libc::setrlimit(libc::RLIMIT_CPU, &limit(limits.cpu_seconds));
            if let Some(mapped) = mapped_bytes() {
                libc::setrlimit(libc::RLIMIT_AS, &limit(mapped + limits.bytes));
            }
            libc::_exit(match catch_unwind(AssertUnwindSafe(work)) {
                Ok(true) => SUCCEEDED,
                Ok(false) => FAILED,
                Err(_) => PANICKED,
            });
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

fn mapped_bytes() -> Option<u64> {
    let sizes = fs::read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = sizes.split(' ').next()?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}
