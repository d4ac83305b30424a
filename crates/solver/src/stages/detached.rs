//! Searches conditions that a stage has derived from its query, apart from the query's path.

use klee_expr::Term;

use crate::blast::BitBlasting;
use crate::constraints::Constraints;
use crate::query::{Groups, Query};
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

pub struct Detached(BitBlasting);

impl Detached {
    pub fn new(conflict_budget: u32) -> Self {
        Self(BitBlasting::new(conflict_budget))
    }

    /// Looks for a solution of `conditions` alone, with the effort of `query`.
    pub fn solve(
        &mut self,
        query: &Query,
        conditions: &[Term],
    ) -> Result<Option<Verdict>, Unknown> {
        let all = |all, one| query.terms.and(&all, one);
        let goal = conditions.iter().fold(query.terms.boolean(true), all);
        if goal.as_u64() == Some(0) {
            return Ok(Some(Verdict::Unsat(None)));
        }
        let verdict = self.0.solve(&Query {
            constraints: &Constraints::default(),
            goal: &goal,
            goal_inputs: &goal.borrow_inputs(),
            groups: Groups::default(),
            ..*query
        })?;
        Ok(verdict.map(|verdict| match verdict {
            Verdict::Unsat(_) => Verdict::Unsat(None),
            found => found,
        }))
    }

    /// Whether a search of at most moderate effort refutes `conditions`.
    pub fn refutes(&mut self, query: &Query, conditions: &[Term]) -> Result<bool, Unknown> {
        let short = Query {
            effort: query.effort.min(Effort::Moderate),
            groups: Groups::default(),
            ..*query
        };
        Ok(matches!(
            self.solve(&short, conditions)?,
            Some(Verdict::Unsat(_))
        ))
    }

    pub fn work(&self) -> u64 {
        self.0.work()
    }
}
