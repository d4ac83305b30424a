//! Makes a query on many bytes small, by giving all but a few of them their values in a model.
//!
//! Invariant: a solution of the narrowed conditions, laid over that model, meets the original ones.

use klee_expr::{Array, InputRange, InputSet, Kind, Model, Term};
use rustc_hash::FxHashSet;

use crate::query::Query;

/// The work that is counted for each byte of the goal, to rebuild it.
pub const BYTE_WORK: u64 = 1500;

/// The goal, and the constraints that mention one of `bytes`.
pub fn conditions_on<'a>(query: &Query<'a>, bytes: &InputSet) -> Vec<&'a Term> {
    let (mut conditions, mut seen) = (vec![query.goal], FxHashSet::default());
    for range in bytes.ranges() {
        (query.constraints).visit_touching(&range.array, range.start..range.end, |each| {
            conditions.extend(seen.insert(&each.term).then_some(&each.term))
        });
    }
    conditions
}

/// Gives `None` if a read at a symbolic index may still reach a byte that is not `free`.
pub fn narrowed(
    query: &Query,
    terms: &[&Term],
    free: &InputSet,
    model: &Model,
) -> Option<Vec<Term>> {
    let fixed = |term: &Term| match term.kind() {
        Kind::Input { array, index } if !free.contains(array, *index) => {
            Some(query.terms.word(8, model.byte(array, *index).into()))
        }
        _ => None,
    };
    let narrowed = query.terms.substitute_all(terms, fixed);
    let is_narrow = |term: &Term| term.borrow_inputs().is_subset(free);
    narrowed.iter().all(is_narrow).then_some(narrowed)
}

pub fn set_of<'a>(bytes: impl Iterator<Item = (&'a Array, u32)>) -> InputSet {
    let range = |(array, start): (&Array, u32)| InputRange {
        array: array.clone(),
        start,
        end: start + 1,
    };
    bytes.map(range).collect()
}

/// The goal's bytes from its end, where they have gone through least of a running sum.
pub fn last_bytes<'a>(query: &Query<'a>) -> impl Iterator<Item = (&'a Array, u32)> {
    let ranges = query.goal_inputs.ranges().iter().rev();
    ranges.flat_map(|range| (range.start..range.end).rev().map(|at| (&range.array, at)))
}
