//! The C library's way to the console, and to the text of floats (`runtime/libc/engine.h`).

use klee_expr::Term;
use klee_memory::{Access, Value};

use super::declaration::{Arguments, Builtin, Returned};
use crate::event::ForkCause;
use crate::machine::{Machine, memory, output};
use crate::printing::{Field, Piece, Stream, format_float};
use crate::stop::Flow;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_print"], 3, |machine, args| {
        let count = machine.split_word(&args.get(2), ForkCause::MemoryAccess)?;
        let piece = output::slice_of(
            machine,
            &args.get(1),
            count,
            &Value::ZERO,
            &Value::Word(count),
        )?;
        print(machine, args, piece)
    }),
    Builtin::new(&["__klee_print_slice"], 5, |machine, args| {
        let count = machine.split_word(&args.get(2), ForkCause::MemoryAccess)?;
        let piece = output::slice_of(machine, &args.get(1), count, &args.get(3), &args.get(4))?;
        print(machine, args, piece)
    }),
    Builtin::new(&["__klee_print_repeated"], 3, |machine, args| {
        let byte = output::printable(machine, &args.resized(1, 8), 8)?;
        let times = output::printable(machine, &args.resized(2, 64), 64)?;
        print(machine, args, Piece::Repeated { byte, times })
    }),
    Builtin::new(&["__klee_print_float"], 4, |machine, args| {
        let (field, bits) = float_operands(machine, args, 1)?;
        print(machine, args, Piece::Float { field, bits })
    }),
    Builtin::new(&["__klee_format_float"], 6, store_float),
    Builtin::new(&["__klee_fix_digit"], 1, |machine, args| {
        let digit = machine.concretize(&args.resized(0, 32), "text of a float")?;
        Ok(Returned::Value(digit, 32))
    }),
];

fn print(machine: &mut Machine, args: &Arguments, piece: Piece) -> Flow<Returned> {
    let stream = match machine.split_word(&args.resized(0, 32), ForkCause::Call)? {
        1 => Stream::Output,
        _ => Stream::Error,
    };
    output::print(machine, stream, piece);
    Ok(Returned::Nothing)
}

/// Reads the arguments `field`, `value` and `size`, which start at position `first`.
fn float_operands(
    machine: &mut Machine,
    args: &Arguments,
    first: usize,
) -> Flow<([Term; 4], Term)> {
    let field = memory::load(machine, &args.get(first), 128)?;
    let field = output::printable(machine, &field, 128)?;
    let width = if machine.example_word(&args.get(first + 2)) == 8 {
        64
    } else {
        80
    };
    let bits = memory::load(machine, &args.get(first + 1), width)?;
    let members = [0, 32, 64, 96].map(|offset| machine.terms().extract(&field, offset, 32));
    Ok((members, output::printable(machine, &bits, width)?))
}

fn store_float(machine: &mut Machine, args: &Arguments) -> Flow<Returned> {
    let (field, bits) = float_operands(machine, args, 0)?;
    let buffer = memory::resolve(machine, &args.get(4), &args.get(5), Access::Write)?;
    // The conversion and the flags have few values, so each gets its own path.
    let (choices, amounts) = field.split_at(2);
    for choice in choices {
        machine.split_word(&choice.clone().into(), ForkCause::Call)?;
    }
    for operand in amounts.iter().chain([&bits]) {
        machine.concretize(&operand.clone().into(), "text of a float")?;
    }
    let model = machine.model();
    let field = Field::new(field.map(|member| model.evaluate(&member).low_u64() as u32));
    let text = format_float(field, &model.evaluate(&bits));
    let (offset, capacity) = (
        machine.example_word(&args.get(3)),
        machine.example_word(&args.get(5)),
    );

    let algebra = machine.algebra();
    let contents = &mut machine
        .state
        .process
        .memory
        .object_mut(buffer.origin)
        .contents;
    for (index, byte) in (0..capacity).zip(text.bytes_from(offset)) {
        contents.write(
            algebra,
            &buffer.offset.advanced(algebra, index),
            1,
            &Value::Word(byte.into()),
        );
    }
    Ok(Returned::word(text.length()))
}
