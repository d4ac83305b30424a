//! The process's allocator.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::ffi::{c_int, c_long};

use mimalloc::MiMalloc;
use rustix::process::{Resource, getrlimit};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// mimalloc, which is told an alignment only if it is more than every block has. When told one, it
/// pads each size that is no power of two, so that 320 bytes take a block of 384.
struct Allocator;

const NATURAL_ALIGNMENT: usize = 8;

/// `mi_option_arena_reserve` of mimalloc.h, which the crate's bindings lack. It counts kilobytes.
const ARENA_RESERVE: c_int = 23;
const SMALLEST_ARENA: c_long = 32 << 10;

unsafe extern "C" {
    safe fn mi_option_set(option: c_int, value: c_long);
    safe fn mi_malloc(size: usize) -> *mut u8;
    safe fn mi_zalloc(size: usize) -> *mut u8;
    fn mi_realloc(block: *mut u8, size: usize) -> *mut u8;
}

// SAFETY: all blocks are mimalloc's, whose plain functions give the natural alignment.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= NATURAL_ALIGNMENT {
            return mi_malloc(layout.size());
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= NATURAL_ALIGNMENT {
            return mi_zalloc(layout.size());
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of this allocator.
        unsafe {
            match layout.align() <= NATURAL_ALIGNMENT {
                true => mi_realloc(block, size),
                false => MiMalloc.realloc(block, layout, size),
            }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller promises a live block, and mimalloc frees all of its own alike.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Called before anything is allocated. mimalloc reserves addresses by the gigabyte, which under a
/// limit on them leaves none for the solvers and hides how many are really in use.
pub fn fit_to_limits() {
    let limits = [Resource::As, Resource::Data].map(getrlimit);
    if limits.iter().any(|limit| limit.current.is_some()) {
        mi_option_set(ARENA_RESERVE, SMALLEST_ARENA);
    }
}
