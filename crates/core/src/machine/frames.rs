//! Moving on within a frame: along an edge, which counts its instructions, or past a call.

use klee_basic::{BitVec, Width};
use klee_ir::{Argument, Call, EdgeId, Inst};
use klee_memory::Value;

use super::{Machine, Mode};
use crate::event::Event;

pub(super) fn count_instructions(machine: &mut Machine, count: u64) {
    machine.local.counters.instructions += count;
    machine.state.process.instructions += count;
}

pub(super) fn take_edge(machine: &mut Machine, edge: EdgeId) {
    if machine.mode != Mode::Path {
        machine.state.search.last_edge = Some(edge);
        machine.state.thread_mut().pc = machine.image.program.edges[edge].target;
        return;
    }
    if machine.image.is_watched {
        machine.notice(Event::EdgeTaken(edge));
    }
    let counter = &mut machine.local.counters.edges[edge.index()];
    counter.taken += 1;
    let (is_first, instructions) = (counter.taken == 1, counter.instructions);
    count_instructions(machine, instructions.into());
    machine.state.thread_mut().pc = machine.image.program.edges[edge].target;
    if is_first && let Some(sites) = machine.coverage.cover(machine.program(), edge) {
        machine.state.search.has_covered_new = true;
        machine.state.search.last_new_coverage = machine.state.process.instructions;
        if machine.image.config.output.coverage {
            machine.state.record.make_mut().covered_sites.extend(sites);
        }
    }
}

/// An argument as the caller passes it.
pub(crate) struct Passed<'a> {
    pub value: Value,
    pub form: &'a Argument,
}

impl Passed<'_> {
    pub fn width(&self) -> Width {
        self.form.scalar.width
    }
}

/// The call that the path is at.
pub(super) fn pending_call<'a>(machine: &Machine<'a>) -> &'a Call {
    match &machine.image.program.code[machine.state.pc()] {
        Inst::Call(call) => call,
        _ => unreachable!("frames and builtins are entered by calls"),
    }
}

/// Gives the pending call its results and goes on after it. As in machine registers, results
/// of another shape are cut from the same bits, and missing ones are unspecified.
pub(super) fn complete_call(machine: &mut Machine, values: &[(Value, Width)]) {
    let (algebra, call) = (machine.algebra(), pending_call(machine));
    if values.len() == call.results.len() {
        for ((value, width), (register, scalar)) in values.iter().zip(&call.results) {
            machine.set(
                *register,
                algebra.resize(value, *width, scalar.width, false),
            );
        }
    } else if !call.results.is_empty() {
        let wanted: Width = call.results.iter().map(|(_, scalar)| scalar.width).sum();
        let padding = (
            Value::from_bits(&algebra.terms, BitVec::zero(wanted)),
            wanted,
        );
        let width = values.iter().map(|(_, width)| width).sum::<Width>() + wanted;
        let bits = algebra.concat(values.iter().cloned().chain([padding]));
        let mut offset = 0;
        for (register, scalar) in &call.results {
            machine.set(
                *register,
                algebra.extract(&bits, width, offset, scalar.width),
            );
            offset += scalar.width;
        }
    }
    take_edge(machine, call.next);
}
