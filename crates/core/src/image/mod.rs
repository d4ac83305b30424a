//! The loaded program and the settings that give it its meaning: what all paths of a run share.
//!
//! Invariant: nothing that a path can observe here changes once the run has begun.

mod aim;
mod globals;
mod goal;
pub(crate) mod graph;
mod loops;
mod places;
mod stack_trace;
mod undefined;

use index_vec::IndexVec;
use klee_expr::Terms;
use klee_ir::{Constant, ConstantKind, FileId, FunctionId, Pc, Program, SiteId};
use klee_memory::{Algebra, Blank, Marks, Origin, Provenance, Regions, Thread, Value};
use rustc_hash::FxHashSet;

pub(crate) use self::globals::initialise;
use self::goal::GoalDistances;
use self::loops::ControlFlows;
pub(crate) use self::places::demangle;
pub(crate) use self::stack_trace::stack_trace;
pub(crate) use self::undefined::{missing_variable, needs_host_cxx_library, out_of_reach};
use crate::config::{Check, Config};
use crate::environment::Environment;
use crate::fault_kind::FaultKind;
use crate::libraries::Unvouched;

pub(crate) struct Image {
    pub config: Config,
    pub program: Program,
    pub algebra: Algebra,
    pub regions: Regions,
    /// The program's constants, by their ids.
    pub constants: Vec<Value>,
    pub bindings: IndexVec<FunctionId, Binding>,
    /// The sides that `--replay-path` forces.
    pub replayed_path: Option<Vec<bool>>,
    pub environment: Environment,
    /// Whether each source file is the user's, and not a header of the system's.
    pub is_own_file: IndexVec<FileId, bool>,
    /// Whether a record has to see every instruction, which rules the fast tier out.
    pub is_watched: bool,
    pub has_fewer_paths: bool,
    /// The heads of the loops at which paths are pruned.
    pub input_loops: FxHashSet<Pc>,
    /// The variable by which a generated harness says that faults are not the function's.
    pub excusing_flag: Option<klee_ir::GlobalId>,
    /// The global in which a generated harness sums up the lengths that are not to be merged.
    pub chosen_lengths: Option<klee_ir::GlobalId>,
    pub aim: aim::AimedLines,
    control_flows: ControlFlows,
    /// Set if all that counts is to make an assertion fail.
    /// The calls that fail an assertion, if the run is steered to those.
    pub goals: FxHashSet<SiteId>,
    goal_distances: Option<GoalDistances>,
}

/// What calling a function does.
#[derive(Clone, Copy)]
pub(crate) enum Binding {
    Defined,
    /// Defined by the C library, but not known to behave as glibc's.
    Unvouched(Unvouched),
    /// A form of `new` or `delete` that calls this other form, which the program defines.
    Replaced(FunctionId),
    /// Provided by the engine.
    Builtin(BuiltinId, Option<ControlEffect>),
    External,
}

/// A builtin's place in the machine's tables.
#[derive(Clone, Copy)]
pub(crate) struct BuiltinId {
    pub table: u8,
    pub row: u8,
}

/// Where a call of a builtin may lead besides back to its caller, for the analysis of what can be
/// reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ControlEffect {
    CallsPointer,
    ReturnsTwice,
    LongJumps,
    FailsAssertion,
    /// The builtin starts a program from its beginning.
    Restarts,
    /// The builtin calls the function of this name.
    Calls(&'static str),
}

impl Image {
    pub fn new(
        config: Config,
        program: Program,
        bindings: IndexVec<FunctionId, Binding>,
        replayed_path: Option<Vec<bool>>,
    ) -> Self {
        let algebra = Algebra {
            terms: Terms::new(),
            pointer_width: program.pointer_width,
            commutes_floats: config.semantics.commutes_floats,
        };
        let tracks_uninitialised = config.semantics.checks.has(Check::Uninitialised);
        let constants = program.constants.iter();
        let constants = constants.map(|it| constant_value(&algebra, it, tracks_uninitialised));
        let traces = config.debug.trace_to_file.or(config.debug.trace_to_stderr);
        let mut image = Self {
            has_fewer_paths: config.has_fewer_paths(),
            input_loops: FxHashSet::default(),
            aim: aim::AimedLines::new(&program, &config.module.aim),
            chosen_lengths: (program.globals).position(|it| it.name == "__klee_chosen_lengths"),
            excusing_flag: (program.globals).position(|it| it.name == "__klee_excuses_faults"),
            control_flows: program
                .functions
                .iter()
                .map(|_| Default::default())
                .collect(),
            goals: FxHashSet::default(),
            goal_distances: None,
            regions: Regions {
                heap: program.address_space.heap.clone(),
                stack: program.address_space.stack.clone(),
            },
            constants: constants.collect(),
            environment: Environment::new(&config.process),
            is_own_file: program
                .files
                .iter()
                .map(|file| !file.is_system_header())
                .collect(),
            is_watched: config.statistics.times_instructions() || traces.is_some(),
            config,
            program,
            algebra,
            bindings,
            replayed_path,
        };
        if image.has_fewer_paths {
            image.input_loops = image.find_input_loops();
        }
        image.goal_distances =
            (image.config.search.is_goal_only).then(|| GoalDistances::new(&image));
        // A run that ends at the first failed assertion is steered there, unless it has another aim.
        let wants_assertion = image.config.limits.halt_on == [FaultKind::Assert];
        if wants_assertion && image.has_fewer_paths && image.aim.is_empty() {
            image.goals = image.failing_calls();
        }
        image
    }

    /// Whether some instructions count before all others.
    pub fn is_steered(&self) -> bool {
        !self.aim.is_empty() || !self.goals.is_empty()
    }

    /// Whether these threads may still do anything that the run is after.
    pub fn may_reach_goal(&self, threads: &[Thread]) -> bool {
        (self.goal_distances.as_ref())
            .is_none_or(|distances| distances.of(&self.program, threads).is_some())
    }

    /// What fresh stack and heap memory holds.
    pub fn fresh_memory(&self) -> Blank {
        if self.config.semantics.checks.has(Check::Uninitialised) {
            Blank::Uninitialised
        } else {
            Blank::Filler
        }
    }
}

fn constant_value(algebra: &Algebra, constant: &Constant, tracks_uninitialised: bool) -> Value {
    let value = Value::from_bits(&algebra.terms, constant.bits.clone());
    match (constant.kind, value) {
        (ConstantKind::Pointer(global), Value::Word(address)) => {
            Value::Pointer(Origin::of_global(global), address)
        }
        (ConstantKind::Distance { from, to }, value) => {
            let [from, to] = [from, to].map(Origin::of_global);
            value.with_marks(Marks::from(Provenance::Distance(from, to)))
        }
        (ConstantKind::Uninitialised, value) if tracks_uninitialised => {
            algebra.uninitialised(value, constant.bits.width())
        }
        (_, value) => value,
    }
}
