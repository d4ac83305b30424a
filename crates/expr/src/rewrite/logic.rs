//! Rewrites of bitwise operators, which are also the connectives of conditions.

use klee_basic::BinaryOp::{self, And, Or, Xor};
use klee_basic::{BitVec, word};

use super::Rewriter;
use crate::{Kind, Term};

impl Rewriter<'_> {
    pub fn not(&self, operand: &Term) -> Term {
        match operand.kind() {
            Kind::Constant(value) => self.constant(value.not()),
            Kind::Not(inner) => inner.clone(),
            _ => self.finish(operand.width(), Kind::Not(operand.clone())),
        }
    }

    pub(super) fn one_bit_arithmetic(&self, op: BinaryOp, left: &Term, right: &Term) -> Term {
        use BinaryOp::{AShr, Add, LShr, Mul, SDiv, SRem, Shl, Sub, UDiv, URem};
        match op {
            Add | Sub | Xor => self.binary(Xor, left, right),
            Mul | And => self.binary(And, left, right),
            Or => self.binary(Or, left, right),
            UDiv | SDiv => self.binary(Or, left, &self.not(right)),
            URem | SRem | Shl | LShr => self.binary(And, left, &self.not(right)),
            AShr => left.clone(),
        }
    }

    pub(super) fn rewrite_logic(&self, op: BinaryOp, left: &Term, right: &Term) -> Option<Term> {
        let width = left.width();
        if left == right {
            return Some(if op == Xor {
                self.word(width, 0)
            } else {
                left.clone()
            });
        }
        if let Some(value) = left.as_constant()
            && let Some(rewritten) = self.rewrite_mask(op, value, right)
        {
            return Some(rewritten);
        }
        for (one, other) in [(left, right), (right, left)] {
            match one.kind() {
                Kind::Not(inner) if inner == other => {
                    return Some(self.constant(if op == And {
                        BitVec::zero(width)
                    } else {
                        BitVec::ones(width)
                    }));
                }
                Kind::Binary(inner @ (And | Or | Xor), first, second)
                    if first == other || second == other =>
                {
                    match (op, inner) {
                        (Xor, Xor) => {
                            return Some(if first == other { second } else { first }.clone());
                        }
                        (And, And) | (Or, Or) => return Some(one.clone()),
                        (And, Or) | (Or, And) => return Some(other.clone()),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        let (left, right) = self.narrowed(left, right, false)?;
        Some(self.resize(&self.binary(op, &left, &right), width, false))
    }

    fn rewrite_mask(&self, op: BinaryOp, mask: &BitVec, operand: &Term) -> Option<Term> {
        if mask.is_zero() || mask.is_ones() {
            return Some(match (op, mask.is_zero()) {
                (And, true) | (Or, false) => self.constant(mask.clone()),
                (Xor, false) => self.not(operand),
                _ => operand.clone(),
            });
        }
        let (zeros, ones) = operand.known_bits();
        let changes_nothing = match op {
            _ if mask.width() > 64 => false,
            And => mask.low_u64() | zeros == word::mask(mask.width()),
            Or => mask.low_u64() & !ones == 0,
            _ => false,
        };
        if changes_nothing {
            return Some(operand.clone());
        }
        if let Some((inner, rest)) = operand.as_constant_with(op) {
            return Some(self.with_constant(op, mask.binary(op, inner), rest));
        }
        let (inner, signed) = operand.as_extension().filter(|_| op == And)?;
        (!signed || mask.significant_bits() <= inner.width()).then(|| {
            let masked = self.with_constant(And, mask.resize(inner.width(), false), inner);
            self.resize(&masked, mask.width(), false)
        })
    }
}
