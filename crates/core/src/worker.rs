//! One thread of exploration: picks a path, runs it for a while, and files what came of it.
//!
//! Invariant: a live path is in exactly one place: the seeded stack, the pool with the searcher,
//! waiting to merge, or held at a false assumption. Each leaves through [`Worker::conclude`].

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use index_vec::IndexVec;
use rand::seq::SliceRandom;

use crate::crew::Shift;
use crate::engine::Engine;
use crate::error::EngineError;
use crate::executor::{Executor, Offspring, Workbench};
use crate::memory_cap::MemoryCap;
use crate::report::AssumptionPlace;
use crate::searcher::{self, Searcher, Slot, View};
use crate::state::State;
use crate::stop::{Early, Fault, FaultKind, Stop};
use crate::summary::Loss;

/// A path that does not fork keeps its turn for this many instructions.
const QUANTUM: u64 = 10_000;
/// Limits on memory are looked at once in this many turns.
const TURNS_PER_REVIEW: u64 = 32;
const MOST_HANDED_OVER: usize = 4096;

pub(crate) struct Worker<'a> {
    engine: &'a Engine,
    pub bench: Workbench,
    searcher: Box<dyn Searcher>,
    pool: IndexVec<Slot, Option<Box<State>>>,
    free_slots: Vec<Slot>,
    /// Paths that seeds follow; they run before all others.
    seeded: Vec<State>,
    /// The first path to fail each assumption that no path has met yet.
    held: Vec<(AssumptionPlace, Box<State>)>,
    memory_cap: Option<MemoryCap>,
    turns: u64,
}

impl<'a> Worker<'a> {
    /// Workers are numbered from 0.
    pub fn new(engine: &'a Engine, number: usize) -> Result<Self, EngineError> {
        let limits = &engine.config.limits;
        Ok(Self {
            engine,
            bench: Workbench::new(engine, number)?,
            searcher: searcher::build(&engine.config.search),
            pool: IndexVec::new(),
            free_slots: Vec::new(),
            seeded: Vec::new(),
            held: Vec::new(),
            memory_cap: limits
                .memory_megabytes
                .and_then(|megabytes| MemoryCap::new(megabytes, limits.memory_inhibits_forks)),
            turns: 0,
        })
    }

    pub fn describe_searcher(&self) -> String {
        self.searcher.describe()
    }

    /// Takes on a program's first state, and follows its seeds.
    pub fn start(&mut self, mut initial: Box<State>) -> Result<(), EngineError> {
        let entry = self.engine.program.functions[self.engine.program.entry]
            .body
            .as_ref()
            .expect("the entry is defined")
            .entry;
        self.executor(&mut initial).take_edge(entry);
        self.executor(&mut initial).record_start();
        self.engine
            .exchange
            .count_instructions(initial.progress.instructions);
        let is_seeded = initial.is_seeded();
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
            let Some(states) = shift.next_work() else {
                return self.release_held();
            };
            for state in states {
                self.admit(Box::new(state), None);
            }
        }
    }

    /// Hands over every other path, shallowest first: those have the most work below them.
    fn share_work(&mut self) {
        let state = |slot: Slot| self.pool[slot].as_ref().expect("the slot is live");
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
        while !self.must_halt()
            && let Some(slot) = self.searcher.select(&mut self.bench.random)
        {
            let state = self.pool[slot]
                .take()
                .expect("the searcher has only live paths");
            self.take_turn(state, Some(slot))?;
            if self.engine.exchange.is_work_wanted() && self.live_paths() > 1 {
                self.share_work();
            }
        }
        self.bench.merger.release_all();
        self.admit_merged();
        if self.engine.exchange.has_failed() {
            Ok(())
        } else {
            self.dump_remaining()
        }
    }

    fn follow_seeds(&mut self) -> Result<(), EngineError> {
        let (config, started) = (&self.engine.config.seeding, Instant::now());
        while !self.must_halt()
            && config.time.is_none_or(|limit| started.elapsed() < limit)
            && let Some(state) = self.seeded.pop()
        {
            self.take_turn(Box::new(state), None)?;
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
            .run_quantum(&mut state)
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
                slot.into_iter().for_each(|slot| self.vacate(slot));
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
    fn run_quantum(&mut self, state: &mut State) -> Option<Stop> {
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
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            self.executor(state).run(allowed.min(QUANTUM)).err()
        }));
        self.engine
            .exchange
            .count_instructions(self.bench.instructions - before);
        outcome.unwrap_or_else(|panic| {
            let reason = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            let message = format!(
                "internal error of the engine: {}",
                reason.unwrap_or("no message")
            );
            Some(
                Fault::new(FaultKind::Internal, message)
                    .losing(Loss::InternalError)
                    .into(),
            )
        })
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
        self.engine.halt.is_requested() || self.engine.exchange.has_failed()
    }

    fn live_paths(&self) -> usize {
        self.pool.len() - self.free_slots.len() + self.seeded.len()
    }

    fn admit(&mut self, state: Box<State>, parent: Option<Slot>) {
        if state.is_seeded() {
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
        self.bench.merger.leave(&state);
        if matches!(stop, Stop::FalseAssumption) {
            let place = self.executor(&mut state).assumption_place();
            if !self.engine.ledger.is_assumption_met(place)
                && self.held.iter().all(|(held, _)| *held != place)
            {
                self.held.push((place, state));
                return Ok(());
            }
        }
        self.executor(&mut state).conclude(&stop)
    }

    /// `klee_assume(a && b)` is reached with 0 wherever `a` is false, which is no mistake. An
    /// assumption that no path at all could meet is one; after a halt there is no telling.
    fn release_held(&mut self) -> Result<(), EngineError> {
        let is_exhausted = !self.engine.halt.is_requested();
        for (place, mut state) in std::mem::take(&mut self.held) {
            let is_mistake = is_exhausted && !self.engine.ledger.is_assumption_met(place);
            self.executor(&mut state).conclude(&if is_mistake {
                Fault::false_assumption().into()
            } else {
                Stop::Silent
            })?;
        }
        Ok(())
    }

    fn dump_remaining(&mut self) -> Result<(), EngineError> {
        let is_dumped = self.engine.config.output.dump_states_on_halt;
        if is_dumped && self.live_paths() > 0 {
            self.engine
                .console
                .message("halting execution, dumping remaining states");
        }
        let slots: Vec<_> = self.live_slots().collect();
        self.end_paths(
            &slots,
            &if is_dumped {
                Stop::Early(Early::Halt)
            } else {
                Stop::Interrupted
            },
        )
    }

    fn live_slots(&self) -> impl Iterator<Item = Slot> {
        self.pool
            .iter_enumerated()
            .filter_map(|(slot, state)| state.as_ref().map(|_| slot))
    }

    fn end_paths(&mut self, slots: &[Slot], stop: &Stop) -> Result<(), EngineError> {
        for &slot in slots {
            let state = self.withdraw(slot);
            self.conclude(state, stop.clone())?;
        }
        Ok(())
    }

    fn respect_memory_cap(&mut self) -> Result<(), EngineError> {
        self.turns += 1;
        let is_due = self.bench.is_review_due() || self.turns.is_multiple_of(TURNS_PER_REVIEW);
        if is_due {
            self.bench.bulk_bytes = 0;
        }
        let live_paths = self.live_paths();
        let Some(cap) = &mut self.memory_cap else {
            return Ok(());
        };
        let cull = is_due.then(|| cap.review(live_paths)).flatten();
        self.bench.is_at_memory_cap = cap.forbids_forks(live_paths);
        let Some(cull) = cull else { return Ok(()) };
        let mut slots: Vec<_> = self.live_slots().collect();
        slots.shuffle(&mut self.bench.random);
        slots.sort_by_key(|slot| {
            self.pool[*slot]
                .as_ref()
                .is_some_and(|state| state.progress.has_covered_new)
        });
        slots.truncate(cull.paths);
        self.engine.console.warning(format_args!(
            "killing {} states (over memory cap: {}MB)",
            slots.len(),
            cull.used_megabytes
        ));
        self.end_paths(&slots, &Stop::Early(Early::Memory))
    }
}
