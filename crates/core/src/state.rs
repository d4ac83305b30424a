//! One path: everything that a fork copies.
//!
//! Invariant: `model` satisfies `constraints`, so it is always a test for the path. A state owns
//! its data and holds no solver handle, so any worker can run it.

use klee_expr::{Array, InputSet, Model, Term};
use klee_ir::{FunctionId, Pc, SiteId};
use klee_solver::Constraints;
use rpds::{ListSync, RedBlackTreeMapSync, RedBlackTreeSetSync, VectorSync};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use triomphe::Arc;

use crate::assumptions::AssumptionPlace;
use crate::executor::Doubts;
use crate::executor::FaultPlace;
use crate::log::Log;
use crate::memory::{Contents, Memory, Origin};
use crate::printing::Printed;
use crate::searcher::Guide;
use crate::seed::{Replay, Seed};
use crate::stop::{Fault, RegionId};
pub(crate) use crate::thread::{Frame, Thread};
use crate::threads::Scheduler;
use crate::value::Value;

#[derive(Clone)]
pub(crate) struct State {
    /// Counted from 1.
    pub id: u64,
    pub threads: SmallVec<[Thread; 1]>,
    pub running: usize,
    pub memory: Memory,
    pub constraints: Constraints,
    pub model: Model,
    pub progress: Progress,
    pub is_forking_disabled: bool,
    /// What the searcher keeps with the path. It never steers execution.
    pub guide: Guide,
    /// A goal that has not been solved yet, and that `model` does not meet. Such a path stands at
    /// the start of its branch, and may turn out not to exist.
    pub pending: Option<Term>,
    pub log: Log,
    extras: Arc<Extras>,
}

/// What searchers weigh a path by.
#[derive(Clone, Debug, Default)]
pub(crate) struct Progress {
    /// Forks at branches and switches.
    pub depth: u32,
    pub instructions: u64,
    /// The value of `instructions` when the path last covered new code.
    pub last_new_coverage: u64,
    pub has_covered_new: bool,
    pub solver_seconds: f32,
    /// The time of its turns without their queries, if that has a limit.
    pub running_seconds: f32,
    /// Branches on terms that did not fork.
    pub settled_branches: u32,
    /// How often the work before its next trial for an endless loop has doubled.
    pub trials: u8,
}

/// The parts of a state that seldom change, which forks therefore share.
#[derive(Clone, Default)]
pub(crate) struct Extras {
    pub inputs: VectorSync<Input>,
    /// How often each array name has been asked for.
    pub input_names: RedBlackTreeMapSync<String, u32>,
    /// What the test should satisfy if it can, in order.
    pub preferences: VectorSync<Term>,
    /// Each has a model of this path.
    pub seeds: Vec<Seed>,
    pub replay: Option<Replay>,
    /// The side taken at each conditional branch, newest first, if paths are written or replayed.
    pub branches: ListSync<bool>,
    /// The same, for the branches that forked.
    pub forked_branches: ListSync<bool>,
    /// What this path was first to cover, if that is written.
    pub covered_sites: Vec<SiteId>,
    /// The input bytes that have gone into float operations and have not been fixed since.
    pub float_inputs: InputSet,
    pub scheduler: Option<Scheduler>,
    pub native: crate::native::NativeState,
    /// Points to the POSIX model's set of blocked signals, for `sigsetjmp`.
    pub signal_mask: Option<Value>,
    /// The POSIX model's function that stands in for `abort` once `SIGABRT` has had a handler.
    pub abort_hook: Option<FunctionId>,
    /// The open merge regions, innermost last.
    pub merge_regions: Vec<RegionId>,
    pub doubts: Doubts,
    /// The assumptions that the path has met, in the order in which it first did.
    pub met_assumptions: VectorSync<AssumptionPlace>,
    /// The calls that an option has made fail, each by its name and its place in the user's code.
    pub failed_calls: Vec<(String, Pc)>,
    pub printed: Printed,
    /// What the path exited with, if that is written.
    pub exit_status: Option<Term>,
    /// The stack at which each live heap block was allocated, innermost first, if leaks are checked.
    pub allocation_stacks: RedBlackTreeMapSync<Origin, Vec<Pc>>,
    pub checking: Checking,
}

/// What the checks remember of a path.
#[derive(Clone, Default)]
pub(crate) struct Checking {
    /// Set on a pending path that is to become the witness of this fault.
    pub awaited_fault: Option<Arc<Fault>>,
    /// The places that have had a witness on this path, if each path gets its own.
    pub witnessed: RedBlackTreeSetSync<FaultPlace>,
    /// The blocks that the program has told LeakSanitizer to ignore.
    pub excused_blocks: RedBlackTreeSetSync<Origin>,
    /// The calls of `__lsan_disable` that are in force.
    pub leak_suspensions: u32,
    /// Set while the POSIX model writes to a mapping on the kernel's behalf.
    pub overrides_protection: bool,
    /// Whether a timer or a handler has been set, so that a signal could end a loop.
    pub expects_signal: bool,
    pub fuzz_call: Option<FuzzCall>,
}

/// A running call of a libFuzzer harness.
#[derive(Clone)]
pub(crate) struct FuzzCall {
    pub input: Origin,
    pub original: Contents,
    /// The line of the user's that last wrote to the input.
    pub last_write: Option<Pc>,
}

impl Checking {
    fn can_merge_with(&self, other: &Self) -> bool {
        let Self {
            awaited_fault: _,
            witnessed: _,
            excused_blocks,
            leak_suspensions,
            overrides_protection,
            expects_signal,
            fuzz_call,
        } = self;
        let last_write = |call: &Option<FuzzCall>| call.as_ref().map(|call| call.last_write);
        *excused_blocks == other.excused_blocks
            && *leak_suspensions == other.leak_suspensions
            && *overrides_protection == other.overrides_protection
            && *expects_signal == other.expects_signal
            && last_write(fuzz_call) == last_write(&other.fuzz_call)
    }
}

impl Extras {
    /// Whether these can stand for `other` too, once the paths' values are merged.
    pub fn can_merge_with(&self, other: &Self) -> bool {
        self.inputs == other.inputs
            && self.input_names == other.input_names
            && self.scheduler.is_none()
            && other.scheduler.is_none()
            && self.signal_mask == other.signal_mask
            && self.printed.has_same_record(&other.printed)
            && self.merge_regions == other.merge_regions
            && self.checking.can_merge_with(&other.checking)
            && self.abort_hook == other.abort_hook
            && self.doubts == other.doubts
            && self.failed_calls == other.failed_calls
    }
}

/// One object of the test.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    pub name: Vec<u8>,
    pub array: Array,
    /// How many of the array's bytes are used, if that is symbolic.
    pub length: Option<Term>,
}

impl State {
    pub fn new(id: u64, thread: Thread, memory: Memory) -> Self {
        Self {
            id,
            threads: smallvec![thread],
            running: 0,
            memory,
            constraints: Constraints::default(),
            model: Model::default(),
            progress: Progress::default(),
            is_forking_disabled: false,
            guide: Guide::default(),
            pending: None,
            log: Log::default(),
            extras: Arc::default(),
        }
    }

    pub fn thread(&self) -> &Thread {
        &self.threads[self.running]
    }

    pub fn thread_mut(&mut self) -> &mut Thread {
        &mut self.threads[self.running]
    }

    pub fn thread_and_memory(&mut self) -> (&mut Thread, &mut Memory) {
        (&mut self.threads[self.running], &mut self.memory)
    }

    pub fn pc(&self) -> Pc {
        self.thread().pc
    }

    pub fn extras(&self) -> &Extras {
        &self.extras
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        Arc::make_mut(&mut self.extras)
    }

    /// Gives paths that have moved to another worker their own copy of what every fork shares, so
    /// that the two workers do not count references in one cache line.
    pub fn part_from_relatives(states: &mut [Self]) {
        // The originals are held, so that their addresses stay theirs.
        let mut copies = FxHashMap::default();
        for state in states {
            let copy = || (state.extras.clone(), Arc::new(Extras::clone(&state.extras)));
            let (_, copy) = copies.entry(state.extras.heap_ptr()).or_insert_with(copy);
            state.extras = copy.clone();
        }
    }

    /// Whether its log alone gives it back, with nothing lost.
    pub fn can_leave_memory(&self) -> bool {
        !self.log.is_closed() && !self.extras.native.has_library_state
    }

    pub fn input_bytes(&self) -> u64 {
        let inputs = self.extras.inputs.iter();
        inputs.map(|input| u64::from(input.array.size())).sum()
    }

    pub fn is_seeded(&self) -> bool {
        !self.extras.seeds.is_empty()
    }
}

const _: fn() = || {
    fn can_move_between_workers<T: Send>() {}
    can_move_between_workers::<State>();
};
