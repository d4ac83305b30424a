//! Stack objects, loads, stores, addresses, atomics and `va_arg`.
//!
//! Threads switch only at edges and before an atomic, so that is a plain load followed by a plain store.

use klee_basic::{BinaryOp, CompareOp, FloatFormat, FloatOpKind};
use llvm_ir::instruction::RMWBinOp;
use smallvec::smallvec;

use super::BodyLowering;
use super::arithmetic::float_format;
use crate::llvm::{TypeKind, Value};
use crate::lower::Lowered;
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::frame_size::is_dynamic;
use crate::lower::shape::{Step, address_steps};

/// The x86-64 `va_list`: the offsets of its fields, and where each register class ends in the
/// save area.
mod va_list {
    pub const INTEGER_OFFSET: i64 = 0;
    pub const FLOAT_OFFSET: i64 = 4;
    pub const STACK_AREA: i64 = 8;
    pub const SAVE_AREA: i64 = 16;
    pub const INTEGER_END: u64 = 48;
    pub const FLOAT_END: u64 = 176;
}

impl BodyLowering<'_, '_> {
    pub(super) fn alloca(&mut self, value: Value, align: u32) -> Lowered<Scalars> {
        if self.promoted.holds(value) {
            return Ok(self.create_local(value));
        }
        let size = self.emit.unit.layout.size_of(value.allocated_type());
        let count = self.scalar_operand(value, 0)?;
        Ok(smallvec![self.emit.allocate(
            size,
            count,
            align.max(1),
            is_dynamic(value)
        )])
    }

    pub(super) fn load(&mut self, value: Value, align: u32) -> Lowered<Scalars> {
        if let Some(variables) = self.promoted.variables(value.operand(0)) {
            return Ok(variables
                .iter()
                .map(|&variable| self.emit.read(variable))
                .collect());
        }
        let (shape, pointer) = (self.shape_of(value)?, self.scalar_operand(value, 0)?);
        self.check_access(value.ty(), value.operand(0), align)?;
        Ok(self.emit.load_value(&shape, pointer, align))
    }

    pub(super) fn store(&mut self, value: Value, align: u32) -> Lowered<Scalars> {
        let stored = self.operand(value, 0)?;
        if let Some(variables) = self.promoted.variables(value.operand(1)) {
            variables
                .iter()
                .zip(stored)
                .for_each(|(&variable, bits)| self.emit.assign(variable, bits));
        } else {
            let (shape, pointer) = (
                self.shape_of(value.operand(0))?,
                self.scalar_operand(value, 1)?,
            );
            self.check_access(value.operand(0).ty(), value.operand(1), align)?;
            self.emit.store_value(&shape, &stored, pointer);
        }
        Ok(Scalars::new())
    }

    pub(super) fn element_address(&mut self, value: Value) -> Lowered<Scalars> {
        let steps = address_steps(value, &self.emit.unit.layout)?;
        self.each_lane(value, |emit, lane| {
            let advance = |pointer, ((step, _), &index): (&(Step, Value), &Bits)| match *step {
                Step::Field { offset } => emit.offset(pointer, offset as i64),
                Step::Element { stride } => emit.index(pointer, index, stride as i64),
            };
            let pointer = steps.iter().zip(&lane[1..]).fold(lane[0], advance);
            emit.resize(pointer, lane[0].width, false)
        })
    }

    pub(super) fn compare_exchange(&mut self, value: Value) -> Lowered<Scalars> {
        let pointer = self.scalar_operand(value, 0)?;
        let (expected, replacement) = (
            self.scalar_operand(value, 1)?,
            self.scalar_operand(value, 2)?,
        );
        let old = self.emit.load(expected.width, pointer, 0, 1);
        let matches = self.emit.compare(CompareOp::Eq, old, expected);
        let new = self.emit.select(matches, replacement, old);
        self.emit.store(new, pointer, 0);
        Ok(smallvec![old, matches])
    }

    pub(super) fn atomic_update(&mut self, value: Value, operation: RMWBinOp) -> Lowered<Scalars> {
        let (shape, pointer) = (self.shape_of(value)?, self.scalar_operand(value, 0)?);
        let operands = self.operand(value, 1)?;
        let old = self.emit.load_value(&shape, pointer, 1);
        let mut new = Scalars::new();
        for (&old, operand) in old.iter().zip(operands) {
            new.push(update(&mut self.emit, operation, value, old, operand)?);
        }
        self.emit.store_value(&shape, &new, pointer);
        Ok(old)
    }

    pub(super) fn next_variadic_argument(&mut self, value: Value) -> Lowered<Scalars> {
        let (shape, list) = (self.shape_of(value)?, self.scalar_operand(value, 0)?);
        let (emit, ty) = (&mut self.emit, value.ty());
        let (size, align) = (emit.unit.layout.size_of(ty), emit.unit.layout.align_of(ty));
        if emit.unit.architecture.is_embedded() {
            let (width, slot) = (list.width, u64::from(list.width / 8));
            let align = u64::from(align).max(slot);
            let cursor = emit.load(width, list, 0, 4);
            let bumped = emit.offset(cursor, align as i64 - 1);
            let mask = align.wrapping_neg() & klee_basic::word::mask(width);
            let address = emit.binary_word(BinaryOp::And, bumped, mask);
            let next = emit.offset(address, size.next_multiple_of(slot) as i64);
            emit.store(next, list, 0);
            return Ok(emit.load_value(&shape, address, 1));
        }
        if list.width == 32 {
            let address = emit.load(32, list, 0, 4);
            let next = emit.offset(address, size.next_multiple_of(4) as i64);
            emit.store(next, list, 0);
            return Ok(emit.load_value(&shape, address, 1));
        }

        let stack = emit.load(64, list, va_list::STACK_AREA, 8);
        let mut address = stack;
        if align > 8 {
            let bumped = emit.offset(stack, i64::from(align) - 1);
            address = emit.binary_word(BinaryOp::And, bumped, u64::from(align).wrapping_neg());
        }
        let mut next_stack = emit.offset(address, size.next_multiple_of(8) as i64);
        let registers = match ty.kind() {
            _ if size > 16 => None,
            TypeKind::Float(FloatFormat::X87) => None,
            TypeKind::Float(_) | TypeKind::Vector { .. } => {
                Some((va_list::FLOAT_OFFSET, va_list::FLOAT_END, 16))
            }
            _ => Some((
                va_list::INTEGER_OFFSET,
                va_list::INTEGER_END,
                size.next_multiple_of(8),
            )),
        };
        if let Some((field, end, step)) = registers {
            let used = emit.load(32, list, field, 4);
            let fits = emit.compare_word(CompareOp::Ule, used, end - step);
            let area = emit.load(64, list, va_list::SAVE_AREA, 8);
            let saved = emit.index(area, used, 1);
            let advanced = emit.binary_word(BinaryOp::Add, used, step);
            let next_used = emit.select(fits, advanced, used);
            emit.store(next_used, list, field);
            address = emit.select(fits, saved, address);
            next_stack = emit.select(fits, stack, next_stack);
        }
        emit.store(next_stack, list, va_list::STACK_AREA);
        Ok(emit.load_value(&shape, address, 1))
    }
}

/// What `atomicrmw` stores.
fn update(
    emit: &mut Emitter,
    operation: RMWBinOp,
    value: Value,
    old: Bits,
    operand: Bits,
) -> Lowered<Bits> {
    let mut float = |kind| Ok(emit.float(float_format(value)?, kind, &[old, operand]));
    Ok(match operation {
        RMWBinOp::FAdd => float(FloatOpKind::Add)?,
        RMWBinOp::FSub => float(FloatOpKind::Sub)?,
        RMWBinOp::FMax => float(FloatOpKind::MaxNum)?,
        RMWBinOp::FMin => float(FloatOpKind::MinNum)?,
        RMWBinOp::Xchg => operand,
        RMWBinOp::Add => emit.add(old, operand),
        RMWBinOp::Sub => emit.sub(old, operand),
        RMWBinOp::And => emit.and(old, operand),
        RMWBinOp::Or => emit.or(old, operand),
        RMWBinOp::Xor => emit.xor(old, operand),
        RMWBinOp::Nand => {
            let both = emit.and(old, operand);
            emit.not(both)
        }
        RMWBinOp::Max => emit.choose(CompareOp::Sgt, old, operand),
        RMWBinOp::Min => emit.choose(CompareOp::Slt, old, operand),
        RMWBinOp::UMax => emit.choose(CompareOp::Ugt, old, operand),
        RMWBinOp::UMin => emit.choose(CompareOp::Ult, old, operand),
        RMWBinOp::UIncWrap => {
            let (wraps, zero) = (
                emit.compare(CompareOp::Uge, old, operand),
                emit.zero(old.width),
            );
            let next = emit.binary_word(BinaryOp::Add, old, 1);
            emit.select(wraps, zero, next)
        }
        RMWBinOp::UDecWrap => {
            let previous = emit.binary_word(BinaryOp::Sub, old, 1);
            emit.choose(CompareOp::Ult, previous, operand)
        }
    })
}
