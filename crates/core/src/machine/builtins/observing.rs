//! What lets a harness look at the memory that a function has left, without faults of its own
//! (`runtime/harness/compare.c`).

use klee_basic::BinaryOp;
use klee_memory::{Object, ObjectKind, Provenance, Value};

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::machine::{Machine, memory};
use crate::stop::Flow;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_bytes_before"], 1, |machine, args| {
        Ok(args.result(extent(machine, args)?.0))
    }),
    Builtin::new(&["__klee_bytes_from"], 1, |machine, args| {
        Ok(args.result(extent(machine, args)?.1))
    }),
    Builtin::new(&["__klee_is_on_heap"], 1, |machine, args| {
        let pointer = memory::settle(machine, &args.get(0))?;
        let object = live_object(machine, &pointer);
        let is_on_heap = object.is_some_and(|it| matches!(it.kind, ObjectKind::Heap(_)));
        Ok(args.result(Value::Word(is_on_heap.into())))
    }),
    Builtin::new(&["__klee_stored_bits"], 2, |machine, args| {
        let (value, width) = load(machine, args)?;
        Ok(Returned::Value(value.bare(), width))
    }),
    Builtin::new(&["__klee_unset_bits"], 2, |machine, args| {
        let (value, width) = load(machine, args)?;
        Ok(Returned::Value(
            machine.algebra().shadow(&value, width),
            width,
        ))
    }),
];

fn live_object<'m>(machine: &'m Machine, pointer: &Value) -> Option<&'m Object> {
    let objects = &machine.state.process.memory;
    let object = match pointer.provenance() {
        Provenance::Object(origin) => objects.get(origin),
        _ => pointer
            .word()
            .and_then(|address| objects.at_address(address)),
    };
    object.filter(|object| object.is_live())
}

/// The bytes of a live object before the pointer, and from it on. Both are zero if it is in none.
fn extent(machine: &mut Machine, args: &Arguments) -> Flow<(Value, Value)> {
    let pointer = memory::settle(machine, &args.get(0))?;
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let Some(object) = live_object(machine, &pointer) else {
        return Ok((Value::ZERO, Value::ZERO));
    };
    let before = memory::offset_in(machine, object, &pointer);
    let rest = algebra.binary(BinaryOp::Sub, width, &object.size(), &before);
    let is_inside = memory::fits(machine, object, &pointer, &Value::Word(1));
    Ok(match machine.decide_on(&is_inside, ForkCause::Check)? {
        true => (before, rest),
        false => (Value::ZERO, Value::ZERO),
    })
}

/// Reads up to eight bytes.
fn load(machine: &mut Machine, args: &Arguments) -> Flow<(Value, u32)> {
    let size = machine.split_word(&args.get(1), ForkCause::MemoryAccess)?;
    let width = 8 * size.clamp(1, 8) as u32;
    Ok((memory::load(machine, &args.get(0), width)?, width))
}
