//! The faults that a generated harness does not hold against the function that it checks.
//!
//! Invariant: a fault is dropped only while the harness says so, and the harness states that as a
//! bound. A fault that may come from a wrong guess of the harness is a loss.

use klee_memory::Origin;

use crate::fault_kind::FaultKind;
use crate::image::Image;
use crate::state::State;
use crate::stop::{Detail, Fault, Stop};

/// The function of `klee/harness.h` that makes each block whose size is a guess.
const GUESSER: &str = "klee_guessed_block";

/// Whether the path runs a precondition, or the old one of two versions. An input on which that
/// faults is outside of what the run is about.
pub(crate) fn is_excusing(image: &Image, state: &State) -> bool {
    let flag = image
        .excusing_flag
        .and_then(|id| state.process.memory.get(Origin::of_global(id)));
    flag.is_some_and(|flag| flag.contents.load(&image.algebra, 0, 1).word() == Some(1))
}

/// What the path ends with in place of `stop`, if that is no fault of the function's.
pub(crate) fn excused(image: &Image, state: &State, stop: &Stop) -> Option<Stop> {
    let Stop::Fault(fault) = stop else {
        return None;
    };
    if fault.loss.is_some() {
        None
    } else if is_beyond_guess(image, state, fault) {
        let message = "the function uses a stand-in, or more of a block than the harness guessed; \
                       see --save-harness";
        Some(Fault::unsupported(message).into())
    } else {
        let is_certain = state.record.doubts.unconditional.is_none();
        (is_certain && is_excusing(image, state)).then_some(Stop::Silent)
    }
}

fn is_beyond_guess(image: &Image, state: &State, fault: &Fault) -> bool {
    let origin = match (&fault.attempt, &fault.detail) {
        (Some(attempt), _) => attempt.origin,
        (None, Detail::Address { origin, .. }) => *origin,
        (None, _) => None,
    };
    let object = origin.and_then(|origin| state.process.memory.get(origin));
    let made_at = object
        .filter(|it| it.is_live())
        .and_then(|it| it.allocated_at);
    let program = &image.program;
    fault.kind == FaultKind::Ptr
        && made_at.is_some_and(|pc| {
            program.functions[program.site_at(pc).function]
                .name
                .contains(GUESSER)
        })
}
