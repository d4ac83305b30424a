//! The checks that lowering adds to accesses and conversions.
//!
//! Invariant: none is added to the runtime libraries, nor where a source's front end has already
//! decided on it.

use klee_basic::{
    BinaryOp, BitVec, CompareOp, FloatFormat, FloatOp, FloatOpKind, FloatPredicate, Width,
};

use super::BodyLowering;
use crate::llvm::{Opcode, Type, TypeKind, Value};
use crate::lower::Lowered;
use crate::lower::emit::{Bits, Emitter, Scalars};
use klee_ir::Hazard;

/// A call of one of these is a check that its one-bit argument holds.
const CHECK_FUNCTIONS: [(&str, Hazard); 3] = [
    ("__klee_check_index", Hazard::ArrayIndex),
    ("__klee_check_float_cast", Hazard::FloatCast),
    ("__klee_check_zero_count", Hazard::ZeroCount),
];

/// The processor faults only on vectors of this alignment or more.
const LEAST_VECTOR_ALIGNMENT: u32 = 16;

pub fn check_function_name(hazard: Hazard) -> &'static str {
    let row = CHECK_FUNCTIONS.iter().find(|(_, of)| *of == hazard);
    row.expect("a front end checks only these hazards").0
}

/// The hazard that a call of `function` checks for.
pub fn hazard_checked_by(function: Value) -> Option<Hazard> {
    let row = (CHECK_FUNCTIONS.iter()).find(|(name, _)| name.as_bytes() == function.name_bytes());
    row.map(|(_, hazard)| *hazard)
}

impl BodyLowering<'_, '_> {
    fn adds_check(&self, hazard: Hazard) -> bool {
        let is_decided = self.source.is_from_source && hazard != Hazard::VectorAlignment;
        self.source.policy.checks_undefined_behaviour
            && !is_decided
            && self.emit.unit.hazards.contains(&hazard)
    }

    /// Checks a load or a store of a value of type `ty` through `address`.
    pub(super) fn check_access(&mut self, ty: Type, address: Value, align: u32) -> Lowered<()> {
        let is_aligned_anyway = (address.is_variable()
            || address.opcode() == Some(Opcode::LLVMAlloca))
            && address.alignment() >= align;
        if matches!(ty.kind(), TypeKind::Vector { .. })
            && align >= LEAST_VECTOR_ALIGNMENT
            && self.emit.unit.layout.size_of(ty) >= align.into()
            && !is_aligned_anyway
            && self.adds_check(Hazard::VectorAlignment)
        {
            let pointer = self.scalars(address)?[0];
            let low_bits = self.emit.resize(pointer, align.ilog2(), false);
            let is_aligned = self.emit.compare_word(CompareOp::Eq, low_bits, 0);
            self.emit.check(Hazard::VectorAlignment, is_aligned);
        }
        // An optimiser may take an index that is valid for the object out of its array.
        if self.adds_check(Hazard::ArrayIndex) && !self.source.is_optimised {
            self.check_indices(address)?;
        }
        Ok(())
    }

    fn check_indices(&mut self, mut address: Value) -> Lowered<()> {
        while address.is_instruction() && address.opcode() == Some(Opcode::LLVMGetElementPtr) {
            if let Some(count) = bounded_array_length(address) {
                let index = self.scalar_operand(address, 2)?;
                let index = self.emit.resize(index, 64, true);
                let is_inside = self.emit.compare_word(CompareOp::Ult, index, count);
                self.emit.check(Hazard::ArrayIndex, is_inside);
            }
            // What lies before an offset from a pointer need not have been a valid element.
            if address.operand_count() < 3 || !address.operand(1).is_zero() {
                break;
            }
            address = address.operand(0);
        }
        Ok(())
    }

    /// Guards `results`, which `conversion` has made of floats.
    pub(super) fn guard_float_cast(
        &mut self,
        conversion: Value,
        format: FloatFormat,
        signed: bool,
        results: Scalars,
    ) -> Lowered<Scalars> {
        if !self.adds_check(Hazard::FloatCast) {
            return Ok(results);
        }
        let lanes = self.operand(conversion, 0)?.into_iter().zip(results);
        let guard = |(float, result): (Bits, Bits)| {
            let fits = fits_integer(&mut self.emit, format, float, result.width, signed);
            self.emit.guard(Hazard::FloatCast, result, fits)
        };
        Ok(lanes.map(guard).collect())
    }

    /// Guards `results` if `call` counts zeros and rules out an operand of 0.
    pub(super) fn guard_zero_count(&mut self, call: Value, results: Scalars) -> Lowered<Scalars> {
        // `ffs` and its kin count first, and then choose another result for 0.
        let tests_operand = |user: Value| {
            user.opcode() == Some(Opcode::LLVMICmp)
                && user.block() == call.block()
                && user.operand(1).is_constant()
                && user.operand(1).is_zero()
        };
        if !(call.calls("llvm.ctlz.") || call.calls("llvm.cttz."))
            || call.operand(1).is_zero()
            || !self.adds_check(Hazard::ZeroCount)
            || (call.operand(0).users()).any(|user| user.is_instruction() && tests_operand(user))
        {
            return Ok(results);
        }
        let lanes = self.operand(call, 0)?.into_iter().zip(results);
        let guard = |(operand, count)| {
            let is_nonzero = self.emit.compare_word(CompareOp::Ne, operand, 0);
            self.emit.guard(Hazard::ZeroCount, count, is_nonzero)
        };
        Ok(lanes.map(guard).collect())
    }
}

/// The length of the array that `address` indexes, if that is plainly a row of another array or a
/// member that others follow. A last member may have been allocated with more elements.
fn bounded_array_length(address: Value) -> Option<u64> {
    let (array, base) = (address.indexed_type(), address.operand(0));
    let TypeKind::Array { count, .. } = array.kind() else {
        return None;
    };
    if address.operand_count() != 3 || !address.operand(1).is_zero() || count == 0 {
        return None;
    }
    let (outer, position) = match base.opcode() {
        Some(Opcode::LLVMGetElementPtr) if base.operand_count() == 3 => {
            (base.indexed_type(), base.operand(2))
        }
        // The address of a variable is also that of its first row or member.
        None if base.is_variable() && !base.value_type().is_literal_struct() => {
            (base.value_type(), address.operand(1))
        }
        _ => return None,
    };
    let is_bounded = match outer.kind() {
        TypeKind::Array { element, .. } => element == array,
        TypeKind::Struct => {
            let mut rest = outer.fields().skip(position.literal()?.low_u64() as usize);
            // The compiler's own padding at the end is one field of bytes.
            let may_be_padding = |ty: Type| match ty.kind() {
                TypeKind::Array { element, .. } => element.kind() == TypeKind::Integer(8),
                kind => kind == TypeKind::Integer(8),
            };
            rest.next()? == array && (!may_be_padding(rest.next()?) || rest.next().is_some())
        }
        _ => false,
    };
    is_bounded.then_some(count)
}

/// Whether `float`, rounded toward zero, is a value of the integer type.
fn fits_integer(
    emit: &mut Emitter,
    format: FloatFormat,
    float: Bits,
    width: Width,
    signed: bool,
) -> Bits {
    let wide = width + 2;
    let past_greatest = BitVec::single_bit(wide, width - Width::from(signed));
    let least = if signed {
        past_greatest.negate()
    } else {
        BitVec::zero(wide)
    };
    let before_least = least.binary(BinaryOp::Sub, &BitVec::new(wide, 1));
    let mut compare = |bound: BitVec, [less, equal, greater]: [bool; 3]| {
        let kind = FloatOpKind::FromInt {
            signed: true,
            width: wide,
        };
        let bound = emit.constant(FloatOp { format, kind }.apply(&[bound]));
        let predicate = FloatPredicate {
            less,
            equal,
            greater,
            unordered: false,
        };
        emit.float(format, FloatOpKind::Compare(predicate), &[float, bound])
    };
    let is_small_enough = compare(past_greatest, [true, false, false]);
    // A format with few digits rounds the number before the least to the least itself.
    let is_above = compare(before_least, [false, false, true]);
    let is_least = compare(least, [false, true, false]);
    let is_large_enough = emit.or(is_above, is_least);
    emit.and(is_small_enough, is_large_enough)
}
