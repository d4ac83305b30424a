//! The builtins that end the run or leave frames: exits, `longjmp` and C++ exceptions.
//!
//! Invariant: a frame that the program names is looked for among the real ones before it is used.
//! The runtime knows a frame by its position plus one, and a landing pad by its call plus one.

use klee_ir::{Clause, Pc};

use super::Arguments;
use crate::calls::{self, callers};
use crate::frame;
use crate::guest::Guest;
use crate::interface::{Ending, Flow};
use crate::shim::ControlShim;

/// The size of the class that starts an exception. Its unwinder's words come one word after it.
const CLASS_SIZE: u64 = 8;

/// The runtime's `clause_kind`.
const END: u64 = 0;
const HANDLER: u64 = 1;
const ALLOWED: u64 = 2;
const VIOLATION: u64 = 3;

pub fn call(guest: &mut Guest, shim: ControlShim, [first, second, third, ..]: Arguments) -> Flow {
    let result = match shim {
        ControlShim::Exit => return Err(Ending::Exit),
        ControlShim::Reject => return Err(Ending::Rejected),
        ControlShim::Fault => return Err(Ending::Fault),
        ControlShim::Unwind => return unwind(guest, first),
        ControlShim::CheckExit => (!guest.is_in_fuzz_call).then_some(0),
        ControlShim::BeginFuzzCall | ControlShim::EndFuzzCall => {
            guest.is_in_fuzz_call = shim == ControlShim::BeginFuzzCall;
            Some(0)
        }
        ControlShim::SetJump => {
            let processor = &guest.processor;
            let place = (processor.frame as u64) << 32 | u64::from(processor.pc.raw());
            guest.memory.write_word(first, 8, place).map(|()| 0)
        }
        ControlShim::LongJump => long_jump(guest, first).map(|()| (second & 0xffff_ffff).max(1)),
        ControlShim::OuterLandingPad => outer_landing_pad(guest, first),
        ControlShim::LandingClause => landing_clause(guest, first, second, third),
    };
    calls::complete_call(guest, &[result.ok_or(Ending::Fault)?])
}

/// Leaves the guest at its call of `setjmp`.
fn long_jump(guest: &mut Guest, buffer: u64) -> Option<()> {
    let place = guest.memory.read_word(buffer, 8)?;
    let (position, call) = ((place >> 32) as usize, Pc::from_raw(place as u32));
    if position != guest.processor.frame {
        let caller = callers(guest).find(|caller| caller.frame == position)?;
        calls::return_to(guest, caller);
    }
    guest
        .body()
        .code
        .contains(&call)
        .then(|| guest.processor.pc = call)
}

fn outer_landing_pad(guest: &mut Guest, depth_pointer: u64) -> Option<u64> {
    let size = guest.memory.pointer_size();
    let depth = guest.memory.read_word(depth_pointer, size)?;
    let has_clauses = |call| {
        guest
            .program
            .landing_pad_of(call)
            .is_some_and(|(_, pad)| !pad.clauses.is_empty())
    };
    let found = callers(guest).find(|it| it.frame as u64 + 1 < depth && has_clauses(it.call));
    let Some(caller) = found else { return Some(0) };
    guest
        .memory
        .write_word(depth_pointer, size, caller.frame as u64 + 1)?;
    Some(u64::from(caller.call.raw()) + 1)
}

fn landing_clause(guest: &mut Guest, pad: u64, index: u64, clause: u64) -> Option<u64> {
    let (program, size) = (guest.program, guest.memory.pointer_size());
    let (_, pad) = program.landing_pad_of(Pc::from_raw((pad as u32).checked_sub(1)?))?;
    let mut entries = Vec::new();
    for clause in &pad.clauses {
        match clause {
            Clause::Catch {
                type_info,
                selector,
            } => entries.push((HANDLER, Some(*type_info), *selector)),
            Clause::Filter(types) => {
                entries.extend(types.iter().map(|allowed| (ALLOWED, Some(*allowed), 0)));
                entries.push((VIOLATION, None, -1));
            }
        }
    }
    let Some(&(kind, type_info, selector)) = entries.get(index as usize) else {
        return Some(END);
    };
    let type_info = type_info.map_or(0, |id| frame::constant_word(program, id));
    guest.memory.write_word(clause, size, type_info)?;
    guest
        .memory
        .write_word(clause.wrapping_add(size as u64), 4, selector as u64)?;
    Some(kind)
}

/// Leaves the running frame, and goes on at the next cleanup or at the handler.
pub fn unwind(guest: &mut Guest, exception: u64) -> Flow {
    let size = guest.memory.pointer_size();
    let word = |position: u64| {
        let address = exception.wrapping_add(CLASS_SIZE + position * size as u64);
        guest.memory.read_word(address, size).ok_or(Ending::Fault)
    };
    let (handler_depth, selector, program) = (word(1)?, word(2)?, guest.program);
    let landing = callers(guest).find_map(|caller| {
        let ((edge, pad), depth) = (
            program.landing_pad_of(caller.call)?,
            caller.frame as u64 + 1,
        );
        let is_handler = depth == handler_depth;
        (is_handler || depth > handler_depth && pad.is_cleanup)
            .then_some((caller, edge, pad, is_handler))
    });
    let (caller, edge, pad, is_handler) = landing.ok_or(Ending::Fault)?;
    calls::return_to(guest, caller);
    guest.set(pad.exception, exception);
    guest.set(
        pad.selector,
        if is_handler {
            selector & 0xffff_ffff
        } else {
            0
        },
    );
    guest.take(edge);
    Ok(())
}
