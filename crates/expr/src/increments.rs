//! Choices between a value and that value plus something, written as one sum.
//!
//! A counter that a branch may step becomes `count + (condition ? 1 : 0)` in this form. After many
//! such branches it is a flat sum of independent parts, and not a chain in which each choice holds
//! all earlier ones twice.

use klee_basic::BinaryOp::{Add, Sub};
use klee_basic::BitVec;

use crate::{Kind, Term, Terms};

/// A term as a constant and the rest that it is added to.
fn without_offset(term: &Term) -> (BitVec, &Term) {
    match term.as_constant_with(Add) {
        Some((offset, rest)) => (offset.clone(), rest),
        None => (BitVec::zero(term.width()), term),
    }
}

/// The constant by which `larger` exceeds `smaller`, if their shapes show one. The builder moves a
/// constant into the outcomes of a small choice, so those are compared too.
fn constant_excess(larger: &Term, smaller: &Term) -> Option<BitVec> {
    if let (Some(larger), Some(smaller)) = (larger.as_constant(), smaller.as_constant()) {
        return Some(larger.binary(Sub, smaller));
    }
    let ((our_offset, ours), (their_offset, theirs)) =
        (without_offset(larger), without_offset(smaller));
    if ours == theirs {
        return Some(our_offset.binary(Sub, &their_offset));
    }
    let (ours, theirs) = larger.as_select().zip(smaller.as_select())?;
    let has_constant_outcome = ours.1.as_constant().or(ours.2.as_constant()).is_some();
    if ours.0 != theirs.0 || !(has_constant_outcome && larger.is_small()) {
        return None;
    }
    let excess = constant_excess(ours.1, theirs.1)?;
    (constant_excess(ours.2, theirs.2)? == excess).then_some(excess)
}

impl Terms {
    /// Has the value of [`Self::select`], and is a sum if one outcome only adds to the other.
    pub fn select_as_sum(&self, condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        let sum = |base: &Term, [on_true, on_false]: [&Term; 2]| {
            self.binary(Add, base, &self.select(condition, on_true, on_false))
        };
        let zero = self.word(if_true.width(), 0);
        if let Some(excess) = self.excess(if_true, if_false) {
            sum(if_false, [&excess, &zero])
        } else if let Some(excess) = self.excess(if_false, if_true) {
            sum(if_true, [&zero, &excess])
        } else {
            self.select(condition, if_true, if_false)
        }
    }

    /// What `sum` adds to `base`. A constant must be positive, which keeps the bounds of a sum known.
    fn excess(&self, sum: &Term, base: &Term) -> Option<Term> {
        if sum.width() == 1 || base.as_constant().is_some() {
            return None;
        }
        if let Some(excess) = constant_excess(sum, base) {
            return (!excess.is_negative()).then(|| self.constant(excess));
        }
        let ((offset, rest), (base_offset, base)) = (without_offset(sum), without_offset(base));
        let Kind::Binary(Add, left, right) = rest.kind() else {
            return None;
        };
        let (_, added) = [(left, right), (right, left)]
            .into_iter()
            .find(|(part, _)| *part == base)?;
        Some(self.binary(Add, &self.constant(offset.binary(Sub, &base_offset)), added))
    }
}
