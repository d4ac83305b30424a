//! Turns a crash during loading into a message and exit status 1.
//!
//! LLVM's verifier does not check all that the rest of LLVM relies on, so a damaged module can pass
//! it and crash later. Loading has written nothing yet, and so leaves nothing to clear up.
//!
//! Invariant: there is at most one [`CrashHandler`] at a time, which [`Context`](super::Context) sees to.

use std::ffi::{CString, c_char, c_int};
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

const CRASHES: [c_int; 6] = [
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGSEGV,
    libc::SIGTRAP,
];

/// The message to print, which belongs to the latest [`CrashHandler`].
static LINE: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

/// Handles the signals of a crash until it is dropped, and then restores their earlier handlers.
pub struct CrashHandler {
    _line: CString,
    earlier: [libc::sigaction; CRASHES.len()],
}

impl CrashHandler {
    pub fn new(message: &str) -> Self {
        let line = CString::new(format!("KLEE: ERROR: {message}\n")).unwrap_or_default();
        LINE.store(line.as_ptr().cast_mut(), SeqCst);
        // SAFETY: all zeros is a valid `sigaction`, and `say_and_exit` is safe in a signal handler.
        let earlier = CRASHES.map(|signal| unsafe {
            let (mut action, mut earlier): (libc::sigaction, _) = (zeroed(), zeroed());
            action.sa_sigaction = say_and_exit as *const () as usize;
            // Rust gives each thread a second stack, without which an overflow could not be handled.
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        });
        Self {
            _line: line,
            earlier,
        }
    }
}

impl Drop for CrashHandler {
    fn drop(&mut self) {
        for (signal, earlier) in CRASHES.into_iter().zip(&self.earlier) {
            // SAFETY: this puts back the action that the signal had.
            unsafe { libc::sigaction(signal, earlier, null_mut()) };
        }
    }
}

extern "C" fn say_and_exit(_: c_int) {
    let line = LINE.load(SeqCst);
    // SAFETY: the line lives for as long as this handler is installed, and ends in a NUL.
    unsafe {
        libc::write(libc::STDERR_FILENO, line.cast(), libc::strlen(line));
        libc::_exit(1);
    }
}
