//! Tells an assumption that prunes some inputs from one that no input gets past.
//!
//! An assumption is known by its place: the call, with the calls that led to it. It is *met* once
//! some path has got past it for good, which means that the path has ended in another way, or has
//! failed an assumption that it came to later. So one that holds only in the first rounds of a loop
//! is not met by those rounds. The first path to fail each unmet assumption is held back, and is
//! reported if that assumption is still unmet when no path is left.
//!
//! Invariant: a place depends only on the program, so it means the same to every worker and to every
//! part of a run.

use klee_checkpoint::digest;
use klee_ir::{FunctionId, Pc};
use smallvec::SmallVec;

use super::Machine;
use crate::state::AssumptionPlace;

/// Names the `klee_assume` that the path is at. Recursion adds nothing to the name, since an
/// assumption that bounds its depth is never met at the deepest call.
pub(crate) fn assumption_place(machine: &mut Machine) -> AssumptionPlace {
    let positions = machine.state.thread().positions();
    let positions: SmallVec<[_; 16]> = positions.map(|(it, pc)| (it.function, pc)).collect();
    let mut calls = SmallVec::<[(FunctionId, Pc); 16]>::new();
    for (function, pc) in positions.into_iter().rev() {
        let earlier = calls.iter().position(|(caller, _)| *caller == function);
        calls.truncate(earlier.unwrap_or(calls.len()));
        calls.push((function, pc));
    }
    let digests = calls.into_iter().map(|(_, pc)| source_digest(machine, pc));
    let bytes: SmallVec<[u8; 128]> = digests.flat_map(u64::to_le_bytes).collect();
    AssumptionPlace::Call(digest(&bytes))
}

/// An optimiser may copy a call into each arm of its condition, and inline it into several
/// callers. The source tells which copies are the same call.
fn source_digest(machine: &mut Machine, pc: Pc) -> u64 {
    let program = machine.program();
    let find = || {
        let site = program.site_at(pc);
        let body = program.functions[site.function].body.as_ref();
        let name = match site.location {
            None => format!("{pc:?}"),
            Some(_) if body.is_some_and(|body| body.is_optimised && !body.is_library) => {
                format!("{:?}", program.source_frames(program.code_sites[pc]))
            }
            Some(location) => format!("{location:?}"),
        };
        digest(name.as_bytes())
    };
    *machine.local.source_digests.entry(pc).or_insert_with(find)
}

/// The path goes on after the `klee_assume` that it is at.
pub(super) fn pass_assumption(machine: &mut Machine) {
    let place = assumption_place(machine);
    if !(machine.state.record.met_assumptions.iter()).any(|met| *met == place) {
        machine
            .state
            .record
            .make_mut()
            .met_assumptions
            .push_back_mut(place);
    }
}
