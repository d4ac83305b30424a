//! Arithmetic, comparisons and casts, on scalars and lane by lane on vectors.

use klee_basic::{BinaryOp, CompareOp, FloatFormat, FloatOpKind, FloatPredicate};
use llvm_ir::{FPPredicate, Instruction, IntPredicate};

use super::BodyLowering;
use crate::llvm::Value;
use crate::lower::emit::Scalars;
use crate::lower::{Lowered, unsupported};
use klee_ir::WrapFlags;

pub fn float_format(value: Value) -> Lowered<FloatFormat> {
    value
        .ty()
        .float_format()
        .map_or_else(|| unsupported("type", value.ty()), Ok)
}

impl BodyLowering<'_, '_> {
    pub(super) fn integer_arithmetic(
        &mut self,
        value: Value,
        instruction: &Instruction,
    ) -> Lowered<Scalars> {
        let (op, no_signed_wrap, no_unsigned_wrap) = match instruction {
            Instruction::Add(add) => (BinaryOp::Add, add.nsw, add.nuw),
            Instruction::Sub(sub) => (BinaryOp::Sub, sub.nsw, sub.nuw),
            Instruction::Mul(mul) => (BinaryOp::Mul, mul.nsw, mul.nuw),
            Instruction::Shl(shift) => (BinaryOp::Shl, shift.nsw, shift.nuw),
            Instruction::LShr(_) => (BinaryOp::LShr, false, false),
            Instruction::AShr(_) => (BinaryOp::AShr, false, false),
            Instruction::UDiv(_) => (BinaryOp::UDiv, false, false),
            Instruction::SDiv(_) => (BinaryOp::SDiv, false, false),
            Instruction::URem(_) => (BinaryOp::URem, false, false),
            Instruction::SRem(_) => (BinaryOp::SRem, false, false),
            Instruction::And(_) => (BinaryOp::And, false, false),
            Instruction::Or(_) => (BinaryOp::Or, false, false),
            Instruction::Xor(_) => (BinaryOp::Xor, false, false),
            _ => return unsupported("instruction", value),
        };
        let flags = WrapFlags {
            no_signed_wrap,
            no_unsigned_wrap,
        };
        self.each_lane(value, |emit, lane| {
            emit.binary_with_flags(op, flags, lane[0], lane[1])
        })
    }

    pub(super) fn float_arithmetic(
        &mut self,
        value: Value,
        instruction: &Instruction,
    ) -> Lowered<Scalars> {
        let kind = match instruction {
            Instruction::FAdd(_) => FloatOpKind::Add,
            Instruction::FSub(_) => FloatOpKind::Sub,
            Instruction::FMul(_) => FloatOpKind::Mul,
            Instruction::FDiv(_) => FloatOpKind::Div,
            Instruction::FRem(_) => FloatOpKind::Rem,
            _ => return unsupported("instruction", value),
        };
        let format = float_format(value)?;
        self.each_lane(value, |emit, lane| emit.float(format, kind, lane))
    }

    pub(super) fn float_conversion(
        &mut self,
        value: Value,
        instruction: &Instruction,
    ) -> Lowered<Scalars> {
        let source = value.operand(0);
        let signed = matches!(instruction, Instruction::FPToSI(_) | Instruction::SIToFP(_));
        let (format, kind) = match instruction {
            Instruction::FPToSI(_) | Instruction::FPToUI(_) => {
                let width = self.shape_of(value)?.lane_width();
                (float_format(source)?, FloatOpKind::ToInt { signed, width })
            }
            Instruction::SIToFP(_) | Instruction::UIToFP(_) => {
                let width = self.shape_of(source)?.lane_width();
                (float_format(value)?, FloatOpKind::FromInt { signed, width })
            }
            _ => (
                float_format(source)?,
                FloatOpKind::Convert(float_format(value)?),
            ),
        };
        let results = self.each_lane(value, |emit, lane| emit.float(format, kind, lane))?;
        match kind {
            FloatOpKind::ToInt { .. } => self.guard_float_cast(value, format, signed, results),
            _ => Ok(results),
        }
    }

    pub(super) fn resize(&mut self, value: Value, signed: bool) -> Lowered<Scalars> {
        let width = self.shape_of(value)?.lane_width();
        self.each_lane(value, |emit, lane| emit.resize(lane[0], width, signed))
    }

    pub(super) fn bit_cast(&mut self, value: Value) -> Lowered<Scalars> {
        if self.promoted.holds(value) {
            return Ok(Scalars::new());
        }
        let (width, lanes) = (self.shape_of(value)?.lane_width(), self.operand(value, 0)?);
        Ok(self.emit.regroup(&lanes, width))
    }

    pub(super) fn compare_integers(
        &mut self,
        value: Value,
        predicate: IntPredicate,
    ) -> Lowered<Scalars> {
        let op = match predicate {
            IntPredicate::EQ => CompareOp::Eq,
            IntPredicate::NE => CompareOp::Ne,
            IntPredicate::UGT => CompareOp::Ugt,
            IntPredicate::UGE => CompareOp::Uge,
            IntPredicate::ULT => CompareOp::Ult,
            IntPredicate::ULE => CompareOp::Ule,
            IntPredicate::SGT => CompareOp::Sgt,
            IntPredicate::SGE => CompareOp::Sge,
            IntPredicate::SLT => CompareOp::Slt,
            IntPredicate::SLE => CompareOp::Sle,
        };
        self.each_lane(value, |emit, lane| emit.compare(op, lane[0], lane[1]))
    }

    pub(super) fn compare_floats(
        &mut self,
        value: Value,
        predicate: FPPredicate,
    ) -> Lowered<Scalars> {
        use FPPredicate::*;
        let kind = FloatOpKind::Compare(FloatPredicate {
            less: matches!(predicate, OLT | OLE | ONE | ORD | ULT | ULE | UNE | True),
            equal: matches!(predicate, OEQ | OGE | OLE | ORD | UEQ | UGE | ULE | True),
            greater: matches!(predicate, OGT | OGE | ONE | ORD | UGT | UGE | UNE | True),
            unordered: matches!(predicate, UNO | UEQ | UGT | UGE | ULT | ULE | UNE | True),
        });
        let format = float_format(value.operand(0))?;
        self.each_lane(value, |emit, lane| emit.float(format, kind, lane))
    }
}
