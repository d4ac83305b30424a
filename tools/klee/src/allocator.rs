//! The process's allocator.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_long};

use rustix::process::{Resource, getrlimit};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// `mi_option_arena_reserve` of mimalloc.h, which the crate's bindings lack. It counts kilobytes.
const ARENA_RESERVE: c_int = 23;
const SMALLEST_ARENA: c_long = 32 << 10;

unsafe extern "C" {
    safe fn mi_option_set(option: c_int, value: c_long);
}

/// Called before anything is allocated. mimalloc reserves addresses by the gigabyte, which under a
/// limit on them leaves none for the solvers and hides how many are really in use.
pub fn fit_to_limits() {
    let limits = [Resource::As, Resource::Data].map(getrlimit);
    if limits.iter().any(|limit| limit.current.is_some()) {
        mi_option_set(ARENA_RESERVE, SMALLEST_ARENA);
    }
}
