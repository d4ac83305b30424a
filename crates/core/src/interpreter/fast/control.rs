//! The operations that take edges: jumps, branches, switches, calls and returns.
//!
//! Invariant: a call or a return passes values as they are. One that would have to convert or
//! check any is left to the general tier.

use index_vec::IndexVec;
use klee_basic::Width;
use klee_module::ir::{FunctionId, Operand, Pc, Reg};

use super::Machine;
use super::sources::Source;
use super::threaded::{Cpu, Entry, GENERAL, Jump, Op, Slot, Step};
use crate::value::Value;

/// A switch gets a table with an entry for each value if that has at most this many for each case.
const MOST_ENTRIES_PER_CASE: u64 = 16;

/// What does not fit in the operations themselves.
pub(super) struct Tables {
    calls: Vec<DirectCall>,
    switches: Vec<Box<[(u64, Jump)]>>,
    jumps: Vec<Jump>,
    /// For each call, its position in `continuations`, or else none of theirs.
    continuation_of: IndexVec<Pc, u32>,
    continuations: Vec<Continuation>,
}

/// A call with the callee's own prototype.
pub(super) struct DirectCall {
    pub function: FunctionId,
    pub entry: Entry,
    pub args: Box<[Operand]>,
}

/// Where a return goes on, after a call with at most one result.
pub(super) struct Continuation {
    pub next: Entry,
    pub result: Option<(Reg, Width)>,
}

#[derive(Clone, Copy)]
pub(super) struct Sides {
    pub on_true: Jump,
    pub on_false: Jump,
}

impl Sides {
    #[inline(always)]
    pub fn take(&self, cpu: &mut Cpu, side: bool) -> Step {
        if side {
            return cpu.take(self.on_true);
        }
        // Not because it is rare: this keeps it a branch, which the host can predict.
        std::hint::cold_path();
        cpu.take(self.on_false)
    }
}

pub(super) fn jump(jump: Jump) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| cpu.take(jump),
    )
}

pub(super) fn branch(condition: Slot, sides: Sides) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| sides.take(cpu, condition.word(cpu).ok_or(GENERAL)? != 0),
    )
}

pub(super) fn return_with(value: Option<(Operand, Width)>) -> Op {
    Op::new(
        #[inline(always)]
        move |cpu| {
            let continuation = continuation(cpu.machine(), &value).ok_or(GENERAL)?;
            cpu.enter(continuation.next, |machine| {
                leave(machine, continuation, &value)
            })
        },
    )
}

#[inline(always)]
fn tables<'a>(machine: &Machine<'a>) -> &'a Tables {
    &machine.engine.fast_code.tables
}

#[inline(always)]
fn needs_checks(value: &Value) -> bool {
    matches!(value, Value::Marked(_))
}

#[inline(always)]
fn continuation<'a>(
    machine: &Machine<'a>,
    value: &Option<(Operand, Width)>,
) -> Option<&'a Continuation> {
    let ([_, .., frame], tables) = (&machine.thread.frames[..], tables(machine)) else {
        return None;
    };
    let position = *tables.continuation_of.get(frame.call)?;
    let continuation = tables.continuations.get(position as usize)?;
    let fits = match (*value, continuation.result) {
        (Some((value, _)), _) if needs_checks(machine.operand(value)) => false,
        (_, None) => true,
        (value, Some((_, wanted))) => value.is_some_and(|(_, width)| width == wanted),
    };
    fits.then_some(continuation)
}

#[inline(never)]
fn leave(machine: &mut Machine, continuation: &Continuation, value: &Option<(Operand, Width)>) {
    let result = (continuation.result.zip(*value))
        .map(|((register, _), (value, _))| (register, machine.operand(value).clone()));
    let memory = &mut machine.memory;
    (machine.thread).pop_frame_with(|origin| memory.release_local(origin));
    if let Some((register, value)) = result {
        machine.thread.set_register(register, value);
    }
}

#[inline(never)]
fn begin(machine: &mut Machine, call: &DirectCall) {
    let (caller, callee) = machine.thread.call(call.function, call.entry.registers);
    for (arg, parameter) in call.args.iter().zip(callee) {
        let value = match *arg {
            Operand::Reg(register) => &caller[register.index()],
            Operand::Const(constant) => &machine.engine.constants[constant.index()],
        };
        // The new frame holds zeros, which need no drop.
        std::mem::forget(std::mem::replace(parameter, value.clone()));
    }
}

impl Tables {
    pub fn new(instructions: usize) -> Self {
        Self {
            calls: Vec::new(),
            switches: Vec::new(),
            jumps: Vec::new(),
            continuation_of: index_vec::index_vec![u32::MAX; instructions],
            continuations: Vec::new(),
        }
    }

    pub fn continue_after(&mut self, call: Pc, continuation: Continuation) {
        self.continuation_of[call] = self.continuations.len() as u32;
        self.continuations.push(continuation);
    }

    /// The call is declined when there are more than `frame_limit` frames.
    pub fn call(&mut self, call: DirectCall, frame_limit: usize) -> Op {
        let position = self.calls.len();
        self.calls.push(call);
        Op::new(
            #[inline(always)]
            move |cpu| {
                let machine = cpu.machine();
                let call = &tables(machine).calls[position];
                if machine.thread.frames.len() > frame_limit
                    || (call.args.iter()).any(|arg| needs_checks(machine.operand(*arg)))
                {
                    return Err(GENERAL);
                }
                cpu.enter(call.entry, |machine| begin(machine, call))
            },
        )
    }

    /// `cases` are in ascending order.
    pub fn switch(&mut self, value: Slot, cases: Box<[(u64, Jump)]>, default: Jump) -> Op {
        if let [(first, _), .., (last, _)] = cases[..]
            && last - first < MOST_ENTRIES_PER_CASE * cases.len() as u64
        {
            let (start, span) = (self.jumps.len(), last - first);
            self.jumps.resize(start + span as usize + 1, default);
            for (case, jump) in cases {
                self.jumps[start + (case - first) as usize] = jump;
            }
            return Op::new(
                #[inline(always)]
                move |cpu| match value.bits(cpu).ok_or(GENERAL)?.wrapping_sub(first) {
                    case if case > span => cpu.take(default),
                    case => cpu.take(tables(cpu.machine()).jumps[start + case as usize]),
                },
            );
        }
        let position = self.switches.len();
        self.switches.push(cases);
        Op::new(
            #[inline(always)]
            move |cpu| {
                let value = value.bits(cpu).ok_or(GENERAL)?;
                let cases = &tables(cpu.machine()).switches[position];
                let found = cases.binary_search_by_key(&value, |(case, _)| *case);
                cpu.take(found.map_or(default, |case| cases[case].1))
            },
        )
    }
}
