//! One thread of exploration: picks a path, runs it for a while, and files what came of it.
//!
//! Invariant: a live path is in exactly one place: the seeded stack, the pool with the searcher,
//! waiting to merge, held at a false assumption, or on the shelf. Each leaves through
//! [`Worker::account_for`].

mod deadline;
mod memory;
mod path_limits;
mod saving;

use std::time::Instant;

use index_vec::IndexVec;

use self::deadline::SavingCost;
use crate::assumptions::AssumptionPlace;
use crate::engine::Engine;
use crate::error::EngineError;
use crate::exchange::{Next, Shift};
use crate::executor::{Executor, Offspring, Workbench};
use crate::searcher::{self, Searcher, Slot, View};
use crate::state::State;
use crate::stop::Stop;
use crate::summary::Loss;

/// A path that does not fork keeps its turn for this many instructions.
const QUANTUM: u64 = 10_000;
const MOST_HANDED_OVER: usize = 4096;

pub(crate) struct Worker<'a> {
    engine: &'a Engine,
    number: usize,
    pub bench: Workbench,
    searcher: Box<dyn Searcher>,
    pool: IndexVec<Slot, Option<Box<State>>>,
    free_slots: Vec<Slot>,
    /// Paths that seeds follow; they run before all others.
    seeded: Vec<State>,
    /// The first path to fail each [assumption](crate::assumptions) that no path has met yet.
    held: Vec<(AssumptionPlace, Box<State>)>,
    saving_cost: SavingCost,
    turns: u64,
    /// The most that it has had after rebuilding some.
    most_paths: usize,
}

impl<'a> Worker<'a> {
    /// Workers are numbered from 0.
    pub fn new(engine: &'a Engine, number: usize) -> Result<Self, EngineError> {
        Ok(Self {
            engine,
            number,
            bench: Workbench::new(engine, number)?,
            searcher: searcher::build(&engine.config.search),
            pool: IndexVec::new(),
            free_slots: Vec::new(),
            seeded: Vec::new(),
            held: Vec::new(),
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
        self.executor(&mut initial).enter_program();
        self.executor(&mut initial).record_start();
        self.engine
            .exchange
            .count_instructions(initial.progress.instructions);
        let is_seeded = self.waits_for_seeding(&initial);
        self.admit(initial, None);
        if is_seeded {
            self.follow_seeds()?;
        }
        Ok(())
    }

    /// Follows its own paths and those that others hand over, until all have ended or the run halts.
    pub fn work(&mut self, mut shift: Shift) -> Result<(), EngineError> {
        loop {
            self.run_own_paths()?;
            self.bench.post_records(self.engine);
            match shift.next(&self.engine.halt) {
                Next::Follow(mut states) => {
                    State::part_from_relatives(&mut states);
                    (states.into_iter()).for_each(|state| self.admit(Box::new(state), None));
                }
                Next::Meet => self.save(false),
                Next::End { .. } if self.engine.exchange.has_failed() => return Ok(()),
                Next::End { is_halted } => return self.close(is_halted).map(|()| shift.finish()),
            }
        }
    }

    /// Hands over every other path, shallowest first: those have the most work below them.
    fn share_work(&mut self) {
        let state = |slot: Slot| self.state(slot);
        let mut slots: Vec<_> = self
            .live_slots()
            .filter(|slot| state(*slot).extras().merge_regions.is_empty())
            .collect();
        slots.sort_by_cached_key(|slot| state(*slot).progress.depth);
        let spare = slots
            .into_iter()
            .step_by(2)
            .take((self.live_paths() / 2).min(MOST_HANDED_OVER));
        let states: Vec<_> = spare.map(|slot| *self.withdraw(slot)).collect();
        if !states.is_empty() {
            self.engine.exchange.offer(states);
        }
    }

    fn withdraw(&mut self, slot: Slot) -> Box<State> {
        self.vacate(slot);
        self.pool[slot].take().expect("the slot is live")
    }

    fn run_own_paths(&mut self) -> Result<(), EngineError> {
        while !self.must_halt() {
            if !self.restock()? {
                let Some(slot) = self.searcher.select(&mut self.bench.random) else {
                    break;
                };
                let mut state = self.pool[slot]
                    .take()
                    .expect("the searcher has only live paths");
                self.searcher.prepare(slot, &mut state.guide);
                self.take_turn(state, Some(slot))?;
            }
            if self.engine.exchange.is_work_wanted() && self.live_paths() > 1 {
                self.share_work();
            }
            self.save_if_due();
        }
        Ok(())
    }

    fn follow_seeds(&mut self) -> Result<(), EngineError> {
        let (config, started) = (&self.engine.config.seeding, Instant::now());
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
                .map(|state| state.extras().seeds.len())
                .sum();
            self.engine.console.message(format_args!(
                "{seeds} seeds remaining over: {} states",
                self.seeded.len()
            ));
        }
        for mut state in std::mem::take(&mut self.seeded) {
            state.extras_mut().seeds.clear();
            self.admit(Box::new(state), None);
        }
        self.engine.console.message(format_args!(
            "seeding done ({} states remain)",
            self.live_paths()
        ));
        if config.only_seed {
            self.engine.halt.request();
        }
        Ok(())
    }

    /// Runs a path that has been taken from `slot`, or from the seeded stack.
    fn take_turn(&mut self, mut state: Box<State>, slot: Option<Slot>) -> Result<(), EngineError> {
        let outcome = self
            .run_timed_quantum(&mut state)?
            .filter(|stop| !matches!(stop, Stop::Interrupted));
        let mut offspring = std::mem::take(&mut self.bench.offspring);
        if let (Some(slot), None) = (slot, &outcome) {
            let view = View {
                engine: self.engine,
                edges: &self.bench.edges,
                instructions: self.bench.instructions,
            };
            self.searcher.update(
                slot,
                &state,
                offspring.iter().any(|child| child.stop.is_none()),
                &view,
            );
        }
        for Offspring { state, stop } in offspring.drain(..) {
            match stop {
                Some(stop) => self.conclude(state, stop)?,
                None => self.admit(state, slot),
            }
        }
        self.bench.offspring = offspring;
        if self.engine.config.search.incomplete_merge && outcome.is_none() {
            self.bench.merger.give_up_on(self.engine, &state);
        }
        match (outcome, slot) {
            (None, Some(slot)) => self.pool[slot] = Some(state),
            (None, None) => self.admit(state, None),
            (Some(stop), _) => {
                if let Some(slot) = slot {
                    let view = View {
                        engine: self.engine,
                        edges: &self.bench.edges,
                        instructions: self.bench.instructions,
                    };
                    self.searcher.end(slot, &state, &view);
                    self.vacate(slot);
                }
                self.conclude(state, stop)?;
            }
        }
        self.respect_memory_cap()?;
        self.admit_merged();
        let live = self
            .pool
            .iter()
            .flatten()
            .map(Box::as_ref)
            .chain(&self.seeded);
        self.bench
            .review_records(self.engine, self.live_paths(), live);
        Ok(())
    }

    /// Seeds end at a merge: their paths have waited for unseeded ones.
    fn admit_merged(&mut self) {
        while let Some(mut state) = self.bench.merger.released.pop() {
            state.extras_mut().seeds.clear();
            self.admit(Box::new(state), None);
        }
    }

    /// A bug of ours ends only the path that met it.
    fn run_quantum(&mut self, state: &mut State) -> Result<Option<Stop>, EngineError> {
        let allowed = self
            .engine
            .config
            .limits
            .instructions
            .map_or(QUANTUM, |limit| {
                limit.saturating_sub(self.engine.exchange.instructions())
            });
        let allowed = allowed.min(self.bench.instructions_until_record());
        let before = self.bench.instructions;
        let outcome =
            (self.executor(state)).contain(|path| path.run(allowed.min(QUANTUM)).err())?;
        self.engine
            .exchange
            .count_instructions_of(self.number, self.bench.instructions - before);
        Ok(outcome.unwrap_or_else(|fault| Some(Stop::Fault(fault))))
    }

    fn executor<'b>(&'b mut self, state: &'b mut State) -> Executor<'b> {
        Executor {
            engine: self.engine,
            bench: &mut self.bench,
            state,
        }
    }

    fn must_halt(&self) -> bool {
        if self
            .engine
            .config
            .limits
            .instructions
            .is_some_and(|limit| self.engine.exchange.instructions() >= limit)
        {
            self.engine.halt.request();
        }
        if let Some(failure) = self.engine.output.lack_of_space() {
            self.engine.saver.fail(self.engine, failure);
        }
        self.engine.halt.is_requested() || self.engine.exchange.has_failed()
    }

    fn live_paths(&self) -> usize {
        self.pool.len() - self.free_slots.len() + self.seeded.len()
    }

    /// Whether the path belongs on the seeded stack, and not with the searcher.
    fn waits_for_seeding(&self, state: &State) -> bool {
        state.is_seeded() && !self.engine.config.seeding.joins_search
    }

    fn admit(&mut self, state: Box<State>, parent: Option<Slot>) {
        if self.waits_for_seeding(&state) {
            return self.seeded.push(*state);
        }
        let slot = self
            .free_slots
            .pop()
            .unwrap_or_else(|| self.pool.push(None));
        let view = View {
            engine: self.engine,
            edges: &self.bench.edges,
            instructions: self.bench.instructions,
        };
        self.searcher.add(slot, parent, &state, &view);
        self.pool[slot] = Some(state);
    }

    fn vacate(&mut self, slot: Slot) {
        self.searcher.remove(slot);
        self.free_slots.push(slot);
    }

    fn conclude(&mut self, mut state: Box<State>, stop: Stop) -> Result<(), EngineError> {
        if let Stop::AwaitMerge(region) = stop {
            let Some(absorbed) = self.bench.merger.arrive(self.engine, region, *state) else {
                return Ok(());
            };
            state = Box::new(absorbed);
        }
        if matches!(stop, Stop::FalseAssumption | Stop::Silent) && state.pending.is_none() {
            let failed = self.executor(&mut state).judge_assumptions(&stop);
            let is_news = |place: &AssumptionPlace| {
                !self.engine.ledger.is_assumption_met(*place)
                    && self.held.iter().all(|(held, _)| held != place)
            };
            self.bench.merger.leave(&state);
            let Some(place) = failed.into_iter().find(is_news) else {
                return self.executor(&mut state).conclude(&stop);
            };
            self.held.push((place, state));
            return Ok(());
        }
        self.account_for(&mut state, &stop)
    }

    /// Enters a path that has ended into the books, and writes its test.
    fn account_for(&mut self, state: &mut State, stop: &Stop) -> Result<(), EngineError> {
        self.bench.merger.leave(state);
        let is_unsolved = state.pending.is_some() && !matches!(stop, Stop::Fault(_));
        if is_unsolved || matches!(stop, Stop::Infeasible) {
            self.engine.ledger.retract_fork();
            match stop {
                Stop::Early(reason) => self.executor(state).lose(reason.loss()),
                Stop::Interrupted => self.executor(state).lose(Loss::Halted),
                _ => {}
            }
            return Ok(());
        }
        self.count_towards_limit(state);
        self.executor(state).judge_assumptions(stop);
        self.executor(state).conclude(stop)
    }

    fn state(&self, slot: Slot) -> &State {
        self.pool[slot].as_ref().expect("the slot is live")
    }

    fn live_slots(&self) -> impl Iterator<Item = Slot> {
        self.pool
            .iter_enumerated()
            .filter_map(|(slot, state)| state.as_ref().map(|_| slot))
    }

    fn live_states(&self) -> impl Iterator<Item = &State> {
        let pooled = self.pool.iter().flatten();
        pooled.map(Box::as_ref).chain(&self.seeded)
    }
}
