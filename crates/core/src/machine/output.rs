//! Adds what the program prints to its path.

use klee_basic::Width;
use klee_expr::Term;
use klee_memory::{Access, Value};

use super::poison::{self, Usage};
use super::{Machine, Mode, memory};
use crate::event::Event;
use crate::printing::{Piece, Stream};
use crate::stop::Flow;

pub(super) fn print(machine: &mut Machine, stream: Stream, piece: Piece) {
    if machine.mode != Mode::Path {
        return machine.notice(Event::Printed(stream, &[]));
    }
    let (wanted, printed) = (
        &machine.image.config.output,
        &mut machine.state.record.make_mut().printed,
    );
    let text = printed.add(stream, piece, wanted.program_output, wanted.shown_output);
    machine.notice(Event::Printed(stream, &text));
}

/// Keeps what a native call printed, for the path's finding.
pub(super) fn keep_output(machine: &mut Machine, output: &[Vec<u8>; 2]) {
    for text in output.iter().filter(|text| !text.is_empty()) {
        machine.state.record.make_mut().printed.keep(text);
    }
}

/// `length` bytes from `start` on, out of the `count` that `pointer` points to.
pub(super) fn slice_of(
    machine: &mut Machine,
    pointer: &Value,
    count: u64,
    start: &Value,
    length: &Value,
) -> Flow<Piece> {
    if count == 0 {
        return Ok(Piece::Text(Vec::new()));
    }
    let place = memory::resolve(machine, pointer, &Value::Word(count), Access::Read)?;
    let (algebra, width) = (machine.algebra(), machine.pointer_width());
    let contents = &machine.state.process.memory.object(place.origin).contents;
    let read = |index| contents.read(algebra, &place.offset.advanced(algebra, index), 1);
    let bytes: Vec<_> = (0..count).map(read).collect();
    if length.word() == Some(count) {
        let plain = |byte: &Value| {
            byte.word()
                .filter(|_| !byte.has_marks())
                .map(|byte| byte as u8)
        };
        if let Some(text) = bytes.iter().map(plain).collect() {
            return Ok(Piece::Text(text));
        }
    }
    Ok(Piece::Slice {
        bytes: bytes
            .iter()
            .map(|byte| printable(machine, byte, 8))
            .collect::<Flow<_>>()?,
        start: printable(machine, start, width)?,
        length: printable(machine, length, width)?,
    })
}

pub(super) fn printable(machine: &mut Machine, value: &Value, width: Width) -> Flow<Term> {
    poison::require_defined(machine, value, Usage::Output)?;
    Ok(value.term(machine.terms(), width))
}
