//! Conditions that confine one term to consecutive values.
//!
//! Invariant: an interval is neither empty nor everything, and may wrap round past the largest value.

use std::ops::RangeInclusive;

use klee_basic::{BinaryOp, CompareOp, word};
use klee_expr::{Array, Kind, Term};
use smallvec::{SmallVec, smallvec};

use crate::constraints::atom;

#[derive(Clone, Copy, Debug)]
pub struct Interval<'a> {
    pub subject: &'a Term,
    first: u64,
    last: u64,
}

impl<'a> Interval<'a> {
    /// Recognises a comparison of a constant with a term of at most 64 bits, or with one plus a constant.
    pub fn of(condition: &'a Term) -> Option<Self> {
        let (comparison, positive) = atom(condition);
        let Kind::Compare(op, left, right) = comparison.kind() else {
            return None;
        };
        let width = Some(left.width()).filter(|width| *width <= 64)?;
        let mask = word::mask(width);
        let lowest = u64::from(*op == CompareOp::Slt) << (width - 1);
        let highest = lowest ^ mask;
        let (mut subject, mut first, mut last) = match (op, left.as_u64(), right.as_u64()) {
            (CompareOp::Eq, Some(value), None) => (right, value, value),
            (CompareOp::Ult | CompareOp::Slt, Some(bound), None) if bound != highest => {
                (right, bound.wrapping_add(1), highest)
            }
            (CompareOp::Ult | CompareOp::Slt, None, Some(bound)) if bound != lowest => {
                (left, lowest, bound.wrapping_sub(1))
            }
            _ => return None,
        };
        if !positive {
            (first, last) = (last.wrapping_add(1), first.wrapping_sub(1));
        }
        if let Kind::Binary(BinaryOp::Add, offset, rest) = subject.kind()
            && let Some(offset) = offset.as_u64()
        {
            (subject, first, last) = (rest, first.wrapping_sub(offset), last.wrapping_sub(offset));
        }
        Some(Self {
            subject,
            first: first & mask,
            last: last & mask,
        })
    }

    pub fn implies(self, condition: &Term) -> bool {
        Interval::of(condition).is_some_and(|wider| {
            let position = |value: u64| value.wrapping_sub(wider.first) & self.mask();
            wider.subject == self.subject
                && position(self.first) <= position(self.last)
                && position(self.last) <= position(wider.last)
        })
    }

    /// The values that the subject cannot have.
    pub fn excluded(self) -> SmallVec<[RangeInclusive<u64>; 2]> {
        let first = self.last.wrapping_add(1) & self.mask();
        let last = self.first.wrapping_sub(1) & self.mask();
        if first <= last {
            smallvec![first..=last]
        } else {
            smallvec![0..=last, first..=self.mask()]
        }
    }

    /// The subject's value, if there is only one.
    pub fn single_value(self) -> Option<u64> {
        (self.first == self.last).then_some(self.first)
    }

    /// The input bytes that the subject consists of, the least significant first, if it is nothing
    /// more than different input bytes side by side.
    pub fn subject_bytes(self) -> Option<SmallVec<[(&'a Array, u32); 8]>> {
        let mut bytes = SmallVec::new();
        let mut pending: SmallVec<[&Term; 8]> = smallvec![self.subject];
        while let Some(part) = pending.pop() {
            match part.kind() {
                Kind::Concat(high, low) => pending.extend([high, low]),
                Kind::Input { array, index } if !bytes.contains(&(array, *index)) => {
                    bytes.push((array, *index));
                }
                _ => return None,
            }
        }
        Some(bytes)
    }

    fn mask(self) -> u64 {
        word::mask(self.subject.width())
    }
}
