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

use klee_basic::{BinaryOp, word};
use klee_expr::{Array, InputSet, Kind, Model, Term, Terms};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::interval::Interval;
use crate::literal::atom;
use list::List;
use trie::Trie;

/// Constraints are filed after this many on average, at points that the path's hash picks, so that
/// not all the states of one depth pay for it.
const MEAN_BATCH: u32 = 8;
/// Up to this many may wait whatever the hash, if each is the first of them on its bytes: the
/// sketch then spares most queries the look at them.
const FREE_BATCH: u8 = 24;
const MAX_BATCH: u8 = 40;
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
    /// The union of the unfiled constraints' sketches, which saves most looks at them.
    unfiled_sketch: u64,
    len: u32,
    path_hash: u8,
    /// How many of the newest are not in `filed`.
    unfiled: u8,
    /// The levels that `filed` uses, one bit each.
    levels: u16,
}

/// Arrays whose hashes collide share lists, which costs only time.
fn keys(array: &Array, bytes: &Range<u32>, level: u32) -> RangeInclusive<u64> {
    let prefix = (array.structural_hash() >> 37) << 36 | u64::from(level) << 32;
    let key = |index: u32| prefix | u64::from(index) >> (level * LEVEL_BITS);
    key(bytes.start)..=key(bytes.end - 1)
}

/// A bit for each byte, so that ranges which overlap have one in common.
fn sketch(array: &Array, bytes: &Range<u32>) -> u64 {
    let first_bit = bytes.start.wrapping_add(array.structural_hash() as u32);
    word::mask(bytes.end - bytes.start).rotate_left(first_bit)
}

fn level_of(bytes: &Range<u32>) -> u32 {
    (bytes.len().next_power_of_two().ilog2()).div_ceil(LEVEL_BITS)
}

/// A loop up to a symbolic bound tightens one comparison over and over, with `<` or with `!=`. Each
/// then takes the place of the one before, so that the list stays short.
fn file(terms: &Terms, list: &mut List, constraint: &Constraint) {
    let mut filed = constraint.clone();
    let replaces = |older: &Constraint| {
        let (old, new) = (
            word_interval(&older.term)?,
            word_interval(&constraint.term)?,
        );
        let tightened = new.implies(old).then(|| constraint.term.clone());
        // The builder could simplify a merged term into one that belongs in other lists.
        tightened.or_else(|| {
            old.without_end(new, terms)
                .filter(|both| both.inputs() == constraint.inputs)
        })
    };
    let replacement = list.iter().next().and_then(replaces);
    if let Some(term) = replacement {
        filed.term = term;
        list.drop_newest();
    }
    list.push(filed);
}

/// Comparisons of bytes stay as they are: a byte has few, and their truth sets are cached.
fn word_interval(condition: &Term) -> Option<Interval<'_>> {
    Interval::of(condition).filter(|interval| interval.subject.width() > 8)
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
                    self.add_conjunct(terms, condition);
                    continue;
                }
            };
            if split.insert(condition) {
                pending.extend(parts);
            }
        }
    }

    fn add_conjunct(&mut self, terms: &Terms, term: Term) {
        if self.implies_syntactically(&term) == Some(true) {
            return;
        }
        self.path_hash = (self.path_hash.rotate_left(3).wrapping_mul(37))
            .wrapping_add(term.structural_hash() as u8);
        let inputs = term.inputs();
        let touched = (inputs.ranges().iter()).fold(0, |all, range| {
            all | sketch(&range.array, &(range.start..range.end))
        });
        let is_free = self.unfiled < FREE_BATCH && self.unfiled_sketch & touched == 0;
        self.unfiled_sketch |= touched;
        self.all.push(Constraint { term, inputs });
        self.len += 1;
        self.unfiled += 1;
        let is_picked = u32::from(self.path_hash).is_multiple_of(MEAN_BATCH);
        if self.unfiled == MAX_BATCH || (is_picked && !is_free) {
            self.file_batch(terms);
        }
    }

    fn file_batch(&mut self, terms: &Terms) {
        let batch: SmallVec<[&Constraint; MAX_BATCH as usize]> =
            self.all.iter().take(self.unfiled.into()).collect();
        for constraint in batch.into_iter().rev() {
            for range in constraint.inputs.ranges() {
                let bytes = range.start..range.end;
                let level = level_of(&bytes);
                self.levels |= 1 << level;
                for key in keys(&range.array, &bytes, level) {
                    file(terms, self.filed.entry(key), constraint);
                }
            }
        }
        (self.unfiled, self.unfiled_sketch) = (0, 0);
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

    /// The condition's value, if it is constant or a quick look finds it, its negation or a
    /// tighter comparison of the same term with a constant.
    pub fn implies_syntactically(&self, condition: &Term) -> Option<bool> {
        if let Some(value) = condition.as_constant() {
            return Some(!value.is_zero());
        }
        let (wanted, wanted_positive) = atom(condition);
        let interval = word_interval(condition);
        let decide = |constraint: &Constraint| {
            let (found, positive) = atom(&constraint.term);
            if found == wanted {
                return Some(positive == wanted_positive);
            }
            let interval = interval?;
            Interval::of(&constraint.term)?.decides(interval)
        };
        let inputs = condition.borrow_inputs();
        let range = inputs.ranges().last()?;
        let bytes = range.start..range.end;
        self.unfiled_near(&range.array, &bytes)
            .find_map(decide)
            .or_else(|| {
                let key = *keys(&range.array, &bytes, level_of(&bytes)).end();
                let mut answer = None;
                self.filed.visit(&(key..=key), &mut |list| {
                    answer = list.iter().take(MAX_SCANNED).find_map(decide);
                });
                answer
            })
    }

    /// Whether they hold in `model`, given that they do in `base`. Only those on a byte that differs
    /// are evaluated.
    pub fn still_hold(&self, base: &Model, model: &Model) -> bool {
        let mut touched = FxHashSet::default();
        model.for_each_change(base, &mut |array, index, _| {
            self.visit_touching(array, index..index + 1, |constraint| {
                touched.insert(&constraint.term);
            });
        });
        model.holds_all(touched)
    }

    /// The constraints that bear on these bytes, at once or through other bytes. Any others on them
    /// follow from these.
    pub fn connected_to(&self, bytes: &InputSet) -> Vec<Term> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let (mut pending, mut visited) = (Vec::from_iter(bytes.ranges()), FxHashSet::default());
        while let Some(range) = pending.pop() {
            if visited.insert(range) {
                self.visit_touching(&range.array, range.start..range.end, |constraint| {
                    if seen.insert(&constraint.term) {
                        found.push(constraint.term.clone());
                        pending.extend(constraint.inputs.ranges());
                    }
                });
            }
        }
        found
    }

    /// The constraints, newest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Constraint> {
        self.all.iter()
    }

    /// The unfiled constraints, unless none of them can mention one of `bytes`.
    fn unfiled_near(
        &self,
        array: &Array,
        bytes: &Range<u32>,
    ) -> impl Iterator<Item = &Constraint> + use<'_> {
        let is_near = self.unfiled_sketch & sketch(array, bytes) != 0;
        self.iter()
            .take(if is_near { self.unfiled.into() } else { 0 })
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
        self.unfiled_near(array, &bytes).for_each(&mut offer);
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
