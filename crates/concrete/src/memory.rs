//! The program's memory: one flat range of bytes, each with a shadow byte that says what it allows.
//!
//! Invariant: the low bits of any address are a place in the mapping, with a margin after it, so an
//! access that escapes the checks still reaches only the program's own bytes.
//!
//! A snapshot takes the right to write away from all that exists. The first write to a chunk gives
//! it back and lists the chunk, so a reset copies only what has changed.

use std::ops::Range;

use klee_ir::Program;
use memmap2::{MmapMut, MmapOptions};

/// The bits of an address that select a byte. Globals start half way, so null is far from them.
pub(crate) const ADDRESS_MASK: u32 = (1 << 29) - 1;
const GLOBALS_START: usize = 1 << 28;
const MOST_GLOBAL_BYTES: usize = 64 << 20;
const MOST_HEAP_BYTES: usize = 96 << 20;
const STACK_START: usize = 0x1e00_0000;
pub(crate) const STACK_END: usize = STACK_START + (8 << 20);
const MARGIN: usize = 1 << 16;
/// The distance from a shadow byte to its byte. It keeps the two out of the same cache set.
pub(crate) const DATA: usize = ADDRESS_MASK as usize + 1 + MARGIN + 2048;
/// The inaccessible bytes before each local and each heap block.
pub(crate) const RED_ZONE: usize = 16;
const CHUNK: usize = 256;
/// Compiled code checks only the last byte of a store, which may so start in the chunk before.
const WIDEST_STORE: usize = 8;
/// After this many resets, the chunks that were once written are taken to be clean again.
const RESETS_PER_CLEANING: u32 = 512;

pub(crate) const READABLE: u8 = 1;
pub(crate) const WRITABLE: u8 = 2;
pub(crate) const ACCESSIBLE: u8 = READABLE | WRITABLE;
/// The byte becomes writable once its chunk is listed as dirty.
const CLEAN: u8 = 4;
/// Marks the byte before a live heap block.
pub(crate) const BLOCK_FOLLOWS: u8 = 8;

pub struct Memory {
    mapping: MmapMut,
    /// The bits of every valid address that lie above the mask.
    high_bits: u64,
    pointer_size: usize,
    heap_start: usize,
    /// The places of the heap that are still unused.
    pub(crate) free_heap: Range<usize>,
    /// The bytes that bulk operations have touched since this was last taken.
    pub(crate) bulk_bytes: u64,
    snapshot: Snapshot,
}

#[derive(Default)]
struct Snapshot {
    /// The globals and the heap.
    statics: Saved,
    stack: Saved,
    dirty_chunks: Vec<usize>,
    is_dirty: Vec<bool>,
    resets: u32,
}

#[derive(Default)]
struct Saved {
    start: usize,
    shadow: Vec<u8>,
    bytes: Vec<u8>,
}

impl Saved {
    fn of(mapping: &[u8], places: Range<usize>) -> Self {
        Self {
            start: places.start,
            shadow: mapping[places.clone()].to_vec(),
            bytes: mapping[DATA..][places].to_vec(),
        }
    }

    fn places(&self) -> Range<usize> {
        self.start..self.start + self.bytes.len()
    }

    fn restore(&self, mapping: &mut [u8], places: Range<usize>) {
        let saved = places.start - self.start..places.end - self.start;
        mapping[places.clone()].copy_from_slice(&self.shadow[saved.clone()]);
        let start = saved.start.saturating_sub(WIDEST_STORE);
        mapping[DATA..][self.start + start..places.end]
            .copy_from_slice(&self.bytes[start..saved.end]);
    }

    fn restore_rights(&self, mapping: &mut [u8], chunk: usize) {
        let places = self.chunk(chunk);
        let saved = &self.shadow[places.start - self.start..][..places.len()];
        mapping[places].copy_from_slice(saved);
    }

    fn chunk(&self, number: usize) -> Range<usize> {
        let start = self.start + number * CHUNK;
        start..(start + CHUNK).min(self.places().end)
    }
}

fn mark_clean(shadow: &mut [u8]) {
    for byte in shadow.iter_mut().filter(|byte| **byte == ACCESSIBLE) {
        *byte = READABLE | CLEAN;
    }
}

pub(crate) fn place_of(address: u64) -> usize {
    (address as u32 & ADDRESS_MASK) as usize
}

impl Memory {
    /// Gives `None` if the globals are too large or have been moved, or the mapping is refused.
    pub(crate) fn new(program: &Program, budget: usize) -> Option<Self> {
        let first = program.address_space.globals.start;
        let mut end = 0;
        for global in &program.globals {
            end = end.max(
                global
                    .address
                    .checked_sub(first)?
                    .checked_add(global.size)?,
            );
        }
        if place_of(first) != GLOBALS_START || end > MOST_GLOBAL_BYTES.min(budget / 8) as u64 {
            return None;
        }
        let heap = (GLOBALS_START + end as usize).next_multiple_of(CHUNK);
        let mut options = MmapOptions::new();
        let mut memory = Self {
            mapping: options.len(2 * DATA).no_reserve_swap().map_anon().ok()?,
            high_bits: first & !u64::from(ADDRESS_MASK),
            pointer_size: program.pointer_width as usize / 8,
            heap_start: heap,
            free_heap: heap..heap + MOST_HEAP_BYTES.min(budget / 4),
            bulk_bytes: 0,
            snapshot: Snapshot::default(),
        };
        for global in &program.globals {
            let Some(initialiser) = &global.initialiser else {
                continue;
            };
            let start = place_of(global.address);
            let rights = if global.is_constant {
                READABLE
            } else {
                ACCESSIBLE
            };
            memory.mapping[start..][..global.size as usize].fill(rights);
            for (offset, bytes) in &initialiser.runs {
                memory.mapping[DATA + start + *offset as usize..][..bytes.len()]
                    .copy_from_slice(bytes);
            }
        }
        Some(memory)
    }

    pub(crate) fn base(&mut self) -> *mut u8 {
        self.mapping.as_mut_ptr()
    }

    pub(crate) fn address_of(&self, place: usize) -> u64 {
        self.high_bits | place as u64
    }

    pub(crate) fn stack_start(&self) -> u64 {
        self.address_of(STACK_START)
    }

    /// Whether the places lie in the part of the heap that is in use.
    pub(crate) fn is_in_heap(&self, places: Range<usize>) -> bool {
        self.heap_start <= places.start && places.end <= self.free_heap.start
    }

    pub(crate) fn pointer_size(&self) -> usize {
        self.pointer_size
    }

    /// Gives the places of a range, if each has one of the `rights`.
    fn places(&self, address: u64, length: u64, rights: u8) -> Option<Range<usize>> {
        let start = place_of(address);
        let places = start..start.checked_add(usize::try_from(length).ok()?)?;
        let shadow = self.mapping[..DATA].get(places.clone())?;
        let lacks = |word: u64| {
            const ONES: u64 = u64::from_le_bytes([1; 8]);
            // A byte that has none of the rights borrows, and so gets its top bit.
            (word & (ONES * u64::from(rights))).wrapping_sub(ONES) & (ONES << 7)
        };
        let Some(last) = shadow.last_chunk() else {
            return shadow.iter().all(|it| it & rights != 0).then_some(places);
        };
        // Without an early exit, the test of a piece becomes vector code.
        let allows = |piece: &[[u8; 8]]| {
            (piece.iter()).fold(0, |any, word| any | lacks(u64::from_le_bytes(*word))) == 0
        };
        (allows(&[*last]) && shadow.as_chunks().0.chunks(64).all(allows)).then_some(places)
    }

    pub fn read(&self, address: u64, length: u64) -> Option<&[u8]> {
        Some(&self.mapping[DATA..][self.places(address, length, READABLE)?])
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        self.writable(address, bytes.len() as u64)?
            .copy_from_slice(bytes);
        Some(())
    }

    /// Gives the bytes before the terminator of a C string.
    pub fn read_text(&self, address: u64) -> Option<&[u8]> {
        let text = self.readable_text(address, DATA);
        self.read(address.wrapping_add(text.len() as u64), 1)
            .map(|_| text)
    }

    /// Gives up to `most` readable bytes that come before any terminator.
    pub(crate) fn readable_text(&self, address: u64, most: usize) -> &[u8] {
        let readable = self.mapping[place_of(address)..DATA].iter().take(most);
        let text = &self.mapping[DATA + place_of(address)..];
        let goes_on = |(shadow, byte): &(&u8, &u8)| **shadow & READABLE != 0 && **byte != 0;
        &text[..readable.zip(text).take_while(goes_on).count()]
    }

    pub(crate) fn writable(&mut self, address: u64, length: u64) -> Option<&mut [u8]> {
        let places = self.places(address, length, WRITABLE | CLEAN)?;
        self.bulk_bytes += length;
        Some(self.unchecked_mut(places))
    }

    pub(crate) fn copy(&mut self, to: u64, from: u64, length: u64) -> Option<()> {
        let from = self.places(from, length, READABLE)?;
        self.writable(to, length)?;
        self.mapping[DATA..].copy_within(from, place_of(to));
        Some(())
    }

    pub(crate) fn read_word(&self, address: u64, size: usize) -> Option<u64> {
        let mut word = [0; 8];
        word[..size].copy_from_slice(self.read(address, size as u64)?);
        Some(u64::from_le_bytes(word))
    }

    pub(crate) fn write_word(&mut self, address: u64, size: usize, word: u64) -> Option<()> {
        self.write(address, &word.to_le_bytes()[..size])
    }

    pub(crate) fn unchecked(&self, places: Range<usize>) -> &[u8] {
        &self.mapping[DATA..][places]
    }

    pub(crate) fn unchecked_mut(&mut self, places: Range<usize>) -> &mut [u8] {
        self.mark_dirty(&places);
        &mut self.mapping[DATA..][places]
    }

    pub(crate) fn rights_at(&self, place: usize) -> u8 {
        self.mapping[place]
    }

    pub(crate) fn set_rights(&mut self, places: Range<usize>, rights: u8) {
        self.mark_dirty(&places);
        self.bulk_bytes += places.len() as u64;
        self.mapping[places].fill(rights);
    }

    fn mark_dirty(&mut self, places: &Range<usize>) {
        let (all, snapshot) = (self.snapshot.statics.places(), &mut self.snapshot);
        let (start, end) = (places.start.max(all.start), places.end.min(all.end));
        if start >= end {
            return;
        }
        for number in (start - all.start) / CHUNK..=(end - 1 - all.start) / CHUNK {
            if !std::mem::replace(&mut snapshot.is_dirty[number], true) {
                snapshot.dirty_chunks.push(number);
                (snapshot.statics).restore_rights(&mut self.mapping, number);
            }
        }
    }

    pub(crate) fn take_snapshot(&mut self, stack_top: u64) {
        let statics = Saved::of(&self.mapping, GLOBALS_START..self.free_heap.start);
        mark_clean(&mut self.mapping[statics.places()]);
        let stack_end = place_of(stack_top).clamp(STACK_START, STACK_END) + RED_ZONE;
        self.snapshot = Snapshot {
            is_dirty: vec![false; statics.bytes.len().div_ceil(CHUNK)],
            statics,
            stack: Saved::of(&self.mapping, STACK_START..stack_end),
            ..Snapshot::default()
        };
    }

    /// Goes back to the snapshot. Unless `has_live_blocks`, the later blocks have all been freed.
    pub(crate) fn reset(&mut self, has_live_blocks: bool) {
        let (snapshot, mapping) = (&mut self.snapshot, &mut self.mapping[..]);
        let heap_top = snapshot.statics.places().end;
        if has_live_blocks {
            mapping[heap_top..self.free_heap.start].fill(0);
        }
        self.free_heap.start = heap_top;
        snapshot.stack.restore(mapping, snapshot.stack.places());
        for number in &snapshot.dirty_chunks {
            (snapshot.statics).restore(mapping, snapshot.statics.chunk(*number));
        }
        self.bulk_bytes +=
            (snapshot.dirty_chunks.len() * CHUNK + snapshot.stack.bytes.len()) as u64;
        snapshot.resets = (snapshot.resets + 1) % RESETS_PER_CLEANING;
        if snapshot.resets == 0 {
            for number in snapshot.dirty_chunks.drain(..) {
                mark_clean(&mut mapping[snapshot.statics.chunk(number)]);
                snapshot.is_dirty[number] = false;
            }
        }
    }
}
