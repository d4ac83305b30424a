//! A worker's part in checkpoints, and what it does with its paths when the run ends.
//!
//! Invariant: the last checkpoint is written before unfinished paths get their tests and are
//! counted as lost, so a resumed run knows of neither.

use std::mem::replace;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use super::Worker;
use crate::error::EngineError;
use crate::records;
use crate::run::checkpoints::SavedPaths;
use crate::state::{AssumptionPlace, State};
use crate::stop::{Early, Fault, Stop};
use crate::summary::Loss;

/// More paths than this are freed in the background, so that a halt does not wait for it.
const FREED_AT_ONCE: usize = 10_000;
/// A hurried halt writes tests for this long. The checkpoint alone holds the paths that are left.
const HURRIED_DUMP_TIME: Duration = Duration::from_millis(600);

impl Worker<'_> {
    /// Called between two turns.
    pub(super) fn save_if_due(&mut self) {
        let engine = self.engine;
        if engine.saver.is_due(self.live_paths()) && !engine.saver.has_failed() {
            engine.work_queue.raise_barrier();
        }
        if engine.work_queue.is_barrier_raised() {
            self.save(false);
        }
    }

    /// Returns once all workers have come and the checkpoint is written.
    pub(super) fn save(&mut self, is_last: bool) {
        let engine = self.engine;
        for state in engine.work_queue.take_offers() {
            self.admit(Box::new(state), None);
        }
        if is_last {
            engine.saver.release_reserve(&engine.disk_queue.store);
        }
        self.post_counts();
        let live = self.live_states().chain(self.merger.waiting());
        let held: Vec<&State> = self.held.iter().map(|(_, state)| &**state).collect();
        let saved = SavedPaths::write(&engine.disk_queue.store, &live.collect::<Vec<_>>(), &held);
        (engine.work_queue)
            .wait_at_barrier(saved, |all| engine.saver.save(engine.parts(), all, is_last));
    }

    /// Called by every worker once all are idle, with the same `is_halted`.
    pub(super) fn close(&mut self, is_halted: bool) -> Result<(), EngineError> {
        let engine = self.engine;
        self.merger.release_all();
        self.admit_merged();
        self.release_held(
            !is_halted && !engine.saver.is_part && !engine.disk_queue.has_stuck_paths(),
        )?;
        self.must_halt();
        if engine.saver.is_on() {
            self.save(true);
        }
        self.dump_remaining()?;
        for (_, mut state) in std::mem::take(&mut self.held) {
            let mut path = self.ended(&mut state);
            if engine.saver.is_on() {
                path.lose(Loss::Halted);
            }
            records::conclude(&mut path, &Stop::Silent)?;
        }
        Ok(())
    }

    /// `klee_assume(a && b)` is reached with 0 wherever `a` is false, which is no mistake. An
    /// assumption that no path at all could meet is one; until all have ended there is no telling.
    fn release_held(&mut self, is_exhausted: bool) -> Result<(), EngineError> {
        let ledger = &self.engine.records.ledger;
        let mut held = std::mem::take(&mut self.held);
        held.sort_by_key(|(place, _)| *place == AssumptionPlace::WholeRun);
        for (place, mut state) in held {
            let places = [place, AssumptionPlace::WholeRun].into_iter();
            // A proof has made sure that some input gets past each assumption that any fails.
            let is_proved = self.engine.is_proved.load(Relaxed);
            let mut unmet = places.filter(|place| !is_proved && !ledger.is_assumption_met(*place));
            let stop = match unmet.next() {
                Some(place) if !is_exhausted => {
                    self.held.push((place, state));
                    continue;
                }
                Some(AssumptionPlace::Call(_)) => Fault::unmet_assumption().into(),
                // Any other loss may be the reason that no path got through.
                Some(AssumptionPlace::WholeRun) if !ledger.has_losses() => {
                    self.ended(&mut state).lose(Loss::Vacuous);
                    Stop::Silent
                }
                _ => Stop::Silent,
            };
            records::conclude(&mut self.ended(&mut state), &stop)?;
        }
        Ok(())
    }

    fn dump_remaining(&mut self) -> Result<(), EngineError> {
        let engine = self.engine;
        let is_dumped = || {
            engine.image.config.output.dump_states_on_halt
                && !engine.saver.has_failed()
                && engine.records.output.lack_of_space().is_none()
        };
        if is_dumped() && self.live_paths() > 0 {
            (engine.records.console).message("halting execution, dumping remaining states");
        }
        let mut pool = std::mem::take(&mut self.pool);
        self.free_ids.clear();
        let searcher = replace(&mut self.searcher, engine.new_searcher());
        let (started, limit) = (Instant::now(), engine.image.config.limits.dump_time);
        let has_time_for = |state: &State| {
            let hurry = engine.halt.time_in_hurry();
            if let Some(taken) = hurry.filter(|_| engine.image.config.limits.can_hurry) {
                return state.search.has_covered_new
                    && (taken.min(started.elapsed()) < HURRIED_DUMP_TIME || !engine.saver.is_on());
            }
            let is_late = limit.is_some_and(|limit| started.elapsed() >= limit);
            if is_late && !state.search.has_covered_new {
                let news = "--max-dump-time is up, so the other unfinished paths get a test only \
                            if they have covered new code";
                engine.records.console.warning_once(news, news);
                return false;
            }
            true
        };
        for state in pool.iter_mut().flatten() {
            let stop = match is_dumped() && has_time_for(state) {
                true => Stop::Early(Early::Halt),
                false => Stop::Interrupted,
            };
            self.account_for(state, &stop)?;
        }
        if pool.len() > FREED_AT_ONCE {
            // If no thread can be had, the closure is dropped here, and the pool with it.
            let _ = thread::Builder::new().spawn(move || drop((pool, searcher)));
        }
        Ok(())
    }
}
