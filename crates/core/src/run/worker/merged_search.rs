//! A worker's merged search: when it runs, and what becomes of the paths once it has a proof.
//!
//! An attempt does not return until it is over. It calls the worker back to give the paths their
//! turns, so it needs no thread, and a run with one worker repeats exactly.
//!
//! Invariant: a path is ended early only if another path or a proof accounts for all that it could
//! still do. If it has covered new code, it gets a test even so.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use klee_solver::Effort;
use tracing::debug;

use super::Worker;
use crate::config::Config;
use crate::error::EngineError;
use crate::machine::{Attempt, Exploration, Failure, Proof, prove};
use crate::records;
use crate::run::attempts::Attempts;
use crate::state::{Process, State};
use crate::stop::Fault;

/// A path whose query is about to get this effort may hold up the worker for long, so the merged
/// search first gets this much work, in nanoseconds.
const BEFORE_HARD_QUERY: [(Effort, u64); 2] =
    [(Effort::Long, 300_000_000), (Effort::Full, 8_000_000_000)];

/// Its work before any path has a second turn, under `--debug-merge-first`.
const LEAD_FOR_TESTS: u64 = 150_000_000;

#[derive(Default)]
pub(super) struct MergedSearch {
    /// `None` if this worker has no merged search.
    attempts: Option<Attempts>,
    /// The proofs that wait for their edges to be covered.
    proofs: Vec<Proof>,
    coverage_version: u64,
    /// The work of the attempts and of all else that the worker has done, in nanoseconds.
    pub total_work: u64,
    /// What has gone wrong while an attempt had called the worker back.
    error: Option<EngineError>,
}

impl MergedSearch {
    pub fn new(is_on: bool, config: &Config) -> Self {
        let mut attempts = Attempts::new(config.search.is_goal_only);
        attempts.grant(if config.debug.merges_first {
            LEAD_FOR_TESTS
        } else {
            0
        });
        Self {
            attempts: is_on.then_some(attempts),
            ..Self::default()
        }
    }

    /// Takes in `work` nanoseconds of the paths or the concrete search.
    pub fn note_work(&mut self, work: u64) {
        self.total_work += work;
        (self.attempts.iter_mut()).for_each(|attempts| attempts.earn(work));
    }

    pub fn note_turn(&mut self, state: &State, work: u64) {
        self.note_work(work);
        let effort = state
            .condition
            .is_pending()
            .then_some(state.condition.guidance.effort);
        let grant = BEFORE_HARD_QUERY
            .iter()
            .find(|(hard, _)| effort == Some(*hard));
        if let (Some(attempts), Some((_, work))) = (&mut self.attempts, grant) {
            attempts.grant(*work);
        }
    }

    fn is_due(&self) -> bool {
        self.attempts.as_ref().is_some_and(Attempts::is_due)
    }
}

impl Worker<'_> {
    /// Called between two turns. Makes an attempt if one is due, and gives the paths their turns meanwhile.
    pub(super) fn search_merged(&mut self) -> Result<(), EngineError> {
        while self.merged.is_due() && self.has_work() && !self.must_halt() {
            self.make_attempt()?;
        }
        Ok(())
    }

    fn make_attempt(&mut self) -> Result<(), EngineError> {
        let engine = self.engine;
        let Some(strategy) = self.merged.attempts.as_mut().map(Attempts::start) else {
            return Ok(());
        };
        let (oracle, state) = (engine.new_deferring_oracle()?, engine.disk_queue.root());
        let attempt = || {
            prove(
                Attempt::new(engine.setting(), strategy, oracle, self),
                state,
            )
        };
        let outcome = catch_unwind(AssertUnwindSafe(attempt));
        self.merged.error.take().map_or(Ok(()), Err)?;
        let Ok(outcome) = outcome else {
            let warning = "internal error of the merged search; the paths are explored without it";
            engine.records.console.warning(warning);
            self.merged.attempts = None;
            return Ok(());
        };
        debug!(target: "klee::search", ?strategy, ?outcome, "merged search");
        if let Err(Failure::Inconclusive(reason, pc) | Failure::Hopeless(reason, pc)) = outcome {
            engine.records.note_obstacle(reason, pc);
        }
        if let Some(attempts) = &mut self.merged.attempts {
            attempts.finish(outcome.as_ref().err().copied());
        }
        self.merged.attempts.take_if(|it| it.are_over());
        self.merged.proofs.extend(outcome.ok());
        self.accept_proof();
        Ok(())
    }

    /// Called after each turn.
    pub(super) fn review_coverage(&mut self) {
        let version = self.engine.coverage.version();
        if std::mem::replace(&mut self.merged.coverage_version, version) != version {
            (self.merged.attempts.iter_mut()).for_each(Attempts::note_new_coverage);
            self.accept_proof();
        }
    }

    /// Has all workers end their paths, if some proof waits for nothing more.
    fn accept_proof(&mut self) {
        let engine = self.engine;
        let is_ready = |proof: &&Proof| {
            proof
                .awaited_edges
                .iter()
                .all(|edge| engine.coverage.is_taken(*edge))
        };
        let Some(proof) = self.merged.proofs.iter().find(is_ready) else {
            return;
        };
        for (kind, description) in &proof.bounds {
            engine.records.ledger.state_bound(*kind, description);
        }
        let means = if proof.has_used_induction {
            ", with induction over loops"
        } else {
            ""
        };
        (engine.records.console).message(format_args!(
            "the unfinished paths have been checked together{means}"
        ));
        engine.is_proved.store(true, Relaxed);
        (self.merged.attempts, self.merged.proofs) = (None, Vec::new());
    }

    /// Whether there is no need to run the path any further.
    pub(super) fn is_accounted_for(&self, state: &State) -> bool {
        // A pending path has no input to give a test, and a seed is owed its own.
        let is_owed_a_run = state.condition.is_pending() && state.search.has_covered_new
            || state.condition.is_seeded();
        let is_idle = || !self.engine.image.may_reach_goal(&state.process.threads);
        self.engine.image.has_fewer_paths
            && !is_owed_a_run
            && (self.engine.is_proved.load(Relaxed) || is_idle())
    }

    fn has_work(&self) -> bool {
        self.live_paths() > 0 || self.engine.disk_queue.waiting_paths() > 0
    }

    fn keep_error(&mut self, outcome: Result<bool, EngineError>) -> bool {
        outcome.unwrap_or_else(|error| {
            self.merged.error.get_or_insert(error);
            false
        })
    }
}

impl Exploration for Worker<'_> {
    fn give_way(&mut self, work: u64) -> bool {
        self.merged.total_work += work;
        (self.merged.attempts.iter_mut()).for_each(|attempts| attempts.charge(work));
        if self
            .local
            .memory_cap
            .as_ref()
            .is_some_and(|cap| !cap.is_roomy())
        {
            self.merged.attempts = None;
        }
        self.attend_to_other_workers();
        while !self.must_halt() && self.merged.attempts.is_some() && self.merged.error.is_none() {
            let is_overdue =
                (self.merged.attempts.as_ref()).is_some_and(Attempts::is_induction_overdue);
            let has_run = match self.merged.is_due() {
                true if is_overdue => self.make_attempt().map(|()| self.has_work()),
                true => return true,
                false => self.run_next_path(),
            };
            if !self.keep_error(has_run) {
                break;
            }
        }
        false
    }

    fn run_input(&mut self, objects: Vec<Vec<u8>>) {
        let outcome = self.run_solved_input(objects).map(|()| true);
        self.keep_error(outcome);
    }

    fn has_reported(&self, process: &Process, fault: &Fault) -> bool {
        records::has_reported(&self.engine.records, process, fault)
    }
}
