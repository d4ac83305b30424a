//! Bounds on the signed value of a sum whose addends may be negative, such as a nesting depth.
//!
//! The [facts](crate::facts) that every term stores are unsigned, and say nothing of such a sum. These
//! bounds are not stored, which keeps terms small, so they cost a walk along the sum.
//!
//! Invariant: the bounds hold for every input.

use klee_basic::BinaryOp::{Add, Mul, Sub};
use klee_basic::word;

use crate::{Kind, Term};

/// Of a longer sum, nothing is known.
const MOST_ADDENDS: usize = 1 << 12;

type Bounds = (i128, i128);

impl Term {
    /// Inclusive bounds on the value as a signed number, for a term of at most 64 bits.
    pub fn signed_bounds(&self) -> (i64, i64) {
        assert!(self.width() <= 64, "width of a term with signed bounds");
        let (least, most) = stored_bounds(self)
            .or_else(|| bounds_of_sum(self).filter(|bounds| fits(*bounds, self)))
            .unwrap_or_else(|| whole_range(self));
        (least as i64, most as i64)
    }
}

fn whole_range(term: &Term) -> Bounds {
    let limit = 1 << (term.width() - 1);
    (-limit, limit - 1)
}

fn fits((least, most): Bounds, term: &Term) -> bool {
    let (lowest, highest) = whole_range(term);
    lowest <= least && most <= highest
}

/// The unsigned bounds, if they lie on one side of the sign.
fn stored_bounds(term: &Term) -> Option<Bounds> {
    let (least, most) = term.unsigned_bounds();
    let [least, most] = [least, most].map(|bits| word::sign_extend(bits, term.width()).into());
    (least <= most).then_some((least, most))
}

/// Bounds on a number that equals the term modulo its width.
fn bounds_of_sum(term: &Term) -> Option<Bounds> {
    let (mut least, mut most) = (0_i128, 0_i128);
    let mut unvisited = vec![(term, false)];
    for _ in 0..2 * MOST_ADDENDS {
        let Some((part, is_negated)) = unvisited.pop() else {
            return Some((least, most));
        };
        let (low, high) = match (stored_bounds(part), part.kind()) {
            (Some(bounds), _) => bounds,
            (_, Kind::Binary(op @ (Add | Sub), left, right)) => {
                unvisited.extend([(left, is_negated), (right, is_negated != (*op == Sub))]);
                continue;
            }
            _ => bounds_of_addend(part)?,
        };
        (least, most) = match is_negated {
            false => (least + low, most + high),
            true => (least - high, most - low),
        };
    }
    None
}

/// Only a small addend is looked into, which bounds the recursion.
fn bounds_of_addend(term: &Term) -> Option<Bounds> {
    let of = |part: &Term| {
        let (least, most) = part.is_small().then(|| part.signed_bounds())?;
        Some((i128::from(least), i128::from(most)))
    };
    let bounds = match term.kind() {
        Kind::SignExtend(narrow) => of(narrow).unwrap_or_else(|| whole_range(narrow)),
        Kind::Select(_, if_true, if_false) => {
            let (one, other) = (of(if_true)?, of(if_false)?);
            (one.0.min(other.0), one.1.max(other.1))
        }
        Kind::Binary(Mul, left, right) => {
            let (left, right) = (of(left)?, of(right)?);
            let [a, b] = [left.0, left.1].map(|end| (end * right.0, end * right.1));
            (
                a.0.min(a.1).min(b.0).min(b.1),
                a.0.max(a.1).max(b.0).max(b.1),
            )
        }
        _ => return None,
    };
    fits(bounds, term).then_some(bounds)
}
