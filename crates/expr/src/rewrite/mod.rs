//! Folding and canonicalising terms as they are built.
//!
//! Invariant: a rewrite keeps the value for every input. Each attempt spends fuel, so one call to
//! the builder takes bounded time and stack however deep its operands are.
//!
//! In a canonical term a constant stands on the left, other commutative operands are ordered by a hash
//! of their structure, and the only comparisons are `Eq`, `Ult` and `Slt`, under a `Not` if need be.
//!
//! A new rule goes into its operator's `rewrite_*` function, and builds its result through the
//! rewriter, so that the result is simplified in turn. What follows from bounds or known bits belongs
//! in `facts.rs` and needs no rule. Give the rule a row in `tests/expr/rewrites.rs`. The tests also
//! compare random terms before and after rewriting, so teach `testing::Generator` a rare new shape.

mod arithmetic;
mod compare;
mod logic;
mod read;
mod select;
mod slice;

use std::cell::Cell;

use klee_basic::{BinaryOp, BitVec, Width};

use crate::table::Table;
use crate::{Kind, Term};

const FUEL: u32 = 160;

pub(crate) struct Rewriter<'a> {
    table: &'a Table,
    fuel: Cell<u32>,
}

impl<'a> Rewriter<'a> {
    #[inline]
    pub fn new(table: &'a Table) -> Self {
        Self {
            table,
            fuel: Cell::new(FUEL),
        }
    }

    #[inline]
    fn attempt(&self, rewrite: impl FnOnce() -> Option<Term>) -> Option<Term> {
        self.fuel.set(self.fuel.get().checked_sub(1)?);
        rewrite()
    }

    fn constant(&self, value: BitVec) -> Term {
        self.table.constant(value)
    }

    fn word(&self, width: Width, value: u64) -> Term {
        self.constant(BitVec::new(width, value))
    }

    fn boolean(&self, value: bool) -> Term {
        self.constant(BitVec::from_bool(value))
    }

    /// The node as it stands, or a constant if its facts leave one value.
    fn finish(&self, width: Width, kind: Kind) -> Term {
        let term = self.table.term(width, kind);
        let (min, max) = term.unsigned_bounds();
        if min == max {
            self.word(width, min)
        } else {
            term
        }
    }

    pub fn binary(&self, op: BinaryOp, left: &Term, right: &Term) -> Term {
        use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        if let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) {
            return self.constant(left.binary(op, right));
        }
        let (left, right) = if matches!(op, Add | Mul | And | Or | Xor) {
            ordered(left, right)
        } else {
            (left, right)
        };
        let rewritten = self.attempt(|| {
            let specific = match op {
                And | Or | Xor => self.rewrite_logic(op, left, right),
                _ if left.width() == 1 => Some(self.one_bit_arithmetic(op, left, right)),
                Add => self.rewrite_sum(left, right),
                Sub => self.rewrite_difference(left, right),
                Mul => self.rewrite_product(left, right),
                UDiv | URem => self.rewrite_unsigned_division(op, left, right),
                SDiv | SRem => self.rewrite_signed_division(op, left, right),
                Shl | LShr | AShr => self.rewrite_shift(op, left, right),
            };
            specific
                .or_else(|| self.fold_choices(left, right, |left, right| left.binary(op, right)))
        });
        rewritten.unwrap_or_else(|| {
            self.finish(left.width(), Kind::Binary(op, left.clone(), right.clone()))
        })
    }

    /// `value op operand`.
    fn with_constant(&self, op: BinaryOp, value: BitVec, operand: &Term) -> Term {
        self.binary(op, &self.constant(value), operand)
    }
}

/// The canonical order of a commutative operator's operands: a constant first, else by hash.
#[inline]
fn ordered<'a>(left: &'a Term, right: &'a Term) -> (&'a Term, &'a Term) {
    let key = |term: &Term| (term.as_constant().is_none(), term.structural_hash());
    if key(left) <= key(right) {
        (left, right)
    } else {
        (right, left)
    }
}
