//! Splits a path into one for each value of a few input bytes, once it has carried them through a
//! long computation. Plain numbers then run in the fast tier, where terms would grow with each step.
//!
//! Invariant: a value is replaced only by the one that it has for every input of the path.

use klee_expr::{InputSet, Term};
use klee_memory::{Piece, Value};

use super::{Machine, trial_schedule};
use crate::event::ForkCause;
use crate::stop::Flow;

/// The bytes are split after this many branches in a row on large terms over them alone.
const BRANCHES: u8 = 12;
const MOST_BYTES: u64 = 16;
/// Together they may have at most this many values, or the second number if they are the whole input.
/// No other fork then multiplies their paths.
const MOST_VALUES: usize = 1 << 14;
const MOST_VALUES_OF_ALL: usize = 1 << 16;

/// Called at a branch on `condition`. Gives whether the registers have changed.
pub(super) fn split_if_due(machine: &mut Machine, condition: &Term) -> Flow<bool> {
    if condition.is_small() || !machine.image.config.splits_few_values() {
        return Ok(false);
    }
    let process = &mut machine.state.process;
    let all = process.carried_bytes.union(&condition.borrow_inputs());
    (process.carried_bytes, process.carrying_branches) = match all.byte_count() <= MOST_BYTES {
        true => (all, process.carrying_branches.saturating_add(1)),
        false => Default::default(),
    };
    if process.carrying_branches < BRANCHES {
        return Ok(false);
    }
    let bytes = process.carried_bytes.clone();
    let most = match bytes.byte_count() >= machine.state.condition.inputs().total_size() {
        true => MOST_VALUES_OF_ALL,
        false => MOST_VALUES,
    };
    let are_few =
        machine.ask_oracle(|oracle, path, site| oracle.have_few_values(path, site, &bytes, most));
    // A loop that never ends is proved so once, and not after a long run for each value.
    if are_few && trial_schedule::call_first_trial(machine) {
        return Ok(false);
    }
    if are_few {
        for (array, index) in bytes.bytes() {
            machine.split(&machine.terms().read_at(array, index), ForkCause::GetValue)?;
        }
        replace_by_numbers(machine, &bytes);
    }
    machine.state.process.carried_bytes = InputSet::default();
    machine.state.process.carrying_branches = 0;
    Ok(are_few)
}

/// Replaces each value that depends on nothing but `bytes`, which the path has fixed.
fn replace_by_numbers(machine: &mut Machine, bytes: &InputSet) {
    let (terms, model) = (machine.terms(), machine.model().clone());
    let number_for = |value: &Value| {
        let term = value
            .as_term()
            .filter(|term| value.is_symbolic() && term.borrow_inputs().is_subset(bytes))?;
        Some(Value::from_bits(terms, model.evaluate(term)).with_marks(value.marks()))
    };
    let (thread, memory) = machine.state.process.thread_and_memory();
    let registers = (0..)
        .zip(&thread.registers)
        .filter_map(|(at, value)| Some((at, number_for(value)?)));
    for (position, number) in Vec::from_iter(registers) {
        thread.registers[position] = number;
    }
    let mut stores = Vec::new();
    for object in memory.live_objects().filter(|object| !object.is_read_only) {
        let pages = object.contents.written_ranges();
        for (at, piece) in
            pages.flat_map(|page| object.contents.pieces(page.start, page.end - page.start))
        {
            match piece {
                Piece::Value {
                    value,
                    size,
                    skip: 0,
                    length,
                } if length == size => {
                    stores
                        .extend(number_for(value).map(|number| (object.origin, at, size, number)));
                }
                Piece::Array {
                    array,
                    shadow: None,
                    index,
                    length,
                } if array.newest_write().is_none() => {
                    let fixed = (at..)
                        .zip(index..index + length)
                        .filter(|(_, index)| bytes.contains(array, *index));
                    stores.extend(fixed.map(|(at, index)| {
                        (
                            object.origin,
                            at,
                            1,
                            Value::Word(model.byte(array, index).into()),
                        )
                    }));
                }
                _ => {}
            }
        }
    }
    for (origin, offset, size, number) in stores {
        memory
            .object_mut(origin)
            .contents
            .store(offset, size, &number);
    }
}
