//! Gives a program's first state the variables that it takes from the host's libraries.

use klee_memory::{Origin, Status};

use super::engine::Engine;
use crate::error::EngineError;
use crate::host::ChildProcess;
use crate::image::out_of_reach;
use crate::state::{self, Mirror, State};

pub(super) fn initial_state(
    engine: &Engine,
    arguments: &[Vec<u8>],
) -> Result<Box<State>, EngineError> {
    let state = state::initial_state(
        &engine.image,
        engine.knowledge.paths.new_initial_id(),
        arguments,
    );
    let mut state = Box::new(state.ok_or(EngineError::NoRoomForArguments)?);
    copy_variables(engine, &mut state)?;
    Ok(state)
}

/// Gives the variables that the module only declares the values that they have in the host.
fn copy_variables(engine: &Engine, state: &mut State) -> Result<(), EngineError> {
    let mut process: Option<ChildProcess> = None;
    for (id, global) in engine.image.program.globals.iter_enumerated() {
        if global.initialiser.is_some() {
            continue;
        }
        let origin = Origin::of_global(id);
        if global.name != "__dso_handle" && out_of_reach(&engine.image, &global.name).is_some() {
            // Only a path that uses it has to end.
            state
                .process
                .memory
                .object_mut(origin)
                .set_status(Status::OutOfScope);
            continue;
        }
        // The linker defines it, and only its address matters.
        if global.name == "__dso_handle" {
            continue;
        }
        let process = match &mut process {
            Some(process) => process,
            None => process.insert(engine.host.spawn().map_err(EngineError::Native)?),
        };
        let found = process
            .variable(&global.name, global.size)
            .map_err(EngineError::Native)?;
        let (host_address, bytes) =
            found.ok_or_else(|| EngineError::UndefinedVariable(global.name.clone()))?;
        let contents = &mut state.process.memory.object_mut(origin).contents;
        contents.store_bytes(0, &bytes);
        let mirror = Mirror {
            host_address,
            exchanged: contents.clone(),
        };
        state
            .process
            .extras
            .make_mut()
            .native
            .mirrors
            .insert_mut(origin, mirror);
    }
    Ok(())
}
