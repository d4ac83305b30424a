//! How a harness may end. As for a `#[test]`, to return an error or to exit with one is to fail.

use std::fmt::Debug;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// False for a program, a fuzz target and the function of a generated harness, which may all exit.
static MUST_SUCCEED: AtomicBool = AtomicBool::new(false);

pub fn forbid_failing_exit(is_forbidden: bool) {
    MUST_SUCCEED.store(is_forbidden, Relaxed);
}

pub(crate) fn is_failing_exit(status: i32) -> bool {
    MUST_SUCCEED.load(Relaxed) && status & 0xff != 0
}

trait Outcome {
    fn check(&self);
}

impl<T> Outcome for T {
    default fn check(&self) {}
}

impl Outcome for ExitCode {
    fn check(&self) {
        assert!(*self == Self::SUCCESS, "the harness returns {self:?}");
    }
}

impl<T, E> Outcome for Result<T, E> {
    default fn check(&self) {
        assert!(self.is_ok(), "the harness returns Err");
    }
}

impl<T, E: Debug> Outcome for Result<T, E> {
    fn check(&self) {
        if let Err(error) = self {
            panic!("the harness returns Err({error:?})");
        }
    }
}

/// Panics if what a harness has returned is a failure.
pub fn conclude<T>(result: T) {
    result.check();
}
