//! Conditions taken apart at their negations and conjunctions.

use klee_basic::BinaryOp;
use klee_expr::{Kind, Term};
use smallvec::{SmallVec, smallvec};

const MAX_CONJUNCTS: usize = 64;
/// The C library folds a comparison of up to 256 characters, each with two conditions, into one term.
const MAX_FOLDED_CONJUNCTS: usize = 1024;

/// A condition, and whether it is meant as it stands or negated.
pub type Literal<'a> = (&'a Term, bool);

/// A condition without its negation, and whether it had none.
pub fn atom(condition: &Term) -> (&Term, bool) {
    match condition.kind() {
        Kind::Not(operand) => (operand, false),
        _ => (condition, true),
    }
}

/// Literals that hold together exactly where `literal` does.
pub fn conjuncts(literal: Literal<'_>) -> SmallVec<[Literal<'_>; 8]> {
    split(literal, MAX_CONJUNCTS)
}

/// [`conjuncts`] for a caller that can make use of many.
pub fn many_conjuncts(literal: Literal<'_>) -> SmallVec<[Literal<'_>; 8]> {
    split(literal, MAX_FOLDED_CONJUNCTS)
}

/// [`conjuncts`] of all that a merged path has met.
pub fn all_conjuncts(literal: Literal<'_>) -> SmallVec<[Literal<'_>; 8]> {
    split(literal, 1 << 16)
}

fn split(literal: Literal<'_>, most: usize) -> SmallVec<[Literal<'_>; 8]> {
    let mut pending: SmallVec<[Literal; 8]> = smallvec![literal];
    let mut found = SmallVec::new();
    while let Some((condition, wanted)) = pending.pop() {
        let (condition, positive) = atom(condition);
        let wanted = wanted == positive;
        let joint = if wanted { BinaryOp::And } else { BinaryOp::Or };
        match condition.kind() {
            Kind::Binary(op, left, right) if *op == joint && found.len() + pending.len() < most => {
                pending.extend([(right, wanted), (left, wanted)]);
            }
            _ => found.push((condition, wanted)),
        }
    }
    found
}
