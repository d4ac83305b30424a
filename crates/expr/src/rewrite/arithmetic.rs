//! Rewrites of sums, products, divisions and shifts.
//!
//! Invariant: a sum's constant ends up outermost, where the next one can meet it.

use klee_basic::BinaryOp::{self, AShr, Add, And, LShr, Mul, SDiv, Shl, Sub, UDiv, URem};
use klee_basic::BitVec;

use super::Rewriter;
use crate::{Kind, Term};

fn exact_log2(value: &BitVec) -> Option<u64> {
    (value.count_ones() == 1).then(|| value.trailing_zeros().into())
}

/// What a sum adds to `known`, if that is one of its operands.
fn other_addend<'a>(sum: &'a Term, known: &Term) -> Option<&'a Term> {
    match sum.kind() {
        Kind::Binary(Add, left, right) if left == known => Some(right),
        Kind::Binary(Add, left, right) if right == known => Some(left),
        _ => None,
    }
}

impl Rewriter<'_> {
    pub(super) fn rewrite_sum(&self, left: &Term, right: &Term) -> Option<Term> {
        if let Some(value) = left.as_constant() {
            if value.is_zero() {
                return Some(right.clone());
            }
            return [Add, Sub].into_iter().find_map(|op| {
                let (inner, rest) = right.as_constant_with(op)?;
                Some(self.with_constant(op, value.binary(Add, inner), rest))
            });
        }
        [(left, right), (right, left)]
            .into_iter()
            .find_map(|(one, other)| match one.kind() {
                Kind::Binary(Sub, minuend, subtrahend) if subtrahend == other => {
                    Some(minuend.clone())
                }
                Kind::Binary(op @ (Add | Sub), offset, rest) if offset.as_constant().is_some() => {
                    Some(self.binary(Add, offset, &self.binary(*op, other, rest)))
                }
                _ => None,
            })
    }

    pub(super) fn rewrite_difference(&self, left: &Term, right: &Term) -> Option<Term> {
        let zero = || self.word(left.width(), 0);
        if left == right {
            return Some(zero());
        }
        if let Some(value) = right.as_constant() {
            return Some(self.with_constant(Add, value.negate(), left));
        }
        if let Some(rest) = other_addend(left, right) {
            return Some(rest.clone());
        }
        if let Some(rest) = other_addend(right, left) {
            return Some(self.binary(Sub, &zero(), rest));
        }
        if let Some((offset, rest)) = left.as_constant_with(Add) {
            return Some(self.with_constant(Add, offset.clone(), &self.binary(Sub, rest, right)));
        }
        [(Add, Sub), (Sub, Add)]
            .into_iter()
            .find_map(|(inner, outer)| {
                let (offset, rest) = right.as_constant_with(inner)?;
                Some(self.binary(outer, &self.with_constant(Add, offset.negate(), left), rest))
            })
    }

    pub(super) fn rewrite_product(&self, left: &Term, right: &Term) -> Option<Term> {
        let factor = left.as_constant()?;
        if factor.is_zero() {
            return Some(left.clone());
        }
        if factor.is_ones() {
            return Some(self.with_constant(Sub, BitVec::zero(left.width()), right));
        }
        if let Some((inner, rest)) = right.as_constant_with(Mul) {
            return Some(self.with_constant(Mul, factor.binary(Mul, inner), rest));
        }
        Some(self.binary(Shl, right, &self.word(left.width(), exact_log2(factor)?)))
    }

    pub(super) fn rewrite_unsigned_division(
        &self,
        op: BinaryOp,
        left: &Term,
        right: &Term,
    ) -> Option<Term> {
        let width = left.width();
        if left.facts().max < right.facts().min {
            return Some(if op == UDiv {
                self.word(width, 0)
            } else {
                left.clone()
            });
        }
        let divisor = right.as_constant().filter(|divisor| !divisor.is_zero())?;
        if let Some(distance) = exact_log2(divisor) {
            return Some(if op == UDiv {
                self.binary(LShr, left, &self.word(width, distance))
            } else {
                self.with_constant(And, divisor.negate().not(), left)
            });
        }
        // A divider's circuit grows with the square of its width.
        let (narrow_left, narrow_right) = self.narrowed(left, right, false)?;
        Some(self.resize(&self.binary(op, &narrow_left, &narrow_right), width, false))
    }

    pub(super) fn rewrite_signed_division(
        &self,
        op: BinaryOp,
        left: &Term,
        right: &Term,
    ) -> Option<Term> {
        let divides_by_one = right.as_u64() == Some(1);
        (divides_by_one || left.is_never_negative() && right.is_never_negative())
            .then(|| self.binary(if op == SDiv { UDiv } else { URem }, left, right))
    }

    pub(super) fn rewrite_shift(&self, op: BinaryOp, left: &Term, right: &Term) -> Option<Term> {
        let width = left.width();
        let shifted = |operand, distance| self.binary(op, operand, &self.word(width, distance));
        if op == AShr && left.is_never_negative() {
            return Some(self.binary(LShr, left, right));
        }
        if left.as_u64() == Some(0) || right.as_u64() == Some(0) {
            return Some(left.clone());
        }
        let last_bit = u64::from(width) - 1;
        let Some(distance) = right
            .as_constant()?
            .to_u64()
            .filter(|distance| *distance <= last_bit)
        else {
            return Some(if op == AShr {
                shifted(left, last_bit)
            } else {
                self.word(width, 0)
            });
        };
        match left.kind() {
            Kind::Binary(inner, operand, first) if *inner == op => Some(shifted(
                operand,
                first.as_u64()?.saturating_add(distance).min(width.into()),
            )),
            Kind::Binary(Add, offset, rest) if op == Shl && offset.as_constant().is_some() => {
                Some(self.binary(Add, &shifted(offset, distance), &shifted(rest, distance)))
            }
            _ => None,
        }
    }
}
