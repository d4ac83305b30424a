//! The room on the native stack, which frames and variable-length arrays use up.
//!
//! Invariant: a frame's `stack_left` is at most the room that it leaves for every input, and the
//! first frame's is the size of the stack. Only a claim above that bound needs the exact sum.

use klee_basic::{BinaryOp, CompareOp};
use klee_ir::Inst;
use klee_memory::Value;

use super::Machine;
use crate::config::Check;
use crate::event::ForkCause;
use crate::stop::{Fault, Flow};

/// An array of symbolic size must leave this much, or else each later call would overflow for the
/// few sizes that just fit. The environment and the C library's frames take some of it natively.
const MARGIN: u64 = 64 << 10;

/// A test overflows the stack by this much if it can, which a native run is sure to notice.
const CLEAR_EXCESS: u64 = 1 << 20;

/// Ends the inputs for which `size` more bytes do not fit, and gives the room that is then left.
pub(super) fn claim_stack(
    machine: &mut Machine,
    size: &Value,
    overflow: impl FnOnce() -> Fault,
) -> Flow<u32> {
    let left = machine.state.thread().frame().stack_left;
    let margin = if size.is_symbolic() { MARGIN } else { 0 };
    if !machine.semantics().checks.has(Check::StackOverflow) {
        return Ok(left);
    }
    if let Some(rest) = u64::from(left)
        .checked_sub(size.bounds().1)
        .filter(|it| *it >= margin)
    {
        return Ok(rest as u32);
    }
    // The sum of a few sizes cannot wrap at this width.
    const WIDTH: u32 = 64;
    let (algebra, room) = (
        machine.algebra(),
        u64::from(machine.state.thread().frames[0].stack_left),
    );
    let size = algebra.resize(&size.bare(), machine.pointer_width(), WIDTH, false);
    let used = algebra.binary(BinaryOp::Add, WIDTH, &stack_in_use(machine), &size);
    let is_within = |limit: u64| {
        let is_at_most = |it| algebra.compare(CompareOp::Ule, WIDTH, it, &Value::Word(limit));
        algebra.binary(BinaryOp::And, 1, &is_at_most(&size), &is_at_most(&used))
    };
    let exceeds = |limit| algebra.terms.not(&is_within(limit).term(&algebra.terms, 1));
    machine.check(
        &is_within(room.saturating_sub(margin)),
        ForkCause::Check,
        |_| {
            // Far beyond the stack, the array could lie in some other mapping.
            let is_near = is_within(2 * room + CLEAR_EXCESS).term(&algebra.terms, 1);
            overflow().preferring(vec![exceeds(room + CLEAR_EXCESS), exceeds(room), is_near])
        },
    )?;
    let most = match used.as_term() {
        Some(term) => machine.bounds(term)?.1,
        None => machine.example_word(&used),
    };
    Ok(room.saturating_sub(most) as u32)
}

/// The bytes that the running thread's frames and dynamic locals take, in 64 bits.
fn stack_in_use(machine: &Machine) -> Value {
    let (algebra, program, thread) = (machine.algebra(), machine.program(), machine.state.thread());
    let bodies = thread
        .frames
        .iter()
        .flat_map(|frame| &program.functions[frame.function].body);
    let frames = Value::Word(bodies.map(|body| u64::from(body.frame_size)).sum());
    let locals = thread
        .locals
        .iter()
        .map(|local| machine.state.process.memory.object(*local));
    let dynamic = locals.filter(|local| {
        let made_by = local.allocated_at.map(|pc| &program.code[pc]);
        matches!(
            made_by,
            Some(Inst::Alloca {
                is_dynamic: true,
                ..
            })
        )
    });
    dynamic.fold(frames, |sum, local| {
        let size = algebra.resize(&local.size(), machine.pointer_width(), 64, false);
        algebra.binary(BinaryOp::Add, 64, &sum, &size)
    })
}

/// Gives the running thread a stack of `size` bytes.
pub(super) fn set_stack_size(machine: &mut Machine, size: u64) {
    let frames = &mut machine.state.thread_mut().frames;
    frames.iter_mut().for_each(|frame| frame.stack_left = 0);
    frames[0].stack_left = size.try_into().unwrap_or(u32::MAX);
    let left = size.saturating_sub(stack_in_use(machine).bounds().1);
    let frames = machine.state.thread_mut().frames.iter_mut().skip(1);
    frames.for_each(|frame| frame.stack_left = left.try_into().unwrap_or(u32::MAX));
}

pub(super) fn stack_overflow() -> Fault {
    Fault::memory("stack overflow")
}
