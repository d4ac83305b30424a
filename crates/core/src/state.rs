//! One path: everything that a fork copies.
//!
//! Invariant: `model` satisfies `constraints`, so it is always a test for the path. A state owns
//! its data and holds no solver handle, so any worker can run it.

use klee_expr::{Array, InputSet, Model, Term};
use klee_module::ir::{Pc, SiteId};
use klee_solver::Constraints;
use rpds::{ListSync, RedBlackTreeMapSync, VectorSync};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use triomphe::Arc;

use crate::log::Log;
use crate::memory::Memory;
use crate::printing::Printed;
use crate::searcher::Guide;
use crate::seed::{Replay, Seed};
use crate::stop::RegionId;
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
    /// The open merge regions, innermost last.
    pub merge_regions: Vec<RegionId>,
    pub printed: Printed,
    /// What the path exited with, if that is written.
    pub exit_status: Option<Term>,
    /// The stack at which each live heap block was allocated, innermost first, if leaks are checked.
    pub allocation_stacks: RedBlackTreeMapSync<crate::memory::Origin, Vec<klee_module::ir::Pc>>,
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
