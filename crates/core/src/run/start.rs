//! Builds the state in which a program starts: its globals, arguments and environment.

use klee_ir::{Global, GlobalId};
use klee_memory::{Memory, Object, ObjectKind, Origin, Request, Status, Thread, Value};

use super::engine::Engine;
use crate::error::EngineError;
use crate::host::ChildProcess;
use crate::image::{initialise, out_of_reach};
use crate::state::{Mirror, State};

pub(crate) fn initial_state(
    engine: &Engine,
    arguments: &[Vec<u8>],
) -> Result<Box<State>, EngineError> {
    let mut memory = Memory::default();
    for (id, global) in engine.image.program.globals.iter_enumerated() {
        add_global(engine, &mut memory, id, global);
    }
    let (argv, envp) =
        string_vectors(engine, &mut memory, arguments).ok_or(EngineError::NoRoomForArguments)?;

    let entry = &engine.image.program.functions[engine.image.program.entry];
    let mut thread = Thread::new();
    thread.registers.extend(
        [Value::Word(arguments.len() as u64), argv, envp]
            .into_iter()
            .take(entry.params.len()),
    );
    thread.push_frame(
        engine.image.program.entry,
        entry.params.len(),
        entry.body.as_ref().expect("the entry is defined").registers,
    );
    let mut state = State::new(engine.knowledge.paths.new_initial_id(), thread, memory);
    copy_variables(engine, &mut state)?;
    Ok(Box::new(state))
}

fn add_global(engine: &Engine, memory: &mut Memory, id: GlobalId, global: &Global) {
    let request = Request {
        kind: ObjectKind::Global(id),
        ..Request::fixed(global.size)
    };
    let object = memory
        .add_global(global.address, request)
        .expect("a module has fewer than 2^30 globals");
    initialise(object, global, engine.image.program.pointer_width);
}

/// `argv` and `envp`. As on Linux they are one array, with a null after each.
fn string_vectors(
    engine: &Engine,
    memory: &mut Memory,
    arguments: &[Vec<u8>],
) -> Option<(Value, Value)> {
    let mut pointers = Vec::new();
    for argument in arguments {
        pointers.push(add_string(engine, memory, argument)?.pointer());
    }
    pointers.push(Value::ZERO);
    for (position, variable) in engine.image.environment.variables().iter().enumerate() {
        let object = add_string(engine, memory, &variable.entry)?;
        object.watch_from(variable.value_offset);
        if position == 0 {
            engine.image.environment.set_first_object(object.origin);
        }
        pointers.push(object.pointer());
        memory.skip_heap_addresses(variable.room - variable.entry.len() as u64);
    }
    pointers.push(Value::ZERO);
    // An empty auxiliary vector, which a C library looks for after the environment.
    pointers.extend([Value::ZERO, Value::ZERO]);
    let size = engine.image.program.pointer_width / 8;
    let vector = memory.allocate(
        &engine.image.regions,
        Request::fixed(pointers.len() as u64 * u64::from(size)),
    )?;
    for (offset, pointer) in (0..).step_by(size as usize).zip(&pointers) {
        vector.contents.store(offset, size, pointer);
    }
    let envp = engine.image.algebra.offset_by(
        &vector.pointer(),
        (arguments.len() as i64 + 1) * i64::from(size),
    );
    Some((vector.pointer(), envp))
}

fn add_string<'a>(engine: &Engine, memory: &'a mut Memory, text: &[u8]) -> Option<&'a mut Object> {
    let object = memory.allocate(&engine.image.regions, Request::fixed(text.len() as u64 + 1))?;
    object.contents.store_bytes(0, text);
    Some(object)
}

/// Gives the variables that the module only declares the values that they have in the host.
pub(crate) fn copy_variables(engine: &Engine, state: &mut State) -> Result<(), EngineError> {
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
