//! The unit of copy-on-write: 64 plain bytes under a sparse overlay.
//!
//! Invariant: the overlay is a list of disjoint runs in order. `covered` has a bit for each byte in
//! a run and `starts` for each run's first byte, so counting bits finds a run without a search.

use klee_expr::Array;

use super::Origin;
use crate::value::Value;

pub(super) const PAGE_SIZE: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Page {
    bytes: [u8; PAGE_SIZE],
    /// Of the bytes that no run covers.
    uninitialised: u64,
    covered: u64,
    starts: u64,
    runs: Vec<Overlay>,
}

/// What a run of bytes holds.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Overlay {
    /// The plain bytes underneath, which are part of a pointer.
    Origin(Origin),
    /// The bytes of a value of `size` bytes, from byte `skip` on.
    Value { value: Value, size: u32, skip: u32 },
    /// The elements of an array from `index` on.
    Array { array: Array, index: u32 },
}

/// A stretch of a page that is all of one kind.
pub(super) enum Piece<'a> {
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
        index: u32,
        length: u32,
    },
}

impl Piece<'_> {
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
            runs: Vec::new(),
        }
    }

    /// Reads `SIZE` bytes if they lie in this page and are one initialised word or pointer.
    #[inline(always)]
    pub fn load_word<const SIZE: usize>(&self, start: usize) -> Option<Value> {
        let mut word = [0; 8];
        word[..SIZE].copy_from_slice(self.bytes.get(start..start + SIZE)?);
        let (bits, wanted) = (u64::from_le_bytes(word), span(start, SIZE));
        if (self.covered | self.uninitialised) & wanted == 0 {
            return Some(Value::Word(bits));
        }
        if self.covered & wanted != wanted || self.starts & wanted & !(1 << start) != 0 {
            return None;
        }
        match &self.runs[self.run_index(start)] {
            Overlay::Origin(origin) => Some(Value::Pointer(*origin, bits)),
            Overlay::Value { value, size, .. } if *size as usize == SIZE => Some(value.clone()),
            _ => None,
        }
    }

    /// Writes `SIZE` bytes, unless they would leave this page.
    #[inline(always)]
    pub fn store_word<const SIZE: usize>(
        &mut self,
        start: usize,
        bits: u64,
        origin: Option<Origin>,
    ) -> Option<()> {
        self.bytes
            .get_mut(start..start + SIZE)?
            .copy_from_slice(&bits.to_le_bytes()[..SIZE]);
        match origin {
            Some(origin) => self.cover(start, SIZE, Overlay::Origin(origin)),
            None => self.uncover(start, SIZE),
        }
        Some(())
    }

    pub fn store_bytes(&mut self, start: usize, bytes: &[u8]) {
        self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
        self.uncover(start, bytes.len());
    }

    /// Makes the bytes one run.
    pub fn cover(&mut self, start: usize, length: usize, overlay: Overlay) {
        let wanted = span(start, length);
        if self.starts & wanted == 1 << start && self.run_end(start) == start + length {
            let index = self.run_index(start);
            self.runs[index] = overlay;
            return;
        }
        self.uncover(start, length);
        self.covered |= wanted;
        self.starts |= 1 << start;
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
        self.starts &= !wanted;
        self.covered &= !wanted;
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
    pub fn piece(&self, start: usize, limit: usize) -> Piece<'_> {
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
            Overlay::Array { array, index } => Piece::Array {
                array,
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

    fn run_start(&self, byte: usize) -> usize {
        (self.starts & span(0, byte + 1)).ilog2() as usize
    }

    fn run_end(&self, byte: usize) -> usize {
        let continuing = (self.covered & !self.starts) >> byte >> 1;
        byte + 1 + continuing.trailing_ones() as usize
    }
}
