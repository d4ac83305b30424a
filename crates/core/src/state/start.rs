//! Builds the state in which a program starts: its globals, arguments and environment.

use klee_ir::{Global, GlobalId};
use klee_memory::{Memory, Object, ObjectKind, Request, Thread, Value};

use super::State;
use crate::image::{Image, initialise};

/// Gives `None` if the arguments do not fit in the heap.
pub(crate) fn initial_state(image: &Image, id: u64, arguments: &[Vec<u8>]) -> Option<State> {
    let mut memory = Memory::default();
    for (id, global) in image.program.globals.iter_enumerated() {
        add_global(image, &mut memory, id, global);
    }
    let (argv, envp) = string_vectors(image, &mut memory, arguments)?;

    let entry = &image.program.functions[image.program.entry];
    let mut thread = Thread::default();
    thread.registers.extend(
        [Value::Word(arguments.len() as u64), argv, envp]
            .into_iter()
            .take(entry.params.len()),
    );
    thread.push_frame(
        image.program.entry,
        entry.params.len(),
        entry.body.as_ref().expect("the entry is defined").registers,
    );
    Some(State::new(id, thread, memory))
}

fn add_global(image: &Image, memory: &mut Memory, id: GlobalId, global: &Global) {
    let request = Request {
        kind: ObjectKind::Global(id),
        ..Request::fixed(global.size)
    };
    let object = memory
        .add_global(global.address, request)
        .expect("a module has fewer than 2^30 globals");
    initialise(object, global, image.program.pointer_width);
}

/// `argv` and `envp`. As on Linux they are one array, with a null after each.
fn string_vectors(
    image: &Image,
    memory: &mut Memory,
    arguments: &[Vec<u8>],
) -> Option<(Value, Value)> {
    let mut pointers = Vec::new();
    for argument in arguments {
        pointers.push(add_string(image, memory, argument)?.pointer());
    }
    pointers.push(Value::ZERO);
    for (position, variable) in image.environment.variables().iter().enumerate() {
        let object = add_string(image, memory, &variable.entry)?;
        object.watch_from(variable.value_offset);
        if position == 0 {
            image.environment.set_first_object(object.origin);
        }
        pointers.push(object.pointer());
        memory.skip_heap_addresses(variable.room - variable.entry.len() as u64);
    }
    pointers.push(Value::ZERO);
    // An empty auxiliary vector, which a C library looks for after the environment.
    pointers.extend([Value::ZERO, Value::ZERO]);
    let size = image.program.pointer_width / 8;
    let vector = memory.allocate(
        &image.regions,
        Request::fixed(pointers.len() as u64 * u64::from(size)),
    )?;
    for (offset, pointer) in (0..).step_by(size as usize).zip(&pointers) {
        vector.contents.store(offset, size, pointer);
    }
    let envp = image.algebra.offset_by(
        &vector.pointer(),
        (arguments.len() as i64 + 1) * i64::from(size),
    );
    Some((vector.pointer(), envp))
}

fn add_string<'a>(image: &Image, memory: &'a mut Memory, text: &[u8]) -> Option<&'a mut Object> {
    let object = memory.allocate(&image.regions, Request::fixed(text.len() as u64 + 1))?;
    object.contents.store_bytes(0, text);
    Some(object)
}
