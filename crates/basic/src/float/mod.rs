//! Operations on the bit patterns of floats.
//!
//! Invariant: a result is what x86-64 gives, whatever the host.

mod hardware;
mod layout;
mod nan;
mod software;
mod to_int;

use std::cmp::Ordering;

pub use to_int::IntConversion;

use crate::{BitVec, FloatOp, FloatOpKind, FloatPredicate};

impl FloatOp {
    /// The number of operands.
    pub const fn arity(self) -> usize {
        match self.kind {
            FloatOpKind::FusedMulAdd => 3,
            FloatOpKind::Sqrt
            | FloatOpKind::Round(_)
            | FloatOpKind::Convert(_)
            | FloatOpKind::ToInt { .. }
            | FloatOpKind::FromInt { .. } => 1,
            _ => 2,
        }
    }

    #[inline]
    pub fn apply(self, arguments: &[BitVec]) -> BitVec {
        debug_assert_eq!(arguments.len(), self.arity(), "operands of {self:?}");
        let words = std::array::from_fn(|index| arguments.get(index).map_or(0, BitVec::low_u64));
        match hardware::apply(self, words) {
            Some(bits) => BitVec::new(self.result_width(), bits),
            None => software::apply(self, arguments),
        }
    }
}

impl FloatPredicate {
    /// `None` stands for unordered operands.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match order {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
}
