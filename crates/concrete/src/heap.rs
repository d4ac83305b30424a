//! Heap blocks. Each lies after a red zone that holds its size, and no run uses a place twice.

use crate::interface::{Ending, Flow};
use crate::memory::{ACCESSIBLE, BLOCK_FOLLOWS, Memory, RED_ZONE, place_of};

pub const DEFAULT_ALIGNMENT: u64 = 16;

#[derive(Default)]
pub struct Heap {
    /// The place from which the blocks are younger than the snapshot.
    young_start: usize,
    /// How many of those are live.
    pub young_blocks: usize,
}

impl Heap {
    pub fn after_snapshot(memory: &Memory) -> Self {
        Self {
            young_start: memory.free_heap.start,
            young_blocks: 0,
        }
    }

    pub fn allocate(&mut self, memory: &mut Memory, size: u64, align: u64) -> Flow<u64> {
        let room = memory.free_heap.len() as u64;
        if size > room || align > room {
            return Err(Ending::Unsupported);
        }
        let align = align.max(DEFAULT_ALIGNMENT).next_power_of_two() as usize;
        let start = (memory.free_heap.start + RED_ZONE).next_multiple_of(align);
        let end = start + size as usize;
        if end > memory.free_heap.end {
            return Err(Ending::Unsupported);
        }
        memory.free_heap.start = end;
        (memory.unchecked_mut(start - RED_ZONE..start - 8)).copy_from_slice(&size.to_le_bytes());
        memory.set_rights(start - 1..start, BLOCK_FOLLOWS);
        memory.set_rights(start..end, ACCESSIBLE);
        self.young_blocks += 1;
        Ok(memory.address_of(start))
    }

    pub fn free(&mut self, memory: &mut Memory, block: u64) -> Flow {
        if block != 0 {
            let (start, size) = (place_of(block), size_of_block(memory, block)?);
            memory.set_rights(start - 1..start + size as usize, 0);
            self.young_blocks -= usize::from(start >= self.young_start);
        }
        Ok(())
    }
}

/// Fails unless a live block starts at the address.
pub fn size_of_block(memory: &Memory, block: u64) -> Flow<u64> {
    let start = place_of(block);
    if start < RED_ZONE || memory.rights_at(start - 1) != BLOCK_FOLLOWS {
        return Err(Ending::Fault);
    }
    let stored = memory.unchecked(start - RED_ZONE..start).first_chunk();
    let size = stored.map(|bytes| u64::from_le_bytes(*bytes));
    let room = memory.free_heap.start.saturating_sub(start) as u64;
    size.filter(|size| *size <= room).ok_or(Ending::Fault)
}
