//! Keeps the descriptors that this process inherited from the program.
//!
//! The model starts with 0, 1 and 2 alone, so with one more, such as make's, `open` would give
//! other numbers than the test expects.

#![allow(unsafe_code)]

use libc::{CLOSE_RANGE_CLOEXEC, SYS_close_range, c_uint};

const FIRST_UNWANTED: c_uint = 3;

/// Has `exec` close those that are open now. Linux before 5.11 refuses, and they stay.
pub fn withhold_inherited() {
    // SAFETY: the call takes no pointer, and with this flag it closes nothing in this process.
    unsafe {
        libc::syscall(
            SYS_close_range,
            FIRST_UNWANTED,
            c_uint::MAX,
            CLOSE_RANGE_CLOEXEC,
        )
    };
}
