//! Runs a find of the concrete search in the machine, with all checks, for its test and its findings.
//!
//! Invariant: such a run is no path. Its input belongs to a path too, which is what the verdict and
//! the counts are made of, so the run is over within one call and is in no checkpoint.

use klee_search::Find;

use super::{QUANTUM, Worker};
use crate::error::EngineError;
use crate::event::Event;
use crate::machine::{NewPath, enter_program};
use crate::observer::{Context, Observer};
use crate::records;
use crate::run::start::initial_state;
use crate::state::State;
use crate::stop::Stop;

/// The machine may take this many times the instructions that compiled code took, and this many more.
const SLACK: u64 = 4;
const EXTRA_INSTRUCTIONS: u64 = 1 << 22;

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
        let engine = self.engine;
        let mut state = self.starting_state()?;
        let limit = state.process.instructions + SLACK * find.work + EXTRA_INSTRUCTIONS;
        let objects = find.objects.into_iter().map(|object| object.bytes);
        state.condition.give_inputs(objects.collect());
        let stop = loop {
            let before = self.local.counters.instructions;
            let observer = BoundsOnly(&self.recorder);
            let stop = engine.run_path(
                &mut self.oracle,
                &observer,
                &mut self.local,
                &mut state,
                QUANTUM,
            )?;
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
                None if state.process.instructions > limit || self.must_halt() => {
                    break Stop::Interrupted;
                }
                None => {}
            }
        };
        records::report_find(&mut self.ended(&mut state), &stop)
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
