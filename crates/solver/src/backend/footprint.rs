//! The memory that Boolector takes to encode a term, a step in which nothing can stop it.
//!
//! Invariant: the estimate is low, since a query that it rules out goes unanswered.

use klee_basic::BinaryOp;
use klee_expr::{Kind, Term};

use crate::blast::is_quadratic;

/// The least memory for each bit of an adder. Long sums and products of 32 bits take at least twice
/// this.
const ADDER_BYTES: u64 = 2500;
/// The least memory for each bit of a comparison or a choice.
const CHOICE_BYTES: u64 = 500;

/// The least memory of the term's own operation, without its operands.
pub fn least_bytes(term: &Term) -> u64 {
    match term.kind() {
        // A triangle of adders.
        Kind::Binary(op, left, right) if is_quadratic(*op) => {
            (ADDER_BYTES / 2 * open_bits(left)).saturating_mul(open_bits(right))
        }
        Kind::Binary(BinaryOp::Add | BinaryOp::Sub, left, right) => {
            ADDER_BYTES * open_bits(left).min(open_bits(right))
        }
        Kind::Compare(_, left, right) | Kind::Select(_, left, right) => {
            CHOICE_BYTES * open_bits(left).min(open_bits(right))
        }
        _ => 0,
    }
}

/// How many of its bits are not evidently zero.
fn open_bits(term: &Term) -> u64 {
    match term.kind() {
        Kind::Constant(value) => value.low_u64().count_ones().into(),
        Kind::ZeroExtend(operand) => operand.width().into(),
        _ if term.width() > 64 => term.width().into(),
        _ => (u64::BITS - term.unsigned_bounds().1.leading_zeros()).into(),
    }
}
