//! The arithmetic of `-ffixed-point`: computed exactly in a wider type, and rounded down.

use klee_basic::{BinaryOp, CompareOp};

use super::Expansion::Lanewise;
use super::Table;
use crate::lower::emit::{Bits, Emitter};

pub const TABLE: Table = &[
    (
        "smul.fix",
        Lanewise(|emit, lane| wrap(emit, lane, multiply, true)),
    ),
    (
        "umul.fix",
        Lanewise(|emit, lane| wrap(emit, lane, multiply, false)),
    ),
    (
        "sdiv.fix",
        Lanewise(|emit, lane| wrap(emit, lane, divide, true)),
    ),
    (
        "udiv.fix",
        Lanewise(|emit, lane| wrap(emit, lane, divide, false)),
    ),
    (
        "smul.fix.sat",
        Lanewise(|emit, lane| clamp(emit, lane, multiply, true)),
    ),
    (
        "umul.fix.sat",
        Lanewise(|emit, lane| clamp(emit, lane, multiply, false)),
    ),
    (
        "sdiv.fix.sat",
        Lanewise(|emit, lane| clamp(emit, lane, divide, true)),
    ),
    (
        "udiv.fix.sat",
        Lanewise(|emit, lane| clamp(emit, lane, divide, false)),
    ),
];

/// Takes two signed operands and the number of fraction bits, all too wide to overflow.
type Operation = fn(&mut Emitter, [Bits; 3]) -> Bits;

fn multiply(emit: &mut Emitter, [lhs, rhs, scale]: [Bits; 3]) -> Bits {
    let product = emit.mul(lhs, rhs);
    emit.binary(BinaryOp::AShr, product, scale)
}

fn divide(emit: &mut Emitter, [lhs, rhs, scale]: [Bits; 3]) -> Bits {
    let dividend = emit.binary(BinaryOp::Shl, lhs, scale);
    let quotient = emit.binary(BinaryOp::SDiv, dividend, rhs);
    let (restored, signs) = (emit.mul(quotient, rhs), emit.xor(lhs, rhs));
    let (is_inexact, is_negative) = (
        emit.compare(CompareOp::Ne, restored, dividend),
        emit.is_negative(signs),
    );
    let was_rounded_up = emit.and(is_inexact, is_negative);
    let correction = emit.resize(was_rounded_up, quotient.width, false);
    emit.sub(quotient, correction)
}

fn exact(emit: &mut Emitter, lane: &[Bits], operation: Operation, signed: bool) -> Bits {
    let wide = 2 * lane[0].width + 1;
    let operands = [lane[0], lane[1], lane[2]].map(|operand| emit.resize(operand, wide, signed));
    operation(emit, operands)
}

fn wrap(emit: &mut Emitter, lane: &[Bits], operation: Operation, signed: bool) -> Bits {
    let result = exact(emit, lane, operation, signed);
    emit.resize(result, lane[0].width, false)
}

fn clamp(emit: &mut Emitter, lane: &[Bits], operation: Operation, signed: bool) -> Bits {
    let (width, result) = (lane[0].width, exact(emit, lane, operation, signed));
    let minimum = if signed {
        emit.sign_bit(width)
    } else {
        emit.zero(width)
    };
    let [minimum, maximum] =
        [minimum, emit.not(minimum)].map(|limit| emit.resize(limit, result.width, signed));
    let at_least = emit.choose(CompareOp::Sgt, result, minimum);
    let clamped = emit.choose(CompareOp::Slt, at_least, maximum);
    emit.resize(clamped, width, false)
}
