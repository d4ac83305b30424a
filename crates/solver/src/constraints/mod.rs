//! The constraints gathered along one running path.
//!
//! Invariant: their conjunction is satisfiable. That is what lets a query drop every constraint
//! unconnected to it.
//!
//! Each constraint is filed under the input bytes that it mentions, so a query finds its group
//! without looking at the rest of the path. Filing copies a path of a shared trie; it is done for
//! several constraints at once, which leaves most forks with the cost of one list cell.

mod list;
mod trie;

use std::fmt;
use std::ops::{Range, RangeInclusive};

use klee_basic::BinaryOp;
use klee_expr::{Array, InputSet, Kind, Term, Terms};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::interval::Interval;
use list::List;
use trie::Trie;

/// Constraints are filed after this many on average, at points that the path's hash picks, so that
/// not all the states of one depth pay for it.
const MEAN_BATCH: u32 = 8;
const MAX_BATCH: u8 = 20;
/// A range is filed in the blocks of 8^level bytes that are just large enough for it.
const LEVEL_BITS: u32 = 3;
/// How far a syntactic check looks into one list.
const MAX_SCANNED: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Constraint {
    pub term: Term,
    pub inputs: InputSet,
}

impl Constraint {
    fn touches(&self, array: &Array, bytes: &Range<u32>) -> bool {
        if bytes.len() == 1 {
            return self.inputs.contains(array, bytes.start);
        }
        (self.inputs.ranges().iter())
            .any(|own| own.array == *array && own.start < bytes.end && bytes.start < own.end)
    }
}

/// A path condition. Cloning is O(1), and adding to a clone O(log n) in time and space.
#[derive(Clone, Default)]
pub struct Constraints {
    all: List,
    filed: Trie,
    len: u32,
    path_hash: u8,
    /// How many of the newest are not in `filed`.
    unfiled: u8,
    /// The levels that `filed` uses, one bit each.
    levels: u16,
}

/// A condition without its negation, and whether it had none.
pub(crate) fn atom(condition: &Term) -> (&Term, bool) {
    match condition.kind() {
        Kind::Not(operand) => (operand, false),
        _ => (condition, true),
    }
}

/// Arrays whose hashes collide share lists, which costs only time.
fn keys(array: &Array, bytes: &Range<u32>, level: u32) -> RangeInclusive<u64> {
    let prefix = (array.structural_hash() >> 37) << 36 | u64::from(level) << 32;
    let key = |index: u32| prefix | u64::from(index) >> (level * LEVEL_BITS);
    key(bytes.start)..=key(bytes.end - 1)
}

fn level_of(bytes: &Range<u32>) -> u32 {
    (bytes.len().next_power_of_two().ilog2()).div_ceil(LEVEL_BITS)
}

impl Constraints {
    /// Adds a condition that is satisfiable with the rest, one conjunct at a time.
    pub fn add(&mut self, terms: &Terms, condition: Term) {
        let mut pending: SmallVec<[Term; 4]> = smallvec![condition];
        let mut split = FxHashSet::default();
        while let Some(condition) = pending.pop() {
            let (inner, positive) = atom(&condition);
            let parts = match (inner.kind(), positive) {
                (Kind::Binary(BinaryOp::And, left, right), true) => [right.clone(), left.clone()],
                (Kind::Binary(BinaryOp::Or, left, right), false) => {
                    [terms.not(right), terms.not(left)]
                }
                _ => {
                    self.add_conjunct(condition);
                    continue;
                }
            };
            if split.insert(condition) {
                pending.extend(parts);
            }
        }
    }

    fn add_conjunct(&mut self, term: Term) {
        if self.implies_syntactically(&term) == Some(true) {
            return;
        }
        self.path_hash = (self.path_hash.rotate_left(3).wrapping_mul(37))
            .wrapping_add(term.structural_hash() as u8);
        let inputs = term.inputs();
        self.all.push(Constraint { term, inputs });
        self.len += 1;
        self.unfiled += 1;
        if self.unfiled == MAX_BATCH || u32::from(self.path_hash).is_multiple_of(MEAN_BATCH) {
            self.file_batch();
        }
    }

    fn file_batch(&mut self) {
        let batch: SmallVec<[&Constraint; MAX_BATCH as usize]> =
            self.all.iter().take(self.unfiled.into()).collect();
        for constraint in batch.into_iter().rev() {
            let interval = Interval::of(&constraint.term);
            // A loop up to a symbolic bound tightens one comparison over and over.
            let is_redundant = |older: &Constraint| {
                older.term == constraint.term
                    || interval.is_some_and(|interval| interval.implies(&older.term))
            };
            for range in constraint.inputs.ranges() {
                let bytes = range.start..range.end;
                let level = level_of(&bytes);
                self.levels |= 1 << level;
                for key in keys(&range.array, &bytes, level) {
                    let list = self.filed.entry(key);
                    list.drop_newest_if(is_redundant);
                    list.push(constraint.clone());
                }
            }
        }
        self.unfiled = 0;
    }

    /// The conjuncts, in the order in which they were added.
    pub fn to_vec(&self) -> Vec<Term> {
        let mut terms: Vec<Term> = self.iter().map(|each| each.term.clone()).collect();
        terms.reverse();
        terms
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The condition's value, if it is constant or a quick look finds it or its negation here.
    pub fn implies_syntactically(&self, condition: &Term) -> Option<bool> {
        if let Some(value) = condition.as_constant() {
            return Some(!value.is_zero());
        }
        let (wanted, wanted_positive) = atom(condition);
        let decide = |constraint: &Constraint| {
            let (found, positive) = atom(&constraint.term);
            (found == wanted).then_some(positive == wanted_positive)
        };
        self.unfiled().find_map(decide).or_else(|| {
            let inputs = condition.inputs();
            let range = inputs.ranges().last()?;
            let bytes = range.start..range.end;
            let key = *keys(&range.array, &bytes, level_of(&bytes)).end();
            let mut answer = None;
            self.filed.visit(&(key..=key), &mut |list| {
                answer = list.iter().take(MAX_SCANNED).find_map(decide);
            });
            answer
        })
    }

    /// Newest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Constraint> {
        self.all.iter()
    }

    fn unfiled(&self) -> impl Iterator<Item = &Constraint> {
        self.iter().take(self.unfiled.into())
    }

    /// Visits constraints that mention one of `bytes`, some perhaps twice. Any that it leaves out
    /// follow from those that it visits.
    pub(crate) fn visit_touching<'a>(
        &'a self,
        array: &Array,
        bytes: Range<u32>,
        mut visitor: impl FnMut(&'a Constraint),
    ) {
        let mut offer = |constraint: &'a Constraint| {
            if constraint.touches(array, &bytes) {
                visitor(constraint);
            }
        };
        self.unfiled().for_each(&mut offer);
        let mut levels = self.levels;
        while levels != 0 {
            let keys = keys(array, &bytes, levels.trailing_zeros());
            self.filed
                .visit(&keys, &mut |list| list.iter().for_each(&mut offer));
            levels &= levels - 1;
        }
    }
}

impl fmt::Debug for Constraints {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_vec().fmt(formatter)
    }
}
