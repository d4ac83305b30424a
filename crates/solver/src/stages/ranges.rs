//! Answers a comparison with a constant from the other such comparisons of the same term, and
//! refutes a goal whose parts the path has all decided.

use std::ops::RangeInclusive;

use crate::Unknown;
use crate::interval::Interval;
use crate::query::Query;
use crate::stage::{Stage, Verdict};

pub struct Ranges;

impl Stage for Ranges {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.is_fixed(query.goal) {
            return Ok(Some(Verdict::Unsat(None)));
        }
        Ok(Interval::of(query.goal).and_then(|goal| solve_interval(query, goal)))
    }
}

fn solve_interval(query: &Query, goal: Interval) -> Option<Verdict> {
    let bytes = goal.subject_bytes();
    let mut excluded = goal.excluded().into_vec();
    let mut is_otherwise_free = true;
    // Constraints on the same term mention all its bytes, so one range of them finds those.
    let ranges = query.goal_inputs.ranges();
    for range in if bytes.is_some() {
        ranges
    } else {
        &ranges[..1]
    } {
        let bytes = range.start..range.end;
        query
            .constraints
            .visit_touching(&range.array, bytes, |constraint| {
                match Interval::of(&constraint.term) {
                    Some(other) if other.subject == goal.subject => {
                        excluded.extend(other.excluded())
                    }
                    _ => is_otherwise_free = false,
                }
            });
    }
    let Some(value) = first_allowed(goal.subject.unsigned_bounds(), excluded) else {
        return Some(Verdict::Unsat(None));
    };
    let bytes = bytes.filter(|_| is_otherwise_free)?.into_iter();
    let values = bytes.zip(value.to_le_bytes());
    Some(Verdict::Sat(
        values
            .map(|((array, index), value)| (array, index, value))
            .collect(),
    ))
}

fn first_allowed((min, max): (u64, u64), mut excluded: Vec<RangeInclusive<u64>>) -> Option<u64> {
    excluded.sort_unstable_by_key(|range| *range.start());
    let mut value = min;
    for range in excluded {
        if range.contains(&value) {
            value = range.end().checked_add(1)?;
        }
    }
    (value <= max).then_some(value)
}
