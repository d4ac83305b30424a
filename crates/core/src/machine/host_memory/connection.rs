//! Finds the process for a path's native calls.
//!
//! Invariant: if the process that a path has used dies, the summary says so.

use klee_memory::ObjectKind;
use klee_native::Failure;

use crate::machine::Machine;
use crate::oracle::Permit;
use crate::state::{Changes, LibraryState, SharedConnection};
use crate::summary::Loss;

pub(crate) fn connect(machine: &mut Machine, permit: &Permit) -> Result<SharedConnection, Failure> {
    let is_alive = |connection: &&SharedConnection| connection.lock().process.is_alive();
    if let Some(own) = &machine.state.process.extras.native.connection {
        if is_alive(&own) {
            return Ok(own.clone());
        }
        machine.lose(Loss::LeftOut(
            "state of native libraries lost in a restart".into(),
        ));
        forget_host_memory(machine);
        let native = &mut machine.state.process.extras.make_mut().native;
        native.changes = Changes::default();
        if native.has_library_state {
            native.library_state = LibraryState::LostInRestart;
        }
    }
    let connection = match machine.local.native.as_ref().filter(is_alive) {
        Some(workers) => workers.clone(),
        None => SharedConnection::new(machine.host.start_process(permit)?),
    };
    machine.local.native = Some(connection.clone());
    machine.state.process.extras.make_mut().native.connection = Some(connection.clone());
    Ok(connection)
}

/// The copies stay readable, but only variables are at the same place in the next process.
fn forget_host_memory(machine: &mut Machine) {
    let (memory, mirrors) = (
        &machine.state.process.memory,
        &machine.state.process.extras.native.mirrors,
    );
    let variables = mirrors
        .iter()
        .filter(|(origin, _)| matches!(memory.object(**origin).kind, ObjectKind::Global(_)))
        .map(|(origin, mirror)| (*origin, mirror.clone()));
    machine.state.process.extras.make_mut().native.mirrors = variables.collect();
}
