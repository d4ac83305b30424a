//! Solves a goal on very many bytes, such as the checksum of a long packet, by changing only a
//! window of them. The others keep the model's values, which leaves a small query.
//!
//! Invariant: it finds solutions, and refutes nothing.

use klee_expr::{InputRange, InputSet, Kind, Term};

use super::detached::Detached;
use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

/// A goal on fewer bytes is searched whole.
const FEWEST_BYTES: u64 = 512;
/// The sizes that are tried, each with the effort from which on it is.
const WINDOWS: [(u32, Effort); 3] = [
    (8, Effort::Brief),
    (48, Effort::Moderate),
    (320, Effort::Long),
];
/// The work that is counted for each byte of the goal, to rebuild it.
const BYTE_WORK: u64 = 1500;

pub struct Window {
    search: Detached,
    work: u64,
}

impl Window {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            search: Detached::new(conflict_budget),
            work: 0,
        }
    }
}

/// The last `size` of the goal's bytes, which have gone through least of a running sum.
fn last_bytes(query: &Query, mut size: u32) -> InputSet {
    let ranges = query.goal_inputs.ranges().iter().rev();
    let ends = ranges.map(|range| {
        let length = size.min(range.end - range.start);
        size -= length;
        InputRange {
            start: range.end - length,
            ..range.clone()
        }
    });
    ends.collect()
}

impl Stage for Window {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let bytes = query.goal_inputs.byte_count();
        if bytes < FEWEST_BYTES {
            return Ok(None);
        }
        for (size, _) in WINDOWS.iter().filter(|(_, least)| query.effort >= *least) {
            let (window, mut conditions) = (last_bytes(query, *size), vec![query.goal]);
            for range in window.ranges() {
                (query.constraints).visit_touching(&range.array, range.start..range.end, |each| {
                    conditions.push(&each.term)
                });
            }
            self.work += bytes * BYTE_WORK;
            let fixed = |term: &Term| match term.kind() {
                Kind::Input { array, index } if !window.contains(array, *index) => {
                    Some(query.terms.word(8, query.model.byte(array, *index).into()))
                }
                _ => None,
            };
            let narrowed = query.terms.substitute_all(&conditions, fixed);
            // A read at a symbolic index may still reach a byte outside the window.
            if narrowed
                .iter()
                .all(|it| it.borrow_inputs().is_subset(&window))
                && let found @ Some(Verdict::Sat(_)) = self.search.solve(query, &narrowed)?
            {
                return Ok(found);
            }
        }
        Ok(None)
    }

    fn work(&self) -> u64 {
        self.work + self.search.work()
    }
}
