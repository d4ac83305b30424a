//! The call stack of one thread of the program.
//!
//! Invariant: the running frame's registers are the stack's own. Those of the frames below may
//! be shared with other paths, until a return makes their frame the running one again. The two
//! sides of a fork share all but their instruction until one of them changes anything.

mod registers;

use std::mem::offset_of;
use std::ops::{Deref, DerefMut};

use klee_ir::{FunctionId, Pc, Reg, SiteId};
use triomphe::Arc;

use self::registers::Registers;
use crate::objects::Memory;
use crate::value::{Origin, Value};
use crate::vector_layout::VectorLayout;

/// The size of a thread's stack on Linux, unless the program asks for another.
const NATIVE_STACK_SIZE: u32 = 8 << 20;

/// One thread of the program. It dereferences to its [`Stack`], which it copies on writing.
#[derive(Clone, Debug)]
pub struct Thread {
    /// The instruction that runs next.
    pub pc: Pc,
    pub errno: Option<Origin>,
    stack: Arc<Stack>,
}

#[derive(Clone, Debug, Default)]
pub struct Stack {
    pub frames: Vec<Frame>,
    /// The registers of all frames.
    pub registers: Registers,
    /// The stack objects of all frames, oldest first.
    pub locals: Vec<Origin>,
    /// Each thread-local global with this thread's copy. The first thread uses the globals themselves.
    pub thread_locals: Box<[(Origin, Origin)]>,
    /// Points to the POSIX model's set of the signals that this thread blocks, for `sigsetjmp`.
    pub signal_mask: Option<Arc<Value>>,
    /// The last atomic instruction that the thread began.
    pub atomic_site: Option<SiteId>,
}

// Most paths have their own copy. With its reference count, it fills a block of 128 bytes.
const _: () = assert!(size_of::<Stack>() <= 120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: FunctionId,
    /// The call that made the frame; meaningless in a thread's first.
    pub call: Pc,
    pub first_register: u32,
    pub first_local: u32,
    /// The local that holds the variadic arguments.
    pub varargs: Option<Origin>,
    /// Tells this activation from later ones at its depth; 0 until it calls `setjmp`.
    pub jump_token: u32,
    /// The bytes of native stack that are sure to be left beyond this frame.
    pub stack_left: u32,
}

/// Where machine code finds the parts of a [`Stack`].
#[derive(Clone, Copy)]
pub struct StackLayout {
    pub frames: VectorLayout,
    pub locals: VectorLayout,
    /// The registers that no other path shares, and the count of those below them.
    pub own_registers: VectorLayout,
    pub shared_count: i32,
}

impl Default for StackLayout {
    fn default() -> Self {
        Self {
            frames: VectorLayout::at::<Frame>(offset_of!(Stack, frames)),
            locals: VectorLayout::at::<Origin>(offset_of!(Stack, locals)),
            own_registers: VectorLayout::at::<Value>(offset_of!(Stack, registers.own)),
            shared_count: offset_of!(Stack, registers.shared_len) as i32,
        }
    }
}

impl Deref for Thread {
    type Target = Stack;

    #[inline(always)]
    fn deref(&self) -> &Stack {
        &self.stack
    }
}

impl DerefMut for Thread {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Stack {
        crate::objects::unshared(&mut self.stack)
    }
}

impl Default for Thread {
    /// Gives a thread with no frame yet.
    fn default() -> Self {
        Self {
            pc: Pc::new(0),
            errno: None,
            stack: Arc::default(),
        }
    }
}

impl Thread {
    /// Starts a frame whose first registers are the last `arguments` ones pushed.
    pub fn push_frame(&mut self, function: FunctionId, arguments: usize, registers: u32) {
        let call = self.pc;
        let stack_left = self
            .frames
            .last()
            .map_or(NATIVE_STACK_SIZE, |caller| caller.stack_left);
        self.push(function, call, arguments, registers, stack_left);
    }

    /// Starts a frame of zeros, and gives the caller's registers and its own.
    #[inline(always)]
    pub fn call(
        &mut self,
        function: FunctionId,
        registers: u32,
        stack_left: u32,
    ) -> (&mut [Value], &mut [Value]) {
        let (call, stack) = (self.pc, &mut **self);
        let caller = stack.frame().first_register;
        stack.push(function, call, 0, registers, stack_left);
        let both = stack.registers.own_from_mut(caller);
        both.split_at_mut(both.len() - registers as usize)
    }

    /// Ends the running frame, and goes back to the call that made it.
    pub fn pop_frame(&mut self, memory: &mut Memory) {
        self.pop_frame_with(|origin| memory.release_local(origin));
    }

    /// Pops the running frame, and calls `release` on each of its locals.
    #[inline(always)]
    pub fn pop_frame_with(&mut self, release: impl FnMut(Origin)) {
        let stack = &mut **self;
        let frame = stack.frames.pop().expect("a running thread has a frame");
        let below = stack.frames.last().map_or(0, |below| below.first_register);
        stack.registers.return_to(below..frame.first_register);
        stack.pop_locals(frame.first_local as usize, release);
        self.pc = frame.call;
    }

    /// Makes a copy cheap, and gives back spare room, as the stack may now wait for long.
    pub fn prepare_to_fork(&mut self) {
        if let Some(stack) = Arc::get_mut(&mut self.stack) {
            stack.registers.share_below(stack.frame().first_register);
            fit(&mut stack.frames);
        }
    }

    /// Each frame with the instruction it is at, innermost first.
    pub fn positions(&self) -> impl Iterator<Item = (&Frame, Pc)> {
        let frames = self.frames.iter().rev();
        frames
            .clone()
            .zip(std::iter::once(self.pc).chain(frames.map(|frame| frame.call)))
    }
}

impl Stack {
    #[inline(always)]
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect("a running thread has a frame")
    }

    /// What growing may copy in one step: the stack's vectors, and memory's table of its locals.
    pub fn bytes_to_copy(&self) -> u64 {
        let locals = self.locals.len() * (size_of::<Origin>() + Memory::BYTES_PER_LOCAL);
        (self.registers.own_bytes() + size_of_val(&self.frames[..]) + locals) as u64
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames
            .last_mut()
            .expect("a running thread has a frame")
    }

    #[inline(always)]
    pub fn register(&self, register: Reg) -> &Value {
        &self.registers.own_from(self.frame().first_register)[register.index()]
    }

    #[inline(always)]
    pub fn set_register(&mut self, register: Reg, value: Value) {
        let old = std::mem::replace(&mut self.running_registers()[register.index()], value);
        old.discard();
    }

    #[inline(always)]
    pub fn running_registers(&mut self) -> &mut [Value] {
        self.registers.own_from_mut(self.frame().first_register)
    }

    #[inline(always)]
    fn push(
        &mut self,
        function: FunctionId,
        call: Pc,
        arguments: usize,
        registers: u32,
        stack_left: u32,
    ) {
        let first_register = self.registers.len() - arguments;
        self.registers.push_zeros(registers as usize - arguments);
        self.frames.push(Frame {
            function,
            call,
            first_register: first_register as u32,
            first_local: self.locals.len() as u32,
            varargs: None,
            jump_token: 0,
            stack_left,
        });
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
