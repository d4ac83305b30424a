//! The first contents of a global, in time and space that do not grow with its zeros.

use super::constant::pack;
use super::unit::Unit;
use super::{Lowered, Unsupported};
use crate::llvm::{TypeKind, Value};
use klee_ir::{ConstantKind, Initialiser};

/// More zeros than this in a row end a run.
const LONGEST_GAP: u64 = 64;

/// Lowers a variable's contents. It also gives the first part that could not be evaluated, which
/// stays zero.
pub fn lower(unit: &mut Unit, contents: Value) -> (Initialiser, Option<Unsupported>) {
    let mut writer = Writer {
        unit,
        initialiser: Initialiser::default(),
        problem: None,
    };
    writer.write(contents, 0);
    (writer.initialiser, writer.problem)
}

struct Writer<'u> {
    unit: &'u mut Unit,
    initialiser: Initialiser,
    problem: Option<Unsupported>,
}

impl Writer<'_> {
    fn write(&mut self, value: Value, offset: u64) {
        if value.is_zero() || value.is_undefined() {
            return;
        }
        if let Some(bytes) = value.as_bytes() {
            let bytes = (offset..).zip(bytes).filter(|&(_, &byte)| byte != 0);
            return bytes.for_each(|(offset, &byte)| self.append(offset, &[byte]));
        }
        let ty = value.ty();
        let elements = (0..).map_while(|index| Some((index, value.element(index)?)));
        match ty.kind() {
            TypeKind::Array { element, .. } => {
                let stride = self.unit.layout.size_of(element);
                elements.for_each(|(index, element)| {
                    self.write(element, offset + u64::from(index) * stride)
                });
            }
            TypeKind::Struct => elements.for_each(|(index, field)| {
                self.write(field, offset + self.unit.layout.field_offset(ty, index));
            }),
            _ => {
                if let Err(problem) = self.write_scalars(value, offset) {
                    self.problem.get_or_insert(problem);
                }
            }
        }
    }

    fn write_scalars(&mut self, value: Value, offset: u64) -> Lowered<()> {
        let scalars = self.unit.evaluate(value)?;
        let mut rest = &scalars[..];
        for piece in &self.unit.shape(value.ty())?.pieces {
            let (parts, later) = rest.split_at(piece.count as usize);
            let offset = offset + piece.offset;
            if let ConstantKind::Pointer(origin) = parts[0].kind {
                self.initialiser.pointers.push((offset, origin));
            }
            self.append(
                offset,
                &pack(parts).expect("a piece has a scalar").to_le_bytes(),
            );
            rest = later;
        }
        Ok(())
    }

    /// `offset` is at or after the end of all that was appended before.
    fn append(&mut self, offset: u64, bytes: &[u8]) {
        match self.initialiser.runs.last_mut() {
            Some((start, run)) if offset <= *start + run.len() as u64 + LONGEST_GAP => {
                run.resize((offset - *start) as usize, 0);
                run.extend_from_slice(bytes);
            }
            _ => self.initialiser.runs.push((offset, bytes.to_vec())),
        }
    }
}
