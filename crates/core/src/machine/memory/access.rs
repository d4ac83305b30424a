//! Loads and stores of one value, and the reading of strings.

use klee_basic::Width;
use klee_memory::{Access, Value};

use super::resolve::{self, Place};
use crate::machine::Machine;
use crate::stop::{Fault, Flow};

/// Reads `width` bits, rounded up to whole bytes.
pub(crate) fn load(machine: &mut Machine, pointer: &Value, width: Width) -> Flow<Value> {
    let place = resolve::resolve(
        machine,
        pointer,
        &Value::Word(width.div_ceil(8).into()),
        Access::Read,
    )?;
    Ok(load_from(machine, &place, width))
}

pub(crate) fn load_from(machine: &Machine, place: &Place, width: Width) -> Value {
    let size = width.div_ceil(8);
    let contents = &machine.state.process.memory.object(place.origin).contents;
    let bytes = if machine.semantics().expand_tables {
        contents.read_as_choice(machine.algebra(), &place.offset, size)
    } else {
        contents.read(machine.algebra(), &place.offset, size)
    };
    machine.algebra().resize(&bytes, 8 * size, width, false)
}

/// Writes `width` bits, zero-extended to whole bytes.
pub(crate) fn store(machine: &mut Machine, pointer: &Value, width: Width, value: &Value) -> Flow {
    let place = resolve::resolve(
        machine,
        pointer,
        &Value::Word(width.div_ceil(8).into()),
        Access::Write,
    )?;
    store_to(machine, &place, width, value);
    Ok(())
}

pub(crate) fn store_to(machine: &mut Machine, place: &Place, width: Width, value: &Value) {
    let (algebra, size) = (machine.algebra(), width.div_ceil(8));
    let bytes = algebra.resize(value, width, 8 * size, false);
    machine
        .state
        .process
        .memory
        .object_mut(place.origin)
        .contents
        .write(algebra, &place.offset, size, &bytes);
}

/// Reads a name or a message for one of the engine's functions. Symbolic characters take the
/// model's values.
pub(crate) fn read_text(machine: &mut Machine, pointer: &Value) -> Flow<Vec<u8>> {
    let pointer = resolve::settle(machine, pointer)?;
    let Some(address) = machine.unique(&pointer)?.and_then(|pointer| pointer.word()) else {
        return Err(
            Fault::user("Symbolic string pointer passed to one of the klee_ functions").into(),
        );
    };
    let Some(object) = machine
        .state
        .process
        .memory
        .at_address(address)
        .filter(|object| object.is_live())
    else {
        return Err(
            Fault::user("Invalid string pointer passed to one of the klee_ functions").into(),
        );
    };
    let mut text = Vec::new();
    for offset in address - object.address..machine.example_word(&object.size()) {
        match machine.example_word(&object.contents.load(machine.algebra(), offset, 1)) {
            0 => return Ok(text),
            byte => text.push(byte as u8),
        }
    }
    let warning = "String not terminated by \\0 passed to one of the klee_ functions";
    machine.warn_once(warning, warning);
    Ok(text)
}

/// Reads a C string as text for a message.
pub(crate) fn read_string(machine: &mut Machine, pointer: &Value) -> Flow<String> {
    Ok(String::from_utf8_lossy(&read_text(machine, pointer)?).into_owned())
}
