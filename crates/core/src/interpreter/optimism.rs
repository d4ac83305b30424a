//! Guesses an input for rare or uncovered code that the running path cannot reach.
//!
//! A keyword is often compared only after earlier branches have narrowed each of its characters to
//! the wrong class. Solving the comparison alone gives an input that belongs to another path.
//!
//! Invariant: the guess goes to the searcher, and changes nothing of the running path.

use klee_expr::Term;
use klee_ir::EdgeId;
use klee_solver::{Answer, Constraints, Effort};

use crate::executor::Executor;

/// Code that has run less often than this is still worth reaching with other inputs.
const RARE: u64 = 32;

impl Executor<'_> {
    /// The path takes `taken`, as `condition` has the value `side`, and cannot take `missed`.
    pub(super) fn guess_input_for(
        &mut self,
        condition: &Term,
        side: bool,
        [taken, missed]: [EdgeId; 2],
    ) {
        // Ever more seldom, since the code may be dead.
        let passes = self.bench.edges[taken.index()].taken;
        if self.bench.edges[missed.index()].taken >= RARE
            || !passes.is_multiple_of(passes.isqrt() / 2 + 1)
            || !self.running_body().policy.is_search_target
            || !self.engine.config.search.postpones_queries()
            || self.is_replaying()
        {
            return;
        }
        let goal = if side {
            self.terms().not(condition)
        } else {
            condition.clone()
        };
        let (solver, model) = (&mut self.bench.solver, &self.state.model);
        if let Some(Answer::Sat(guess)) =
            solver.satisfy_within(&Constraints::default(), model, &goal, Effort::Minimal)
        {
            self.state.guide.hint = Some(guess);
        }
    }
}
