//! The operations that call and return.
//!
//! Invariant: they pass values as they are. A call or a return that would have to convert or check
//! any is left to the general tier.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use index_vec::IndexVec;
use klee_basic::Width;
use klee_ir::{Body, Call, FunctionId, Inst, Operand, Pc, Program, Reg};
use klee_memory::Value;

use super::FastMachine;
use super::sources::{Either, Literal, Source};
use super::threaded::{Cpu, Entry, GENERAL, Op, RegisterOffset, Scope, Step};
use crate::config::{Check, Config};
use crate::libraries::Unvouched;
use crate::machine::builtins::Shortcut;

/// What does not fit in the operations themselves.
pub(super) struct Calls {
    /// The entry of each function that is defined, vouched for and not variadic.
    entries: IndexVec<FunctionId, Option<Entry>>,
    /// The native stack that a call of each function takes, if that is checked.
    frame_sizes: IndexVec<FunctionId, u32>,
    /// The position in `sites` of each call. Other instructions have a position past its end.
    site_at: IndexVec<Pc, u32>,
    sites: Vec<CallSite>,
    /// For each call in compiled code, the address at which a compiled return may go on, and else 0.
    landings: OnceLock<Box<[AtomicUsize]>>,
    /// A call is declined when there are more frames than this.
    frame_limit: usize,
}

/// A call with at most one result.
struct CallSite {
    args: Box<[Operand]>,
    result: Option<(Reg, Width)>,
    next: Entry,
}

impl Calls {
    pub fn new(program: &Program, config: &Config) -> Self {
        let entries = program.functions.iter().map(|function| {
            let is_plain = !function.is_variadic && !Unvouched::includes(function);
            let body = function.body.as_ref().filter(|_| is_plain)?;
            Scope { program, body }.entry(body.entry)
        });
        let is_checked = config.semantics.checks.has(Check::StackOverflow);
        let bodies = program
            .functions
            .iter()
            .map(|function| function.body.as_ref());
        let frame_sizes =
            bodies.map(|body| body.filter(|_| is_checked).map_or(0, |it| it.frame_size));
        let limit = config.limits.stack_frames;
        Self {
            entries: entries.collect(),
            frame_sizes: frame_sizes.collect(),
            site_at: index_vec::index_vec![u32::MAX; program.code.len()],
            sites: Vec::new(),
            landings: OnceLock::new(),
            frame_limit: limit.map_or(usize::MAX, |limit| limit as usize),
        }
    }

    /// Lets returns come back to the call, and gives its position.
    pub fn add_site(&mut self, scope: Scope, pc: Pc, call: &Call) -> Option<usize> {
        let result = match call.results[..] {
            [] => None,
            [(register, scalar)] => Some((register, scalar.width)),
            _ => return None,
        };
        self.sites.push(CallSite {
            args: call.args.iter().map(|arg| arg.value).collect(),
            result,
            next: scope.entry(call.next)?,
        });
        self.site_at[pc] = self.sites.len() as u32 - 1;
        Some(self.sites.len() - 1)
    }

    pub fn is_site(&self, pc: Pc) -> bool {
        (self.site_at[pc] as usize) < self.sites.len()
    }

    pub fn landings(&self) -> &[AtomicUsize] {
        (self.landings).get_or_init(|| self.site_at.iter().map(|_| AtomicUsize::new(0)).collect())
    }

    pub fn frame_limit(&self) -> usize {
        self.frame_limit
    }

    /// The body and the native frame's size of a function that the call can enter as it is.
    pub fn plain_callee<'p>(
        &self,
        program: &'p Program,
        call: &Call,
        to: FunctionId,
    ) -> Option<(&'p Body, u32)> {
        self.entries[to].filter(|_| has_prototype(program, call, to))?;
        Some((program.functions[to].body.as_ref()?, self.frame_sizes[to]))
    }

    pub fn direct(
        &self,
        program: &Program,
        site: usize,
        call: &Call,
        to: FunctionId,
    ) -> Option<Op> {
        let entry = self.entries[to].filter(|_| has_prototype(program, call, to))?;
        Some(Op::new(
            #[inline(always)]
            move |cpu| cpu.enter(entry, |machine| begin(machine, site, to, entry.registers)),
        ))
    }
}

pub(super) fn indirect(site: usize, pointer: RegisterOffset) -> Op {
    #[inline(never)]
    fn callee(machine: &FastMachine, pc: Pc, address: u64) -> Option<FunctionId> {
        let program = &machine.image.program;
        let Inst::Call(call) = &program.code[pc] else {
            return None;
        };
        (program.function_at(address)).filter(|function| has_prototype(program, call, *function))
    }
    #[inline(never)]
    fn count(machine: &mut FastMachine, function: FunctionId) {
        let pair = (machine.thread.frame().call, function);
        machine.indirect_calls.count(pair);
    }
    Op::new(
        #[inline(always)]
        move |cpu| {
            let address = pointer.bits(cpu).ok_or(GENERAL)?;
            let function = callee(cpu.machine(), cpu.pc(), address).ok_or(GENERAL)?;
            let entry = calls(cpu.machine()).entries[function].ok_or(GENERAL)?;
            cpu.enter(entry, |machine| {
                begin(machine, site, function, entry.registers)?;
                count(machine, function);
                Some(())
            })
        },
    )
}

pub(super) fn builtin(
    pointer_width: Width,
    site: usize,
    call: &Call,
    shortcut: Shortcut,
) -> Option<Op> {
    let has_widths = |widths: &[Width]| call.args.iter().map(|arg| &arg.scalar.width).eq(widths);
    let gives_pointer = (call.results.iter()).all(|(_, scalar)| scalar.width == pointer_width);
    let fits = match shortcut {
        Shortcut::Copy { .. } => gives_pointer && has_widths(&[pointer_width; 3]),
        Shortcut::Fill => gives_pointer && has_widths(&[pointer_width, 32, pointer_width]),
        Shortcut::RequireReadable => call.results.is_empty() && has_widths(&[pointer_width; 2]),
        Shortcut::IsSymbolic => call.results.iter().all(|(_, scalar)| scalar.width <= 64),
    };
    if !fits {
        return None;
    }
    Some(Op::new(
        #[inline(always)]
        move |cpu| {
            let site = &calls(cpu.machine()).sites[site];
            cpu.enter(site.next, |machine| take_shortcut(machine, site, shortcut))
        },
    ))
}

#[inline(never)]
fn take_shortcut(machine: &mut FastMachine, site: &CallSite, shortcut: Shortcut) -> Option<()> {
    let is_plain = |arg: &Operand| machine.operand(*arg).is_plain();
    let first = site
        .args
        .first()
        .filter(|_| site.args.iter().all(is_plain))?;
    let mut result = machine.operand(*first).clone();
    match shortcut {
        Shortcut::Copy { may_overlap } => machine.copy(*site.args.as_array()?, may_overlap)?,
        Shortcut::Fill => machine.fill(*site.args.as_array()?)?,
        Shortcut::RequireReadable => machine.require_readable(*site.args.as_array()?)?,
        Shortcut::IsSymbolic => result = false.into(),
    }
    if let Some((register, _)) = site.result {
        machine.thread.set_register(register, result);
    }
    Some(())
}

/// `width` is 0 for a return of nothing, whose `value` is not used.
pub(super) fn return_with(value: Either<Literal>, width: Width) -> Op {
    specialised!(value => Op::new(
        #[inline(always)]
        move |cpu| {
            let site = site_of_frame(cpu, width)?;
            match value.plain(cpu) {
                Some(value) => cpu.enter(site.next, |machine| leave(machine, site, value)),
                None => cpu.enter(site.next, |machine| leave_with_term(machine, site)),
            }
        }
    ))
}

#[inline(always)]
fn calls<'a>(machine: &FastMachine<'a>) -> &'a Calls {
    &machine.code.calls
}

fn has_prototype(program: &Program, call: &Call, function: FunctionId) -> bool {
    let params = program.functions[function].params.iter();
    (call.args.iter().map(|arg| arg.scalar.width)).eq(params.map(|param| param.scalar.width))
}

/// The call that made the running frame, if it takes a result of this width or none.
#[inline(always)]
fn site_of_frame<'a>(cpu: &Cpu<'_, 'a>, width: Width) -> Step<&'a CallSite> {
    let ([_, .., frame], calls) = (&cpu.machine().thread.frames[..], calls(cpu.machine())) else {
        return Err(GENERAL);
    };
    let site = (calls.site_at.get(frame.call)).and_then(|site| calls.sites.get(*site as usize));
    site.filter(|site| site.result.is_none_or(|(_, wanted)| wanted == width))
        .ok_or(GENERAL)
}

#[inline(never)]
fn leave(machine: &mut FastMachine, site: &CallSite, value: impl Into<Value>) -> Option<()> {
    let memory = &mut machine.memory;
    (machine.thread).pop_frame_with(|origin| memory.release_local(origin));
    if let Some((register, _)) = site.result {
        machine.thread.set_register(register, value.into());
    }
    Some(())
}

#[inline(never)]
fn leave_with_term(machine: &mut FastMachine, site: &CallSite) -> Option<()> {
    let Inst::Return { values, .. } = &machine.image.program.code[machine.thread.pc] else {
        return None;
    };
    match machine.operand(values.first()?.0).clone() {
        term @ Value::Term(_) => leave(machine, site, term),
        _ => None,
    }
}

#[inline(never)]
fn begin(
    machine: &mut FastMachine,
    site: usize,
    function: FunctionId,
    registers: u32,
) -> Option<()> {
    let (calls, constants) = (calls(machine), &machine.image.constants[..]);
    let args = &calls.sites[site].args;
    let caller = machine.thread.running_registers();
    let needs_checks =
        |arg: &Operand| matches!(argument(*arg, caller, constants), Value::Marked(_));
    if args.iter().any(needs_checks) || machine.thread.frames.len() > calls.frame_limit {
        return None;
    }
    let stack_left = machine
        .thread
        .frame()
        .stack_left
        .checked_sub(calls.frame_sizes[function])?;
    let (caller, callee) = machine.thread.call(function, registers, stack_left);
    for (position, arg) in args.iter().enumerate() {
        let (value, parameter) = (argument(*arg, caller, constants), &mut callee[position]);
        match value.plain() {
            // The new frame holds zeros, which need no drop.
            Some(plain) => std::mem::forget(std::mem::replace(parameter, plain.into())),
            None => *parameter = value.clone(),
        }
    }
    Some(())
}

#[inline(always)]
fn argument<'a>(arg: Operand, registers: &'a [Value], constants: &'a [Value]) -> &'a Value {
    match arg {
        Operand::Reg(register) => &registers[register.index()],
        Operand::Const(constant) => &constants[constant.index()],
    }
}
