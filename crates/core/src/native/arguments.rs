//! From registers of the IR to those of the host, and back.

use klee_basic::{BitVec, Width};
use klee_ir::{Call, Layout, Scalar, ScalarClass};
use klee_native::{Class, Results};

use super::export::Export;
use super::logged::Peer;
use super::{Connection, Problem};
use crate::engine::Binding;
use crate::executor::{Access, Executor};
use crate::interpreter::Passed;
use crate::memory::Image;
use crate::stop::Flow;
use crate::value::Value;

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

impl Executor<'_> {
    /// An argument that points to an external function gets the host's address of it.
    pub(super) fn point_to_native_functions(
        &self,
        connection: &mut Connection,
        args: &mut [Passed],
    ) -> Result<(), Problem> {
        let engine = self.engine;
        for arg in args {
            if let Some(function) = arg
                .value
                .word()
                .and_then(|word| engine.program.function_at(word))
                && matches!(engine.bindings[function], Binding::External)
                && let Some(symbol) = connection
                    .process
                    .symbol(&engine.program.functions[function].name, engine.patience())?
            {
                arg.value = Value::Word(symbol.address);
            }
        }
        Ok(())
    }

    /// Lays out concrete arguments. Gives the images of those that are copied to the stack.
    pub(super) fn export_arguments(
        &mut self,
        args: &[Passed],
        export: &mut Export,
    ) -> Flow<Vec<Image>> {
        let mut copies = Vec::new();
        for scalars in args.chunk_by(|_, next| continues_vector(next.form.scalar)) {
            let (first, frame) = (&scalars[0], &mut export.call.frame);
            if let Some(layout) = first.form.by_value {
                let image = self.image_by_value(&first.value, layout)?;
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
                .map(|lane| self.example(&lane.value, lane.width()));
            let bits = lanes
                .reduce(|low, high| high.concat(&low))
                .expect("a chunk is not empty");
            let widened = bits.resize(bits.width().next_multiple_of(64), first.form.sign_extend);
            frame.push(class_of(first.form.scalar), &widened.to_le_bytes());
        }
        Ok(copies)
    }

    fn image_by_value(&mut self, pointer: &Value, layout: Layout) -> Flow<Image> {
        let origin = self
            .resolve(pointer, &Value::Word(layout.size), Access::Read)?
            .origin;
        let object = self.state.memory.object(origin);
        let offset = self.example_word(pointer) - object.address;
        Ok(self.image_of(&object.contents, offset..offset + layout.size))
    }

    pub(super) fn import_results(
        &mut self,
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
                let value = match Value::from_bits(self.terms(), bits.extract(offset, first.width))
                {
                    // Small structures and `syscall` return pointers as integers.
                    Value::Word(word)
                        if class_of(first) == Class::Integer && width == self.pointer_width() =>
                    {
                        self.import_pointer(peer, word)?
                            .map_or(Value::Word(word), |origin| Value::Pointer(origin, word))
                    }
                    value => value,
                };
                values.push((value, first.width));
            }
        }
        Ok(values)
    }
}
