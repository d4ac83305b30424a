//! Rewrites of comparisons.
//!
//! Invariant: only `Eq`, `Ult` and `Slt` remain, so a condition and its opposite share one node.

use klee_basic::BinaryOp::{Add, And, Sub, Xor};
use klee_basic::BitVec;
use klee_basic::CompareOp::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};

use super::{Rewriter, ordered};
use crate::{Kind, Term, facts};

/// Whether two terms are the same but for different constant offsets, and so never equal.
pub(super) fn differ_by_offset(left: &Term, right: &Term) -> bool {
    fn base(term: &Term) -> &Term {
        term.as_constant_with(Add).map_or(term, |(_, base)| base)
    }
    let offset = |term: &Term| {
        term.as_constant_with(Add)
            .map_or_else(|| BitVec::zero(term.width()), |(offset, _)| offset.clone())
    };
    base(left) == base(right) && offset(left) != offset(right)
}

impl Rewriter<'_> {
    pub fn compare(&self, op: CompareOp, left: &Term, right: &Term) -> Term {
        if let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) {
            return self.boolean(left.compare(op, right));
        }
        let (left, right) = match op {
            Eq => ordered(left, right),
            Ult | Slt => (left, right),
            Ugt => return self.compare(Ult, right, left),
            Sgt => return self.compare(Slt, right, left),
            Ne => return self.not(&self.compare(Eq, left, right)),
            Ule => return self.not(&self.compare(Ult, right, left)),
            Sle => return self.not(&self.compare(Slt, right, left)),
            Uge => return self.not(&self.compare(Ult, left, right)),
            Sge => return self.not(&self.compare(Slt, left, right)),
        };
        if left == right {
            return self.boolean(op == Eq);
        }
        if let Some(holds) = facts::decide(op, left, right) {
            return self.boolean(holds);
        }
        let rewritten = self.attempt(|| {
            let specific = if op == Eq {
                self.rewrite_equality(left, right)
            } else {
                self.rewrite_order(op, left, right)
            };
            specific
                .or_else(|| self.compare_extensions(op, left, right))
                .or_else(|| {
                    self.fold_choices(left, right, |left, right| {
                        BitVec::from_bool(left.compare(op, right))
                    })
                })
        });
        rewritten.unwrap_or_else(|| {
            self.table
                .term(1, Kind::Compare(op, left.clone(), right.clone()))
        })
    }

    fn rewrite_equality(&self, left: &Term, right: &Term) -> Option<Term> {
        if let Some(value) = left.as_constant() {
            return self.solve_for_operand(value, right);
        }
        if differ_by_offset(left, right) {
            return Some(self.boolean(false));
        }
        let ((left_offset, left), (right_offset, right)) = left
            .as_constant_with(Add)
            .zip(right.as_constant_with(Add))?;
        (left_offset == right_offset).then(|| self.compare(Eq, left, right))
    }

    /// Undoes an invertible operator in `value == term`.
    fn solve_for_operand(&self, value: &BitVec, term: &Term) -> Option<Term> {
        let equals = |value, operand| Some(self.compare(Eq, &self.constant(value), operand));
        match term.kind() {
            _ if term.width() == 1 => Some(if value.is_zero() {
                self.not(term)
            } else {
                term.clone()
            }),
            Kind::Not(operand) => equals(value.not(), operand),
            Kind::Select(condition, if_true, if_false)
                if if_true.as_constant().or(if_false.as_constant()).is_some() =>
            {
                let [if_true, if_false] =
                    [if_true, if_false].map(|side| equals(value.clone(), side));
                Some(self.select(condition, &if_true?, &if_false?))
            }
            Kind::Binary(op, left, right) => match (op, left.as_constant()) {
                (Add, Some(offset)) => equals(value.binary(Sub, offset), right),
                (Sub, Some(minuend)) => equals(minuend.binary(Sub, value), right),
                (Xor, Some(mask)) => equals(value.binary(Xor, mask), right),
                (Sub | Xor, None) if value.is_zero() => Some(self.compare(Eq, left, right)),
                _ => None,
            },
            _ => None,
        }
    }

    fn rewrite_order(&self, op: CompareOp, left: &Term, right: &Term) -> Option<Term> {
        match op {
            Ult if left.width() == 1 => Some(self.binary(And, &self.not(left), right)),
            Slt if left.width() == 1 => Some(self.compare(Ult, right, left)),
            Ult if right.as_u64() == Some(0) => Some(self.boolean(false)),
            Ult if right.as_u64() == Some(1) => {
                Some(self.compare(Eq, &self.word(left.width(), 0), left))
            }
            Ult if left.as_u64() == Some(0) => Some(self.compare(Ne, left, right)),
            _ => None,
        }
    }

    /// Compares extended values at the width they came from.
    fn compare_extensions(&self, op: CompareOp, left: &Term, right: &Term) -> Option<Term> {
        let (operand, signed) = left.as_extension().or(right.as_extension())?;
        if let Some((left, right)) = self.narrowed(left, right, signed) {
            return Some(self.compare(if op == Slt && !signed { Ult } else { op }, &left, &right));
        }
        // A constant that the extension cannot reach lies beyond all its values, or between their signs.
        let outcome_for = |sample: BitVec| match left.as_constant() {
            Some(value) => Some(value.compare(op, &sample)),
            None => Some(sample.compare(op, right.as_constant()?)),
        };
        let for_zero = outcome_for(BitVec::zero(left.width()))?;
        if !signed || outcome_for(BitVec::ones(left.width()))? == for_zero {
            return Some(self.boolean(for_zero));
        }
        Some(self.compare(
            if for_zero { Sge } else { Slt },
            operand,
            &self.word(operand.width(), 0),
        ))
    }
}
