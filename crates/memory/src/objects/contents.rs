//! The bytes of one object, read and written at concrete offsets.
//!
//! Invariant: a page that was never written takes no memory, and nothing here knows of bounds.

use klee_basic::BitVec;
use klee_expr::{Array, Term};
use klee_ir::UNINITIALISED_BYTE;
use smallvec::SmallVec;
use triomphe::Arc;

use super::Origin;
use super::page::{Overlay, PAGE_SIZE, Page, Piece, shadow_bytes};
use super::trie::Trie;
use crate::value::{Algebra, Marks, Provenance, Value};

const PAGE_BYTES: u64 = PAGE_SIZE as u64;
/// A copy of this many bytes looks first whether any of them was ever written.
const LONG_COPY: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Contents {
    pub(super) pages: Trie<Page>,
    blank: Blank,
}

/// What bytes hold until they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blank {
    Zero,
    /// The filler of fresh memory, where nobody asks whether it is initialised.
    Filler,
    Uninitialised,
    /// What a `memset` of a large block has left.
    Byte(u8),
}

impl Blank {
    pub fn of_byte(byte: u8) -> Self {
        if byte == 0 {
            Self::Zero
        } else {
            Self::Byte(byte)
        }
    }

    #[inline(always)]
    pub(super) fn page(self) -> &'static Page {
        static UNINITIALISED: Page = Page::filled(UNINITIALISED_BYTE, true);
        static FILLED: [Page; 256] = {
            let mut pages = [const { Page::filled(0, false) }; 256];
            let mut byte = 0;
            while byte < pages.len() {
                pages[byte].bytes = [byte as u8; PAGE_SIZE];
                byte += 1;
            }
            pages
        };
        match self {
            Self::Zero => &FILLED[0],
            Self::Filler => &FILLED[UNINITIALISED_BYTE as usize],
            Self::Uninitialised => &UNINITIALISED,
            Self::Byte(byte) => &FILLED[byte as usize],
        }
    }
}

/// Splits a range at page boundaries: the offset of each part, its start in the page, its length.
#[inline]
pub(super) fn page_parts(offset: u64, length: u64) -> impl Iterator<Item = (u64, usize, usize)> {
    let (mut next, end) = (offset, offset + length);
    std::iter::from_fn(move || {
        let (at, start) = (next, next % PAGE_BYTES);
        let length = (end - at).min(PAGE_BYTES - start);
        next += length;
        (length > 0).then_some((at, start as usize, length as usize))
    })
}

/// One byte of an array, with its shadow.
pub(super) fn element(
    algebra: &Algebra,
    array: &Array,
    shadow: Option<&Array>,
    index: &Term,
) -> Value {
    let byte = Value::from(algebra.terms.read(array, index));
    match shadow {
        Some(shadow) => byte.with_shadow(algebra.terms.read(shadow, index).into()),
        None => byte,
    }
}

impl Contents {
    #[inline]
    pub fn new(blank: Blank) -> Self {
        Self {
            pages: Trie::default(),
            blank,
        }
    }

    #[inline]
    pub fn blank(&self) -> Blank {
        self.blank
    }

    #[inline(always)]
    fn page(&self, offset: u64) -> &Page {
        match self.pages.get(offset / PAGE_BYTES) {
            Some(page) => page,
            None => self.blank.page(),
        }
    }

    pub(super) fn page_mut(&mut self, offset: u64) -> &mut Page {
        let blank = self.blank;
        self.pages
            .get_mut(offset / PAGE_BYTES, || blank.page().clone())
    }

    /// The pieces of a range, each after its offset. None crosses the end of a page.
    pub fn pieces(&self, offset: u64, length: u64) -> impl Iterator<Item = (u64, Piece<'_>)> {
        let (mut next, end) = (offset, offset + length);
        std::iter::from_fn(move || {
            let at = next;
            let limit = (end - at).min(PAGE_BYTES) as usize;
            let piece =
                (limit > 0).then(|| self.page(at).piece((at % PAGE_BYTES) as usize, limit))?;
            next += piece.len() as u64;
            Some((at, piece))
        })
    }

    /// Reads `size` bytes, at least one, as a little-endian value.
    pub fn load(&self, algebra: &Algebra, offset: u64, size: u32) -> Value {
        let start = (offset % PAGE_BYTES) as usize;
        (self.page(offset).load_whole(start, size as usize))
            .unwrap_or_else(|| self.assemble(algebra, offset, size))
    }

    fn assemble(&self, algebra: &Algebra, offset: u64, size: u32) -> Value {
        let mut parts = SmallVec::<[_; 8]>::new();
        for (_, piece) in self.pieces(offset, size.into()) {
            let width = 8 * piece.len() as u32;
            match piece {
                Piece::Plain {
                    bytes,
                    uninitialised,
                    origin,
                } => {
                    let bits =
                        Value::from_bits(&algebra.terms, BitVec::from_le_bytes(width, bytes));
                    let mut marks = Marks::from(Provenance::from(origin));
                    if uninitialised != 0 {
                        let shadow = SmallVec::<[_; 16]>::from_iter(shadow_bytes(
                            uninitialised,
                            bytes.len(),
                        ));
                        marks = marks.with_shadow(Value::from_bits(
                            &algebra.terms,
                            BitVec::from_le_bytes(width, &shadow),
                        ));
                    }
                    parts.push((bits.with_marks(marks), width));
                }
                Piece::Value {
                    value, size, skip, ..
                } => parts.push((algebra.extract(value, 8 * size, 8 * skip, width), width)),
                Piece::Array {
                    array,
                    shadow,
                    index,
                    length,
                } => parts.extend((index..index + length).map(|index| {
                    let index = algebra.terms.word(32, index.into());
                    (element(algebra, array, shadow, &index), 8)
                })),
            }
        }
        algebra.concat(parts)
    }

    /// How many of the `length` bytes from `offset` on come before the first that may be uninitialised.
    pub fn initialised_prefix(&self, algebra: &Algebra, offset: u64, length: u64) -> u64 {
        let shadowed = self
            .pieces(offset, length)
            .filter(|(_, piece)| piece.has_shadow());
        let mut bytes = shadowed.flat_map(|(at, piece)| at..at + piece.len() as u64);
        let first = bytes.find(|at| self.load(algebra, *at, 1).uninitialised().is_some());
        first.map_or(length, |at| at - offset)
    }

    /// The runs of bytes within `range` that may be uninitialised, each with its bytes' shadow.
    pub fn shadows(
        &self,
        algebra: &Algebra,
        range: std::ops::Range<u64>,
    ) -> Vec<(std::ops::Range<u64>, Value)> {
        let mut runs: Vec<(std::ops::Range<u64>, Value)> = Vec::new();
        let mut add = |bytes: std::ops::Range<u64>, shadow: Value| match runs.last_mut() {
            Some((run, same)) if run.end == bytes.start && *same == shadow => run.end = bytes.end,
            _ => runs.push((bytes, shadow)),
        };
        let pieces = self.pieces(range.start, range.end.saturating_sub(range.start));
        for (start, piece) in pieces.filter(|(_, piece)| piece.has_shadow()) {
            let bytes = start..start + piece.len() as u64;
            match piece {
                Piece::Plain { uninitialised, .. }
                    if uninitialised.count_ones() as usize == piece.len() =>
                {
                    add(bytes, Value::Word(u8::MAX.into()))
                }
                _ => bytes.for_each(|at| {
                    if let Some(shadow) = self.load(algebra, at, 1).uninitialised() {
                        add(at..at + 1, shadow.clone());
                    }
                }),
            }
        }
        runs
    }

    /// The aligned words that are not zero, but for those of an unchanged input.
    pub fn possible_pointers(&self, algebra: &Algebra) -> Vec<Value> {
        let size = algebra.pointer_width / 8;
        let is_input = |at: u64| {
            self.pieces(at, size.into()).any(|(_, piece)| matches!(piece, Piece::Array { array, .. } if array.name().is_some() && array.newest_write().is_none()))
        };
        let offsets = self
            .written_ranges()
            .flat_map(|range| range.step_by(size as usize));
        let words = offsets.filter_map(|at| {
            let (page, start) = (self.page(at), (at % PAGE_BYTES) as usize);
            let is_unwritten = || {
                matches!(
                    page.piece(start, size as usize),
                    Piece::Plain {
                        uninitialised: 1..,
                        ..
                    }
                )
            };
            page.load_whole(start, size as usize).or_else(|| {
                (!is_unwritten() && !is_input(at)).then(|| self.assemble(algebra, at, size))
            })
        });
        words.filter(|word| *word != Value::ZERO).collect()
    }

    /// Writes a value of `8 * size` bits.
    pub fn store(&mut self, offset: u64, size: u32, value: &Value) {
        let (length, start) = (u64::from(size), offset % PAGE_BYTES);
        match value {
            _ if length <= 8 && start + length <= PAGE_BYTES => {
                (self.page_mut(offset)).store(start as usize, size as usize, value)
            }
            Value::Word(bits) => self.store_bytes(offset, &bits.to_le_bytes()[..size as usize]),
            Value::Pointer(origin, bits) => {
                self.store_bytes(offset, &bits.to_le_bytes()[..size as usize]);
                self.mark_pointer(offset, length, *origin);
            }
            Value::Term(term) if let Some(bits) = term.as_constant() => {
                self.store_bytes(offset, &bits.to_le_bytes())
            }
            _ => self.cover(
                offset,
                length,
                &Overlay::Value {
                    value: value.clone(),
                    size,
                    skip: 0,
                },
            ),
        }
    }

    pub fn store_bytes(&mut self, offset: u64, bytes: &[u8]) {
        for (at, start, length) in page_parts(offset, bytes.len() as u64) {
            self.page_mut(at)
                .store_bytes(start, &bytes[(at - offset) as usize..][..length]);
        }
    }

    /// Says that the plain bytes there are a pointer that came from `origin`.
    pub fn mark_pointer(&mut self, offset: u64, length: u64, origin: Origin) {
        self.cover(offset, length, &Overlay::Origin(origin));
    }

    /// Makes the bytes the elements of `array` from `index` on.
    pub fn store_array(&mut self, offset: u64, length: u64, array: Array, index: u32) {
        self.cover(
            offset,
            length,
            &Overlay::Array {
                array,
                shadow: None,
                index,
            },
        );
    }

    /// Makes the bytes those of `array`, uninitialised wherever `shadow` has a bit.
    pub fn store_shadowed_array(&mut self, offset: u64, array: Array, shadow: Option<Array>) {
        let (length, index) = (array.size().into(), 0);
        let overlay = Overlay::Array {
            array,
            shadow,
            index,
        };
        self.cover(offset, length, &overlay);
    }

    pub(super) fn cover(&mut self, offset: u64, length: u64, overlay: &Overlay) {
        for (at, start, length) in page_parts(offset, length) {
            self.page_mut(at)
                .cover(start, length, overlay.advanced((at - offset) as u32));
        }
    }

    /// Sets every byte of the range to the one-byte value `byte`.
    pub fn fill(&mut self, offset: u64, length: u64, byte: &Value) {
        if let (Value::Word(byte), ..PAGE_BYTES) = (byte, length) {
            return self.store_bytes(offset, &[*byte as u8; PAGE_SIZE][..length as usize]);
        }
        let mut pattern = Page::filled(byte.word().unwrap_or(0) as u8, false);
        if !matches!(byte, Value::Word(_) | Value::Pointer(..)) {
            for start in 0..PAGE_SIZE {
                pattern.cover(
                    start,
                    1,
                    Overlay::Value {
                        value: byte.clone(),
                        size: 1,
                        skip: 0,
                    },
                );
            }
        }
        self.repeat_page(offset, length, &pattern);
    }

    /// Fills a range with a page whose bytes are all the same.
    fn repeat_page(&mut self, offset: u64, length: u64, pattern: &Page) {
        let end = offset + length;
        let whole_start = offset.next_multiple_of(PAGE_BYTES).min(end);
        let whole_end = (end - end % PAGE_BYTES).max(whole_start);
        let head = page_parts(offset, whole_start - offset);
        for (at, start, length) in head.chain(page_parts(whole_end, end - whole_end)) {
            self.page_mut(at).copy_from(start, pattern, start, length);
        }
        if whole_start < whole_end {
            let page = (pattern != self.blank.page()).then(|| Arc::new(pattern.clone()));
            (self.pages).fill(whole_start / PAGE_BYTES..whole_end / PAGE_BYTES, page);
        }
    }

    /// Copies a range of `source`, marks included. Whole aligned pages are shared.
    pub fn copy_from(&mut self, offset: u64, source: &Self, source_offset: u64, length: u64) {
        let pages = source_offset / PAGE_BYTES..(source_offset + length).div_ceil(PAGE_BYTES);
        if length >= LONG_COPY && !source.pages.has_any(&pages) {
            return self.repeat_page(offset, length, source.blank.page());
        }
        let mut blank = None;
        for (at, _, length) in page_parts(offset, length) {
            let from = source_offset + (at - offset);
            if length == PAGE_SIZE && from.is_multiple_of(PAGE_BYTES) {
                match source.pages.get(from / PAGE_BYTES) {
                    Some(page) => self.pages.insert(at / PAGE_BYTES, page.clone()),
                    None if source.blank == self.blank => self.pages.remove(at / PAGE_BYTES),
                    None => {
                        let blank =
                            blank.get_or_insert_with(|| Arc::new(source.blank.page().clone()));
                        self.pages.insert(at / PAGE_BYTES, blank.clone());
                    }
                }
                continue;
            }
            source.copy_into(self.page_mut(at), (at % PAGE_BYTES) as usize, from, length);
        }
    }

    /// Copies `length` bytes from `offset` to `start` in a page that has room for them.
    #[inline]
    pub(super) fn copy_into(&self, page: &mut Page, start: usize, offset: u64, length: usize) {
        for (at, source_start, length) in page_parts(offset, length as u64) {
            page.copy_from(
                start + (at - offset) as usize,
                self.page(at),
                source_start,
                length,
            );
        }
    }

    /// The offsets of the pages that hold anything but blank bytes, ascending, with the page size.
    pub fn written_ranges(&self) -> impl Iterator<Item = std::ops::Range<u64>> {
        self.pages
            .iter()
            .map(|(key, _)| key * PAGE_BYTES..(key + 1) * PAGE_BYTES)
    }

    /// The ranges, ascending, outside which these contents and `other` are surely the same.
    pub fn ranges_differing_from(&self, other: &Self) -> Vec<std::ops::Range<u64>> {
        let mut ranges = self.ranges_rewritten_since(other);
        ranges.retain(|range| self.page(range.start) != other.page(range.start));
        ranges
    }

    /// The ranges, ascending, outside which these contents share their pages with `other`.
    pub fn ranges_rewritten_since(&self, other: &Self) -> Vec<std::ops::Range<u64>> {
        let keys = self.pages.unshared_keys(&other.pages).into_iter();
        keys.map(|key| key * PAGE_BYTES..(key + 1) * PAGE_BYTES)
            .collect()
    }
}

#[cfg(test)]
mod tests;
