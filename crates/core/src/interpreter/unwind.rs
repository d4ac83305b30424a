//! Takes an exception to its handler, through the cleanups on the way.
//!
//! Invariant: the runtime (`runtime/libcxx/abi`) has found the handler before any frame is left,
//! and has written its place into the exception. A path so keeps no state of its own for this.

use klee_ir::{EdgeId, Inst, LandingPad, Pc, Program};

use crate::executor::{Executor, ForkCause};
use crate::stop::{Fault, Flow};
use crate::value::Value;

/// `_Unwind_Exception` starts with a class of this size, and goes on in words: a function, then
/// the two that belong to the unwinder.
const CLASS_SIZE: u32 = 8;
const HANDLER_DEPTH_WORD: u32 = 1;
const SELECTOR_WORD: u32 = 2;

/// Where an exception lands that comes out of the call at `pc`.
pub(crate) fn landing_pad_of(program: &Program, pc: Pc) -> Option<(EdgeId, &LandingPad)> {
    let Inst::Call(call) = program.code.get(pc)? else {
        return None;
    };
    let edge = call.unwind?;
    match &program.code[program.edges[edge].target] {
        Inst::LandingPad(pad) => Some((edge, pad)),
        _ => unreachable!("an unwind edge leads to a landing pad"),
    }
}

impl Executor<'_> {
    /// Leaves the running frame, and goes on at the next cleanup or at the handler.
    pub fn unwind(&mut self, exception: &Value) -> Flow {
        let program = &self.engine.program;
        let handler_depth = self.unwinder_word(exception, HANDLER_DEPTH_WORD)? as usize;
        let selector = self.unwinder_word(exception, SELECTOR_WORD)? as u32;
        let landing = self.outer_calls(usize::MAX).find_map(|(depth, pc)| {
            let (edge, pad) = landing_pad_of(program, pc)?;
            (depth == handler_depth || depth > handler_depth && pad.is_cleanup)
                .then_some((depth, edge, pad))
        });
        let Some((depth, edge, pad)) = landing else {
            return Err(Fault::memory("the handler of an exception is not on the stack").into());
        };
        let (thread, memory) = self.state.thread_and_memory();
        while thread.frames.len() > depth {
            thread.pop_frame(memory);
        }
        self.set(pad.exception, exception.clone());
        self.set(
            pad.selector,
            Value::Word(if depth == handler_depth {
                selector.into()
            } else {
                0
            }),
        );
        self.take_edge(edge);
        Ok(())
    }

    /// The calls that frames outside the running one and outside `depth` wait at, innermost
    /// first. The first frame has depth 1.
    pub fn outer_calls(&self, depth: usize) -> impl Iterator<Item = (usize, Pc)> {
        let frames = self.state.thread().frames.iter().enumerate();
        frames
            .take(depth)
            .skip(1)
            .rev()
            .map(|(depth, callee)| (depth, callee.call))
    }

    fn unwinder_word(&mut self, exception: &Value, position: u32) -> Flow<u64> {
        let width = self.pointer_width();
        let offset = CLASS_SIZE + position * width / 8;
        let word = self.load(&self.algebra().offset_by(exception, offset.into()), width)?;
        self.split_word(&word, ForkCause::Call)
    }
}
