//! One worker running one path: the context of every instruction and builtin.
//!
//! Invariant: an instruction asks all its questions before it changes anything. The side of a fork
//! that does not go on at once can then simply run the instruction again, and a halt leaves the
//! path intact.

mod containment;
mod floats;
mod fork;
mod losses;
mod memory;
mod pinned;
mod poison;
mod query;
mod satisfy;
mod shares;

use klee_basic::Width;
use klee_expr::Terms;
use klee_ir::{Operand, Pc, Reg};
use klee_solver::{Solver, SolverConfig};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::fork::{FaultPlace, Fork, ForkCause, Witnessed};
pub(crate) use self::losses::Doubts;
pub(crate) use self::memory::{Access, Length, Place, Size};
pub(crate) use self::poison::Usage;
use self::shares::Shares;
use crate::config::Semantics;
use crate::coverage::{EdgeCounter, edge_counters};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::interpreter::Trial;
use crate::memory_cap::MemoryCap;
use crate::merge::Merger;
use crate::records::Tally;
use crate::state::State;
use crate::stop::Stop;
use crate::value::{Algebra, Value};

const BULK_BYTES_PER_REVIEW: u64 = 1 << 20;

pub(crate) struct Executor<'a> {
    pub engine: &'a Engine,
    pub bench: &'a mut Workbench,
    pub state: &'a mut State,
}

/// What one worker keeps from path to path.
pub(crate) struct Workbench {
    pub solver: Solver,
    pub random: SmallRng,
    pub edges: Vec<EdgeCounter>,
    pub instructions: u64,
    /// The memory that copies and fills may have taken since the limits were last looked at.
    pub bulk_bytes: u64,
    /// The paths that the running one has forked off, for the worker to collect.
    pub offspring: Vec<Offspring>,
    pub memory_cap: Option<MemoryCap>,
    /// Set while there is no memory for more states.
    pub is_at_memory_cap: bool,
    pub merger: Merger,
    pub tally: Tally,
    /// Takes the counts of paths that are being rebuilt.
    pub unposted_tally: Option<Tally>,
    /// The process for the native calls of paths that have none yet.
    pub native: Option<crate::native::SharedConnection>,
    /// Set while a copy of the running path is tried for an endless loop.
    pub trial: Option<Trial>,
    /// The addresses of the runtime's texts for bounds that this worker has already stated.
    pub stated_bounds: FxHashSet<u64>,
    /// What [`Executor::assumption_place`] has found out about each instruction.
    pub source_digests: FxHashMap<Pc, u64>,
    shares: Shares,
}

pub(crate) struct Offspring {
    pub state: Box<State>,
    /// Set if the new path has already ended.
    pub stop: Option<Stop>,
}

impl Workbench {
    /// Whether so much has been copied that the limits cannot wait for the end of the quantum.
    pub fn is_review_due(&self) -> bool {
        self.bulk_bytes >= BULK_BYTES_PER_REVIEW
    }

    /// Has the running path stop after this instruction.
    pub fn end_turn(&mut self) {
        self.bulk_bytes = BULK_BYTES_PER_REVIEW;
    }

    pub fn new(engine: &Engine, worker: usize) -> Result<Self, EngineError> {
        let limits = &engine.config.limits;
        Ok(Self {
            solver: Solver::new(
                &solver_config(engine),
                engine.algebra.terms.clone(),
                engine.halt.interrupt(),
            )?,
            random: SmallRng::seed_from_u64(
                engine.config.search.random_seed.wrapping_add(worker as u64),
            ),
            edges: edge_counters(&engine.program),
            instructions: 0,
            bulk_bytes: 0,
            offspring: Vec::new(),
            memory_cap: (limits.memory_megabytes)
                .and_then(|megabytes| MemoryCap::new(megabytes, limits.at_memory_cap)),
            is_at_memory_cap: false,
            merger: Merger::default(),
            tally: Tally::new(engine),
            unposted_tally: None,
            native: None,
            trial: None,
            stated_bounds: FxHashSet::default(),
            source_digests: FxHashMap::default(),
            shares: Shares::default(),
        })
    }
}

fn solver_config(engine: &Engine) -> SolverConfig {
    SolverConfig {
        max_query_megabytes: engine.config.limits.memory_megabytes,
        ..engine.config.solver.clone()
    }
}

impl<'a> Executor<'a> {
    /// The same worker on another path.
    pub fn on<'b>(&'b mut self, state: &'b mut State) -> Executor<'b> {
        Executor {
            engine: self.engine,
            bench: self.bench,
            state,
        }
    }

    pub fn algebra(&self) -> &'a Algebra {
        &self.engine.algebra
    }

    pub fn terms(&self) -> &'a Terms {
        &self.engine.algebra.terms
    }

    pub fn semantics(&self) -> &'a Semantics {
        &self.engine.config.semantics
    }

    pub fn pointer_width(&self) -> Width {
        self.engine.program.pointer_width
    }

    #[inline]
    pub fn operand(&self, operand: Operand) -> &Value {
        match operand {
            Operand::Reg(register) => self.state.thread().register(register),
            Operand::Const(constant) => &self.engine.constants[constant.index()],
        }
    }

    #[inline]
    pub fn set(&mut self, register: Reg, value: Value) {
        self.state.thread_mut().set_register(register, value);
    }

    /// Takes the program's first state to its first instruction.
    pub fn enter_program(&mut self) {
        self.take_edge(self.running_body().entry);
        for caveat in &self.engine.program.caveats {
            self.heed(caveat);
        }
    }
}
