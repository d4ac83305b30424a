//! Addresses and lengths that are symbolic, but that the path has left only one value.
//!
//! Invariant: these are short cuts. A value that is not seen to be pinned stays symbolic, which is
//! slower and just as right, so no query here is given much effort.

use klee_expr::Term;
use klee_memory::Value;
use klee_solver::{Answer, Effort};

use super::Machine;
use crate::stop::Flow;

/// A computation on more bytes is hardly ever pinned, and evaluating it in each round of the loop
/// that extends it would take quadratic time.
const MOST_BYTES: u64 = 256;

fn term_worth_a_look(value: &Value) -> Option<&Term> {
    let term = value.as_term().filter(|_| value.is_symbolic())?;
    (term.is_small() || term.borrow_inputs().byte_count() <= MOST_BYTES).then_some(term)
}

/// The value, made concrete if it takes no query to see that it is pinned.
pub(super) fn evidently_pinned(machine: &mut Machine, value: Value) -> Value {
    let Some(term) = term_worth_a_look(&value) else {
        return value;
    };
    let (example, is_example) = machine.example_of(term);
    if machine
        .state
        .condition
        .constraints()
        .implies_syntactically(&is_example)
        == Some(true)
    {
        return Value::from_bits(machine.terms(), example).with_marks(value.marks());
    }
    machine.evidently_unique(&value).unwrap_or(value)
}

/// Gives the value, made concrete if a brief query shows that it is pinned.
pub(super) fn pinned(machine: &mut Machine, value: Value) -> Flow<Value> {
    let value = evidently_pinned(machine, value);
    let Some(term) = term_worth_a_look(&value) else {
        return Ok(value);
    };
    let (example, is_example) = machine.example_of(term);
    let is_other = machine.terms().not(&is_example);
    Ok(match machine.satisfy_within(&is_other, Effort::Brief)? {
        Some(Answer::Unsat) => Value::from_bits(machine.terms(), example).with_marks(value.marks()),
        _ => value,
    })
}
