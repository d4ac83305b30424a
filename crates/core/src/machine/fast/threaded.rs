//! Threaded code: operations that hold their operands and end by calling the next one.
//!
//! Invariant: registers, jumps and edge counters are reached without a bounds check. That is sound
//! as only a [`Scope`] makes a [`RegisterOffset`] or a [`Jump`], each checked against its function; as that
//! function's code cannot run off its end; and as a frame's size is checked whenever it becomes the
//! running one. The rest of the tier must use a slot or a jump only in the function that it is of.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::{MaybeUninit, offset_of};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use klee_ir::{Body, EdgeId, Inst, Pc, Program, Reg};
use klee_memory::{Origin, Plain, Stack, Value};

use super::FastMachine;
use crate::coverage::EdgeCounter;

/// The arguments stay in the same host registers from one operation to the next.
type Handler = unsafe extern "sysv64-unwind" fn(*const Op, *mut Value, &mut Processor) -> Pause;

type Captures = MaybeUninit<[u64; 5]>;

/// A closure, stored in place.
pub(super) struct Op {
    /// A [`Handler`]: the closure's, until compiled code takes its place.
    handler: AtomicPtr<()>,
    captures: Captures,
}

/// One operation for each instruction of the program.
pub(super) struct Code {
    ops: Box<[Op]>,
    /// Whether each instruction has an operation that does more than leave it to the general tier.
    is_decoded: Box<[bool]>,
}

/// A register, as its distance in bytes from the start of the frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RegisterOffset(u32);

impl RegisterOffset {
    pub fn displacement(self) -> i32 {
        self.0.cast_signed()
    }
}

/// An edge, as the distances in bytes of its counter and its target from the first ones.
#[derive(Clone, Copy)]
pub(super) struct Jump {
    counter: u32,
    target: u32,
}

/// An edge into another frame, and that frame's size.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    jump: Jump,
    pub registers: u32,
}

/// Why the operations have stopped, which is at the start of an instruction.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Pause {
    OutOfFuel,
    Assist,
    General,
}

/// What runs in place of the next operation. It is out of line and finds any details in the
/// processor, so that operations need no stack frame.
#[derive(Clone, Copy)]
pub(super) struct Miss(Handler);

pub(super) const ASSIST: Miss = Miss(pause::<{ Pause::Assist as usize }>);
pub(super) const GENERAL: Miss = Miss(pause::<{ Pause::General as usize }>);
const OUT_OF_FUEL: Miss = Miss(pause::<{ Pause::OutOfFuel as usize }>);

/// An access that no window shows.
#[derive(Clone, Copy)]
struct Wanted {
    origin: Origin,
    address: u64,
    size: usize,
    is_written: bool,
}

pub(super) type Step<T = ()> = Result<T, Miss>;

impl Op {
    /// `body` moves on with [`Cpu::advance`] or by an edge. After a miss other than a pause, the
    /// instruction that it is at runs again.
    pub fn new<F: Fn(&mut Cpu) -> Step + Copy + Send + Sync + 'static>(body: F) -> Self {
        const {
            assert!(size_of::<F>() <= size_of::<Captures>());
            assert!(align_of::<F>() <= align_of::<Captures>());
        }
        let mut captures = Captures::uninit();
        // SAFETY: the closure fits, as asserted above.
        unsafe { captures.as_mut_ptr().cast::<F>().write(body) };
        Self {
            handler: AtomicPtr::new(handle::<F> as Handler as *mut ()),
            captures,
        }
    }

    #[inline(always)]
    fn handler(&self) -> Handler {
        // SAFETY: only handlers are stored there.
        unsafe { std::mem::transmute::<*mut (), Handler>(self.handler.load(Acquire)) }
    }

    pub fn general() -> Self {
        Self::new(|_| Err(GENERAL))
    }

    pub fn assisted() -> Self {
        Self::new(|_| Err(ASSIST))
    }
}

/// # Safety
/// `op` was made of an `F`, and `frame` is the start of the running frame, of `op`'s function.
unsafe extern "sysv64-unwind" fn handle<F: Fn(&mut Cpu) -> Step>(
    op: *const Op,
    frame: *mut Value,
    processor: &mut Processor,
) -> Pause {
    // SAFETY: `Op::new` put the closure there.
    let body = unsafe { &*(*op).captures.as_ptr().cast::<F>() };
    let mut cpu = Cpu {
        op,
        frame,
        processor,
    };
    let outcome = body(&mut cpu);
    let (op, frame) = (cpu.op, cpu.frame);
    // SAFETY: the methods of `Cpu` keep the operation and the frame matched.
    unsafe {
        match outcome {
            Ok(()) => (*op).handler()(op, frame, processor),
            Err(Miss(handler)) => handler(op, frame, processor),
        }
    }
}

#[cold]
#[inline(never)]
extern "sysv64-unwind" fn pause<const WHY: usize>(
    op: *const Op,
    _: *mut Value,
    processor: &mut Processor,
) -> Pause {
    processor.machine.thread.pc = processor.pc_of(op);
    [Pause::OutOfFuel, Pause::Assist, Pause::General][WHY]
}

/// Drops what the result's register holds, and tries again.
///
/// # Safety
/// As for [`handle`].
#[cold]
#[inline(never)]
unsafe extern "sysv64-unwind" fn vacate(
    op: *const Op,
    frame: *mut Value,
    processor: &mut Processor,
) -> Pause {
    // SAFETY: `op` has just named the slot, which is therefore of its function.
    unsafe {
        *frame.byte_add(processor.occupied.0 as usize) = Value::ZERO;
        (*op).handler()(op, frame, processor)
    }
}

/// Opens the window that is wanted, and tries again.
///
/// # Safety
/// As for [`handle`].
#[cold]
#[inline(never)]
unsafe extern "sysv64-unwind" fn open(
    op: *const Op,
    frame: *mut Value,
    processor: &mut Processor,
) -> Pause {
    let is_open = processor.wanted.is_some_and(|it| processor.open(it));
    // SAFETY: the operation and the frame are as they were.
    unsafe { (if is_open { (*op).handler() } else { ASSIST.0 })(op, frame, processor) }
}

/// The function that is being decoded.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub program: &'a Program,
    pub body: &'a Body,
}

impl Scope<'_> {
    pub fn slot(&self, register: Reg) -> Option<RegisterOffset> {
        let distance = distance::<Value>(register.index())?;
        (register.raw() < self.body.registers).then_some(RegisterOffset(distance))
    }

    pub fn jump(&self, edge: EdgeId) -> Option<Jump> {
        let target = self.program.edges[edge].target;
        self.body.code.contains(&target).then_some(Jump {
            counter: distance::<EdgeCounter>(edge.index())?,
            target: distance::<Op>(target.index())?,
        })
    }

    pub fn entry(&self, edge: EdgeId) -> Option<Entry> {
        Some(Entry {
            jump: self.jump(edge)?,
            registers: self.body.registers,
        })
    }
}

fn distance<T>(position: usize) -> Option<u32> {
    (position * size_of::<T>()).try_into().ok()
}

impl Code {
    /// What `decode` gives no operation for is left to the general tier.
    pub fn new(program: &Program, mut decode: impl FnMut(Scope, Pc) -> Option<Op>) -> Self {
        let mut ops = Box::<[_]>::from_iter(program.code.iter().map(|_| Op::general()));
        let mut is_decoded = Box::<[_]>::from_iter(ops.iter().map(|_| false));
        let bodies = program.functions.iter().flat_map(|function| &function.body);
        for body in bodies.filter(|body| is_closed(program, body)) {
            for pc in body.code.start.index()..body.code.end.index() {
                if let Some(op) = decode(Scope { program, body }, Pc::new(pc)) {
                    (ops[pc], is_decoded[pc]) = (op, true);
                }
            }
        }
        Self { ops, is_decoded }
    }

    pub fn has_operation(&self, pc: Pc) -> bool {
        self.is_decoded[pc.index()]
    }

    pub fn operation_address(&self, pc: Pc) -> usize {
        self.ops[pc.index()..].as_ptr().expose_provenance()
    }

    pub fn handler_address(&self, pc: Pc) -> usize {
        self.ops[pc.index()].handler() as usize
    }

    /// Has `machine_code` run in place of the operation's handler.
    ///
    /// # Safety
    /// It is a [`Handler`] that can stand in for that one, and it outlasts all runs of this code.
    pub unsafe fn redirect(&self, pc: Pc, machine_code: *const u8) {
        (self.ops[pc.index()].handler).store(machine_code.cast_mut().cast(), Release);
    }
}

fn is_closed(program: &Program, body: &Body) -> bool {
    program.code[body.code.clone()]
        .last()
        .is_some_and(Inst::is_terminator)
}

/// Runs the operations of the machine's engine.
pub(super) struct Processor<'a> {
    pub machine: FastMachine<'a>,
    ops: *const Op,
    /// The counter of the program's first edge, which those of the others follow.
    counters: *mut EdgeCounter,
    borrows_counters: PhantomData<&'a mut [EdgeCounter]>,
    /// The address of the first of the memory's windows.
    windows: usize,
    /// The running thread's stack, which no other path shares.
    stack: *mut Stack,
    /// The instructions that may still be counted.
    fuel: i64,
    occupied: RegisterOffset,
    wanted: Option<Wanted>,
}

/// Where compiled code finds the parts of a [`Processor`].
pub(super) struct Layout;

impl Layout {
    pub const COUNTERS: i32 = offset_of!(Processor, counters) as i32;
    pub const STACK: i32 = offset_of!(Processor, stack) as i32;
    /// Where an operation has its handler.
    pub const HANDLER: i32 = offset_of!(Op, handler) as i32;
    pub const FUEL: i32 = offset_of!(Processor, fuel) as i32;
    pub const WINDOWS: i32 = offset_of!(Processor, windows) as i32;

    /// The address of the handler that pauses for lack of fuel.
    pub fn out_of_fuel() -> usize {
        OUT_OF_FUEL.0 as usize
    }

    /// The address of a function that opens a window, and gives whether it could.
    pub fn window_opener() -> usize {
        extern "sysv64" fn open(
            processor: &mut Processor,
            address: u64,
            origin: Option<Origin>,
            size: usize,
            is_written: bool,
        ) -> bool {
            origin.is_some_and(|origin| {
                processor.open(Wanted {
                    origin,
                    address,
                    size,
                    is_written,
                })
            })
        }
        open as *const () as usize
    }
}

impl<'a> Processor<'a> {
    #[inline(always)]
    pub fn new(machine: FastMachine<'a>, counters: &'a mut [EdgeCounter]) -> Self {
        assert_eq!(counters.len(), machine.image.program.edges.len());
        Self {
            ops: machine.code.code.ops.as_ptr(),
            windows: machine.memory.address(),
            stack: std::ptr::null_mut(),
            machine,
            counters: counters.as_mut_ptr(),
            borrows_counters: PhantomData,
            fuel: 0,
            occupied: RegisterOffset(0),
            wanted: None,
        }
    }

    /// Runs from the thread's instruction, at most up to the edge that uses up `fuel`. Also gives
    /// the instructions counted.
    #[inline(always)]
    pub fn run(&mut self, fuel: u64) -> (Pause, u64) {
        let (image, thread) = (self.machine.image, &mut *self.machine.thread);
        let (pc, body) = (
            thread.pc,
            &image.program.functions[thread.frame().function].body,
        );
        let Some(body) = body.as_ref().filter(|body| body.code.contains(&pc)) else {
            return (Pause::General, 0);
        };
        self.stack = &raw mut **thread;
        let frame = thread.running_registers()[..body.registers as usize].as_mut_ptr();
        let op = self.machine.code.code.ops[pc.index()..].as_ptr();
        self.fuel = fuel as i64;
        // SAFETY: the operation is of the running function, whose frame is large enough.
        let pause = unsafe { (*op).handler()(op, frame, self) };
        (pause, (fuel as i64 - self.fuel) as u64)
    }

    #[inline(never)]
    fn open(&mut self, access: Wanted) -> bool {
        let memory = &mut self.machine.memory;
        let opened = match access.is_written {
            true => memory.open_to_write(access.origin, access.address, access.size),
            false => memory.open(access.origin, access.address, access.size),
        };
        opened.is_some()
    }

    #[inline(always)]
    fn pc_of(&self, op: *const Op) -> Pc {
        Pc::from_raw_unchecked(((op.addr() - self.ops.addr()) / size_of::<Op>()) as u32)
    }
}

/// The running operation's view of the processor. It lives in host registers.
pub(super) struct Cpu<'p, 'a> {
    op: *const Op,
    frame: *mut Value,
    processor: &'p mut Processor<'a>,
}

impl<'a> Cpu<'_, 'a> {
    #[inline(always)]
    pub fn machine(&self) -> &FastMachine<'a> {
        &self.processor.machine
    }

    #[inline(always)]
    pub fn pc(&self) -> Pc {
        self.processor.pc_of(self.op)
    }

    #[inline(always)]
    pub fn memory(&mut self) -> &mut klee_memory::Windows<'a> {
        &mut self.processor.machine.memory
    }

    #[inline(always)]
    pub fn wants_window(
        &mut self,
        origin: Origin,
        address: u64,
        size: usize,
        is_written: bool,
    ) -> Miss {
        std::hint::cold_path();
        self.processor.wanted = Some(Wanted {
            origin,
            address,
            size,
            is_written,
        });
        Miss(open)
    }

    #[inline(always)]
    pub fn register(&self, slot: RegisterOffset) -> &Value {
        // SAFETY: the slot lies in the running frame.
        unsafe { &*self.frame.byte_add(slot.0 as usize) }
    }

    /// Writes the instruction's result, and goes on to the next.
    #[inline(always)]
    pub fn finish(&mut self, dst: RegisterOffset, result: impl Into<Plain>) -> Step {
        if !self.register(dst).is_plain() {
            self.processor.occupied = dst;
            return Err(Miss(vacate));
        }
        // SAFETY: the slot lies in the running frame, and what it holds needs no drop.
        unsafe { (self.frame.byte_add(dst.0 as usize)).write(result.into().into()) };
        self.advance()
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Step {
        self.op = self.op.wrapping_add(1);
        Ok(())
    }

    /// Gives the counter of an edge that has been taken before. The first time is new coverage, which
    /// the general tier records.
    #[inline(always)]
    fn known_counter(&mut self, jump: Jump) -> Step<&mut EdgeCounter> {
        let counters = self.processor.counters;
        // SAFETY: the jump is of an edge of the program, and each of those has a counter.
        let counter = unsafe { &mut *counters.byte_add(jump.counter as usize) };
        if counter.taken == 0 {
            return Err(GENERAL);
        }
        Ok(counter)
    }

    #[inline(always)]
    pub fn take(&mut self, jump: Jump) -> Step {
        let counter = self.known_counter(jump)?;
        counter.taken += 1;
        self.processor.fuel -= i64::from(counter.instructions);
        self.op = self.processor.ops.wrapping_byte_add(jump.target as usize);
        if self.processor.fuel <= 0 {
            return Err(OUT_OF_FUEL);
        }
        Ok(())
    }

    /// Takes an edge into the frame that `change` makes the running one. If that gives `None`, it
    /// has left the registers alone.
    #[inline(always)]
    pub fn enter(
        &mut self,
        entry: Entry,
        change: impl FnOnce(&mut FastMachine) -> Option<()>,
    ) -> Step {
        self.known_counter(entry.jump)?;
        self.processor.machine.thread.pc = self.pc();
        change(&mut self.processor.machine).ok_or(GENERAL)?;
        let registers = self.processor.machine.thread.running_registers();
        self.frame = registers[..entry.registers as usize].as_mut_ptr();
        self.take(entry.jump)
    }
}
