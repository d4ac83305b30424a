//! `setjmp` and `longjmp`, in all their spellings.
//!
//! A jump buffer holds four 32-bit words: the thread, the depth of the frame, its token, and the
//! call of `setjmp`. A jump checks them all, so a stale or damaged buffer is a finding. A fifth
//! says whether the signal mask was saved; `__builtin_setjmp` on i386 has room for no more. If it
//! was, the mask follows.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::{Inst, Pc};

use super::{Arguments, Builtin, Detour, Returned};
use crate::executor::{Executor, ForkCause};
use crate::stop::{Fault, Flow};
use crate::summary::Loss;
use crate::value::Value;

const BUFFER_WIDTH: u32 = 128;
const IS_MASK_SAVED_OFFSET: i64 = 16;
const MASK_OFFSET: i64 = 24;
/// The POSIX model keeps the set of pending signals this far after that of the blocked ones.
const PENDING_OFFSET: i64 = 8;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["setjmp", "_setjmp", "__setjmp"], 1, |executor, args| {
        setjmp(executor, args, &Value::ZERO)
    })
    .with_detour(Detour::ReturnsTwice),
    Builtin::new(&["sigsetjmp", "__sigsetjmp"], 2, |executor, args| {
        setjmp(executor, args, &args.resized(1, 32))
    })
    .with_detour(Detour::ReturnsTwice),
    Builtin::new(&["__klee_locate_signal_mask"], 1, |executor, args| {
        executor.state.extras_mut().signal_mask = Some(args.get(0));
        Ok(Returned::Nothing)
    }),
    Builtin::new(
        &["longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"],
        2,
        longjmp,
    )
    .with_detour(Detour::LongJumps),
];

/// No signal is blocked until the POSIX model has said where it keeps the mask.
fn save_mask(executor: &mut Executor, buffer: &Value, is_wanted: &Value) -> Flow {
    let algebra = executor.algebra();
    executor.store(
        &algebra.offset_by(buffer, IS_MASK_SAVED_OFFSET),
        32,
        is_wanted,
    )?;
    if is_wanted.word() == Some(0) {
        return Ok(());
    }
    let mask = match executor.state.extras().signal_mask.clone() {
        Some(place) => executor.load(&place, 64)?,
        None => Value::ZERO,
    };
    executor.store(&algebra.offset_by(buffer, MASK_OFFSET), 64, &mask)
}

fn restore_mask(executor: &mut Executor, buffer: &Value) -> Flow {
    let Some(place) = executor.state.extras().signal_mask.clone() else {
        return Ok(());
    };
    let algebra = executor.algebra();
    let is_saved = executor.load(&algebra.offset_by(buffer, IS_MASK_SAVED_OFFSET), 32)?;
    if is_saved.word() == Some(0) {
        return Ok(());
    }
    let is_saved = algebra.compare(CompareOp::Ne, 32, &is_saved, &Value::ZERO);
    let saved = executor.load(&algebra.offset_by(buffer, MASK_OFFSET), 64)?;
    let current = executor.load(&place, 64)?;
    let restored = algebra.select(64, &is_saved, &saved, &current);
    let pending = executor.load(&algebra.offset_by(&place, PENDING_OFFSET), 64)?;
    let still_blocked = algebra.binary(BinaryOp::And, 64, &pending, &restored);
    if algebra
        .compare(CompareOp::Eq, 64, &still_blocked, &pending)
        .word()
        != Some(1)
    {
        let what = "unmodelled: delivering a signal that siglongjmp unblocks";
        executor.lose(Loss::Approximated(what.into()));
    }
    executor.store(&place, 64, &restored)
}

fn setjmp(executor: &mut Executor, args: &Arguments, saves_mask: &Value) -> Flow<Returned> {
    save_mask(executor, &args.get(0), saves_mask)?;
    let thread = executor.state.thread();
    // No two activations reach a call with the same count of instructions behind them.
    let fresh_token = executor.state.progress.instructions as u32 | 1 << 31;
    let token = Some(thread.frame().jump_token)
        .filter(|token| *token != 0)
        .unwrap_or(fresh_token);
    let words = [
        executor.state.running as u32,
        thread.frames.len() as u32,
        token,
        thread.pc.raw(),
    ];
    let buffer = executor
        .algebra()
        .concat(words.map(|word| (Value::Word(word.into()), 32)));
    executor.store(&args.get(0), BUFFER_WIDTH, &buffer)?;
    executor.state.thread_mut().frame_mut().jump_token = token;
    Ok(Returned::word(0))
}

fn longjmp(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (algebra, program) = (executor.algebra(), &executor.engine.program);
    let buffer = executor.load(&args.get(0), BUFFER_WIDTH)?;
    let buffer = executor.split(&buffer.term(&algebra.terms, BUFFER_WIDTH), ForkCause::Call)?;
    let [running, depth, token, call] =
        [0, 32, 64, 96].map(|offset| buffer.extract(offset, 32).low_u64() as usize);
    let frame = depth
        .checked_sub(1)
        .and_then(|position| executor.state.thread().frames.get(position));
    let is_valid = frame.is_some_and(|frame| {
        (running, token) == (executor.state.running, frame.jump_token as usize)
            && token != 0
            && matches!(program.code.raw.get(call), Some(Inst::Call(_)))
            && program.site_at(Pc::new(call)).function == frame.function
    });
    if !is_valid {
        return Err(Fault::memory(
            "longjmp to a function that has returned or never called setjmp",
        )
        .into());
    }
    restore_mask(executor, &args.get(0))?;
    let (thread, memory) = executor.state.thread_and_memory();
    while thread.frames.len() > depth {
        thread.pop_frame(memory);
    }
    thread.pc = Pc::new(call);
    let value = args.resized(1, 32);
    let value = algebra.select(
        32,
        &algebra.compare(CompareOp::Eq, 32, &value, &Value::ZERO),
        &Value::Word(1),
        &value,
    );
    executor.complete_call(&[(value, 32)]);
    Ok(Returned::Jumped)
}
