//! What becomes of a path that has stopped: it merges, is held back, or goes to the records.

use smallvec::SmallVec;

use super::Worker;
use crate::error::EngineError;
use crate::machine::assumption_place;
use crate::records::{self, EndedPath};
use crate::state::{AssumptionPlace, State};
use crate::stop::Stop;
use crate::summary::Loss;

impl<'a> Worker<'a> {
    pub(super) fn conclude(
        &mut self,
        mut state: Box<State>,
        stop: Stop,
    ) -> Result<(), EngineError> {
        let stop = crate::excuse::excused(&self.engine.image, &state, &stop).unwrap_or(stop);
        if let Stop::AwaitMerge(region) = stop {
            let Some(absorbed) = self.merger.arrive(self.engine, region, *state) else {
                return Ok(());
            };
            state = Box::new(absorbed);
        }
        if matches!(stop, Stop::FalseAssumption | Stop::Silent) && !state.condition.is_pending() {
            let failed = self.judge_assumptions(&mut state, &stop);
            let is_news = |place: &AssumptionPlace| {
                !self.engine.records.ledger.is_assumption_met(*place)
                    && self.held.iter().all(|(held, _)| held != place)
            };
            self.merger.leave(&state);
            let Some(place) = failed.into_iter().find(is_news) else {
                return records::conclude(&mut self.ended(&mut state), &stop);
            };
            self.held.push((place, state));
            return Ok(());
        }
        self.account_for(&mut state, &stop)
    }

    /// Enters a path that has ended into the books, and writes its test.
    pub(super) fn account_for(
        &mut self,
        state: &mut State,
        stop: &Stop,
    ) -> Result<(), EngineError> {
        self.merger.leave(state);
        let is_unsolved = state.condition.is_pending() && !matches!(stop, Stop::Fault(_));
        if is_unsolved || matches!(stop, Stop::Infeasible) {
            self.engine.knowledge.paths.retract_fork();
            match stop {
                Stop::Early(reason) => self.ended(state).lose(reason.loss()),
                Stop::Interrupted => self.ended(state).lose(Loss::Halted),
                _ => {}
            }
            return Ok(());
        }
        if matches!(stop, Stop::Subsumed) && state.search.has_covered_new {
            state.search.has_covered_new =
                !self.engine.image.config.search.is_goal_only && !self.run_to_its_end(state)?;
        }
        self.count_towards_limit(state);
        self.judge_assumptions(state, stop);
        records::conclude(&mut self.ended(state), stop)
    }

    pub(super) fn ended<'b>(&'b mut self, state: &'b mut State) -> EndedPath<'b, 'a> {
        EndedPath {
            image: &self.engine.image,
            records: &self.engine.records,
            recorder: &self.recorder,
            counters: &self.local.counters,
            oracle: &mut self.oracle,
            state,
        }
    }

    /// Notes which assumptions a path that ends with `stop` has met. Gives those that it has failed,
    /// the most telling first.
    fn judge_assumptions(
        &mut self,
        state: &mut State,
        stop: &Stop,
    ) -> SmallVec<[AssumptionPlace; 2]> {
        let failed = matches!(stop, Stop::FalseAssumption)
            .then(|| assumption_place(&mut self.machine(state)));
        let is_dropped = matches!(stop, Stop::FalseAssumption | Stop::Silent);
        let has_ended = !is_dropped && !matches!(stop, Stop::AwaitMerge(_));
        let passed = state.record.met_assumptions.iter().copied();
        let met = passed.take_while(|place| Some(*place) != failed);
        self.engine.records.ledger.meet_assumptions(met, has_ended);
        let whole_run = is_dropped.then_some(AssumptionPlace::WholeRun);
        failed.into_iter().chain(whole_run).collect()
    }
}
