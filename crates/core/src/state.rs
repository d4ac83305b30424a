//! One path: everything that a fork copies.
//!
//! Invariant: `model` satisfies `constraints`, so it is always a test for the path. A state owns
//! its data and holds no solver handle, so any worker can run it.

use klee_expr::{Array, InputSet, Model, Term};
use klee_module::ir::{FunctionId, Pc, Reg, SiteId};
use klee_solver::Constraints;
use rpds::{ListSync, RedBlackTreeMapSync, VectorSync};
use smallvec::{SmallVec, smallvec};
use triomphe::Arc;

use crate::memory::{Memory, Origin};
use crate::merge::RegionId;
use crate::printing::Printed;
use crate::seed::{Replay, Seed};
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

#[derive(Clone, Debug)]
pub(crate) struct Thread {
    /// The instruction that runs next.
    pub pc: Pc,
    pub frames: Vec<Frame>,
    /// The registers of all frames.
    pub registers: Vec<Value>,
    /// The stack objects of all frames, oldest first.
    pub locals: Vec<Origin>,
    /// Each thread-local global with this thread's copy. The first thread uses the globals themselves.
    pub thread_locals: Vec<(Origin, Origin)>,
    pub errno: Option<Origin>,
    /// The last atomic instruction that the thread began.
    pub atomic_site: Option<SiteId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub function: FunctionId,
    /// The call that made the frame; meaningless in a thread's first.
    pub call: Pc,
    pub first_register: u32,
    pub first_local: u32,
    /// The local that holds the variadic arguments.
    pub varargs: Option<Origin>,
    /// Tells this activation from later ones at its depth; 0 until it calls `setjmp`.
    pub jump_token: u32,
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

    pub fn is_seeded(&self) -> bool {
        !self.extras.seeds.is_empty()
    }
}

impl Thread {
    /// A thread with no frame yet.
    pub fn new() -> Self {
        Self {
            pc: Pc::new(0),
            frames: Vec::new(),
            registers: Vec::new(),
            locals: Vec::new(),
            thread_locals: Vec::new(),
            errno: None,
            atomic_site: None,
        }
    }

    #[inline]
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a running thread has a frame")
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("a running thread has a frame")
    }

    #[inline]
    pub fn register(&self, register: Reg) -> &Value {
        &self.registers[self.frame().first_register as usize + register.index()]
    }

    #[inline]
    pub fn set_register(&mut self, register: Reg, value: Value) {
        let index = self.frame().first_register as usize + register.index();
        self.registers[index] = value;
    }

    /// Starts a frame whose first registers are the last `arguments` ones pushed.
    #[inline]
    pub fn push_frame(&mut self, function: FunctionId, arguments: usize, registers: u32) {
        let first_register = self.registers.len() - arguments;
        self.registers
            .resize_with(first_register + registers as usize, || Value::ZERO);
        self.frames.push(Frame {
            function,
            call: self.pc,
            first_register: first_register as u32,
            first_local: self.locals.len() as u32,
            varargs: None,
            jump_token: 0,
        });
    }

    /// Ends the running frame, and goes back to the call that made it.
    #[inline]
    pub fn pop_frame(&mut self, memory: &mut Memory) {
        let frame = self.frames.pop().expect("a running thread has a frame");
        self.registers.truncate(frame.first_register as usize);
        self.release_locals(frame.first_local as usize, memory);
        self.pc = frame.call;
    }

    #[inline]
    pub fn release_locals(&mut self, keep: usize, memory: &mut Memory) {
        while self.locals.len() > keep
            && let Some(origin) = self.locals.pop()
        {
            memory.release_local(origin);
        }
    }

    /// Each frame with the instruction it is at, innermost first.
    pub fn positions(&self) -> impl Iterator<Item = (&Frame, Pc)> {
        let frames = self.frames.iter().rev();
        frames
            .clone()
            .zip(std::iter::once(self.pc).chain(frames.map(|frame| frame.call)))
    }

    /// Identifies the chain of calls that led to the running frame.
    pub fn call_path(&self) -> u64 {
        use std::hash::{Hash, Hasher};
        let mut hasher = rustc_hash::FxHasher::default();
        self.frames
            .iter()
            .for_each(|frame| (frame.call, frame.function).hash(&mut hasher));
        hasher.finish()
    }
}

const _: fn() = || {
    fn can_move_between_workers<T: Send>() {}
    can_move_between_workers::<State>();
};
