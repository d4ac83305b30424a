//! Solves a puzzle: many variables with few values each, and constraints on a few of them at a time,
//! such as "all different". A search over whole values does well there, and one over bits does not.
//!
//! Invariant: it refutes a goal only once it has tried or ruled out every assignment.

mod arcs;
mod permutations;
mod puzzle;
mod search;

use klee_expr::Term;

use self::puzzle::Puzzle;
use self::search::{Outcome, Search};
use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

/// The work for one query, for each conflict that the SAT stage has had before.
const WORK_PER_CONFLICT: usize = 100_000;

pub struct Backtracking {
    budget: usize,
    /// The conditions of the last query, and its search if it is a puzzle. Asked again, it goes on.
    last: Option<(Vec<Term>, Option<Search>)>,
    work: u64,
}

impl Backtracking {
    pub fn new(conflict_budget: u32) -> Self {
        Self {
            budget: conflict_budget as usize * WORK_PER_CONFLICT,
            last: None,
            work: 0,
        }
    }
}

impl Stage for Backtracking {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let conditions = query.conditions();
        let is_same = |(last, _): &(Vec<Term>, _)| last.iter().eq(conditions.iter().copied());
        let last = self.last.take().filter(is_same).unwrap_or_else(|| {
            let search = Puzzle::of(query, &conditions).map(Search::new);
            (conditions.iter().copied().cloned().collect(), search)
        });
        let (_, Some(search)) = self.last.insert(last) else {
            return Ok(None);
        };
        let before = search.work();
        // The SAT stage's next try is long, and seldom solves a puzzle that its last one has not.
        let budget = match query.effort < Effort::Moderate {
            true => query.effort.share_of(self.budget),
            false => self.budget,
        };
        let outcome = search.run(query, budget as u64);
        self.work += search.work() - before;
        let verdict = match outcome? {
            Outcome::Open => return Ok(None),
            Outcome::Solved(solution) => Verdict::Sat(solution),
            Outcome::Refuted => Verdict::Unsat(None),
        };
        self.last = None;
        Ok(Some(verdict))
    }

    fn work(&self) -> u64 {
        self.work
    }
}
