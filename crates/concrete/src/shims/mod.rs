//! Runs the [shims](Shim) that stand in for the engine's builtins.

mod control;
mod heap;
mod inputs;

use klee_ir::{Call, Function};

pub use self::control::unwind;
use crate::calls;
use crate::guest::Guest;
use crate::interface::{Ending, Flow};
use crate::memory::{ACCESSIBLE, place_of};
use crate::shim::Shim;

/// No builtin looks at more arguments than this. Those that a call leaves out are 0.
const MOST_ARGUMENTS: usize = 6;
type Arguments = [u64; MOST_ARGUMENTS];

/// A system call costs about as much as this many instructions.
const SYSTEM_FUEL: i64 = 4000;
/// AddressSanitizer poisons whole groups of this many bytes, but for the end of an object.
const GRANULE: usize = 8;

pub fn call(guest: &mut Guest, shim: Shim, function: &Function, call: &Call) -> Flow {
    let mut arguments = Arguments::default();
    for (word, argument) in arguments.iter_mut().zip(&call.args) {
        *word = guest.word(argument.value);
    }
    let ([first, second, third, fourth, ..], memory) = (arguments, &mut guest.memory);
    let result = match shim {
        Shim::Constant(word) => Some(word),
        Shim::Identity => Some(first),
        Shim::Heap(shim) => Some(heap::call(guest, shim, arguments)?),
        Shim::Input(shim) => Some(inputs::call(guest, shim, arguments)?),
        Shim::Control(shim) => return control::call(guest, shim, arguments),
        Shim::Copy => memory.copy(first, second, third).map(|()| first),
        Shim::Fill => (memory.writable(first, third))
            .map(|bytes| bytes.fill(second as u8))
            .map(|()| first),
        Shim::RequireReadable => memory.read(first, second).map(|_| 0),
        Shim::Poison(is_poisoned) => mark(guest, first, first.wrapping_add(second), is_poisoned),
        Shim::AnnotateContainer => {
            mark(guest, third.min(fourth), third.max(fourth), fourth < third)
        }
        Shim::LoadArrayCookie => memory.read_word(first, memory.pointer_size()),
        Shim::ErrnoLocation => Some(guest.errno),
        Shim::Errno => memory.read_word(guest.errno, 4),
        Shim::System => {
            guest.processor.fuel -= SYSTEM_FUEL;
            let has_input = guest.inputs.taken_bytes() > 0;
            let result = guest
                .system
                .call(&function.name, &arguments, memory, has_input);
            Some(result.ok_or(Ending::Unsupported)?)
        }
    };
    calls::complete_call(guest, &[result.ok_or(Ending::Fault)?])
}

/// Poisons a range, or makes it accessible. Only what is in use of the heap can be.
fn mark(guest: &mut Guest, start: u64, end: u64, is_poisoned: bool) -> Option<u64> {
    let (start, end) = (place_of(start), place_of(end));
    if start <= end && guest.memory.is_in_heap(start..end) {
        match is_poisoned {
            true => (guest.memory).set_rights(start..(end / GRANULE * GRANULE).max(start), 0),
            false => guest.memory.set_rights(start..end, ACCESSIBLE),
        }
    }
    Some(0)
}
