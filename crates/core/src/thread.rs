//! The call stack of one thread of the program.
//!
//! Invariant: the running frame's registers are the thread's own. Those of the frames below may
//! be shared with other paths, until a return makes their frame the running one again.

mod registers;

use klee_module::ir::{FunctionId, Pc, Reg, SiteId};

use self::registers::Registers;
use crate::memory::{Memory, Origin};
use crate::value::Value;

#[derive(Clone, Debug)]
pub(crate) struct Thread {
    /// The instruction that runs next.
    pub pc: Pc,
    pub frames: Vec<Frame>,
    /// The registers of all frames.
    pub registers: Registers,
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

impl Thread {
    /// A thread with no frame yet.
    pub fn new() -> Self {
        Self {
            pc: Pc::new(0),
            frames: Vec::new(),
            registers: Registers::default(),
            locals: Vec::new(),
            thread_locals: Vec::new(),
            errno: None,
            atomic_site: None,
        }
    }

    #[inline(always)]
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
        &self.registers.own_from(self.frame().first_register)[register.index()]
    }

    #[inline]
    pub fn set_register(&mut self, register: Reg, value: Value) {
        self.running_registers()[register.index()] = value;
    }

    #[inline(always)]
    pub fn running_registers(&mut self) -> &mut [Value] {
        self.registers.own_from_mut(self.frame().first_register)
    }

    /// Starts a frame whose first registers are the last `arguments` ones pushed.
    #[inline(always)]
    pub fn push_frame(&mut self, function: FunctionId, arguments: usize, registers: u32) {
        let first_register = self.registers.len() - arguments;
        self.registers.push_zeros(registers as usize - arguments);
        self.frames.push(Frame {
            function,
            call: self.pc,
            first_register: first_register as u32,
            first_local: self.locals.len() as u32,
            varargs: None,
            jump_token: 0,
        });
    }

    /// Starts a frame of zeros, and gives the caller's registers and its own.
    #[inline(always)]
    pub fn call(&mut self, function: FunctionId, registers: u32) -> (&mut [Value], &mut [Value]) {
        let caller = self.frame().first_register;
        self.push_frame(function, 0, registers);
        let both = self.registers.own_from_mut(caller);
        both.split_at_mut(both.len() - registers as usize)
    }

    /// Ends the running frame, and goes back to the call that made it.
    pub fn pop_frame(&mut self, memory: &mut Memory) {
        self.pop_frame_with(|origin| memory.release_local(origin));
    }

    /// The same, where `release` ends each of its locals.
    #[inline(always)]
    pub fn pop_frame_with(&mut self, release: impl FnMut(Origin)) {
        let frame = self.frames.pop().expect("a running thread has a frame");
        let below = self.frames.last().map_or(0, |below| below.first_register);
        self.registers.return_to(below..frame.first_register);
        self.pop_locals(frame.first_local as usize, release);
        self.pc = frame.call;
    }

    pub fn release_locals(&mut self, keep: usize, memory: &mut Memory) {
        self.pop_locals(keep, |origin| memory.release_local(origin));
    }

    #[inline(always)]
    fn pop_locals(&mut self, keep: usize, mut release: impl FnMut(Origin)) {
        while self.locals.len() > keep
            && let Some(origin) = self.locals.pop()
        {
            release(origin);
        }
    }

    /// Makes a clone cheap, and gives back spare room, as the path may now wait for long.
    pub fn prepare_to_fork(&mut self) {
        self.registers.share_below(self.frame().first_register);
        fit(&mut self.frames);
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

/// Unlike `shrink_to_fit`, this does not let the allocator keep the larger block.
fn fit<T>(items: &mut Vec<T>) {
    if items.capacity() > items.len() {
        let mut exact = Vec::with_capacity(items.len());
        exact.append(items);
        *items = exact;
    }
}
