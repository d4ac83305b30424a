//! Volatile reads of memory-mapped registers, each of which is a new input.
//!
//! The loader adds the calls. A register is any part of an object that `klee_define_fixed_object`
//! has made.

use klee_ir::Inst;
use klee_memory::{Access, Offset, Value};

use super::declaration::{Arguments, Builtin, Returned};
use super::symbolic::{new_input, new_integer};
use crate::machine::Machine;
use crate::machine::memory::{self, Place};
use crate::stop::Flow;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_volatile_read"], 2, read),
    Builtin::new(&["__klee_volatile_copy"], 2, |machine, args| {
        if let Some((place, name)) = register_at(machine, &args.get(0), &args.get(1))? {
            let length = memory::length_of(machine, &args.get(1))?;
            let input = new_input(machine, name, &length)?;
            memory::transfer(machine, &place, &input, &Offset::Fixed(0), &length)?;
        }
        Ok(Returned::Nothing)
    }),
];

/// The input is not stored, so the state after a round of a polling loop is the one before it.
fn read(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (stored, width) = (&args.passed[1].value, args.passed[1].width());
    let size = width.div_ceil(8);
    Ok(
        match register_at(machine, &args.get(0), &Value::Word(size.into()))? {
            Some((_, name)) => Returned::Value(new_integer(machine, name, 8 * size)?, 8 * size),
            None => Returned::Value(stored.clone(), width),
        },
    )
}

/// The register's place, and the name of its input.
fn register_at(
    machine: &mut Machine,
    pointer: &Value,
    size: &Value,
) -> Flow<Option<(Place, Vec<u8>)>> {
    let place = memory::resolve(machine, pointer, size, Access::Read)?;
    let (program, object) = (
        &machine.image.program,
        machine.state.process.memory.object(place.origin),
    );
    let maker = object
        .allocated_at
        .map(|pc| &program.code[pc])
        .and_then(Inst::direct_callee);
    if maker.is_none_or(|maker| program.functions[maker].name != "klee_define_fixed_object") {
        return Ok(None);
    }
    let name = match pointer.word() {
        Some(address) => format!("register {address:#x}"),
        None => format!("register from {:#x} on", object.address),
    };
    Ok(Some((place, name.into_bytes())))
}
