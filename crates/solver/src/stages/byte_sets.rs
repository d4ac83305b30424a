//! Answers a goal on one input byte from the set of values that the byte has left.

use super::{Solution, Stage, Verdict};
use crate::Unknown;
use crate::query::Query;

pub struct ByteSets;

impl Stage for ByteSets {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let range = match query.goal_inputs.ranges() {
            [range] if range.end - range.start == 1 => range,
            _ => return Ok(None),
        };
        let (array, index) = (&range.array, range.start);
        let Some(wanted) = query.lanes().truth_set(query.goal, array, index) else {
            return Ok(None);
        };
        let facts = query.byte_facts(array, index);
        Ok(match (wanted & facts.domain.values).first() {
            None => Some(Verdict::Unsat(None)),
            Some(value) if facts.ties.is_empty() => {
                Some(Verdict::Sat(Solution::from_iter([(array, index, value)])))
            }
            Some(_) => None,
        })
    }
}
