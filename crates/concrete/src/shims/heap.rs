//! `malloc`, `free`, `new`, `delete` and their kin.

use super::Arguments;
use crate::guest::Guest;
use crate::heap::{DEFAULT_ALIGNMENT, size_of_block};
use crate::interface::{Ending, Flow};
use crate::memory::place_of;
use crate::shim::HeapShim;

const PAGE_SIZE: u64 = 4096;

pub fn call(guest: &mut Guest, shim: HeapShim, arguments: Arguments) -> Flow<u64> {
    let ([first, second, third, ..], heap, memory) =
        (arguments, &mut guest.heap, &mut guest.memory);
    match shim {
        HeapShim::Malloc => heap.allocate(memory, first, DEFAULT_ALIGNMENT),
        HeapShim::Aligned(size, align) => heap.allocate(memory, arguments[size], arguments[align]),
        HeapShim::Pages => zeroed(guest, first, PAGE_SIZE),
        HeapShim::PosixMemalign => {
            let block = heap.allocate(memory, third, second)?;
            let stored = memory.write_word(first, memory.pointer_size(), block);
            stored.map(|()| 0).ok_or(Ending::Fault)
        }
        HeapShim::Calloc => zeroed(guest, first.saturating_mul(second), DEFAULT_ALIGNMENT),
        HeapShim::Realloc => reallocate(guest, first, second),
        HeapShim::ReallocArray => reallocate(guest, first, second.saturating_mul(third)),
        HeapShim::Free => heap.free(memory, first).map(|()| 0),
        HeapShim::Size if first == 0 => Ok(0),
        HeapShim::Size => size_of_block(memory, first),
    }
}

fn zeroed(guest: &mut Guest, size: u64, align: u64) -> Flow<u64> {
    let block = guest.heap.allocate(&mut guest.memory, size, align)?;
    let start = place_of(block);
    guest
        .memory
        .unchecked_mut(start..start + size as usize)
        .fill(0);
    Ok(block)
}

/// Always moves the block, so that a stale pointer is caught whatever the sizes.
fn reallocate(guest: &mut Guest, old: u64, size: u64) -> Flow<u64> {
    let (heap, memory) = (&mut guest.heap, &mut guest.memory);
    if old == 0 {
        return heap.allocate(memory, size, DEFAULT_ALIGNMENT);
    }
    let (kept, mut block) = (size_of_block(memory, old)?.min(size), 0);
    if size > 0 {
        block = heap.allocate(memory, size, DEFAULT_ALIGNMENT)?;
        memory.copy(block, old, kept).ok_or(Ending::Fault)?;
    }
    heap.free(memory, old).map(|()| block)
}
