//! Builds the state in which a program starts: its globals, arguments and environment.

use klee_basic::Width;
use klee_ir::{Global, GlobalId};

use crate::engine::Engine;
use crate::error::EngineError;
use crate::executor::Executor;
use crate::memory::{Memory, Object, ObjectKind, Origin, Request};
use crate::native;
use crate::state::{State, Thread};
use crate::summary::Loss;
use crate::value::Value;

pub(crate) fn initial_state(
    engine: &Engine,
    arguments: &[Vec<u8>],
) -> Result<Box<State>, EngineError> {
    let mut memory = Memory::default();
    for (id, global) in engine.program.globals.iter_enumerated() {
        add_global(engine, &mut memory, id, global);
    }
    let (argv, envp) =
        string_vectors(engine, &mut memory, arguments).ok_or(EngineError::NoRoomForArguments)?;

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
) -> Option<(Value, Value)> {
    let mut pointers = Vec::new();
    for argument in arguments {
        pointers.push(add_string(engine, memory, argument)?.pointer());
    }
    pointers.push(Value::ZERO);
    for (position, variable) in engine.environment.variables().iter().enumerate() {
        let object = add_string(engine, memory, &variable.entry)?;
        object.watch_from(variable.value_offset);
        if position == 0 {
            engine.environment.set_first_object(object.origin);
        }
        pointers.push(object.pointer());
        memory.skip_heap_addresses(variable.room - variable.entry.len() as u64);
    }
    pointers.push(Value::ZERO);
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

fn add_string<'a>(engine: &Engine, memory: &'a mut Memory, text: &[u8]) -> Option<&'a mut Object> {
    let object = memory.allocate(&engine.regions, Request::fixed(text.len() as u64 + 1))?;
    object.contents.store_bytes(0, text);
    Some(object)
}

impl Executor<'_> {
    /// Notes an access to an object, in case it reaches a variable's value. `end` is the offset
    /// after the access, if that is concrete.
    #[inline]
    pub fn note_variable_access(&mut self, origin: Origin, end: Option<u64>) {
        let variable = self.engine.environment.variable_in(origin);
        let Some(variable) = variable.filter(|it| end.is_none_or(|end| end > it.value_offset))
        else {
            return;
        };
        variable.note_read();
        if variable.is_missing {
            self.lose(Loss::Approximated(format!(
                "variable {} read as empty: its value was not saved, and is unset or much longer now",
                variable.name().escape_ascii()
            )));
        }
    }
}
