//! The unit of copy-on-write: 64 plain bytes under a sparse overlay.
//!
//! Invariant: the overlay is a list of disjoint runs in order. `covered` has a bit for each byte in
//! a run and `starts` for each run's first byte, so counting bits finds a run without a search.

use std::mem::offset_of;

use klee_expr::Array;

use super::Origin;
use crate::value::{Value, ValueLayout};
use crate::vector_layout::VectorLayout;

pub(super) const PAGE_SIZE: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Page {
    pub(super) bytes: [u8; PAGE_SIZE],
    /// One bit for each uninitialised byte that no run covers.
    uninitialised: u64,
    covered: u64,
    starts: u64,
    /// How many runs start before each group of eight bytes, which finds a pointer's run without
    /// counting.
    runs_before: [u8; 8],
    runs: Vec<Overlay>,
}

/// Where machine code finds the parts of a [`Page`].
pub struct PageLayout;

impl PageLayout {
    pub const SIZE: i32 = PAGE_SIZE as i32;
    pub const BYTES: i32 = offset_of!(Page, bytes) as i32;
    pub const UNINITIALISED: i32 = offset_of!(Page, uninitialised) as i32;
    pub const COVERED: i32 = offset_of!(Page, covered) as i32;
    pub const STARTS: i32 = offset_of!(Page, starts) as i32;
    /// Each run takes two to the power of this many bytes. It starts with the [header](ValueLayout) of
    /// a pointer exactly if it is a pointer's.
    pub const RUN_SHIFT: i8 = {
        assert!(size_of::<Overlay>().is_power_of_two());
        size_of::<Overlay>().ilog2() as i8
    };

    /// Where a page has the address of its first run.
    pub fn runs() -> i32 {
        VectorLayout::at::<Overlay>(offset_of!(Page, runs)).address
    }
}

/// What a run of bytes holds.
#[derive(Clone, Debug, PartialEq)]
#[repr(u32)]
pub(super) enum Overlay {
    /// The plain bytes underneath, which are part of a pointer.
    Origin(Origin) = ValueLayout::POINTER as u32,
    /// The bytes of a value of `size` bytes, from byte `skip` on.
    Value { size: u32, skip: u32, value: Value },
    /// The elements of an array from `index` on, and their shadows if any may be uninitialised.
    Array {
        index: u32,
        array: Array,
        shadow: Option<Array>,
    },
}

/// A range of a page whose bytes are all of one kind.
#[derive(PartialEq)]
pub enum Piece<'a> {
    Plain {
        bytes: &'a [u8],
        uninitialised: u64,
        origin: Option<Origin>,
    },
    Value {
        value: &'a Value,
        size: u32,
        skip: u32,
        length: u32,
    },
    Array {
        array: &'a Array,
        shadow: Option<&'a Array>,
        index: u32,
        length: u32,
    },
}

impl Piece<'_> {
    /// Whether any of its bits is uninitialised for some input.
    pub fn has_shadow(&self) -> bool {
        match self {
            Self::Plain { uninitialised, .. } => *uninitialised != 0,
            Self::Value { value, .. } => value.uninitialised().is_some(),
            Self::Array { shadow, .. } => shadow.is_some(),
        }
    }

    #[allow(clippy::len_without_is_empty, reason = "no piece is empty")]
    pub fn len(&self) -> usize {
        match self {
            Self::Plain { bytes, .. } => bytes.len(),
            Self::Value { length, .. } | Self::Array { length, .. } => *length as usize,
        }
    }
}

impl Overlay {
    /// The overlay of a run that starts `distance` bytes further on.
    pub fn advanced(&self, distance: u32) -> Self {
        let mut overlay = self.clone();
        if let Self::Value { skip: position, .. }
        | Self::Array {
            index: position, ..
        } = &mut overlay
        {
            *position += distance;
        }
        overlay
    }
}

/// The shadows of `length` bytes, of which `uninitialised` has a bit each.
pub(super) fn shadow_bytes(uninitialised: u64, length: usize) -> impl Iterator<Item = u8> {
    (0..length).map(move |at| u8::MAX * (uninitialised >> at & 1) as u8)
}

/// The bits of `length` bytes from `start`; `length` is at least 1.
#[inline(always)]
fn span(start: usize, length: usize) -> u64 {
    u64::MAX >> (PAGE_SIZE - length) << start
}

impl Page {
    pub const fn filled(byte: u8, is_uninitialised: bool) -> Self {
        let uninitialised = if is_uninitialised { u64::MAX } else { 0 };
        Self {
            bytes: [byte; PAGE_SIZE],
            uninitialised,
            covered: 0,
            starts: 0,
            runs_before: [0; 8],
            runs: Vec::new(),
        }
    }

    /// Reads `SIZE` bytes of this page if they are initialised and nothing covers them.
    #[inline(always)]
    pub fn load_word<const SIZE: usize>(&self, start: usize) -> Option<u64> {
        self.bits::<SIZE>(start)
            .filter(|_| self.is_plain(start, SIZE))
    }

    /// Reads `SIZE` bytes of this page if they are of one pointer.
    #[inline(always)]
    pub fn load_pointer<const SIZE: usize>(&self, start: usize) -> Option<(Origin, u64)> {
        match *self.runs.get(self.run_starting_at(start, SIZE)?)? {
            Overlay::Origin(origin) => Some((origin, self.bits::<SIZE>(start)?)),
            _ => None,
        }
    }

    /// The position in `runs` of the run that starts with the bytes, if one does.
    #[inline(always)]
    fn run_starting_at(&self, start: usize, length: usize) -> Option<usize> {
        let wanted = span(0, length);
        if self.covered >> start & wanted != wanted || self.starts >> start & wanted != 1 {
            return None;
        }
        Some(match start % 8 {
            0 => self.runs_before[start / 8].into(),
            _ => self.run_index(start),
        })
    }

    #[inline(always)]
    fn bits<const SIZE: usize>(&self, start: usize) -> Option<u64> {
        let mut word = [0; 8];
        *word.first_chunk_mut::<SIZE>()? = *self.bytes.get(start..)?.first_chunk()?;
        Some(u64::from_le_bytes(word))
    }

    /// Reads up to a word's bytes if they lie in this page and need no putting together.
    #[inline]
    pub fn load_whole(&self, start: usize, size: usize) -> Option<Value> {
        let bytes = self.bytes.get(start..start + size).filter(|_| size <= 8)?;
        let bits = || (bytes.iter().rev()).fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        if self.is_plain(start, size) {
            return Some(Value::Word(bits()));
        }
        match self.run_over(start, size)? {
            Overlay::Origin(origin) => Some(Value::Pointer(*origin, bits())),
            Overlay::Value {
                value, size: whole, ..
            } if *whole as usize == size => Some(value.clone()),
            _ => None,
        }
    }

    #[inline(always)]
    fn is_plain(&self, start: usize, length: usize) -> bool {
        (self.covered | self.uninitialised) >> start & span(0, length) == 0
    }

    /// The run that covers all the bytes, if one does.
    #[inline(always)]
    fn run_over(&self, start: usize, length: usize) -> Option<&Overlay> {
        let wanted = span(0, length);
        if self.covered >> start & wanted != wanted || self.starts >> start & wanted > 1 {
            return None;
        }
        self.runs.get(self.run_index(start))
    }

    /// Writes `SIZE` bytes of this page, unless that would change the overlay.
    #[inline(always)]
    pub fn store_word<const SIZE: usize>(&mut self, start: usize, bits: u64) -> Option<()> {
        let wanted = span(start, SIZE);
        let bytes = self.bytes.get_mut(start..)?.first_chunk_mut::<SIZE>()?;
        if self.covered & wanted != 0 {
            return None;
        }
        *bytes = *bits.to_le_bytes().first_chunk()?;
        self.uninitialised &= !wanted;
        Some(())
    }

    /// Writes a pointer over the `SIZE` bytes of another.
    #[inline(always)]
    pub fn replace_pointer<const SIZE: usize>(
        &mut self,
        start: usize,
        origin: Origin,
        address: u64,
    ) -> Option<()> {
        let index = self.run_starting_at(start, SIZE)?;
        if (self.covered & !self.starts) >> start >> SIZE & 1 == 1 {
            return None;
        }
        let bytes = self.bytes.get_mut(start..)?.first_chunk_mut::<SIZE>()?;
        let Overlay::Origin(old) = self.runs.get_mut(index)? else {
            return None;
        };
        *old = origin;
        *bytes = *address.to_le_bytes().first_chunk()?;
        Some(())
    }

    /// Writes a value of up to a word's bytes, which lie in this page.
    pub fn store(&mut self, start: usize, size: usize, value: &Value) {
        match *value {
            Value::Word(bits) => self.store_bytes(start, &bits.to_le_bytes()[..size]),
            Value::Pointer(origin, address) => {
                self.bytes[start..start + size].copy_from_slice(&address.to_le_bytes()[..size]);
                self.cover(start, size, Overlay::Origin(origin));
            }
            _ => {
                let overlay = Overlay::Value {
                    value: value.clone(),
                    size: size as u32,
                    skip: 0,
                };
                self.cover(start, size, overlay);
            }
        }
    }

    #[inline]
    pub fn store_bytes(&mut self, start: usize, bytes: &[u8]) {
        self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
        self.uncover(start, bytes.len());
    }

    #[inline]
    pub fn fill(&mut self, start: usize, length: usize, byte: u8) {
        self.bytes[start..start + length].fill(byte);
        self.uncover(start, length);
    }

    /// Makes the bytes one run.
    pub(super) fn cover(&mut self, start: usize, length: usize, overlay: Overlay) {
        let wanted = span(start, length);
        if self.starts & wanted == 1 << start && self.run_end(start) == start + length {
            let index = self.run_index(start);
            self.runs[index] = overlay;
            return;
        }
        self.uncover(start, length);
        self.covered |= wanted;
        self.set_starts(self.starts | 1 << start);
        self.runs.insert(self.run_index(start), overlay);
    }

    /// Makes the bytes plain and initialised.
    #[inline(always)]
    fn uncover(&mut self, start: usize, length: usize) {
        self.uninitialised &= !span(start, length);
        if self.covered & span(start, length) != 0 {
            self.remove_runs(start, length);
        }
    }

    fn remove_runs(&mut self, start: usize, length: usize) {
        let (wanted, end) = (span(start, length), start + length);
        if end < PAGE_SIZE && (self.covered & !self.starts) >> end & 1 == 1 {
            let index = self.run_index(end);
            let tail = self.runs[index].advanced((end - self.run_start(end)) as u32);
            self.runs.insert(index + 1, tail);
            self.starts |= 1 << end;
        }
        let first = (self.starts & ((1 << start) - 1)).count_ones() as usize;
        self.runs
            .drain(first..first + (self.starts & wanted).count_ones() as usize);
        self.set_starts(self.starts & !wanted);
        self.covered &= !wanted;
    }

    #[inline]
    fn set_starts(&mut self, starts: u64) {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        // The bits of each byte are summed in place, and the product adds up the bytes below each.
        let pairs = starts - (starts >> 1 & (0x55 * ONES));
        let nibbles = (pairs & (0x33 * ONES)) + (pairs >> 2 & (0x33 * ONES));
        let counts = (nibbles + (nibbles >> 4)) & (0x0F * ONES);
        self.runs_before = (counts.wrapping_mul(ONES) << 8).to_le_bytes();
        self.starts = starts;
    }

    /// Copies `length` bytes of `source` with all that lies over them.
    pub fn copy_from(&mut self, start: usize, source: &Self, source_start: usize, length: usize) {
        self.store_bytes(start, &source.bytes[source_start..source_start + length]);
        let wanted = span(source_start, length);
        self.uninitialised |= (source.uninitialised & wanted) >> source_start << start;
        let mut remaining = source.covered & wanted;
        while remaining != 0 {
            let from = remaining.trailing_zeros() as usize;
            let run_length = source.run_end(from).min(source_start + length) - from;
            let overlay = source.runs[source.run_index(from)]
                .advanced((from - source.run_start(from)) as u32);
            self.cover(start + from - source_start, run_length, overlay);
            remaining &= !span(from, run_length);
        }
    }

    /// The longest piece that starts at `start` and has at most `limit` bytes.
    pub(super) fn piece(&self, start: usize, limit: usize) -> Piece<'_> {
        if self.covered >> start & 1 == 0 {
            let length = limit
                .min((self.covered >> start).trailing_zeros() as usize)
                .min(PAGE_SIZE - start);
            let uninitialised = (self.uninitialised & span(start, length)) >> start;
            return Piece::Plain {
                bytes: &self.bytes[start..start + length],
                uninitialised,
                origin: None,
            };
        }
        let length = limit.min(self.run_end(start) - start);
        let into_run = (start - self.run_start(start)) as u32;
        match &self.runs[self.run_index(start)] {
            Overlay::Origin(origin) => Piece::Plain {
                bytes: &self.bytes[start..start + length],
                uninitialised: 0,
                origin: Some(*origin),
            },
            Overlay::Value { value, size, skip } => Piece::Value {
                value,
                size: *size,
                skip: skip + into_run,
                length: length as u32,
            },
            Overlay::Array {
                array,
                shadow,
                index,
            } => Piece::Array {
                array,
                shadow: shadow.as_ref(),
                index: index + into_run,
                length: length as u32,
            },
        }
    }

    /// The position in `runs` of the run over a covered byte.
    #[inline(always)]
    fn run_index(&self, byte: usize) -> usize {
        (self.starts & span(0, byte + 1)).count_ones() as usize - 1
    }

    #[inline]
    fn run_start(&self, byte: usize) -> usize {
        (self.starts & span(0, byte + 1)).ilog2() as usize
    }

    #[inline]
    fn run_end(&self, byte: usize) -> usize {
        let continuing = (self.covered & !self.starts) >> byte >> 1;
        byte + 1 + continuing.trailing_ones() as usize
    }
}

#[cfg(test)]
mod tests;
