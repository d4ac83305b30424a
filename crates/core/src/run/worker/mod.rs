//! One thread of exploration: picks a path, runs it for a while, and files what came of it.
//!
//! Invariant: a live path is in exactly one place: the seeded stack, the pool with the searcher,
//! waiting to merge, held at a false assumption, or on disk. Each leaves through
//! [`Worker::account_for`].

mod aim;
mod concrete_search;
mod deadline;
mod ending;
mod finds;
mod memory;
mod merged_search;
mod path_limits;
mod saving;

use std::time::Instant;

use index_vec::IndexVec;
use klee_search::{PathId, Searcher};
use klee_solver::Effort;

use self::concrete_search::ConcreteSearch;
use self::deadline::SavingCost;
use self::merged_search::MergedSearch;
use super::engine::Engine;
use super::merging::Merger;
use super::work_queue::{Membership, Next};
use crate::error::EngineError;
use crate::machine::{Machine, NewPath, PerWorker, Pruning, Quantum, enter_program};
use crate::oracle::SolvingOracle;
use crate::path_view::RunView;
use crate::records::Recorder;
use crate::state::{AssumptionPlace, State};
use crate::stop::Stop;

/// A path that does not fork keeps its turn for this many instructions.
const QUANTUM: u64 = 10_000;
/// A turn that stays in the fast tier may have this many if no other path waits, and this many if the
/// searcher shares out work and not turns.
const QUANTUM_ALONE: u64 = 2_000_000;
const QUANTUM_WHEN_GUIDED: u64 = 150_000;
/// This many instructions of such a stretch take as long as one elsewhere.
const STRETCH_SPEED: u64 = 16;
const MOST_HANDED_OVER: usize = 4096;
/// Converts the solver's work into instructions that take as long.
const NANOSECONDS_PER_INSTRUCTION: u64 = 10;
/// About what a fork and the choice of the next path take.
const NANOSECONDS_PER_TURN: u64 = 5000;

pub(crate) struct Worker<'a> {
    engine: &'a Engine,
    number: usize,
    pub oracle: SolvingOracle<'a>,
    recorder: Recorder<'a>,
    local: PerWorker,
    merger: Merger,
    searcher: Box<dyn Searcher>,
    pool: IndexVec<PathId, Option<Box<State>>>,
    free_ids: Vec<PathId>,
    /// Paths that seeds follow; they run before all others.
    seeded: Vec<State>,
    /// The first path to fail each assumption that no path has met yet.
    held: Vec<(AssumptionPlace, Box<State>)>,
    concrete: ConcreteSearch<'a>,
    merged: MergedSearch,
    /// The state that each find of the concrete search starts from.
    first_state: Option<Box<State>>,
    saving_cost: SavingCost,
    turns: u64,
    /// The most paths that it has had after rebuilding some.
    most_paths: usize,
}

impl<'a> Worker<'a> {
    /// Workers are numbered from 0.
    pub fn new(engine: &'a Engine, number: usize) -> Result<Self, EngineError> {
        let image = &engine.image;
        let mut local = PerWorker::new(image, engine.new_memory_cap());
        local.pruning = image
            .has_fewer_paths
            .then(|| Pruning::new(engine.seen_states.clone()));
        Ok(Self {
            engine,
            number,
            oracle: engine.new_oracle(number)?,
            recorder: Recorder::new(&engine.records),
            local,
            merger: Merger::default(),
            searcher: engine.new_searcher(),
            pool: IndexVec::new(),
            free_ids: Vec::new(),
            seeded: Vec::new(),
            held: Vec::new(),
            concrete: ConcreteSearch::new(&engine.image.config),
            merged: MergedSearch::new(image.has_fewer_paths && number == 0, &image.config),
            first_state: None,
            saving_cost: SavingCost::default(),
            turns: 0,
            most_paths: 0,
        })
    }

    pub fn describe_searcher(&self) -> String {
        self.searcher.describe()
    }

    /// Takes on a program's first state, and follows its seeds.
    pub fn start(&mut self, mut initial: Box<State>) -> Result<(), EngineError> {
        enter_program(&mut self.machine(&mut initial));
        self.recorder.record_start(&initial);
        self.engine
            .records
            .ledger
            .count_instructions(self.number, initial.process.instructions);
        self.concrete.note_start(&initial);
        let is_seeded = self.waits_for_seeding(&initial);
        self.admit(initial, None);
        if is_seeded {
            self.follow_seeds()?;
        }
        Ok(())
    }

    /// Follows its own paths and those that others hand over, until all have ended or the run halts.
    pub fn work(&mut self, mut membership: Membership) -> Result<(), EngineError> {
        loop {
            self.run_own_paths()?;
            self.post_as_idle();
            match membership.next(&self.engine.halt) {
                Next::Follow(mut states) => {
                    State::detach_all(&mut states);
                    (states.into_iter()).for_each(|state| self.admit(Box::new(state), None));
                }
                Next::Save => self.save(false),
                Next::End { .. } if self.engine.work_queue.has_failed() => return Ok(()),
                Next::End { is_halted } => {
                    return self.close(is_halted).map(|()| membership.finish());
                }
            }
        }
    }

    /// Hands over every other path, shallowest first: those have the most work below them.
    fn share_work(&mut self) {
        let state = |id: PathId| self.state(id);
        let mut ids: Vec<_> = self
            .live_ids()
            .filter(|id| state(*id).process.extras.merge_regions.is_empty())
            .collect();
        ids.sort_by_cached_key(|id| state(*id).condition.guidance.depth);
        let spare = ids
            .into_iter()
            .step_by(2)
            .take((self.live_paths() / 2).min(MOST_HANDED_OVER));
        let states: Vec<_> = spare.map(|id| *self.withdraw(id)).collect();
        if !states.is_empty() {
            self.engine.work_queue.offer(states);
        }
    }

    fn withdraw(&mut self, id: PathId) -> Box<State> {
        self.vacate(id);
        self.pool[id].take().expect("the path is live")
    }

    fn run_own_paths(&mut self) -> Result<(), EngineError> {
        while !self.must_halt() && self.run_next_path()? {
            self.search_merged()?;
        }
        Ok(())
    }

    /// Gives one path a turn, or brings some back from disk. Gives `false` if there is none.
    fn run_next_path(&mut self) -> Result<bool, EngineError> {
        if !self.restock()? {
            let Some(id) = self.searcher.select(&mut self.oracle.random) else {
                return Ok(false);
            };
            let mut state = self.pool[id]
                .take()
                .expect("the searcher has only live paths");
            self.searcher
                .prepare(id, &mut state.condition.guidance.hint);
            self.take_turn(state, Some(id))?;
            self.search_concretely()?;
            self.review_coverage();
            self.review_aim();
        }
        self.attend_to_other_workers();
        Ok(true)
    }

    fn attend_to_other_workers(&mut self) {
        if self.engine.work_queue.is_work_wanted() && self.live_paths() > 1 {
            self.share_work();
        }
        self.save_if_due();
    }

    fn follow_seeds(&mut self) -> Result<(), EngineError> {
        let (config, started) = (&self.engine.image.config.seeding, Instant::now());
        while !self.must_halt()
            && config.time.is_none_or(|limit| started.elapsed() < limit)
            && let Some(state) = self.seeded.pop()
        {
            self.take_turn(Box::new(state), None)?;
            self.save_if_due();
        }
        if !self.seeded.is_empty() {
            let seeds: usize = self
                .seeded
                .iter()
                .map(|state| state.condition.inputs().seeds().len())
                .sum();
            self.engine.records.console.message(format_args!(
                "{seeds} seeds remaining over: {} states",
                self.seeded.len()
            ));
        }
        for mut state in std::mem::take(&mut self.seeded) {
            state.condition.drop_seeds();
            self.admit(Box::new(state), None);
        }
        self.engine.records.console.message(format_args!(
            "seeding done ({} states remain)",
            self.live_paths()
        ));
        if config.only_seed {
            self.engine.halt.request();
        }
        Ok(())
    }

    /// Runs a path that has been taken from its place `id` in the pool, or from the seeded stack.
    fn take_turn(&mut self, mut state: Box<State>, id: Option<PathId>) -> Result<(), EngineError> {
        let outcome = match self.is_accounted_for(&state) {
            true => Some(Stop::Subsumed),
            false => self.run_timed_quantum(&mut state)?,
        };
        let outcome = outcome.filter(|stop| !matches!(stop, Stop::Interrupted));
        let mut new_paths = std::mem::take(&mut self.local.new_paths);
        for (region, instructions) in self.local.opened_regions.drain(..) {
            self.merger.open(region, instructions);
        }
        new_paths
            .iter()
            .for_each(|new| self.merger.enter(&new.state));
        if let (Some(id), None) = (id, &outcome) {
            let run = view_of(self.engine, &self.local);
            self.searcher.update(
                id,
                &run.path(&state),
                new_paths.iter().any(|child| child.stop.is_none()),
                &run.view(),
            );
        }
        if let Some(cap) = &mut self.local.memory_cap {
            cap.expect_copy(state.thread().bytes_to_copy());
        }
        self.concrete.note_side(&state);
        for NewPath { state, stop } in new_paths.drain(..) {
            self.concrete.note_side(&state);
            match stop {
                Some(stop) => self.conclude(state, stop)?,
                None => self.admit(state, id),
            }
        }
        self.local.new_paths = new_paths;
        if self.engine.image.config.search.incomplete_merge && outcome.is_none() {
            self.merger.give_up_on(self.engine, &state);
        }
        match (outcome, id) {
            (None, Some(id)) => self.pool[id] = Some(state),
            (None, None) => self.admit(state, None),
            (Some(stop), _) => {
                self.concrete.note_end(&state);
                if let Some(id) = id {
                    let run = view_of(self.engine, &self.local);
                    self.searcher.end(id, &run.path(&state), &run.view());
                    self.vacate(id);
                }
                self.conclude(state, stop)?;
            }
        }
        self.respect_memory_cap()?;
        self.admit_merged();
        let count = self.live_paths();
        let live = self
            .pool
            .iter()
            .flatten()
            .map(Box::as_ref)
            .chain(&self.seeded);
        let (counters, solver) = (&self.local.counters, &|| self.oracle.statistics());
        (self.recorder.tally()).review(&self.engine.records, counters, solver, count, live);
        Ok(())
    }

    /// Seeds end at a merge: their paths have waited for unseeded ones.
    fn admit_merged(&mut self) {
        while let Some(mut state) = self.merger.released.pop() {
            state.condition.drop_seeds();
            self.admit(Box::new(state), None);
        }
    }

    fn run_quantum(&mut self, state: &mut State) -> Result<Option<Stop>, EngineError> {
        let is_unbounded =
            state.condition.is_pending() && state.condition.guidance.effort == Effort::Full;
        if is_unbounded && self.engine.image.config.limits.work.is_some() {
            self.engine.halt.request();
            return Ok(Some(Stop::Interrupted));
        }
        let allowed = self
            .engine
            .image
            .config
            .limits
            .instructions
            .map_or(u64::MAX, |limit| {
                limit.saturating_sub(self.engine.records.ledger.instructions())
            });
        let allowed = allowed.min(
            self.recorder
                .tally()
                .instructions_until_record(&self.local.counters),
        );
        let search = &self.engine.image.config.search;
        let stretched = match self.live_paths() {
            1 if !search.merge => QUANTUM_ALONE,
            _ if search.postpones_queries() => QUANTUM_WHEN_GUIDED,
            _ => QUANTUM,
        };
        let quantum = Quantum {
            usual: allowed.min(QUANTUM),
            stretched: allowed.min(stretched),
        };
        let (instructions, work) = (self.local.counters.instructions, self.oracle.work());
        let stop = (self.engine).run_path(
            &mut self.oracle,
            &self.recorder,
            &mut self.local,
            state,
            quantum,
        )?;
        // After a panic the solver is new, and counts from 0 again.
        let work = self.oracle.work().saturating_sub(work);
        state.search.solver_work = (work / NANOSECONDS_PER_INSTRUCTION)
            .try_into()
            .unwrap_or(u32::MAX);
        let instructions = self.local.counters.instructions - instructions;
        (self.engine.records.ledger).count_instructions(self.number, instructions);
        let instructions =
            instructions.min(QUANTUM) + instructions.saturating_sub(QUANTUM) / STRETCH_SPEED;
        let work = work + instructions * NANOSECONDS_PER_INSTRUCTION + NANOSECONDS_PER_TURN;
        self.concrete.note_turn(state, work, self.live_paths());
        (self.merged).note_turn(state, work + std::mem::take(&mut self.local.overhead));
        Ok(stop)
    }

    fn machine<'b>(&'b mut self, state: &'b mut State) -> Machine<'b> {
        (self.engine).machine(&mut self.oracle, &self.recorder, &mut self.local, state)
    }

    /// Makes all of the worker's counts known to the records.
    fn post_counts(&mut self) {
        let (counters, solver) = (&self.local.counters, &|| self.oracle.statistics());
        (self.recorder.tally()).post_counts(&self.engine.records, counters, solver);
    }

    /// Posts the counts of a worker that has run out of paths, or failed.
    pub fn post_as_idle(&mut self) {
        self.concrete.log_totals();
        self.recorder.tally().set_idle();
        self.post_counts();
    }

    fn must_halt(&self) -> bool {
        let limits = &self.engine.image.config.limits;
        if (limits.instructions)
            .is_some_and(|limit| self.engine.records.ledger.instructions() >= limit)
            || limits
                .work
                .is_some_and(|limit| self.merged.total_work >= limit)
        {
            self.engine.halt.request();
        }
        if let Some(failure) = self.engine.records.output.lack_of_space() {
            self.engine.saver.fail(self.engine.parts(), failure);
        }
        self.engine.halt.is_requested() || self.engine.work_queue.has_failed()
    }

    fn live_paths(&self) -> usize {
        self.pool.len() - self.free_ids.len() + self.seeded.len()
    }

    /// Whether the path belongs on the seeded stack, and not with the searcher.
    fn waits_for_seeding(&self, state: &State) -> bool {
        state.condition.is_seeded() && !self.engine.image.config.seeding.joins_search
    }

    fn admit(&mut self, state: Box<State>, parent: Option<PathId>) {
        if self.waits_for_seeding(&state) {
            return self.seeded.push(*state);
        }
        let id = self.free_ids.pop().unwrap_or_else(|| self.pool.push(None));
        let run = view_of(self.engine, &self.local);
        self.searcher
            .add(id, parent, &run.path(&state), &run.view());
        self.pool[id] = Some(state);
    }

    fn vacate(&mut self, id: PathId) {
        self.searcher.remove(id);
        self.free_ids.push(id);
    }

    fn state(&self, id: PathId) -> &State {
        self.pool[id].as_ref().expect("the path is live")
    }

    fn live_ids(&self) -> impl Iterator<Item = PathId> {
        self.pool
            .iter_enumerated()
            .filter_map(|(id, state)| state.as_ref().map(|_| id))
    }

    fn live_states(&self) -> impl Iterator<Item = &State> {
        let pooled = self.pool.iter().flatten();
        pooled.map(Box::as_ref).chain(&self.seeded)
    }
}

fn view_of<'a>(engine: &'a Engine, local: &'a PerWorker) -> RunView<'a> {
    RunView {
        image: &engine.image,
        coverage: &engine.coverage,
        counters: &local.counters,
    }
}
