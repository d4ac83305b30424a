//! Making and leaving frames, for the calls and returns that compiled code does not do itself.

use klee_basic::word;
use klee_ir::{Argument, Call, FunctionId, Inst, Pc};

use crate::frame;
use crate::guest::Guest;
use crate::interface::{Ending, Flow};

/// A frame that waits at a call.
#[derive(Clone, Copy)]
pub struct Caller {
    pub frame: usize,
    pub call: Pc,
    /// The top of the program's stack at that call.
    stack_top: u64,
}

pub fn pending_call<'a>(guest: &Guest<'a>) -> Flow<&'a Call> {
    match &guest.program.code[guest.processor.pc] {
        Inst::Call(call) => Ok(call),
        _ => Err(Ending::Fault),
    }
}

/// Gives an argument as a parameter of `width` bits gets it.
pub fn coerced(guest: &mut Guest, argument: &Argument, width: u32) -> u64 {
    if argument.scalar.width == width {
        return guest.word(argument.value);
    }
    let bits = guest.bits(argument.value, argument.scalar.width);
    guest.word_of(bits.resize(width, argument.sign_extend))
}

/// Makes a frame for a defined function above the running one, which is at its call.
pub fn push_frame(guest: &mut Guest, function: FunctionId, parameters: &[u64]) -> Flow {
    let (call, position) = (
        guest.processor.pc,
        guest.processor.frame + frame::size(guest.body()),
    );
    if !guest.processor.has_room_for_frame_at(position) {
        return Err(Ending::Fault);
    }
    let return_address = guest.code.return_address(call);
    begin_frame(guest, position, function, parameters)?;
    *guest.header(frame::RETURN_ADDRESS) = return_address;
    *guest.header(frame::CALL) = call.raw().into();
    Ok(())
}

pub fn begin_frame(
    guest: &mut Guest,
    position: usize,
    function: FunctionId,
    parameters: &[u64],
) -> Flow {
    let program = guest.program;
    let body = program.functions[function]
        .body
        .as_ref()
        .ok_or(Ending::Unsupported)?;
    guest.code.compile(program, function, body)?;
    guest.processor.frame = position;
    *guest.header(frame::STACK_MARK) = guest.processor.stack_top;
    for (register, word) in parameters.iter().enumerate().take(body.registers as usize) {
        guest.set(register.into(), *word);
    }
    guest.take(body.entry);
    Ok(())
}

/// Gives the frames below the running one, innermost first.
pub fn callers<'b>(guest: &'b Guest) -> impl Iterator<Item = Caller> + 'b {
    let caller_of = |position: usize| {
        let header = &guest.processor.frames[position..];
        let call = (position > 0).then(|| Pc::from_raw(header[frame::CALL] as u32))?;
        Some(Caller {
            frame: position - frame::size(frame::body_at(guest.program, call)),
            call,
            stack_top: header[frame::STACK_MARK],
        })
    };
    std::iter::successors(caller_of(guest.processor.frame), move |it| {
        caller_of(it.frame)
    })
}

/// Drops all frames above the caller's, and leaves it at its call.
pub fn return_to(guest: &mut Guest, caller: Caller) {
    let processor = &mut guest.processor;
    (processor.frame, processor.pc) = (caller.frame, caller.call);
    processor.stack_top = caller.stack_top;
}

/// Gives the pending call its results, and goes on after it.
pub fn complete_call(guest: &mut Guest, results: &[u64]) -> Flow {
    let call = pending_call(guest)?;
    for ((register, scalar), result) in call.results.iter().zip(results) {
        guest.set(*register, result & word::mask(scalar.width));
    }
    guest.take(call.next);
    Ok(())
}
