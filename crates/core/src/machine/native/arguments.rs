//! From registers of the IR to those of the host, and back.

use klee_basic::{BitVec, Width};
use klee_ir::{Call, Layout, Scalar, ScalarClass};
use klee_memory::{Access, ConcreteBytes, Value};
use klee_native::{Class, Results};

use crate::image::Binding;
use crate::machine::frames::Passed;
use crate::machine::host_memory::{self, Peer, Problem, Session};
use crate::machine::{Machine, memory};
use crate::stop::Flow;

fn class_of(scalar: Scalar) -> Class {
    match scalar.class {
        ScalarClass::Integer | ScalarClass::Pointer => Class::Integer,
        ScalarClass::Float if scalar.width == 80 => Class::X87,
        ScalarClass::Float | ScalarClass::Lane { .. } => Class::Vector,
    }
}

fn continues_vector(scalar: Scalar) -> bool {
    matches!(scalar.class, ScalarClass::Lane { index: 1.., .. })
}

pub(super) fn x87_results(call: &Call) -> usize {
    call.results
        .iter()
        .filter(|(_, scalar)| class_of(*scalar) == Class::X87)
        .count()
}

/// An argument that points to an external function gets the host's address of it.
pub(super) fn point_to_native_functions(
    machine: &Machine,
    session: &mut Session,
    args: &mut [Passed],
) -> Result<(), Problem> {
    let image = machine.image;
    for arg in args {
        if let Some(function) = arg
            .value
            .word()
            .and_then(|word| image.program.function_at(word))
            && matches!(image.bindings[function], Binding::External)
            && let Some(symbol) = (session.connection.process)
                .symbol(session.permit, &image.program.functions[function].name)?
        {
            arg.value = Value::Word(symbol.address);
        }
    }
    Ok(())
}

/// Lays out concrete arguments. Gives the images of those that are copied to the stack.
pub(super) fn export_arguments(
    machine: &mut Machine,
    args: &[Passed],
    call: &mut klee_native::Call,
) -> Flow<Vec<ConcreteBytes>> {
    let mut copies = Vec::new();
    for scalars in args.chunk_by(|_, next| continues_vector(next.form.scalar)) {
        let (first, frame) = (&scalars[0], &mut call.frame);
        if let Some(layout) = first.form.by_value {
            let image = image_by_value(machine, &first.value, layout)?;
            frame.push(
                Class::Memory {
                    align: layout.align as usize,
                },
                &image.bytes,
            );
            copies.push(image);
            continue;
        }
        let lanes = scalars
            .iter()
            .map(|lane| machine.example(&lane.value, lane.width()));
        let bits = lanes
            .reduce(|low, high| high.concat(&low))
            .expect("a chunk is not empty");
        let widened = bits.resize(bits.width().next_multiple_of(64), first.form.sign_extend);
        frame.push(class_of(first.form.scalar), &widened.to_le_bytes());
    }
    Ok(copies)
}

fn image_by_value(machine: &mut Machine, pointer: &Value, layout: Layout) -> Flow<ConcreteBytes> {
    let origin = memory::resolve(machine, pointer, &Value::Word(layout.size), Access::Read)?.origin;
    let object = machine.state.process.memory.object(origin);
    let offset = machine.example_word(pointer) - object.address;
    Ok(host_memory::image_of(
        machine,
        &object.contents,
        offset..offset + layout.size,
    ))
}

pub(super) fn import_results(
    machine: &mut Machine,
    peer: &mut Peer,
    call: &Call,
    registers: &mut Results,
) -> Result<Vec<(Value, Width)>, Problem> {
    let mut values = Vec::new();
    for scalars in call
        .results
        .chunk_by(|_, (_, next)| continues_vector(*next))
    {
        let first = scalars[0].1;
        let width = first.width * scalars.len() as Width;
        let bytes = registers
            .take(class_of(first), width.div_ceil(8) as usize)
            .ok_or_else(|| Problem::Failed("its result does not fit in registers".into()))?;
        let bits = BitVec::from_le_bytes(width, bytes);
        for offset in (0..width).step_by(first.width as usize) {
            let value = match Value::from_bits(machine.terms(), bits.extract(offset, first.width)) {
                // Small structures and `syscall` return pointers as integers.
                Value::Word(word)
                    if class_of(first) == Class::Integer && width == machine.pointer_width() =>
                {
                    host_memory::import_pointer(machine, peer, word)?
                        .map_or(Value::Word(word), |origin| Value::Pointer(origin, word))
                }
                value => value,
            };
            values.push((value, first.width));
        }
    }
    Ok(values)
}
