//! The parts of a live object that the program may not touch.
//!
//! Invariant: the ranges of one [`Barriers`] are disjoint for every input, though one with a
//! symbolic end may be empty for some.

use klee_basic::{BinaryOp, CompareOp};
use rpds::RedBlackTreeMapSync;

use super::Contents;
use crate::value::{Algebra, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Why bytes may not be touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    /// The program has poisoned them through AddressSanitizer's interface.
    Poisoned,
    /// The bytes are a container's spare capacity.
    SpareCapacity,
    /// The bytes hold the count before a `new[]` array.
    ArrayCookie,
    ReadOnlyPage,
    InaccessiblePage,
    UnmappedPage,
    /// The page of a mapped file lies wholly past the file's end.
    PagePastEnd,
}

/// The offsets from `start` up to `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct Barred {
    pub start: Value,
    pub end: Value,
    pub barrier: Barrier,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Barriers {
    /// The concrete ranges by their ends, each with its start.
    fixed: RedBlackTreeMapSync<u64, (u64, Barrier)>,
    varying: Vec<Barred>,
}

#[derive(Clone, Debug, Default)]
pub struct Restrictions {
    /// What AddressSanitizer's shadow memory forbids.
    pub poison: Barriers,
    /// What the kernel's page tables forbid.
    pub pages: Barriers,
    /// The first contents of an object that natively ends after the first zero among them.
    pub string: Option<Contents>,
}

impl Barriers {
    pub fn is_empty(&self) -> bool {
        self.fixed.is_empty() && self.varying.is_empty()
    }

    /// Whether no range depends on the input.
    pub fn are_fixed(&self) -> bool {
        self.varying.is_empty()
    }

    /// The ranges that may have a byte at an offset from `least` up to `most`.
    pub fn near(&self, least: u64, most: u64) -> impl Iterator<Item = Barred> {
        let fixed = (self.fixed.range(least.saturating_add(1)..))
            .take_while(move |(_, (start, _))| *start < most)
            .map(|(end, (start, barrier))| Barred {
                start: Value::Word(*start),
                end: Value::Word(*end),
                barrier: *barrier,
            });
        let may_overlap =
            move |it: &&Barred| it.start.bounds().0 < most && least < it.end.bounds().1;
        fixed.chain(self.varying.iter().filter(may_overlap).cloned())
    }

    /// `range` is not known to be empty, and overlaps no other.
    pub fn insert(&mut self, range: Barred) {
        match range.start.word().zip(range.end.word()) {
            Some((start, end)) => self.fixed.insert_mut(end, (start, range.barrier)),
            None => self.varying.push(range),
        }
    }

    pub fn remove(&mut self, range: &Barred) {
        match range.start.word().and(range.end.word()) {
            Some(end) => drop(self.fixed.remove_mut(&end)),
            None => self.varying.retain(|other| other != range),
        }
    }

    /// The offset up to which the bytes from `offset` on are sure to be free.
    fn free_until(&self, offset: u64) -> u64 {
        let fixed = self.fixed.range(offset.saturating_add(1)..).next();
        let varying = self.varying.iter().filter(|it| offset < it.end.bounds().1);
        let starts = varying.map(|it| it.start.bounds().0);
        let first = starts.chain(fixed.map(|(_, (start, _))| *start)).min();
        first.map_or(u64::MAX, |start| start.max(offset))
    }
}

impl Barred {
    /// Whether any byte from `start` up to `end` is in the range.
    pub fn overlaps(&self, algebra: &Algebra, start: &Value, end: &Value) -> Value {
        let pairs = [start, &self.start]
            .into_iter()
            .flat_map(|first| [(first, end), (first, &self.end)]);
        pairs.fold(true.into(), |all, (first, end)| {
            let is_before = algebra.compare(CompareOp::Ult, algebra.pointer_width, first, end);
            algebra.binary(BinaryOp::And, 1, &all, &is_before)
        })
    }
}

impl Restrictions {
    pub fn is_empty(&self) -> bool {
        self.poison.is_empty() && self.pages.is_empty() && self.string.is_none()
    }

    /// The offset up to which the bytes from `offset` on are sure to be behind no barrier.
    pub fn free_until(&self, offset: u64) -> u64 {
        self.poison
            .free_until(offset)
            .min(self.pages.free_until(offset))
    }
}

impl PartialEq for Restrictions {
    /// An object's string is set once, when it is made.
    fn eq(&self, other: &Self) -> bool {
        let Self {
            poison,
            pages,
            string,
        } = self;
        *poison == other.poison
            && *pages == other.pages
            && string.is_some() == other.string.is_some()
    }
}
