//! Sides of forks that wait for their query, and the start of a path's first turn after a fork.
//!
//! Invariant: a pending path runs no instruction and is no path in the accounts until it has a
//! model. It is dropped only once it is refuted.

use std::time::Instant;

use klee_expr::{Model, Term};
use klee_solver::{Answer, Effort};

use super::ForkCause;
use crate::executor::Executor;
use crate::executor::query::solver_fault;
use crate::state::State;
use crate::stop::{Flow, Stop};

impl Executor<'_> {
    /// What a fork spends on its query before the other side has to wait.
    pub(super) fn effort_at_fork(&self, cause: ForkCause) -> Effort {
        let (config, state) = (&self.engine.config, &*self.state);
        // All of these need to know at once whether there is a fork.
        let counts_forks = config.limits.forks.is_some()
            || config.limits.depth.is_some()
            || config.output.symbolic_paths
            || config.statistics.execution_tree
            || self.limits_shares()
            || self.bench.is_at_memory_cap
            || state.is_forking_disabled
            || state.is_seeded() && !config.seeding.joins_search
            || !self.semantics().survive_solver_failure;
        match cause {
            _ if counts_forks || !config.search.postpones_queries() => Effort::Full,
            // The other sizes are dropped there and then; run again, they would each get a path.
            ForkCause::Allocation if !self.semantics().symbolic_sizes => Effort::Full,
            ForkCause::Conditional
            | ForkCause::Switch
            | ForkCause::ResolvePointer
            | ForkCause::GetValue => Effort::Minimal,
            // The other side may be a fault, which is what the user is after.
            _ => Effort::Brief,
        }
    }

    /// Goes on where `taken` holds, and leaves a pending path that will run the instruction again.
    pub(super) fn postpone(&mut self, [taken, untaken]: [Term; 2], side: bool, cause: ForkCause) {
        let mut pending = self.unseeded_copy();
        pending.guide.effort = self.effort_at_fork(cause).next();
        // The running path may be about to fault, and a fault that is not new gets no test.
        if !side && !cause.is_branch() && self.state.progress.has_covered_new {
            pending.progress.has_covered_new = true;
            pending.extras_mut().covered_sites = self.state.extras().covered_sites.clone();
        }
        self.on(&mut pending)
            .note_turning(&untaken, !side, true, cause);
        pending.pending = Some(untaken);
        self.spawn(pending);
        self.note_turning(&taken, side, false, cause);
        self.take_side((taken, self.state.model.clone()), cause);
    }

    /// A copy that is to wait for its goal. The seeds stay with the running path.
    pub(super) fn unseeded_copy(&mut self) -> Box<State> {
        let mut copy = self.copy_of_path();
        if copy.is_seeded() {
            copy.extras_mut().seeds.clear();
        }
        copy
    }

    /// Gets the path ready to run. `false` if it is still pending.
    pub fn take_up(&mut self) -> Flow<bool> {
        let hint = self.state.guide.hint.take();
        let Some(cause) = self.state.guide.turning.as_ref().map(|it| it.cause) else {
            return Ok(true);
        };
        let hint = self.offered_model(|this| {
            (hint.filter(|hint| this.is_on_path(hint))).or_else(|| this.model_with_word())
        });
        match (self.state.pending.clone(), hint) {
            (None, None) => {}
            (None, Some(hint)) => self.state.model = hint,
            (Some(goal), hint) => {
                self.drop_needless_witness()?;
                let model = match hint {
                    Some(hint) => Some(self.vetted(hint, &goal)?),
                    None => self.solve(&goal)?,
                };
                let Some(model) = model else {
                    return Ok(false);
                };
                self.state.pending = None;
                self.record_fork(self.state.id, cause, Instant::now());
                self.take_side((goal, model), cause);
                self.end_if_witness()?;
            }
        }
        self.state.guide.turning = None;
        Ok(true)
    }

    pub(super) fn is_on_path(&self, model: &Model) -> bool {
        let constraints = self.state.constraints.to_vec();
        model.holds_all(constraints.iter().chain(&self.state.pending))
    }

    fn solve(&mut self, goal: &Term) -> Flow<Option<Model>> {
        let effort = match self.engine.config.search.postpones_queries() {
            true => self.state.guide.effort,
            false => Effort::Full,
        };
        match self.satisfy_within(goal, effort)? {
            Some(Answer::Sat(model)) => Ok(Some(model)),
            Some(Answer::Unsat) => Err(Stop::Infeasible),
            Some(Answer::Unknown(why)) if effort == Effort::Full => {
                self.record_fork(self.state.id, ForkCause::Conditional, Instant::now());
                Err(solver_fault(&why, "fork").into())
            }
            None | Some(Answer::Unknown(_)) => {
                self.state.guide.effort = effort.next();
                Ok(None)
            }
        }
    }
}
