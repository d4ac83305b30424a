//! `setjmp` and `longjmp`, in all their spellings, and the contexts of `<ucontext.h>`.
//!
//! A jump buffer holds four 32-bit words: the thread, the depth of the frame, its token, and the
//! call of `setjmp`. A jump checks them all, so a stale or damaged buffer is a finding. A fifth
//! says whether the signal mask was saved; `__builtin_setjmp` on i386 has room for no more. If it
//! was, the mask follows. A context has the four words in place of its registers.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::{Inst, Pc};
use klee_memory::Value;

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::image::ControlEffect;
use crate::machine::{Machine, entering, frames, memory, scheduler};
use crate::state::ThreadStatus;
use crate::stop::{Fault, Flow};
use crate::summary::Loss;

const BUFFER_WIDTH: u32 = 128;
const IS_MASK_SAVED_OFFSET: i64 = 16;
const MASK_OFFSET: i64 = 24;
/// The POSIX model keeps the set of pending signals this far after that of the blocked ones.
const PENDING_OFFSET: i64 = 8;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["setjmp", "_setjmp", "__setjmp"], 1, |machine, args| {
        setjmp(machine, args, &Value::ZERO)
    })
    .with_control_effect(ControlEffect::ReturnsTwice),
    Builtin::new(&["sigsetjmp", "__sigsetjmp"], 2, |machine, args| {
        setjmp(machine, args, &args.resized(1, 32))
    })
    .with_control_effect(ControlEffect::ReturnsTwice),
    Builtin::new(&["__klee_locate_signal_mask"], 1, |machine, args| {
        machine.state.thread_mut().signal_mask = Some(args.get(0).into());
        Ok(Returned::Nothing)
    }),
    Builtin::new(
        &["longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"],
        2,
        longjmp,
    )
    .with_control_effect(ControlEffect::LongJumps),
    Builtin::new(&["getcontext"], 1, getcontext).with_control_effect(ControlEffect::ReturnsTwice),
    Builtin::new(&["__klee_context_resume"], 2, resume_context)
        .with_control_effect(ControlEffect::LongJumps),
    Builtin::new(&["__klee_context_start"], 3, start_context)
        .with_control_effect(ControlEffect::CallsPointer),
];

/// No signal is blocked until the POSIX model has said where it keeps the mask.
fn save_mask(machine: &mut Machine, buffer: &Value, is_wanted: &Value) -> Flow {
    let algebra = machine.algebra();
    memory::store(
        machine,
        &algebra.offset_by(buffer, IS_MASK_SAVED_OFFSET),
        32,
        is_wanted,
    )?;
    if is_wanted.word() == Some(0) {
        return Ok(());
    }
    let mask = blocked_signals(machine)?;
    memory::store(machine, &algebra.offset_by(buffer, MASK_OFFSET), 64, &mask)
}

fn blocked_signals(machine: &mut Machine) -> Flow<Value> {
    match machine.state.thread().signal_mask.clone() {
        Some(place) => memory::load(machine, &place, 64),
        None => Ok(Value::ZERO),
    }
}

fn restore_mask(machine: &mut Machine, buffer: &Value) -> Flow {
    let Some(place) = machine.state.thread().signal_mask.clone() else {
        return Ok(());
    };
    let algebra = machine.algebra();
    let is_saved = memory::load(
        machine,
        &algebra.offset_by(buffer, IS_MASK_SAVED_OFFSET),
        32,
    )?;
    if is_saved.word() == Some(0) {
        return Ok(());
    }
    let is_saved = algebra.compare(CompareOp::Ne, 32, &is_saved, &Value::ZERO);
    let saved = memory::load(machine, &algebra.offset_by(buffer, MASK_OFFSET), 64)?;
    let current = memory::load(machine, &place, 64)?;
    let restored = algebra.select(64, &is_saved, &saved, &current);
    let pending = memory::load(machine, &algebra.offset_by(&place, PENDING_OFFSET), 64)?;
    let still_blocked = algebra.binary(BinaryOp::And, 64, &pending, &restored);
    if algebra
        .compare(CompareOp::Eq, 64, &still_blocked, &pending)
        .word()
        != Some(1)
    {
        let what = "unmodelled: delivering a signal that siglongjmp unblocks";
        machine.lose(Loss::Approximated(what.into()));
    }
    memory::store(machine, &place, 64, &restored)
}

fn setjmp(machine: &mut Machine, args: &Arguments, saves_mask: &Value) -> Flow<Returned> {
    save_mask(machine, &args.get(0), saves_mask)?;
    save_position(machine, &args.get(0))
}

fn save_position(machine: &mut Machine, place: &Value) -> Flow<Returned> {
    let thread = machine.state.thread();
    // No two activations reach a call with the same count of instructions behind them.
    let fresh_token = machine.state.process.instructions as u32 | 1 << 31;
    let token = Some(thread.frame().jump_token)
        .filter(|token| *token != 0)
        .unwrap_or(fresh_token);
    let words = [
        machine.state.process.running as u32,
        thread.frames.len() as u32,
        token,
        thread.pc.raw(),
    ];
    let buffer = machine
        .algebra()
        .concat(words.map(|word| (Value::Word(word.into()), 32)));
    memory::store(machine, place, BUFFER_WIDTH, &buffer)?;
    machine.state.thread_mut().frame_mut().jump_token = token;
    Ok(Returned::word(0))
}

/// A call of `setjmp` or `getcontext` whose caller has not returned.
struct Target {
    /// The running thread, or a suspended stack.
    stack: usize,
    depth: usize,
    call: Pc,
}

/// The frame's token identifies it, since a fork or a change of stack gives it another thread.
fn find_target(machine: &mut Machine, place: &Value) -> Flow<Option<Target>> {
    let (algebra, program) = (machine.algebra(), machine.program());
    let buffer = memory::load(machine, place, BUFFER_WIDTH)?;
    let buffer = machine.split(&buffer.term(&algebra.terms, BUFFER_WIDTH), ForkCause::Call)?;
    let [thread, depth, token, call] =
        [0, 32, 64, 96].map(|offset| buffer.extract(offset, 32).low_u64() as usize);
    let process = &machine.state.process;
    let has_frame = |stack: &usize| {
        let frames = &process.threads[*stack].frames;
        let frame = depth.checked_sub(1).and_then(|at| frames.get(at));
        frame.is_some_and(|frame| {
            token == frame.jump_token as usize
                && token != 0
                && thread < process.threads.len()
                && matches!(program.code.raw.get(call), Some(Inst::Call(_)))
                && program.site_at(Pc::new(call)).function == frame.function
        })
    };
    let mut stacks = std::iter::once(process.running).chain(process.suspended_stacks());
    let target = stacks.find(has_frame).map(|stack| Target {
        stack,
        depth,
        call: Pc::new(call),
    });
    // A process that is computing takes another's signal in a thread of its own.
    if target.is_none()
        && process.family().is_some()
        && process.own_threads().any(|it| has_frame(&it))
    {
        return Err(Fault::unsupported(
            "a jump out of a signal handler that interrupts a computation",
        )
        .into());
    }
    Ok(target)
}

fn go_to(machine: &mut Machine, target: &Target) {
    if target.stack != machine.state.process.running {
        scheduler::change_stack(machine, target.stack);
    }
    let (thread, memory) = machine.state.process.thread_and_memory();
    while thread.frames.len() > target.depth {
        thread.pop_frame(memory);
    }
    thread.pc = target.call;
}

fn getcontext(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    // The offsets of `uc_mcontext` and `uc_sigmask`.
    let offsets = match machine.pointer_width() {
        32 => [20, 108],
        _ => [40, 296],
    };
    let [registers, mask] = offsets.map(|it| machine.algebra().offset_by(&args.get(0), it));
    let blocked = blocked_signals(machine)?;
    memory::store(machine, &mask, 64, &blocked)?;
    save_position(machine, &registers)
}

fn resume_context(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let Some(target) = find_target(machine, &args.get(0))? else {
        let what = "resuming a context whose function has returned, or for a second time";
        return Err(Fault::unsupported(what).into());
    };
    let drops_stack = machine.example_word(&args.resized(1, 32)) != 0;
    go_to(machine, &target);
    if drops_stack && target.stack != machine.state.process.running {
        scheduler::discard_thread(machine, target.stack);
    }
    Ok(Returned::word(0))
}

fn start_context(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let function = entering::function_at(machine, &args.get(0))?;
    let drops_stack = machine.example_word(&args.resized(2, 32)) != 0;
    let stack = scheduler::new_stack(machine, function, &[args.get(1)])?;
    let owner = (machine.state.process).owner_of(machine.state.process.running);
    let suspended = scheduler::add_thread(machine, stack, owner, ThreadStatus::Suspended)?;
    scheduler::change_stack(machine, suspended);
    if drops_stack {
        scheduler::discard_thread(machine, suspended);
    }
    scheduler::enter_first_frame(machine);
    Ok(Returned::Jumped)
}

fn longjmp(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let algebra = machine.algebra();
    let Some(target) = find_target(machine, &args.get(0))? else {
        return Err(Fault::memory(
            "longjmp to a function that has returned or never called setjmp",
        )
        .into());
    };
    restore_mask(machine, &args.get(0))?;
    go_to(machine, &target);
    let value = args.resized(1, 32);
    let value = algebra.select(
        32,
        &algebra.compare(CompareOp::Eq, 32, &value, &Value::ZERO),
        &Value::Word(1),
        &value,
    );
    frames::complete_call(machine, &[(value, 32)]);
    Ok(Returned::Jumped)
}
