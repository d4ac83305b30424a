//! Reading and writing an object at a symbolic offset.
//!
//! A few possible offsets become an if-then-else over whole values, which keeps their marks. Many
//! become a read of, or a write to, an array term, whose size does not grow with their number.

use std::ops::Range;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Array, Term};

use super::Contents;
use super::contents::element;
use super::page::{Overlay, Piece, shadow_bytes};
use crate::value::{Algebra, Value};

/// Up to this many offsets, a read is an if-then-else whatever the bytes are.
const FEW_OFFSETS: u64 = 16;
/// Up to this many offsets, a write is an if-then-else, and so is a read of values that carry marks.
pub const MANY_OFFSETS: u64 = 256;
/// A read at offsets this far apart is an if-then-else too, since an array would hold all that lies
/// between them.
const SPARSE_STEP: u64 = 256;
/// An array that is written has this much room at each end, for the members beside the first.
const WRITE_MARGIN: u64 = 256;
/// Pointers keep their origins through a read at up to this many offsets.
const MOST_MARKED_OFFSETS: u64 = 4096;
/// The least memory that an if-then-else over one place takes.
const CHOICE_COST: u64 = 64;

#[derive(Clone, Debug)]
pub enum Offset {
    Fixed(u64),
    Varying(VaryingOffset),
}

/// An offset whose value on this path is one of `first`, `first + step`, ... `last`.
#[derive(Clone, Debug)]
pub struct VaryingOffset {
    term: Term,
    first: u64,
    last: u64,
    step: u64,
}

impl Offset {
    /// The offset `term`, which on this path lies between `least` and `most`.
    pub fn within(term: Term, least: u64, most: u64) -> Self {
        let (low, high) = term.unsigned_bounds();
        let (known_bits, remainder) = term.known_low_bits();
        let step = 1 << known_bits.min(32);
        let least = least.max(low);
        let first = least + remainder.wrapping_sub(least) % step;
        let last = first + most.min(high).saturating_sub(first) / step * step;
        if first == last {
            Self::Fixed(first)
        } else {
            Self::Varying(VaryingOffset {
                term,
                first,
                last,
                step,
            })
        }
    }

    pub fn advanced(&self, algebra: &Algebra, distance: u64) -> Self {
        match self {
            Self::Fixed(offset) => Self::Fixed(offset + distance),
            Self::Varying(offset) => {
                let terms = &algebra.terms;
                let term = terms.binary(
                    BinaryOp::Add,
                    &offset.term,
                    &terms.word(offset.term.width(), distance),
                );
                Self::Varying(VaryingOffset {
                    term,
                    first: offset.first + distance,
                    last: offset.last + distance,
                    step: offset.step,
                })
            }
        }
    }

    pub fn least(&self) -> u64 {
        match self {
            Self::Fixed(offset) => *offset,
            Self::Varying(offset) => offset.first,
        }
    }

    /// The distance between the least and the greatest value that the offset may have.
    pub fn span(&self) -> u64 {
        match self {
            Self::Fixed(_) => 0,
            Self::Varying(offset) => offset.last - offset.first,
        }
    }

    /// About how many bytes a write here scans or takes, beside its own.
    pub fn write_cost(&self) -> u64 {
        match self.count() {
            count @ ..=MANY_OFFSETS => (count - 1) * CHOICE_COST,
            _ => self.span(),
        }
    }

    /// How many values the offset may have.
    pub fn count(&self) -> u64 {
        match self {
            Self::Fixed(_) => 1,
            Self::Varying(offset) => offset.count(),
        }
    }
}

impl VaryingOffset {
    fn count(&self) -> u64 {
        (self.last - self.first) / self.step + 1
    }
}

/// An array that holds a range of the bytes: the byte at offset `o` is its element `o + shift`.
#[derive(Clone)]
struct Window {
    array: Array,
    /// The shadow of each element, if any may be uninitialised.
    shadow: Option<Array>,
    shift: u32,
}

impl Window {
    fn holds(&self, at: u64, piece: &Piece) -> bool {
        matches!(piece, Piece::Array { array, shadow, index, .. }
            if **array == self.array && *shadow == self.shadow.as_ref()
                && index.wrapping_sub(at as u32) == self.shift)
    }

    fn write(&mut self, algebra: &Algebra, index: &Term, byte: &Value) {
        let terms = &algebra.terms;
        if byte.uninitialised().is_some() && self.shadow.is_none() {
            self.shadow = Some(terms.constant_array(&vec![0; self.array.size() as usize]));
        }
        self.array = terms.write(&self.array, index, &byte.term(terms, 8));
        if let Some(shadow) = &mut self.shadow {
            *shadow = terms.write(shadow, index, &algebra.shadow(byte, 8).term(terms, 8));
        }
    }

    fn index(&self, algebra: &Algebra, offset: &Term, byte: u32) -> Term {
        let terms = &algebra.terms;
        terms.binary(
            BinaryOp::Add,
            &terms.resize(offset, 32, false),
            &terms.word(32, self.shift.wrapping_add(byte).into()),
        )
    }
}

impl Contents {
    pub fn read(&self, algebra: &Algebra, offset: &Offset, size: u32) -> Value {
        let offset = match offset {
            Offset::Fixed(offset) => return self.load(algebra, *offset, size),
            Offset::Varying(offset) => offset,
        };
        let length = offset.last + u64::from(size) - offset.first;
        if offset.count() <= FEW_OFFSETS
            || (offset.count() <= MOST_MARKED_OFFSETS && offset.step >= SPARSE_STEP)
            || (offset.count() <= MOST_MARKED_OFFSETS && self.has_values(offset.first, length))
        {
            return self.choose_among(algebra, offset, offset.first, offset.last, size);
        }
        let window = self.window(algebra, offset.first, length, 0);
        let byte = |position| {
            let index = window.index(algebra, &offset.term, position);
            (
                element(algebra, &window.array, window.shadow.as_ref(), &index),
                8,
            )
        };
        algebra.concat((0..size).map(byte))
    }

    /// Reads at a symbolic offset, but not through an array term unless there are very many offsets.
    pub fn read_as_choice(&self, algebra: &Algebra, offset: &Offset, size: u32) -> Value {
        match offset {
            Offset::Varying(offset) if offset.count() <= MOST_MARKED_OFFSETS => {
                self.choose_among(algebra, offset, offset.first, offset.last, size)
            }
            _ => self.read(algebra, offset, size),
        }
    }

    pub fn write(&mut self, algebra: &Algebra, offset: &Offset, size: u32, value: &Value) {
        let offset = match offset {
            Offset::Fixed(offset) => return self.store(*offset, size, value),
            Offset::Varying(offset) => offset,
        };
        let (terms, width) = (&algebra.terms, 8 * size);
        if offset.count() <= MANY_OFFSETS {
            for at in (offset.first..=offset.last).step_by(offset.step as usize) {
                let is_here = terms.compare(
                    CompareOp::Eq,
                    &offset.term,
                    &terms.word(offset.term.width(), at),
                );
                self.store(
                    at,
                    size,
                    &algebra.choose(width, &is_here, value, &self.load(algebra, at, size)),
                );
            }
            return;
        }
        let length = offset.last + u64::from(size) - offset.first;
        let mut window = self.window(algebra, offset.first, length, WRITE_MARGIN);
        for byte in 0..size {
            let index = window.index(algebra, &offset.term, byte);
            window.write(algebra, &index, &algebra.extract(value, width, 8 * byte, 8));
        }
        self.store_window(offset.first, length, window);
    }

    /// Lets the writes that cover `size` bytes at `offset` share one array, if they need any.
    pub fn prepare_to_write(&mut self, algebra: &Algebra, offset: &Offset, size: u64) {
        if let Offset::Varying(offset) = offset
            && offset.count() > MANY_OFFSETS
            && size > 0
        {
            let length = offset.last + size - offset.first;
            let window = self.window(algebra, offset.first, length, WRITE_MARGIN);
            self.store_window(offset.first, length, window);
        }
    }

    fn store_window(&mut self, offset: u64, length: u64, window: Window) {
        let Window {
            array,
            shadow,
            shift,
        } = window;
        let index = shift.wrapping_add(offset as u32);
        self.cover(
            offset,
            length,
            &Overlay::Array {
                array,
                shadow,
                index,
            },
        );
    }

    /// A decision tree on the offset's bits over the values at `first..=last`.
    fn choose_among(
        &self,
        algebra: &Algebra,
        offset: &VaryingOffset,
        first: u64,
        last: u64,
        size: u32,
    ) -> Value {
        if first == last {
            return self.load(algebra, first, size);
        }
        let bit = (first ^ last).ilog2();
        let middle = (last >> bit << bit) | (first % offset.step);
        let high = self.choose_among(algebra, offset, middle, last, size);
        let low = self.choose_among(algebra, offset, first, middle - offset.step, size);
        algebra.choose(
            8 * size,
            &algebra.terms.extract(&offset.term, bit, 1),
            &high,
            &low,
        )
    }

    /// Whether the range holds anything that an array term would lose or take apart.
    fn has_values(&self, offset: u64, length: u64) -> bool {
        self.pieces(offset, length).any(|(_, piece)| match piece {
            Piece::Plain { origin, .. } => origin.is_some(),
            Piece::Value { .. } => true,
            Piece::Array { .. } => false,
        })
    }

    /// Whether an array for `size` bytes at `offset` would take over `limit` writes to build.
    pub fn needs_more_writes(&self, offset: &Offset, size: u64, limit: u64) -> bool {
        let length = offset.span() + size;
        let (Offset::Varying(offset), true) = (offset, length > limit) else {
            return false;
        };
        let reused = self.reusable_window(offset.first, length);
        let mut writes = 0;
        self.bytes_beyond(reused.as_ref(), offset.first, length)
            .any(|bytes| {
                writes += bytes.end - bytes.start;
                writes > limit
            })
    }

    /// Starts from an array that already holds most of the range, or else from its plain bytes.
    fn window(&self, algebra: &Algebra, offset: u64, length: u64, margin: u64) -> Window {
        let (terms, reused) = (&algebra.terms, self.reusable_window(offset, length));
        let mut window =
            (reused.clone()).unwrap_or_else(|| self.plain_window(algebra, offset, length, margin));
        for at in self.bytes_beyond(reused.as_ref(), offset, length).flatten() {
            let index = terms.word(32, window.shift.wrapping_add(at as u32).into());
            window.write(algebra, &index, &self.load(algebra, at, 1));
        }
        window
    }

    fn reusable_window(&self, offset: u64, length: u64) -> Option<Window> {
        // The ends are likely to hold older versions of the array.
        let half = length / 2;
        let mut from_the_middle = self
            .pieces(offset + half, length - half)
            .chain(self.pieces(offset, half));
        let spanning = from_the_middle.find_map(|(at, piece)| {
            let Piece::Array {
                array,
                shadow,
                index,
                ..
            } = piece
            else {
                return None;
            };
            let start = u64::from(index).checked_sub(at - offset)?;
            (start + length <= u64::from(array.size())).then(|| Window {
                array: array.clone(),
                shadow: shadow.cloned(),
                shift: index.wrapping_sub(at as u32),
            })
        });
        spanning.filter(|window| {
            let held = self
                .pieces(offset, length)
                .filter(|(at, piece)| window.holds(*at, piece));
            2 * held.map(|(_, piece)| piece.len() as u64).sum::<u64>() >= length
        })
    }

    /// The parts of the range that `reused` lacks, or without one those that are not plain.
    fn bytes_beyond(
        &self,
        reused: Option<&Window>,
        offset: u64,
        length: u64,
    ) -> impl Iterator<Item = Range<u64>> {
        self.pieces(offset, length)
            .filter(move |(at, piece)| match reused {
                Some(window) => !window.holds(*at, piece),
                None => !matches!(piece, Piece::Plain { .. }),
            })
            .map(|(at, piece)| at..at + piece.len() as u64)
    }

    fn plain_window(&self, algebra: &Algebra, offset: u64, length: u64, margin: u64) -> Window {
        let (mut plain, mut shadow) = (vec![0; margin as usize], Vec::new());
        for (_, piece) in self.pieces(offset, length) {
            match piece {
                Piece::Plain {
                    bytes,
                    uninitialised,
                    ..
                } => {
                    if uninitialised != 0 {
                        shadow.resize(plain.len(), 0);
                        shadow.extend(shadow_bytes(uninitialised, bytes.len()));
                    }
                    plain.extend_from_slice(bytes);
                }
                _ => plain.resize(plain.len() + piece.len(), 0),
            }
        }
        plain.resize(plain.len() + margin as usize, 0);
        Window {
            array: algebra.terms.constant_array(&plain),
            shadow: (!shadow.is_empty()).then(|| {
                shadow.resize(plain.len(), 0);
                algebra.terms.constant_array(&shadow)
            }),
            shift: margin.wrapping_sub(offset) as u32,
        }
    }
}

#[cfg(test)]
mod tests;
