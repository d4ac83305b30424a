//! Each thread's `errno`, which is an object from its first use on.

use klee_memory::{Blank, ObjectKind, Origin, Value};

use super::{Machine, memory};
use crate::stop::Flow;

pub(super) fn errno_object(machine: &mut Machine) -> Flow<Origin> {
    if let Some(origin) = machine.state.thread().errno {
        return Ok(origin);
    }
    let origin = memory::allocate(machine, ObjectKind::Static, 4.into(), 4, Blank::Zero)?.origin;
    machine.state.thread_mut().errno = Some(origin);
    Ok(origin)
}

pub(super) fn errno(machine: &mut Machine) -> Flow<Value> {
    let origin = errno_object(machine)?;
    Ok(machine
        .state
        .process
        .memory
        .object(origin)
        .contents
        .load(machine.algebra(), 0, 4))
}

pub(super) fn set_errno(machine: &mut Machine, error: i32) -> Flow {
    let origin = errno_object(machine)?;
    machine
        .state
        .process
        .memory
        .object_mut(origin)
        .contents
        .store_bytes(0, &error.to_le_bytes());
    Ok(())
}
