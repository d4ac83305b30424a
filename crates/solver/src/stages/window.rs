//! Solves a goal on very many bytes, such as the checksum of a long packet, by changing only a
//! window of them. The others keep the model's values, which leaves a small query.
//!
//! Invariant: it finds solutions, and refutes nothing.

use super::detached::Detached;
use super::narrowing::{BYTE_WORK, conditions_on, last_bytes, narrowed, set_of};
use super::sums::Sums;
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};
use crate::{Effort, Unknown};

/// A goal on fewer bytes is searched whole.
const FEWEST_BYTES: u64 = 512;
/// The sizes that are tried, each with the effort from which on it is.
const WINDOWS: [(usize, Effort); 3] = [
    (8, Effort::Brief),
    (48, Effort::Moderate),
    (320, Effort::Long),
];

pub struct Window {
    search: Detached,
    sums: Sums,
    work: u64,
}

impl Window {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            search: Detached::new(conflict_budget),
            sums: Sums::default(),
            work: 0,
        }
    }

    /// Makes the changes of `start`, and then searches the last `size` of the goal's bytes. Half as
    /// many of the changed ones may change again, so that the window can trade with them.
    fn search_after(
        &mut self,
        query: &Query,
        start: &Solution,
        size: usize,
    ) -> Result<Option<Verdict>, Unknown> {
        self.work += query.goal_inputs.byte_count() * BYTE_WORK;
        let changed = Vec::from_iter(start.bytes());
        let latest = changed.iter().rev().take(size / 2).copied();
        let window = set_of(last_bytes(query).take(size)).union(&set_of(latest));
        let conditions = conditions_on(query, &window.union(&set_of(start.bytes())));
        let Some(narrowed) = narrowed(query, &conditions, &window, &start.over(query.model)) else {
            return Ok(None);
        };
        let Some(Verdict::Sat(rest)) = self.search.solve(query, &narrowed)? else {
            return Ok(None);
        };
        // The search leaves out the bytes that do not matter, and those keep the changes of `start`.
        let all = start.values().iter().chain(rest.values());
        let all = all.map(|(array, index, value)| (array, *index, *value));
        Ok(Some(Verdict::Sat(all.collect())))
    }
}

impl Stage for Window {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort == Effort::Minimal || query.goal_inputs.byte_count() < FEWEST_BYTES {
            return Ok(None);
        }
        // No window can move a sum far, so a sum is brought to its value first.
        let starts = [self.sums.steered(query), Some(Solution::default())];
        for (size, _) in WINDOWS.iter().filter(|(_, least)| query.effort >= *least) {
            for start in starts.iter().flatten() {
                if let found @ Some(_) = self.search_after(query, start, *size)? {
                    return Ok(found);
                }
            }
        }
        Ok(None)
    }

    fn work(&self) -> u64 {
        self.work + self.search.work() + self.sums.work()
    }
}
