//! Builds the state in which a program starts: its globals, arguments and environment.

use std::os::unix::ffi::OsStrExt;

use klee_basic::Width;
use klee_module::ir::{Global, GlobalId};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::memory::{Memory, Object, ObjectKind, Origin, Request};
use crate::native;
use crate::state::{State, Thread};
use crate::value::Value;

pub(crate) fn initial_state(
    engine: &Engine,
    arguments: &[Vec<u8>],
) -> Result<Box<State>, EngineError> {
    let mut memory = Memory::default();
    for (id, global) in engine.program.globals.iter_enumerated() {
        add_global(engine, &mut memory, id, global);
    }
    let environment: Vec<_> = engine
        .config
        .process
        .environment
        .iter()
        .map(|entry| entry.as_bytes().to_vec())
        .collect();
    let (argv, envp) = string_vectors(engine, &mut memory, arguments, &environment)
        .ok_or(EngineError::NoRoomForArguments)?;

    let entry = &engine.program.functions[engine.program.entry];
    let mut thread = Thread::new();
    thread.registers.extend(
        [Value::Word(arguments.len() as u64), argv, envp]
            .into_iter()
            .take(entry.params.len()),
    );
    thread.push_frame(
        engine.program.entry,
        entry.params.len(),
        entry.body.as_ref().expect("the entry is defined").registers,
    );
    let mut state = State::new(engine.ledger.new_initial_state_id(), thread, memory);
    native::copy_variables(engine, &mut state)?;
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
    initialise(object, global, engine.program.pointer_width);
}

/// Makes a zeroed object a copy of the global as the program starts with it.
pub(crate) fn initialise(object: &mut Object, global: &Global, pointer_width: Width) {
    object.is_read_only = global.is_constant;
    let Some(initialiser) = &global.initialiser else {
        return;
    };
    for (offset, bytes) in &initialiser.runs {
        object.contents.store_bytes(*offset, bytes);
    }
    for (offset, target) in &initialiser.pointers {
        object.contents.mark_pointer(
            *offset,
            (pointer_width / 8).into(),
            Origin::of_global(*target),
        );
    }
}

/// `argv` and `envp`. As on Linux they are one array, with a null after each.
fn string_vectors(
    engine: &Engine,
    memory: &mut Memory,
    arguments: &[Vec<u8>],
    environment: &[Vec<u8>],
) -> Option<(Value, Value)> {
    let mut pointers = Vec::new();
    for strings in [arguments, environment] {
        for string in strings {
            let object =
                memory.allocate(&engine.regions, Request::fixed(string.len() as u64 + 1))?;
            object.contents.store_bytes(0, string);
            pointers.push(object.pointer());
        }
        pointers.push(Value::ZERO);
    }
    // An empty auxiliary vector, which a C library looks for after the environment.
    pointers.extend([Value::ZERO, Value::ZERO]);
    let size = engine.program.pointer_width / 8;
    let vector = memory.allocate(
        &engine.regions,
        Request::fixed(pointers.len() as u64 * u64::from(size)),
    )?;
    for (offset, pointer) in (0..).step_by(size as usize).zip(&pointers) {
        vector.contents.store(offset, size, pointer);
    }
    let envp = engine.algebra.offset_by(
        &vector.pointer(),
        (arguments.len() as i64 + 1) * i64::from(size),
    );
    Some((vector.pointer(), envp))
}
