//! The part of a path that the program itself could observe: its threads and its memory.

use klee_checkpoint::wire::Reader;
use klee_expr::{InputSet, Term};
use klee_ir::{FunctionId, Pc};
use klee_memory::{Memory, Thread};
use smallvec::{SmallVec, smallvec};

use super::checking::Checking;
use super::native::NativeState;
use super::scheduler::{Scheduler, ThreadStatus};
use super::values::{have_same_objects, merge_memory, merge_registers};
use crate::image::Image;
use crate::shared::Shared;
use crate::stop::RegionId;

#[derive(Clone)]
pub(crate) struct Process {
    /// The threads of all of the path's processes, and their suspended stacks.
    pub threads: SmallVec<[Thread; 1]>,
    /// The position of the running thread in `threads`.
    pub running: usize,
    pub memory: Memory,
    pub instructions: u64,
    /// How many branches on terms have not forked.
    pub settled_branches: u32,
    /// How often the work before the next trial for an endless loop has doubled.
    pub trials: u8,
    /// How many inputs the path had when it was last at the head of a loop that takes input.
    pub inputs_at_loop_head: u32,
    /// The few bytes that the latest branches on large terms were all about.
    pub carried_bytes: InputSet,
    /// How many those branches were.
    pub carrying_branches: u8,
    pub extras: Shared<ProcessExtras>,
}

/// The parts of a process that seldom change.
#[derive(Clone, Default)]
pub(crate) struct ProcessExtras {
    /// A process has one from when it starts its second thread, process or stack.
    pub scheduler: Option<Scheduler>,
    pub native: NativeState,
    /// The POSIX model's function that stands in for `abort` once `SIGABRT` has had a handler.
    pub abort_hook: Option<FunctionId>,
    /// The open merge regions, innermost last.
    pub merge_regions: Vec<RegionId>,
    pub checking: Checking,
}

impl Process {
    pub(super) fn new(thread: Thread, memory: Memory) -> Self {
        Self {
            threads: smallvec![thread],
            running: 0,
            memory,
            instructions: 0,
            settled_branches: 0,
            trials: 0,
            inputs_at_loop_head: 0,
            carried_bytes: InputSet::default(),
            carrying_branches: 0,
            extras: Shared::default(),
        }
    }

    #[inline]
    pub fn thread(&self) -> &Thread {
        &self.threads[self.running]
    }

    #[inline]
    pub fn thread_mut(&mut self) -> &mut Thread {
        &mut self.threads[self.running]
    }

    #[inline]
    pub fn thread_and_memory(&mut self) -> (&mut Thread, &mut Memory) {
        (&mut self.threads[self.running], &mut self.memory)
    }

    #[inline]
    pub fn pc(&self) -> Pc {
        self.thread().pc
    }

    #[inline]
    pub fn has_threads(&self) -> bool {
        self.threads.len() > 1
    }

    pub fn scheduler_mut(&mut self) -> &mut Scheduler {
        self.extras
            .make_mut()
            .scheduler
            .get_or_insert_with(|| Scheduler {
                statuses: vec![ThreadStatus::Ready],
                owners: vec![0],
                ..Scheduler::default()
            })
    }

    /// Whether the two differ in nothing but values.
    pub(super) fn can_merge_with(&self, other: &Self) -> bool {
        self.has_control_of(other) && have_same_objects(&self.memory, &other.memory)
    }

    /// Whether the two differ in nothing but their memory and the values of their registers.
    pub fn has_control_of(&self, other: &Self) -> bool {
        let Self {
            threads,
            running,
            extras,
            memory: _,
            // These only decide when the path is next tried for an endless loop, pruned or split.
            inputs_at_loop_head: _,
            carried_bytes: _,
            carrying_branches: _,
            instructions: _,
            settled_branches: _,
            trials: _,
        } = self;
        let has_same_control = |(ours, theirs): (&Thread, &Thread)| {
            (ours.pc, ours.errno) == (theirs.pc, theirs.errno)
                && ours.frames == theirs.frames
                && ours.locals == theirs.locals
                && ours.signal_mask == theirs.signal_mask
        };
        *running == other.running
            && threads.len() == other.threads.len()
            && threads.iter().zip(&other.threads).all(has_same_control)
            && extras.can_merge_with(&other.extras)
    }

    /// Makes each value that differs a choice, which is this process's where `is_ours` holds.
    pub(super) fn merge(&mut self, other: &Self, is_ours: &Term, image: &Image) {
        for (ours, theirs) in self.threads.iter_mut().zip(&other.threads) {
            merge_registers(image, is_ours, ours, theirs);
        }
        merge_memory(&image.algebra, is_ours, &mut self.memory, &other.memory);
        self.instructions = self.instructions.max(other.instructions);
    }

    /// Writes how far the process has run. A replay that far gives back the rest.
    pub(super) fn save(&self, out: &mut Vec<u8>) {
        let Self {
            instructions,
            threads: _,
            running: _,
            memory: _,
            settled_branches: _,
            trials: _,
            inputs_at_loop_head: _,
            carried_bytes: _,
            carrying_branches: _,
            extras: _,
        } = self;
        out.extend(instructions.to_le_bytes());
    }

    pub(super) fn restore(&mut self, saved: &mut Reader) -> Option<()> {
        (saved.0.len() == size_of::<u64>()).then_some(())
    }

    /// How far the process of a saved log had run, which is found without reading the rest.
    pub fn saved_instructions(log: &[u8]) -> u64 {
        log.last_chunk().copied().map_or(0, u64::from_le_bytes)
    }
}

impl ProcessExtras {
    /// Whether it holds nothing that bears on what the process can do, but for which blocks may leak.
    pub fn is_plain(&self) -> bool {
        self.native.connection.is_none() && self.can_merge_with(&Self::default())
    }

    fn can_merge_with(&self, other: &Self) -> bool {
        let Self {
            scheduler,
            native,
            abort_hook,
            merge_regions,
            checking,
        } = self;
        scheduler.is_none()
            && other.scheduler.is_none()
            && native.can_merge_with(&other.native)
            && *abort_hook == other.abort_hook
            && *merge_regions == other.merge_regions
            && checking.can_merge_with(&other.checking)
    }
}
