//! Integer intrinsics. None forks, and none shifts by the width or more.

use klee_basic::BinaryOp::{self, LShr, Shl, URem};
use klee_basic::{CompareOp, UnaryOp};

use super::Expansion::{Custom, Lanewise, LanewisePair};
use super::{Invocation, Table};
use crate::lower::Lowered;
use crate::lower::emit::{Bits, Emitter, Scalars};
use klee_ir::Hazard;

pub const TABLE: Table = &[
    ("abs", Lanewise(|emit, lane| absolute(emit, lane[0]))),
    (
        "smax",
        Lanewise(|emit, lane| emit.choose(CompareOp::Sgt, lane[0], lane[1])),
    ),
    (
        "smin",
        Lanewise(|emit, lane| emit.choose(CompareOp::Slt, lane[0], lane[1])),
    ),
    (
        "umax",
        Lanewise(|emit, lane| emit.choose(CompareOp::Ugt, lane[0], lane[1])),
    ),
    (
        "umin",
        Lanewise(|emit, lane| emit.choose(CompareOp::Ult, lane[0], lane[1])),
    ),
    (
        "scmp",
        Custom(|emit, call| three_way(emit, call, CompareOp::Slt)),
    ),
    (
        "ucmp",
        Custom(|emit, call| three_way(emit, call, CompareOp::Ult)),
    ),
    (
        "bswap",
        Lanewise(|emit, lane| emit.unary(UnaryOp::SwapBytes, lane[0])),
    ),
    (
        "bitreverse",
        Lanewise(|emit, lane| emit.unary(UnaryOp::ReverseBits, lane[0])),
    ),
    (
        "ctpop",
        Lanewise(|emit, lane| emit.unary(UnaryOp::CountOnes, lane[0])),
    ),
    (
        "ctlz",
        Lanewise(|emit, lane| emit.unary(UnaryOp::LeadingZeros, lane[0])),
    ),
    (
        "cttz",
        Lanewise(|emit, lane| emit.unary(UnaryOp::TrailingZeros, lane[0])),
    ),
    (
        "fshl",
        Lanewise(|emit, lane| funnel_shift(emit, lane[0], lane[1], lane[2], Shl)),
    ),
    (
        "fshr",
        Lanewise(|emit, lane| funnel_shift(emit, lane[1], lane[0], lane[2], LShr)),
    ),
    ("uadd.with.overflow", LanewisePair(unsigned_add)),
    ("usub.with.overflow", LanewisePair(unsigned_sub)),
    ("sadd.with.overflow", LanewisePair(signed_add)),
    ("ssub.with.overflow", LanewisePair(signed_sub)),
    (
        "umul.with.overflow",
        LanewisePair(|emit, lane| multiply(emit, lane, false)),
    ),
    (
        "smul.with.overflow",
        LanewisePair(|emit, lane| multiply(emit, lane, true)),
    ),
    (
        "uadd.sat",
        Lanewise(|emit, lane| saturate(emit, lane, unsigned_add, unsigned_maximum)),
    ),
    (
        "usub.sat",
        Lanewise(|emit, lane| saturate(emit, lane, unsigned_sub, |emit, lhs| emit.zero(lhs.width))),
    ),
    (
        "sadd.sat",
        Lanewise(|emit, lane| saturate(emit, lane, signed_add, signed_limit)),
    ),
    (
        "ssub.sat",
        Lanewise(|emit, lane| saturate(emit, lane, signed_sub, signed_limit)),
    ),
    (
        "ushl.sat",
        Lanewise(|emit, lane| {
            saturate(
                emit,
                lane,
                |emit, lane| shift_left(emit, lane, LShr),
                unsigned_maximum,
            )
        }),
    ),
    (
        "sshl.sat",
        Lanewise(|emit, lane| {
            saturate(
                emit,
                lane,
                |emit, lane| shift_left(emit, lane, BinaryOp::AShr),
                signed_limit,
            )
        }),
    ),
];

fn absolute(emit: &mut Emitter, value: Bits) -> Bits {
    let (is_negative, negated) = (emit.is_negative(value), emit.negate(value));
    emit.select(is_negative, negated, value)
}

fn three_way(emit: &mut Emitter, call: &Invocation, less: CompareOp) -> Lowered<Scalars> {
    let width = call.result.lane_width();
    Ok(
        emit.each_lane(call.args[0].len(), &call.args, |emit, lane| {
            let (is_less, is_greater) = (
                emit.compare(less, lane[0], lane[1]),
                emit.compare(less, lane[1], lane[0]),
            );
            let (minus_one, otherwise) = (emit.ones(width), emit.resize(is_greater, width, false));
            emit.select(is_less, minus_one, otherwise)
        }),
    )
}

/// Shifts `main` in `direction` by `count` modulo the width, filling up from `filler`.
fn funnel_shift(
    emit: &mut Emitter,
    main: Bits,
    filler: Bits,
    count: Bits,
    direction: BinaryOp,
) -> Bits {
    let width = u64::from(main.width);
    if width == 1 {
        return main;
    }
    let count = match width.is_power_of_two() {
        true => emit.binary_word(BinaryOp::And, count, width - 1),
        false => emit.binary_word(URem, count, width),
    };
    let opposite = if direction == Shl { LShr } else { Shl };
    let shifted = emit.binary(direction, main, count);
    let fill = match emit.known(count).map(|count| count.low_u64()) {
        Some(0) => return main,
        Some(count) => emit.binary_word(opposite, filler, width - count),
        // The shift takes two steps, since a count of zero would shift by the width.
        None => {
            let most = emit.word(main.width, width - 1);
            let (rest, first_step) = (emit.sub(most, count), emit.binary_word(opposite, filler, 1));
            emit.binary(opposite, first_step, rest)
        }
    };
    emit.or(shifted, fill)
}

fn unsigned_add(emit: &mut Emitter, lane: &[Bits]) -> (Bits, Bits) {
    let sum = emit.add(lane[0], lane[1]);
    (sum, emit.compare(CompareOp::Ult, sum, lane[0]))
}

fn unsigned_sub(emit: &mut Emitter, lane: &[Bits]) -> (Bits, Bits) {
    (
        emit.sub(lane[0], lane[1]),
        emit.compare(CompareOp::Ult, lane[0], lane[1]),
    )
}

/// A sum is below its first operand just if the second is negative, unless it overflows.
fn signed_add(emit: &mut Emitter, lane: &[Bits]) -> (Bits, Bits) {
    let sum = emit.add(lane[0], lane[1]);
    let (fell, should_fall) = (
        emit.compare(CompareOp::Slt, sum, lane[0]),
        emit.is_negative(lane[1]),
    );
    (sum, emit.xor(fell, should_fall))
}

fn signed_sub(emit: &mut Emitter, lane: &[Bits]) -> (Bits, Bits) {
    let difference = emit.sub(lane[0], lane[1]);
    let (rose, should_rise) = (
        emit.compare(CompareOp::Sgt, difference, lane[0]),
        emit.is_negative(lane[1]),
    );
    (difference, emit.xor(rose, should_rise))
}

fn multiply(emit: &mut Emitter, lane: &[Bits], signed: bool) -> (Bits, Bits) {
    let width = lane[0].width;
    let [lhs, rhs] = [lane[0], lane[1]].map(|operand| emit.resize(operand, 2 * width, signed));
    let exact = emit.mul(lhs, rhs);
    let product = emit.resize(exact, width, false);
    let extended = emit.resize(product, 2 * width, signed);
    (product, emit.compare(CompareOp::Ne, exact, extended))
}

/// A left shift, which overflows if shifting `back` does not give the operand again.
fn shift_left(emit: &mut Emitter, lane: &[Bits], back: BinaryOp) -> (Bits, Bits) {
    let in_range = emit.compare_word(CompareOp::Ult, lane[1], lane[0].width.into());
    let count = emit.guard(Hazard::Overshift, lane[1], in_range);
    let shifted = emit.binary(Shl, lane[0], count);
    let restored = emit.binary(back, shifted, count);
    (shifted, emit.compare(CompareOp::Ne, restored, lane[0]))
}

/// The result of `operation`, or on overflow the `limit` for its first operand.
fn saturate(
    emit: &mut Emitter,
    lane: &[Bits],
    operation: fn(&mut Emitter, &[Bits]) -> (Bits, Bits),
    limit: fn(&mut Emitter, Bits) -> Bits,
) -> Bits {
    let ((result, overflows), limit) = (operation(emit, lane), limit(emit, lane[0]));
    emit.select(overflows, limit, result)
}

fn unsigned_maximum(emit: &mut Emitter, operand: Bits) -> Bits {
    emit.ones(operand.width)
}

/// The end of the signed range on the side of `operand`.
fn signed_limit(emit: &mut Emitter, operand: Bits) -> Bits {
    let (is_negative, minimum) = (emit.is_negative(operand), emit.sign_bit(operand.width));
    let maximum = emit.not(minimum);
    emit.select(is_negative, minimum, maximum)
}
