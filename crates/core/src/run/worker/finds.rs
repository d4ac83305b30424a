//! Runs one input in the machine, with all checks, for its test and its findings.
//!
//! Invariant: such a run is no path. Its input belongs to a path too, which is what the verdict and
//! the counts are made of, so the run is over within one call and is in no checkpoint.

use klee_search::Find;

use super::{QUANTUM, Worker};
use crate::error::EngineError;
use crate::event::Event;
use crate::machine::{
    Attempt, Exploration, NewPath, Quantum, Strategy, enter_program, run_to_loop_head, skip_rounds,
};
use crate::observer::{Context, Observer};
use crate::records;
use crate::run::start::initial_state;
use crate::state::{Process, State};
use crate::stop::{Fault, Flow, Stop};

/// The machine may take this many times the instructions that compiled code took, and this many more.
const SLACK: u64 = 4;
const EXTRA_INSTRUCTIONS: u64 = 1 << 22;

/// An input from the solver may run this many instructions, and make twice its objects and this many.
const SOLVED_INSTRUCTIONS: u64 = 1 << 25;
const EXTRA_INPUTS: usize = 64;
/// It first tries to skip rounds after this many instructions, in each of so many loops around it.
const FIRST_SKIP: u64 = 1 << 17;
const LOOP_LEVELS: usize = 3;
const SKIPPING: Strategy = Strategy {
    depth: 4,
    unrolls_counted_loops: false,
    assumed_rounds: 0,
    guesses_invariants: false,
    budget: 50_000_000,
};

/// How long the run of an input may be.
#[derive(Clone, Copy)]
enum Allowance {
    Instructions(u64),
    SkippingRounds,
}

/// The exploration of an attempt that has the worker to itself, and settles nothing.
struct Alone;

impl Exploration for Alone {
    fn give_way(&mut self, _: u64) -> bool {
        true
    }

    fn run_input(&mut self, _: Vec<Vec<u8>>) {}

    fn has_reported(&self, _: &Process, _: &Fault) -> bool {
        false
    }
}

/// Passes on the bounds alone, which a worker states only once.
struct BoundsOnly<'a>(&'a dyn Observer);

impl Observer for BoundsOnly<'_> {
    fn notice(&self, event: Event, context: &Context) {
        if matches!(event, Event::Bound(..)) {
            self.0.notice(event, context);
        }
    }
}

impl Worker<'_> {
    pub(super) fn run_find(&mut self, find: Find) -> Result<(), EngineError> {
        let objects = find.objects.into_iter().map(|object| object.bytes);
        let limit = SLACK * find.work + EXTRA_INSTRUCTIONS;
        let (mut state, stop) =
            self.run_objects(objects.collect(), Allowance::Instructions(limit))?;
        state.search.has_covered_new |= find.has_new_outcome && matches!(stop, Stop::Exit);
        records::report_find(&mut self.ended(&mut state), &stop)
    }

    /// Runs an input that the merged search has found. It may lead through a very long loop.
    pub(super) fn run_solved_input(&mut self, objects: Vec<Vec<u8>>) -> Result<(), EngineError> {
        let (mut state, stop) = self.run_objects(objects, Allowance::SkippingRounds)?;
        records::report_find(&mut self.ended(&mut state), &stop)
    }

    /// Runs the model of a path that has been ended early, for a test that goes on to the program's
    /// end. Gives whether it has one.
    pub(super) fn run_to_its_end(&mut self, path: &mut State) -> Result<bool, EngineError> {
        self.oracle.apply_preferences(&mut path.condition, &[]);
        let objects = path
            .condition
            .current_inputs()
            .objects()
            .map(|(_, bytes)| bytes)
            .collect();
        let (mut state, stop) = self.run_objects(objects, Allowance::SkippingRounds)?;
        let has_exited = matches!(stop, Stop::Exit);
        state.search.has_covered_new |= has_exited;
        if has_exited {
            let sites = &mut state.record.make_mut().covered_sites;
            sites.extend(&path.record.covered_sites);
        }
        records::report_find(&mut self.ended(&mut state), &stop)?;
        Ok(has_exited)
    }

    fn run_objects(
        &mut self,
        objects: Vec<Vec<u8>>,
        allowance: Allowance,
    ) -> Result<(Box<State>, Stop), EngineError> {
        let (engine, mut state, mut tries) = (self.engine, self.starting_state()?, 0);
        let (limit, most_inputs, mut skip_due) = match allowance {
            Allowance::Instructions(limit) => (limit, usize::MAX, u64::MAX),
            Allowance::SkippingRounds => (
                SOLVED_INSTRUCTIONS,
                2 * objects.len() + EXTRA_INPUTS,
                FIRST_SKIP,
            ),
        };
        state.condition.give_inputs(objects);
        let stop = loop {
            let before = self.local.counters.instructions;
            let stop = if state.process.instructions >= skip_due {
                let skipped = self.skip_rounds(&mut state, tries % LOOP_LEVELS)?;
                tries = if matches!(skipped, Ok(true)) {
                    0
                } else {
                    tries + 1
                };
                skip_due = state.process.instructions + (FIRST_SKIP << (tries / LOOP_LEVELS));
                skipped.err()
            } else {
                let observer = BoundsOnly(&self.recorder);
                engine.run_path(
                    &mut self.oracle,
                    &observer,
                    &mut self.local,
                    &mut state,
                    Quantum::of(QUANTUM),
                )?
            };
            let instructions = self.local.counters.instructions - before;
            engine
                .records
                .ledger
                .count_instructions(self.number, instructions);
            self.local.bulk_bytes = 0;
            self.local.opened_regions.clear();
            for NewPath {
                state: mut copy,
                stop,
            } in std::mem::take(&mut self.local.new_paths)
            {
                engine.knowledge.paths.retract_fork();
                state.search.has_covered_new |= copy.search.has_covered_new;
                if let Some(witnessed @ Stop::Fault(_)) = stop {
                    records::report_find(&mut self.ended(&mut copy), &witnessed)?;
                }
            }
            match stop {
                Some(stop) => break stop,
                None if state.process.instructions > limit
                    || state.condition.inputs().objects().len() > most_inputs
                    || self.must_halt() =>
                {
                    break Stop::Interrupted;
                }
                None => {}
            }
        };
        Ok((state, stop))
    }

    /// Tries to skip rounds of a loop that the run is in, so many `levels` out from the innermost.
    fn skip_rounds(&mut self, state: &mut State, levels: usize) -> Result<Flow<bool>, EngineError> {
        let (engine, observer) = (self.engine, BoundsOnly(&self.recorder));
        let machine = &mut engine.machine(&mut self.oracle, &observer, &mut self.local, state);
        let of_loop = match run_to_loop_head(machine, &engine.image, levels) {
            Ok(Some(of_loop)) => of_loop,
            other => return Ok(other.map(|_| false)),
        };
        let (oracle, mut alone) = (engine.new_deferring_oracle()?, Alone);
        Ok(Ok(skip_rounds(
            Attempt::new(engine.setting(), SKIPPING, oracle, &mut alone),
            state,
            of_loop,
        )))
    }

    /// Gives the program's first state, for one run.
    fn starting_state(&mut self) -> Result<Box<State>, EngineError> {
        let engine = self.engine;
        let mut state = match &self.first_state {
            Some(state) => state.clone(),
            None => {
                let arguments = engine.image.config.process.argument_bytes();
                self.first_state
                    .insert(initial_state(engine, &arguments)?)
                    .clone()
            }
        };
        let observer = BoundsOnly(&self.recorder);
        enter_program(&mut engine.machine(
            &mut self.oracle,
            &observer,
            &mut self.local,
            &mut state,
        ));
        Ok(state)
    }
}
