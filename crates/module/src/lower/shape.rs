//! How a value of an LLVM type is spread over registers, and where its parts lie in memory.

use klee_basic::Width;

use super::{Lowered, unsupported};
use crate::llvm::{DataLayout, Type, TypeKind};
use klee_ir::{Scalar, ScalarClass};

const MAX_SCALARS: u64 = u16::MAX as u64;

#[derive(Debug, Default)]
pub struct Shape {
    /// Lanes and leaf fields, in order.
    pub scalars: Vec<Scalar>,
    pub pieces: Vec<Piece>,
}

/// What one memory access moves: one scalar, or all lanes of a vector whose lanes are not whole
/// bytes and so are packed.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u64,
    pub scalar_width: Width,
    pub count: u32,
}

impl Shape {
    pub fn of(ty: Type, layout: &DataLayout) -> Lowered<Self> {
        if scalar_count(ty) > MAX_SCALARS {
            return unsupported("type, too large for registers", ty);
        }
        let mut shape = Self::default();
        shape.add(ty, 0, layout)?;
        Ok(shape)
    }

    fn add(&mut self, ty: Type, offset: u64, layout: &DataLayout) -> Lowered<()> {
        let class = match ty.kind() {
            TypeKind::Integer(_) => ScalarClass::Integer,
            TypeKind::Pointer => ScalarClass::Pointer,
            TypeKind::Float(_) | TypeKind::Mmx => ScalarClass::Float,
            TypeKind::Vector { element, count } if element.kind() != TypeKind::Foreign => {
                self.add_vector(layout.width_of(element), count as u16, offset);
                return Ok(());
            }
            TypeKind::Array { element, count } => {
                let stride = layout.size_of(element);
                let count = if scalar_count(element) == 0 { 0 } else { count };
                return (0..count)
                    .try_for_each(|index| self.add(element, offset + index * stride, layout));
            }
            TypeKind::Struct if ty.is_sized() => {
                return (0..).zip(ty.fields()).try_for_each(|(index, field)| {
                    self.add(field, offset + layout.field_offset(ty, index), layout)
                });
            }
            TypeKind::Void | TypeKind::Marker => return Ok(()),
            _ => return unsupported("type", ty),
        };
        let width = layout.width_of(ty);
        self.scalars.push(Scalar { width, class });
        self.pieces.push(Piece {
            offset,
            scalar_width: width,
            count: 1,
        });
        Ok(())
    }

    fn add_vector(&mut self, width: Width, count: u16, offset: u64) {
        let classes = (0..count).map(|index| ScalarClass::Lane { index, count });
        self.scalars
            .extend(classes.map(|class| Scalar { width, class }));
        let piece = |offset, count| Piece {
            offset,
            scalar_width: width,
            count,
        };
        if width.is_multiple_of(8) {
            let offsets = (0..u64::from(count)).map(|lane| offset + lane * u64::from(width / 8));
            self.pieces.extend(offsets.map(|offset| piece(offset, 1)));
        } else {
            self.pieces.push(piece(offset, count.into()));
        }
    }

    pub fn widths(&self) -> impl Iterator<Item = Width> {
        self.scalars.iter().map(|scalar| scalar.width)
    }

    /// The width of the first scalar: that of every lane, if this is a vector.
    pub fn lane_width(&self) -> Width {
        self.widths().next().unwrap_or(0)
    }
}

/// How many registers a value of `ty` takes.
pub fn scalar_count(ty: Type) -> u64 {
    match ty.kind() {
        TypeKind::Void | TypeKind::Marker => 0,
        TypeKind::Vector { count, .. } => count.into(),
        TypeKind::Array { element, count } => count.saturating_mul(scalar_count(element)),
        TypeKind::Struct => ty.fields().map(scalar_count).fold(0, u64::saturating_add),
        _ => 1,
    }
}

/// Which of the scalars of an aggregate of type `ty` make up the member at `path`.
pub fn member_range(mut ty: Type, path: &[u32]) -> std::ops::Range<usize> {
    let mut start = 0;
    for &index in path {
        if let TypeKind::Array { element, .. } = ty.kind() {
            start += u64::from(index) * scalar_count(element);
            ty = element;
        } else {
            start += ty
                .fields()
                .take(index as usize)
                .map(scalar_count)
                .sum::<u64>();
            ty = ty.field(index);
        }
    }
    start as usize..(start + scalar_count(ty)) as usize
}

/// What one index of a `getelementptr` adds to the address.
pub enum Step {
    Field { offset: u64 },
    Element { stride: u64 },
}

/// The steps of a `getelementptr`, instruction or constant, each with its index operand.
pub fn address_steps(
    address: crate::llvm::Value,
    layout: &DataLayout,
) -> Lowered<Vec<(Step, crate::llvm::Value)>> {
    let mut ty = address.indexed_type();
    let mut steps = Vec::new();
    for index in address.operands().skip(1) {
        let step = match ty.kind() {
            TypeKind::Foreign => return unsupported("type", ty),
            _ if steps.is_empty() => Step::Element {
                stride: layout.size_of(ty),
            },
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                ty = element;
                Step::Element {
                    stride: layout.size_of(ty),
                }
            }
            _ => {
                let Some(field) = index.literal().or_else(|| index.element(0)?.literal()) else {
                    return unsupported("field index", index);
                };
                let field = field.low_u64() as u32;
                let offset = layout.field_offset(ty, field);
                ty = ty.field(field);
                Step::Field { offset }
            }
        };
        steps.push((step, index));
    }
    Ok(steps)
}
