//! Takes an exception to its handler, through the cleanups on the way.
//!
//! Invariant: the runtime (`runtime/libcxx/abi`) has found the handler before any frame is left,
//! and has written its place into the exception. A path so keeps no state of its own for this.

use klee_ir::Pc;
use klee_memory::Value;

use super::{Machine, frames, memory};
use crate::event::ForkCause;
use crate::stop::{Fault, Flow};

/// `_Unwind_Exception` starts with a class of this size, and goes on in words: a function, then
/// the two that belong to the unwinder.
const CLASS_SIZE: u32 = 8;
const HANDLER_DEPTH_WORD: u32 = 1;
const SELECTOR_WORD: u32 = 2;

/// Leaves the running frame, and goes on at the next cleanup or at the handler.
pub(super) fn unwind(machine: &mut Machine, exception: &Value) -> Flow {
    let program = machine.program();
    let handler_depth = unwinder_word(machine, exception, HANDLER_DEPTH_WORD)? as usize;
    let selector = unwinder_word(machine, exception, SELECTOR_WORD)? as u32;
    let landing = outer_calls(machine, usize::MAX).find_map(|(depth, pc)| {
        let (edge, pad) = program.landing_pad_of(pc)?;
        (depth == handler_depth || depth > handler_depth && pad.is_cleanup)
            .then_some((depth, edge, pad))
    });
    let Some((depth, edge, pad)) = landing else {
        return Err(Fault::memory("the handler of an exception is not on the stack").into());
    };
    let (thread, memory) = machine.state.process.thread_and_memory();
    while thread.frames.len() > depth {
        thread.pop_frame(memory);
    }
    machine.set(pad.exception, exception.clone());
    machine.set(
        pad.selector,
        Value::Word(if depth == handler_depth {
            selector.into()
        } else {
            0
        }),
    );
    frames::take_edge(machine, edge);
    Ok(())
}

/// The calls that frames outside the running one and outside `depth` wait at, innermost
/// first. The first frame has depth 1.
pub(super) fn outer_calls(machine: &Machine, depth: usize) -> impl Iterator<Item = (usize, Pc)> {
    let frames = machine.state.thread().frames.iter().enumerate();
    frames
        .take(depth)
        .skip(1)
        .rev()
        .map(|(depth, callee)| (depth, callee.call))
}

fn unwinder_word(machine: &mut Machine, exception: &Value, position: u32) -> Flow<u64> {
    let width = machine.pointer_width();
    let offset = CLASS_SIZE + position * width / 8;
    let word = memory::load(
        machine,
        &machine.algebra().offset_by(exception, offset.into()),
        width,
    )?;
    machine.split_word(&word, ForkCause::Call)
}
