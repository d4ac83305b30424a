//! One question as the stages see it, and the part of the path that bears on it.
//!
//! Invariant: the model satisfies the constraints and not the goal. So a solution of the goal's
//! group, laid over the model, solves the whole query.

use std::cell::{OnceCell, RefCell, RefMut};

use klee_expr::{Array, InputRange, InputSet, Model, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::byte_set::ByteSet;
use crate::constraints::{Constraint, Constraints};
use crate::deadline::Deadline;
use crate::effort::Effort;
use crate::interval::Interval;
use crate::lanes::Lanes;

/// The most input bytes of a group that the stages before the SAT solver take on.
pub const MAX_SMALL_GROUP: usize = 64;
/// The work that is counted for looking at a constraint on a byte.
const CONSTRAINT_WORK: usize = 60;

pub struct Query<'a> {
    pub terms: &'a Terms,
    pub constraints: &'a Constraints,
    pub model: &'a Model,
    pub goal: &'a Term,
    pub goal_inputs: &'a InputSet,
    pub deadline: &'a Deadline,
    pub effort: Effort,
    /// If set, the group leaves out the constraints of more steps, and is no longer enough for a solution.
    pub largest_tie: Option<usize>,
    pub independence: bool,
    /// Whether the caller may go on with this search if it passes its budget.
    pub may_be_continued: bool,
    pub lanes: &'a RefCell<Lanes>,
    pub groups: Groups<'a>,
}

/// The group and the bytes' values, once a stage has asked for them.
#[derive(Default)]
pub struct Groups<'a> {
    small: OnceCell<Option<Group<'a>>>,
    large: OnceCell<Group<'a>>,
    domains: RefCell<FxHashMap<(&'a Array, u32), ByteSet>>,
}

/// An input byte, and the values that are left to it, or more.
#[derive(Clone, Copy)]
pub struct Domain<'a> {
    pub array: &'a Array,
    pub index: u32,
    pub values: ByteSet,
}

impl Domain<'_> {
    pub fn is_pinned(&self) -> bool {
        self.values.len() == 1
    }
}

/// The constraints that mention one byte.
pub struct ByteFacts<'a, 'array> {
    pub domain: Domain<'array>,
    /// The constraints that the domain expresses.
    own: SmallVec<[&'a Constraint; 8]>,
    /// The `ties` that narrow the domain: comparisons of a word of input with constants.
    bounds: SmallVec<[&'a Constraint; 4]>,
    /// The others, which tie it to other bytes.
    pub ties: SmallVec<[&'a Constraint; 8]>,
}

/// The constraints connected to the goal. A byte with one value left is a constant: it brings the
/// constraints that pin it, and connects nothing.
#[derive(Default)]
pub struct Group<'a> {
    pub constraints: Vec<&'a Term>,
    /// The `constraints` that no domain expresses.
    pub ties: Vec<&'a Term>,
    /// In a small group, every byte that the goal and the constraints mention.
    pub bytes: Vec<Domain<'a>>,
    /// Whether a large constraint has been left out.
    pub is_partial: bool,
}

impl Group<'_> {
    /// How many combinations of values the bytes of a small group have left, unless that overflows.
    pub fn assignments(&self) -> Option<usize> {
        (self.bytes.iter().map(|byte| byte.values.len())).try_fold(1, usize::checked_mul)
    }
}

impl<'a> Query<'a> {
    pub fn lanes(&self) -> RefMut<'a, Lanes> {
        self.lanes.borrow_mut()
    }

    pub fn byte_facts<'array>(&self, array: &'array Array, index: u32) -> ByteFacts<'a, 'array> {
        let values = ByteSet::FULL;
        let mut facts = ByteFacts {
            domain: Domain {
                array,
                index,
                values,
            },
            own: SmallVec::new(),
            bounds: SmallVec::new(),
            ties: SmallVec::new(),
        };
        // The range of an input word that the byte is part of, and its position there.
        let mut word: Option<(Interval, usize)> = None;
        let mut lanes = self.lanes();
        self.constraints
            .visit_touching(array, index..index + 1, |constraint| {
                lanes.overhead += CONSTRAINT_WORK;
                if constraint.inputs.byte_count() == 1
                    && let Some(allowed) = lanes.truth_set(&constraint.term, array, index)
                {
                    facts.domain.values &= allowed;
                    return facts.own.push(constraint);
                }
                facts.ties.push(constraint);
                let narrowed = Interval::of(&constraint.term).and_then(|interval| match word {
                    Some((known, position)) => (known.subject == interval.subject)
                        .then(|| (known.narrowed_by(interval), position)),
                    None => Some((
                        interval,
                        interval
                            .subject_bytes()?
                            .iter()
                            .position(|byte| *byte == (array, index))?,
                    )),
                });
                if narrowed.is_some() {
                    word = narrowed;
                    facts.bounds.push(constraint);
                }
            });
        if let Some((interval, position)) = word {
            facts.domain.values &= interval.byte_values(position);
        }
        facts
    }

    /// The size of a term, with shared parts counted once.
    pub fn steps(&self, term: &Term) -> usize {
        (self.lanes().tape(term)).map_or(usize::MAX, |tape| tape.steps.len())
    }

    /// The values that are left to a byte, or more.
    pub fn domain(&self, array: &'a Array, index: u32) -> ByteSet {
        let mut domains = self.groups.domains.borrow_mut();
        *(domains.entry((array, index)))
            .or_insert_with(|| self.byte_facts(array, index).domain.values)
    }

    /// The group, unless it has more than [`MAX_SMALL_GROUP`] bytes. Finding that out costs little.
    pub fn small_group(&self) -> Option<&Group<'a>> {
        let small = self
            .groups
            .small
            .get_or_init(|| self.gather(MAX_SMALL_GROUP));
        small.as_ref()
    }

    pub fn group(&self) -> &Group<'a> {
        self.small_group().unwrap_or_else(|| {
            let gather_all = || {
                self.gather(usize::MAX)
                    .expect("there is no limit to exceed")
            };
            self.groups.large.get_or_init(gather_all)
        })
    }

    /// The group's constraints, then the goal.
    pub fn conditions(&self) -> Vec<&'a Term> {
        (self.group().constraints.iter().copied().chain([self.goal])).collect()
    }

    fn gather(&self, max_bytes: usize) -> Option<Group<'a>> {
        let mut search = Search::default();
        search.pending.extend(self.goal_inputs.ranges());
        if !self.independence {
            self.constraints
                .iter()
                .for_each(|constraint| search.add(constraint, true));
        }
        let mut seen_bytes = FxHashSet::default();
        let mut seen_long: Vec<&InputRange> = Vec::new();
        while let Some(range) = search.pending.pop() {
            let bytes = range.start..range.end;
            if bytes.len() > max_bytes {
                return None;
            }
            // A symbolic index makes a long range, which is not worth taking apart.
            if bytes.len() > MAX_SMALL_GROUP {
                if !seen_long
                    .iter()
                    .rev()
                    .take(8)
                    .any(|seen| covers(seen, range))
                {
                    seen_long.push(range);
                    let add = |constraint| search.add(constraint, true);
                    self.constraints.visit_touching(&range.array, bytes, add);
                }
                continue;
            }
            for index in bytes.filter(|index| seen_bytes.insert((&range.array, *index))) {
                let facts = self.byte_facts(&range.array, index);
                facts
                    .own
                    .iter()
                    .for_each(|constraint| search.add(constraint, false));
                let ties: &[_] = if facts.domain.is_pinned() {
                    &facts.bounds
                } else {
                    &facts.ties
                };
                for tie in ties.iter().filter(|tie| !self.is_slack(&tie.term)) {
                    match self
                        .largest_tie
                        .is_some_and(|most| self.steps(&tie.term) > most)
                    {
                        true => search.group.is_partial = true,
                        false => search.add(tie, true),
                    }
                }
                search.group.bytes.push(facts.domain);
            }
            if search.group.bytes.len() > max_bytes {
                return None;
            }
        }
        Some(search.group)
    }
}

#[derive(Default)]
struct Search<'a> {
    group: Group<'a>,
    seen: FxHashSet<&'a Term>,
    pending: Vec<&'a InputRange>,
}

impl<'a> Search<'a> {
    fn add(&mut self, constraint: &'a Constraint, is_tie: bool) {
        if self.seen.insert(&constraint.term) {
            self.group.constraints.push(&constraint.term);
            if is_tie {
                self.group.ties.push(&constraint.term);
            }
            self.pending.extend(constraint.inputs.ranges());
        }
    }
}

fn covers(outer: &InputRange, inner: &InputRange) -> bool {
    outer.array == inner.array && outer.start <= inner.start && inner.end <= outer.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_covers_only_what_lies_within_it() {
        let array = Terms::new().input("x", 9);
        let range = |(start, end)| InputRange {
            array: array.clone(),
            start,
            end,
        };
        let inner = [(2, 6), (3, 5), (1, 5), (3, 7)].map(range);
        let covered = inner.map(|inner| covers(&range((2, 6)), &inner));
        assert_eq!(covered, [true, true, false, false]);
    }
}
