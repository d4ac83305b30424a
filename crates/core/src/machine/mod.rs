//! Runs the instructions of one path, and the functions that the engine provides.
//!
//! Invariant: an instruction asks all its questions before it changes anything. The side of a fork
//! that does not go on at once can then simply run the instruction again, and a halt leaves the
//! path intact.
//!
//! The machine reaches the rest of the engine through three traits: an [`Oracle`] answers questions
//! about the inputs, a [`Host`] those about the outside, and an [`Observer`] hears of what happens.
//! [`Machine`] itself offers only those and the registers. Each module below is a set of functions
//! over it, and names only the modules before it.

// The methods of `Machine`.
mod forks;
mod losses;
mod questions;

// Values and memory.
mod trial_schedule;

mod assumptions;
mod few_values;
mod frames;
mod harness;
mod host_memory;
mod pinned;
mod poison;
mod pure;
mod races;
mod witness;

mod memory;

// Calls, threads, and the checks at the program's end.
mod entering;
mod errno;
mod exit;
mod leaks;
mod output;
mod scheduler;
mod stack;
mod unwind;
mod varargs;

// What an instruction or a call does.
mod builtins;
mod native;

mod instructions;

// A turn of many instructions.
mod endless;
mod fast;
mod merged;
mod pruning;
mod turn;

#[cfg(test)]
mod tests;

use std::fmt::Display;

use klee_basic::Width;
use klee_expr::{Model, Terms};
use klee_ir::{Body, Operand, Pc, Program, Reg};
use klee_memory::{Algebra, Value, WindowTable};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::assumptions::assumption_place;
pub(crate) use self::builtins::{
    bind, builtin_names, overriding_names, replaceable_names, user_replaceable,
};
pub(crate) use self::fast::FastCode;
pub(crate) use self::merged::{
    Attempt, Exploration, Failure, Proof, Setting, Strategy, prove, skip_rounds,
};
pub(crate) use self::native::undefined_symbols;
pub(crate) use self::pruning::{Pruning, SeenStates};
pub(crate) use self::turn::{Quantum, enter_program, run_to_loop_head, take_turn};
use crate::config::Semantics;
use crate::coverage::{Counters, Coverage};
use crate::event::Event;
use crate::halt::Halt;
use crate::host::Host;
use crate::image::Image;
use crate::memory_cap::MemoryCap;
use crate::observer::{Context, Observer};
use crate::oracle::Oracle;
use crate::state::{SharedConnection, State};
use crate::stop::{RegionId, Stop};

const BULK_BYTES_PER_REVIEW: u64 = 1 << 20;

pub(crate) struct Machine<'a> {
    pub image: &'a Image,
    pub coverage: &'a Coverage,
    pub halt: &'a Halt,
    pub host: &'a dyn Host,
    pub oracle: &'a mut dyn Oracle,
    pub observer: &'a dyn Observer,
    pub local: &'a mut PerWorker,
    pub state: &'a mut State,
    pub mode: Mode,
}

/// What the machine's state is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Path,
    /// A copy of a path that is tried for an endless loop.
    Trial,
    /// A strand of the merged search.
    Merged,
}

/// What the machine keeps from one path of a worker to the next.
pub(crate) struct PerWorker {
    pub counters: Counters,
    /// The memory that copies and fills may have taken since the limits were last looked at.
    pub bulk_bytes: u64,
    /// The work, in about nanoseconds, that counts of instructions and of the solver's steps leave out.
    pub overhead: u64,
    /// The paths that the running one has forked off, for the worker to collect.
    pub new_paths: Vec<NewPath>,
    /// The merge regions that the running path has opened, each with the path's count of
    /// instructions at the time, for the worker to collect.
    pub opened_regions: Vec<(RegionId, u64)>,
    pub memory_cap: Option<MemoryCap>,
    /// Set if the worker's paths are pruned.
    pub pruning: Option<Pruning>,
    windows: WindowTable,
    next_region: u64,
    /// The process for the native calls of paths that have none yet.
    native: Option<SharedConnection>,
    /// The addresses of the runtime's texts for bounds that this worker has already stated.
    stated_bounds: FxHashSet<u64>,
    /// The digest of each instruction's place in the source, as far as assumptions have needed it.
    source_digests: FxHashMap<Pc, u64>,
}

pub(crate) struct NewPath {
    pub state: Box<State>,
    /// Set if the new path has already ended.
    pub stop: Option<Stop>,
}

impl PerWorker {
    pub fn new(image: &Image, memory_cap: Option<MemoryCap>) -> Self {
        Self {
            counters: Counters::new(&image.program, image.config.statistics.follows_calls()),
            bulk_bytes: 0,
            overhead: 0,
            new_paths: Vec::new(),
            opened_regions: Vec::new(),
            memory_cap,
            pruning: None,
            windows: WindowTable::default(),
            next_region: 0,
            native: None,
            stated_bounds: FxHashSet::default(),
            source_digests: FxHashMap::default(),
        }
    }

    /// Whether so much has been copied that the limits cannot wait for the end of the turn.
    pub fn is_review_due(&self) -> bool {
        self.bulk_bytes >= BULK_BYTES_PER_REVIEW
    }
}

impl<'a> Machine<'a> {
    /// Gives this machine with another path to run.
    fn on<'b>(&'b mut self, state: &'b mut State) -> Machine<'b> {
        Machine {
            oracle: self.oracle,
            local: self.local,
            state,
            ..*self
        }
    }

    fn is_on_trial(&self) -> bool {
        self.mode == Mode::Trial
    }

    fn program(&self) -> &'a Program {
        &self.image.program
    }

    fn algebra(&self) -> &'a Algebra {
        &self.image.algebra
    }

    fn terms(&self) -> &'a Terms {
        &self.image.algebra.terms
    }

    fn semantics(&self) -> &'a Semantics {
        &self.image.config.semantics
    }

    fn pointer_width(&self) -> Width {
        self.image.program.pointer_width
    }

    fn model(&self) -> &Model {
        self.state.condition.model()
    }

    fn running_body(&self) -> &'a Body {
        let function = &self.image.program.functions[self.state.thread().frame().function];
        (function.body.as_ref()).expect("only defined functions have frames")
    }

    /// The innermost instruction of the user's own code that the path is at.
    fn user_pc(&self) -> Pc {
        self.image.user_pc(self.state.thread())
    }

    #[inline]
    fn operand(&self, operand: Operand) -> &Value {
        match operand {
            Operand::Reg(register) => self.state.thread().register(register),
            Operand::Const(constant) => &self.image.constants[constant.index()],
        }
    }

    #[inline]
    fn set(&mut self, register: Reg, value: Value) {
        self.state.thread_mut().set_register(register, value);
    }

    fn notice(&self, event: Event) {
        let context = Context {
            path: self.state.condition.id(),
            process: &self.state.process,
            counters: &self.local.counters,
        };
        self.observer.notice(event, &context);
    }

    fn warn(&self, text: impl Display) {
        self.notice(Event::Warning {
            key: None,
            text: &text,
        });
    }

    /// Warns, unless the run has had a warning with this key.
    fn warn_once(&self, key: &str, text: impl Display) {
        self.notice(Event::Warning {
            key: Some(key),
            text: &text,
        });
    }
}
