//! Solves a query without its large constraints, such as checksums and hashes, and then repairs those.
//!
//! Invariant: a goal that the small constraints refute is refuted. A solution counts only once
//! every constraint on a changed byte has been checked.

use super::enumeration::Enumeration;
use super::repair;
use crate::blast::BitBlasting;
use crate::query::{Groups, Query};
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

/// A constraint is large from this many steps on, unless the goal has a good part of them.
const LARGE: usize = 96;
const LARGER_THAN_GOAL: usize = 4;
const REPAIRING_BUDGET: usize = 1 << 24;

pub struct Relaxation {
    enumeration: Enumeration,
    sat: BitBlasting,
}

impl Relaxation {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            enumeration: Enumeration::default(),
            sat: BitBlasting::new(conflict_budget),
        }
    }
}

impl Stage for Relaxation {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort == Effort::Minimal || !query.independence {
            return Ok(None);
        }
        let largest_tie = LARGE.max(query.steps(query.goal).saturating_mul(LARGER_THAN_GOAL));
        let relaxed = Query {
            effort: Effort::Brief,
            largest_tie: Some(largest_tie),
            groups: Groups::default(),
            ..*query
        };
        if relaxed.small_group().is_none_or(|group| !group.is_partial) {
            return Ok(None);
        }
        let verdict = match self.enumeration.solve(&relaxed)? {
            None => self.sat.solve(&relaxed)?,
            found => found,
        };
        Ok(match verdict {
            Some(Verdict::Sat(solution)) => {
                let most_work = query.lanes().work + REPAIRING_BUDGET;
                repair::complete(query, &solution, most_work).map(Verdict::Sat)
            }
            Some(Verdict::Unsat(None)) => {
                let refutation = relaxed.group().constraints.iter().copied().cloned();
                Some(Verdict::Unsat(Some(refutation.collect())))
            }
            other => other,
        })
    }

    fn work(&self) -> u64 {
        self.sat.work()
    }
}
