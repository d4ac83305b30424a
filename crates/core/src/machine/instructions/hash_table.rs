//! Keeps hash tables concrete when their keys are symbolic.
//!
//! A pointer stored at a symbolic index makes every slot a choice, and each later look at a slot
//! then has to invert the hash. A fork for each slot does that once, and can wait.

use klee_basic::{BinaryOp, Width};
use klee_expr::{Kind, PostOrder, Term};
use klee_memory::{Access, Provenance, Value};

use crate::event::ForkCause;
use crate::machine::{Machine, memory};
use crate::stop::Flow;

/// A hash has this many steps that mix bits, among the first parts that are looked at.
const MIXING_STEPS: usize = 12;
const PARTS: usize = 256;
/// The size in bytes of the largest table that is treated so. A larger one is better off as an array
/// term.
const LARGEST_TABLE: u64 = 1 << 13;

/// Where to store `value`: at one address for each path, if `pointer` is a hashed slot.
pub(super) fn slot_for(
    machine: &mut Machine,
    value: &Value,
    width: Width,
    pointer: Value,
) -> Flow<Value> {
    let is_hashed_slot = pointer.as_term().is_some_and(|address| {
        let (least, most) = address.unsigned_bounds();
        matches!(value.provenance(), Provenance::Object(_))
            && most - least <= LARGEST_TABLE
            && is_hash(address)
    });
    if !is_hashed_slot {
        return Ok(pointer);
    }
    let pointer = memory::settle(machine, &pointer)?;
    // The slots that miss stay one path, whose test can then be one that fails natively.
    let size = Value::Word(width.div_ceil(8).into());
    memory::reach(machine, &pointer, &size, Access::Write)?;
    let address = machine.split_word(&pointer, ForkCause::ResolvePointer)?;
    Ok(Value::Word(address).with_marks(pointer.marks()))
}

fn is_hash(term: &Term) -> bool {
    let mixes =
        |part: &&Term| matches!(part.kind(), Kind::Binary(BinaryOp::Xor | BinaryOp::Mul, ..));
    PostOrder::new([term]).take(PARTS).filter(mixes).count() >= MIXING_STEPS
}
