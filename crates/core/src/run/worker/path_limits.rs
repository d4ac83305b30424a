//! The limits that a fuzzer has too: on the number of inputs, and on the time for one.
//!
//! Invariant: a path that takes too long is no bug, since the native program is much faster.

use std::time::Instant;

use super::Worker;
use crate::error::EngineError;
use crate::state::State;
use crate::stop::{Fault, Stop};
use crate::summary::Loss;

impl Worker<'_> {
    /// Gives the path a turn, and ends it if its time is then up.
    pub(super) fn run_timed_quantum(
        &mut self,
        state: &mut State,
    ) -> Result<Option<Stop>, EngineError> {
        let Some(limit) = self.engine.image.config.limits.path_time else {
            return self.run_quantum(state);
        };
        let (started, solver_seconds) = (Instant::now(), state.condition.guidance.solver_seconds);
        let stop = self.run_quantum(state)?;
        let queries = state.condition.guidance.solver_seconds - solver_seconds;
        state.search.running_seconds += started.elapsed().as_secs_f32() - queries;
        let is_late =
            state.search.running_seconds > limit.as_secs_f32() && !state.condition.is_pending();
        Ok(stop.or_else(|| is_late.then(|| timeout().into())))
    }

    /// Called for each path that has ended.
    pub(super) fn count_towards_limit(&self, state: &State) {
        if let Some(limit) = self.engine.image.config.limits.paths
            && !state.condition.is_seeded()
            && self.engine.records.ledger.count_unseeded_path() >= limit
        {
            self.engine.halt.request();
        }
    }
}

fn timeout() -> Fault {
    Fault::reported(
        "timeout.err",
        "the input runs for longer than its time limit",
    )
    .losing(Loss::LeftOut("path cut by --max-path-time".into()))
}
