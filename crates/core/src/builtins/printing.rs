//! The C library's way to the console, and to the text of floats (`runtime/libc/engine.h`).

use klee_basic::Width;
use klee_expr::Term;

use super::{Arguments, Builtin, Returned};
use crate::config::ShownOutput;
use crate::executor::{Access, Executor, ForkCause};
use crate::interpreter::Usage;
use crate::printing::{Field, Piece, Stream, format_float};
use crate::stop::Flow;
use crate::value::Value;

pub(super) const BUILTINS: &[Builtin] = &[
    Builtin::new(&["__klee_print"], 3, |executor, args| {
        let count = executor.split_word(&args.get(2), ForkCause::MemoryAccess)?;
        let piece = executor.slice_of(&args.get(1), count, &Value::ZERO, &Value::Word(count))?;
        print(executor, args, piece)
    }),
    Builtin::new(&["__klee_print_slice"], 5, |executor, args| {
        let count = executor.split_word(&args.get(2), ForkCause::MemoryAccess)?;
        let piece = executor.slice_of(&args.get(1), count, &args.get(3), &args.get(4))?;
        print(executor, args, piece)
    }),
    Builtin::new(&["__klee_print_repeated"], 3, |executor, args| {
        let byte = executor.printable(&args.resized(1, 8), 8)?;
        let times = executor.printable(&args.resized(2, 64), 64)?;
        print(executor, args, Piece::Repeated { byte, times })
    }),
    Builtin::new(&["__klee_print_float"], 4, |executor, args| {
        let (field, bits) = float_operands(executor, args, 1)?;
        print(executor, args, Piece::Float { field, bits })
    }),
    Builtin::new(&["__klee_format_float"], 6, store_float),
    Builtin::new(&["__klee_fix_digit"], 1, |executor, args| {
        let digit = executor.concretize(&args.resized(0, 32), "text of a float")?;
        Ok(Returned::Value(digit, 32))
    }),
];

fn print(executor: &mut Executor, args: &Arguments, piece: Piece) -> Flow<Returned> {
    let stream = match executor.split_word(&args.resized(0, 32), ForkCause::Call)? {
        1 => Stream::Output,
        _ => Stream::Error,
    };
    executor.print(stream, piece);
    Ok(Returned::Nothing)
}

/// Reads the arguments `field`, `value` and `size`, which start at position `first`.
fn float_operands(
    executor: &mut Executor,
    args: &Arguments,
    first: usize,
) -> Flow<([Term; 4], Term)> {
    let field = executor.load(&args.get(first), 128)?;
    let field = executor.printable(&field, 128)?;
    let width = if executor.example_word(&args.get(first + 2)) == 8 {
        64
    } else {
        80
    };
    let bits = executor.load(&args.get(first + 1), width)?;
    let members = [0, 32, 64, 96].map(|offset| executor.terms().extract(&field, offset, 32));
    Ok((members, executor.printable(&bits, width)?))
}

fn store_float(executor: &mut Executor, args: &Arguments) -> Flow<Returned> {
    let (field, bits) = float_operands(executor, args, 0)?;
    let buffer = executor.resolve(&args.get(4), &args.get(5), Access::Write)?;
    // The conversion and the flags have few values, so each gets its own path.
    let (choices, amounts) = field.split_at(2);
    for choice in choices {
        executor.split_word(&choice.clone().into(), ForkCause::Call)?;
    }
    for operand in amounts.iter().chain([&bits]) {
        executor.concretize(&operand.clone().into(), "text of a float")?;
    }
    let model = &executor.state.model;
    let field = Field::new(field.map(|member| model.evaluate(&member).low_u64() as u32));
    let text = format_float(field, &model.evaluate(&bits));
    let (offset, capacity) = (
        executor.example_word(&args.get(3)),
        executor.example_word(&args.get(5)),
    );

    let algebra = executor.algebra();
    let contents = &mut executor.state.memory.object_mut(buffer.origin).contents;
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

impl Executor<'_> {
    pub fn print(&mut self, stream: Stream, piece: Piece) {
        if self.is_on_trial() {
            return;
        }
        let (wanted, printed) = (
            &self.engine.config.output,
            &mut self.state.extras_mut().printed,
        );
        let text = printed.add(stream, piece, wanted.program_output, wanted.shown_output);
        // A path that is being rebuilt has printed this before.
        if !self.is_replaying() {
            self.show_output(stream, &text);
        }
    }

    pub fn show_output(&self, stream: Stream, text: &[u8]) {
        let console = &self.engine.console;
        match (self.engine.config.output.shown_output, stream) {
            _ if text.is_empty() => {}
            (ShownOutput::Muted, _) => {}
            (ShownOutput::Escaped, Stream::Output) => console.relay(std::io::stdout(), text),
            (ShownOutput::Escaped, Stream::Error) => console.relay(std::io::stderr(), text),
            (ShownOutput::Raw, _) => {
                let _terminal = console.hold_terminal();
                stream.show(text);
            }
        }
    }

    /// Keeps what a native call printed, for the path's finding.
    pub fn keep_output(&mut self, output: &[Vec<u8>; 2]) {
        for text in output.iter().filter(|text| !text.is_empty()) {
            self.state.extras_mut().printed.keep(text);
        }
    }

    /// `length` bytes from `start` on, out of the `count` that `pointer` points to.
    pub fn slice_of(
        &mut self,
        pointer: &Value,
        count: u64,
        start: &Value,
        length: &Value,
    ) -> Flow<Piece> {
        if count == 0 {
            return Ok(Piece::Text(Vec::new()));
        }
        let place = self.resolve(pointer, &Value::Word(count), Access::Read)?;
        let (algebra, width) = (self.algebra(), self.pointer_width());
        let contents = &self.state.memory.object(place.origin).contents;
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
                .map(|byte| self.printable(byte, 8))
                .collect::<Flow<_>>()?,
            start: self.printable(start, width)?,
            length: self.printable(length, width)?,
        })
    }

    fn printable(&mut self, value: &Value, width: Width) -> Flow<Term> {
        self.require_defined(value, Usage::Output)?;
        Ok(value.term(self.terms(), width))
    }
}
