//! Conditions that confine one term to consecutive values.
//!
//! Invariant: an interval is neither empty nor everything, and may wrap round past the largest value.

use std::ops::RangeInclusive;

use klee_basic::{BinaryOp, CompareOp, word};
use klee_expr::{Array, Kind, Term, Terms};
use smallvec::{SmallVec, smallvec};

use crate::byte_set::ByteSet;
use crate::literal::atom;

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

    /// How many values it has, less one.
    fn span(self) -> u64 {
        self.last.wrapping_sub(self.first) & self.mask()
    }

    fn contains(self, value: u64) -> bool {
        value.wrapping_sub(self.first) & self.mask() <= self.span()
    }

    fn complement(self) -> Self {
        Self {
            first: self.last.wrapping_add(1) & self.mask(),
            last: self.first.wrapping_sub(1) & self.mask(),
            ..self
        }
    }

    pub fn implies(self, wider: Self) -> bool {
        let position = |value: u64| value.wrapping_sub(wider.first) & self.mask();
        wider.subject == self.subject
            && position(self.first) <= position(self.last)
            && position(self.last) <= wider.span()
    }

    /// Whether `other` holds wherever this does, if that is the same everywhere.
    pub fn decides(self, other: Self) -> Option<bool> {
        let holds = self.implies(other);
        (holds || self.implies(other.complement())).then_some(holds)
    }

    /// An interval around the values that two of the same subject share. They must share some.
    pub fn narrowed_by(self, other: Self) -> Self {
        match (other.contains(self.first), self.contains(other.first)) {
            (true, true) if self.first != other.first => {
                std::cmp::min_by_key(self, other, |each| each.span())
            }
            (true, _) if self.implies(other) => self,
            (true, _) => Self {
                last: other.last,
                ..self
            },
            (false, _) if other.implies(self) => other,
            (false, _) => Self {
                last: self.last,
                ..other
            },
        }
    }

    /// One condition for both, if `other` rules out just the value at one end of this interval.
    pub fn without_end(self, other: Self, terms: &Terms) -> Option<Term> {
        let value = other.complement().single_value()?;
        if other.subject != self.subject
            || self.span() == 0
            || value != self.first && value != self.last
        {
            return None;
        }
        let first = self.first.wrapping_add(u64::from(value == self.first));
        let word = |value| terms.word(self.subject.width(), value);
        let position = terms.binary(BinaryOp::Add, &word(first.wrapping_neg()), self.subject);
        Some(terms.compare(CompareOp::Ult, &position, &word(self.span())))
    }

    /// The values of the subject's byte at `position`, counted from the least significant.
    pub fn byte_values(self, position: usize) -> ByteSet {
        let first = u128::from(self.first) >> (8 * position);
        let last = (u128::from(self.first) + u128::from(self.span())) >> (8 * position);
        if last - first >= u8::MAX.into() {
            return ByteSet::FULL;
        }
        (first..=last).map(|value| value as u8).collect()
    }

    /// The subject's values, if they are at most `most`.
    pub fn values(self, most: usize) -> Option<impl Iterator<Item = u64> + Clone + use<>> {
        let (first, mask) = (self.first, self.mask());
        let values = (0..=self.span()).map(move |step| first.wrapping_add(step) & mask);
        (self.span() < most as u64).then_some(values)
    }

    /// The values that the subject cannot have.
    pub fn excluded(self) -> SmallVec<[RangeInclusive<u64>; 2]> {
        let Self { first, last, .. } = self.complement();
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

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTH: u32 = 3;
    const VALUES: u64 = 1 << WIDTH;

    #[test]
    fn every_pair_of_small_intervals_behaves_like_its_sets() {
        let terms = Terms::new();
        let input = terms.input("x", 1);
        let subject = &terms.extract(&terms.read_at(&input, 0), 0, WIDTH);
        let ends = (0..VALUES)
            .flat_map(|first| (0..VALUES - 1).map(move |span| (first, (first + span) % VALUES)));
        let intervals: Vec<_> = ends
            .map(|(first, last)| Interval {
                subject,
                first,
                last,
            })
            .collect();
        let set_where = |holds: &dyn Fn(u64) -> bool| {
            (0..VALUES)
                .map(|value| u8::from(holds(value)) << value)
                .sum()
        };
        let set = |interval: Interval| -> u8 { set_where(&|value| interval.contains(value)) };
        let mut merged = 0;
        for (left, right) in intervals
            .iter()
            .flat_map(|left| intervals.iter().map(|right| (*left, *right)))
        {
            let shared = set(left) & set(right);
            let decided = (shared == 0 || shared == set(left)).then_some(shared != 0);
            assert_eq!(left.decides(right), decided, "{left:?} {right:?}");
            if shared != 0 {
                let is_around = |interval: &Interval| set(*interval) & shared == shared;
                let narrowed = left.narrowed_by(right);
                assert!(is_around(&narrowed), "{left:?} {right:?}");
                assert!(
                    narrowed.span() <= left.span().min(right.span()),
                    "{left:?} {right:?}"
                );
            }
            if let Some(both) = left.without_end(right, &terms) {
                let holds = |value: u64| {
                    let mut model = klee_expr::Model::default();
                    model.set_byte(&input, 0, value as u8);
                    model.holds(&both)
                };
                assert_eq!(set_where(&holds), shared, "{left:?} {right:?}");
                merged += 1;
            }
        }
        assert_eq!(merged, 2 * VALUES * (VALUES - 2));
    }

    #[test]
    fn no_interval_is_empty_and_no_subject_has_a_byte_twice() {
        let terms = Terms::new().verbatim();
        let byte = terms.read_at(&terms.input("x", 1), 0);
        let [lowest, highest] = [0, 255].map(|value| terms.word(8, value));
        for (left, right) in [(&byte, &lowest), (&highest, &byte)] {
            assert!(Interval::of(&terms.compare(CompareOp::Ult, left, right)).is_none());
        }
        let twice = terms.compare(
            CompareOp::Eq,
            &terms.word(16, 1),
            &terms.concat(&byte, &byte),
        );
        assert!(Interval::of(&twice).unwrap().subject_bytes().is_none());
    }
}
