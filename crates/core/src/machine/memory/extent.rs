//! Where a pointer lies in relation to an object, as a value that may be symbolic.

use klee_basic::{BinaryOp, CompareOp};
use klee_memory::{Marks, Object, Value};

use crate::machine::Machine;

pub(crate) fn offset_in(machine: &Machine, object: &Object, pointer: &Value) -> Value {
    let offset = machine.algebra().binary(
        BinaryOp::Sub,
        machine.pointer_width(),
        pointer,
        &Value::Word(object.address),
    );
    offset.with_marks(Marks::default())
}

/// Whether the `size` bytes at `pointer` lie in `object`.
pub(crate) fn fits(machine: &Machine, object: &Object, pointer: &Value, size: &Value) -> Value {
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let is_small_enough = algebra.compare(CompareOp::Ule, width, size, &object.size());
    let last_offset = algebra.binary(BinaryOp::Sub, width, &object.size(), size);
    let starts_early_enough = algebra.compare(
        CompareOp::Ule,
        width,
        &offset_in(machine, object, pointer),
        &last_offset,
    );
    algebra.binary(BinaryOp::And, 1, &is_small_enough, &starts_early_enough)
}
