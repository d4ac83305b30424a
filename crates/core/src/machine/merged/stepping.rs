//! Runs a strand through one block, in the general tier, and merges strands that have met.
//!
//! Invariant: each input of a strand is afterwards with one of the strands that come back, or with
//! an obligation, or has ended in order.

use klee_ir::Inst;

use super::attempt::{Attempt, Concern, Progress};
use super::strand::Strand;
use crate::image::Binding;
use crate::machine::{Machine, Mode, NewPath, instructions};
use crate::state::State;
use crate::stop::{Flow, Stop};

/// The work that is counted for an instruction, for a fork, for a new input, and for a byte that is copied.
const STEP_WORK: u64 = 200;
const FORK_WORK: u64 = 3000;
const INPUT_WORK: u64 = 10_000;
const BYTE_WORK: u64 = 12;
/// A strand is tried against this many of the latest ones that it could be merged with.
const MERGE_TRIES: usize = 8;

impl Attempt<'_> {
    pub(super) fn machine<'b>(&'b mut self, state: &'b mut State) -> Machine<'b> {
        Machine {
            image: self.setting.image,
            coverage: self.setting.coverage,
            halt: self.setting.halt,
            host: self.setting.host,
            oracle: &mut self.oracle,
            observer: &self.heard,
            local: &mut self.local,
            state,
            mode: Mode::Merged,
        }
    }

    /// Adds to `arrived` the strands that come of this one at the start of the next block.
    pub(super) fn run_block(&mut self, strand: Strand, arrived: &mut Vec<Strand>) -> Progress {
        let image = self.setting.image;
        let mut running = vec![strand];
        while let Some(mut strand) = running.pop() {
            let (pc, is_terminator) = (
                strand.state.pc(),
                image.program.code[strand.state.pc()].is_terminator(),
            );
            let before = strand.state.condition.route().clone();
            let outcome = self.step(&mut strand);
            let forked = std::mem::take(&mut self.local.new_paths);
            let bytes = std::mem::take(&mut self.local.bulk_bytes);
            let work = STEP_WORK + std::mem::take(&mut self.local.overhead);
            self.spend(work + forked.len() as u64 * FORK_WORK + bytes * BYTE_WORK)?;
            // A loss is that of all inputs of the instruction, whichever way they have gone since.
            if self.heard.has_lost.take() || strand.state.process.has_threads() {
                strand.state.condition.go_back_to(before);
                self.lose(&strand.state, "a loss")?;
                continue;
            }
            let (input_count, stop) = (strand.input_count, outcome.err());
            let own = NewPath {
                state: strand.state,
                stop,
            };
            for (position, NewPath { mut state, stop }) in
                [own].into_iter().chain(forked).enumerate()
            {
                let awaited = state
                    .record
                    .awaited_fault
                    .as_ref()
                    .map(|fault| Stop::from((**fault).clone()));
                let has_taken_edge = self.note_edge(&mut state);
                let runs_again = position > 0 && !has_taken_edge && state.pc() == pc;
                let stop = stop.or(awaited).or_else(|| {
                    runs_again.then(|| self.oracle.verify(&mut state.condition).err())?
                });
                if let Some(stop) = stop {
                    self.conclude(state, stop)?;
                    continue;
                }
                let flow = image.control_flow(state.thread().frame().function);
                let has_arrived = !runs_again && (is_terminator || flow.is_block_start(state.pc()));
                let list = if has_arrived {
                    &mut *arrived
                } else {
                    &mut running
                };
                list.push(Strand { state, input_count });
            }
        }
        Ok(())
    }

    fn step(&mut self, strand: &mut Strand) -> Flow {
        let (image, state) = (self.setting.image, &mut *strand.state);
        let inst = &image.program.code[state.pc()];
        self.oracle.start_instruction();
        if let Inst::Store {
            pointer,
            offset,
            width,
            ..
        } = *inst
        {
            let pointer = self.machine(state).operand(pointer).clone();
            self.usage
                .note_store(&state.process, &pointer, offset, width);
        }
        let is_defined = |function| matches!(image.bindings[function], Binding::Defined);
        if !matches!(inst, Inst::Call(_)) || inst.direct_callee().is_some_and(is_defined) {
            return instructions::step(&mut self.machine(state));
        }
        let (count, route) = (
            self.symbols.names.objects().len(),
            state.condition.route().clone(),
        );
        state.condition.swap_inputs(&mut self.symbols.names.clone());
        let outcome = instructions::step(&mut self.machine(state));
        if state.condition.inputs().objects().len() > count {
            state.condition.clone().swap_inputs(&mut self.symbols.names);
            let input = self
                .symbols
                .names
                .objects()
                .last()
                .expect("it has just been made")
                .clone();
            self.symbols.note_birth(&input.array);
            self.symbols
                .inputs
                .push((route.condition(self.terms()), input));
            strand.input_count += 1;
            self.local.overhead += INPUT_WORK;
        }
        outcome
    }

    /// Asks for a test if the strand has just taken an edge of the user's that has none. Gives
    /// whether it has taken any edge.
    fn note_edge(&mut self, state: &mut State) -> bool {
        let Some(edge) = state.search.last_edge.take() else {
            return false;
        };
        let (image, pc) = (self.setting.image, state.pc());
        if !self.setting.coverage.is_taken(edge)
            && !image.config.search.is_goal_only
            && !image.is_in_runtime(pc)
        {
            self.oblige(state.condition.clone(), pc, Concern::Edge(edge));
        }
        true
    }

    /// Merges strands that stand at the same place, as far as they can be.
    pub(super) fn merge(&mut self, mut strands: Vec<Strand>) -> Progress<Vec<Strand>> {
        if strands.len() < 2 {
            return Ok(strands);
        }
        // Those that parted last are merged first, which gives the simplest conditions.
        let image = self.setting.image;
        strands.sort_by_cached_key(|it| {
            (it.chosen_lengths(image), it.state.condition.route().depth())
        });
        let mut merged = Vec::<Strand>::new();
        while let Some(strand) = strands.pop() {
            let lengths = strand.chosen_lengths(image);
            let latest = merged.iter_mut().rev().take(MERGE_TRIES);
            let mut latest = latest.take_while(|other| other.chosen_lengths(image) == lengths);
            let work = latest.find_map(|other| other.absorb(&strand, image, &mut self.usage));
            merged.extend(work.is_none().then_some(strand));
            self.spend(FORK_WORK + work.unwrap_or(MERGE_TRIES as u64 * FORK_WORK))?;
        }
        Ok(merged)
    }
}
