//! Integer and float arithmetic: the checks around what [`crate::value::Algebra`] computes.

use klee_basic::{BinaryOp, BitVec, CompareOp, FloatOp, Width, word};
use klee_expr::{Kind, Term};
use klee_ir::{Hazard, Operand, WrapFlags};
use smallvec::SmallVec;

use super::Usage;
use crate::config::Check;
use crate::executor::{Executor, ForkCause};
use crate::stop::{Fault, FaultKind, Flow};
use crate::value::{PoisonCause, Value};

impl Executor<'_> {
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        flags: WrapFlags,
        width: Width,
        lhs: &Value,
        rhs: &Value,
    ) -> Flow<Value> {
        let algebra = self.algebra();
        let result = algebra.binary(op, width, lhs, rhs);
        match op {
            BinaryOp::UDiv | BinaryOp::URem => self.check_divisor(width, rhs)?,
            BinaryOp::SDiv | BinaryOp::SRem => {
                self.check_divisor(width, rhs)?;
                self.check_quotient(width, lhs, rhs)?;
            }
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                let last_bit = self.constant(BitVec::new(width, u64::from(width) - 1));
                let is_valid = algebra.compare(CompareOp::Ule, width, rhs, &last_bit);
                let result =
                    self.guard(result, &is_valid, PoisonCause::Hazard(Hazard::Overshift))?;
                if op != BinaryOp::Shl || !self.checks_overflow(flags) {
                    return Ok(result);
                }
                // An optimiser makes this of a signed multiplication by a power of two.
                let restored = algebra.binary(BinaryOp::AShr, width, &result, rhs);
                let is_valid = algebra.compare(CompareOp::Eq, width, &restored, lhs);
                return self.guard(result, &is_valid, PoisonCause::SignedOverflow);
            }
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul
                if self.checks_overflow(flags) && may_overflow(op, width, lhs, rhs) =>
            {
                let wide = if op == BinaryOp::Mul {
                    2 * width
                } else {
                    width + 1
                };
                let widened = |value| algebra.resize(value, width, wide, true);
                let exact = algebra.binary(op, wide, &widened(lhs), &widened(rhs));
                let is_valid = algebra.compare(CompareOp::Eq, wide, &exact, &widened(&result));
                return self.guard(result, &is_valid, PoisonCause::SignedOverflow);
            }
            _ => {}
        }
        Ok(result)
    }

    fn checks_overflow(&self, flags: WrapFlags) -> bool {
        flags.no_signed_wrap
            && self.semantics().checks.has(Check::SignedOverflow)
            && self.running_body().policy.checks_undefined_behaviour
    }

    fn constant(&self, bits: BitVec) -> Value {
        Value::from_bits(self.terms(), bits)
    }

    fn check_divisor(&mut self, width: Width, divisor: &Value) -> Flow {
        self.require_defined(divisor, Usage::Divisor)?;
        if !self.semantics().checks.has(Check::DivisionByZero) {
            return Ok(());
        }
        let is_nonzero = self.algebra().compare(
            CompareOp::Ne,
            width,
            divisor,
            &self.constant(BitVec::zero(width)),
        );
        self.check(&is_nonzero, ForkCause::Check, |_| Fault::division_by_zero())
    }

    fn check_quotient(&mut self, width: Width, dividend: &Value, divisor: &Value) -> Flow {
        let algebra = self.algebra();
        let is_not_minus_one = algebra.compare(
            CompareOp::Ne,
            width,
            divisor,
            &self.constant(BitVec::ones(width)),
        );
        if !self.semantics().checks.has(Check::DivisionOverflow)
            || is_not_minus_one.word() == Some(1)
        {
            return Ok(());
        }
        let most_negative =
            BitVec::new(width, 1).binary(BinaryOp::Shl, &BitVec::new(width, u64::from(width) - 1));
        let can_be_negated = algebra.compare(
            CompareOp::Ne,
            width,
            dividend,
            &self.constant(most_negative),
        );
        let fits = algebra.binary(BinaryOp::Or, 1, &is_not_minus_one, &can_be_negated);
        self.check(&fits, ForkCause::Check, |_| {
            Fault::new(FaultKind::Overflow, "integer division overflow")
        })
    }

    pub(super) fn float(&mut self, op: FloatOp, args: &[Operand]) -> Flow<Value> {
        let mut operands: SmallVec<[Value; 3]> =
            args.iter().map(|arg| self.operand(*arg).clone()).collect();
        if !(self.semantics().symbolic_floats && klee_expr::float_is_encodable(op)) {
            for operand in operands.iter_mut().filter(|operand| operand.is_symbolic()) {
                *operand = self.concretize(operand, "floating point")?;
            }
        }
        for term in operands.iter().filter_map(Value::as_term) {
            self.note_float_operand(term);
        }
        Ok(self.algebra().float(op, &operands))
    }
}

/// Whether the bounds of the operands' terms leave room for a signed overflow. They nearly always
/// rule it out for sums of bytes, which then cost no query.
pub(super) fn may_overflow(op: BinaryOp, width: Width, lhs: &Value, rhs: &Value) -> bool {
    let (Some(lhs), Some(rhs)) = (signed_bounds(lhs, width), signed_bounds(rhs, width)) else {
        return true;
    };
    let apply = |left: i128, right: i128| match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        _ => left * right,
    };
    let limit = 1 << (width - 1);
    lhs.iter().any(|left| {
        rhs.iter()
            .any(|right| !(-limit..limit).contains(&apply(*left, *right)))
    })
}

fn signed_bounds(value: &Value, width: Width) -> Option<[i128; 2]> {
    if width > 64 {
        return None;
    }
    if let Some(Kind::SignExtend(narrow)) = value.as_term().map(Term::kind) {
        let limit = 1 << (narrow.width() - 1);
        return Some([-limit, limit - 1]);
    }
    let (least, most) = value.bounds();
    let [least, most] = [least, most].map(|bits| i128::from(word::sign_extend(bits, width)));
    (least <= most).then_some([least, most])
}
