//! Intrinsics on general registers, and hints.

use klee_basic::BinaryOp::{self, Add, And, LShr, Shl, Sub};
use klee_basic::CompareOp;
use smallvec::smallvec;

use super::Expansion::{Blockwise, Fallible, Lanewise, Nothing, Whole};
use super::{Operands, Table};
use crate::lower::Lowered;
use crate::lower::emit::{Bits, Emitter, Scalars};
use crate::lower::x86::operations::{bit, crc32, halves, keep_if, with_carry};
use crate::lower::x86::time_stamp;

#[rustfmt::skip]
pub const TABLE: Table = &[
    ("lfence sfence mfence pause clflush clflushopt clwb emms vzeroupper", Nothing),
    ("rdtsc rdtscp", Fallible(read_time_stamp)),
    ("addcarry", Whole(|emit, operands| chain_carry(emit, operands, Add))),
    ("subborrow", Whole(|emit, operands| chain_carry(emit, operands, Sub))),
    ("crc32", Lanewise(|emit, lane| crc32(emit, lane[0], lane[1]))),
    ("bzhi", Lanewise(|emit, lane| low_bits(emit, lane[0], lane[1]))),
    ("bextr", Lanewise(extract_field)),
    ("pdep", Lanewise(deposit_bits)),
    ("pext", Lanewise(extract_bits)),
    ("pclmulqdq", Blockwise(carryless_product)),
];

/// `rdtscp` also gives the processor's number.
fn read_time_stamp(emit: &mut Emitter, operands: &Operands) -> Lowered<Scalars> {
    let mut result: Scalars = smallvec![time_stamp::read(emit)?];
    if operands.name == "rdtscp" {
        result.push(emit.zero(32));
    }
    Ok(result)
}

fn chain_carry(emit: &mut Emitter, operands: &Operands, op: BinaryOp) -> Scalars {
    let carry = emit.compare_word(CompareOp::Ne, operands.scalar(0), 0);
    let (result, carry) = with_carry(emit, op, [operands.scalar(1), operands.scalar(2)], carry);
    smallvec![emit.resize(carry, 8, false), result]
}

/// Shifts by the low byte of `count`, which may shift every bit out.
fn shift_by_byte(emit: &mut Emitter, op: BinaryOp, value: Bits, count: Bits) -> Bits {
    let (width, byte) = (u64::from(value.width), emit.resize(count, 8, false));
    let in_range = emit.compare_word(CompareOp::Ult, byte, width);
    let count = emit.binary_word(And, count, width - 1);
    let shifted = emit.binary(op, value, count);
    keep_if(emit, in_range, shifted)
}

fn low_bits(emit: &mut Emitter, value: Bits, count: Bits) -> Bits {
    let ones = emit.ones(value.width);
    let dropped = shift_by_byte(emit, Shl, ones, count);
    let kept = emit.not(dropped);
    emit.and(value, kept)
}

/// The second operand holds the field's start and its length, a byte each.
fn extract_field(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let shifted = shift_by_byte(emit, LShr, lane[0], lane[1]);
    let length = emit.binary_word(LShr, lane[1], 8);
    low_bits(emit, shifted, length)
}

fn deposit_bits(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let mut rest = lane[0];
    let deposit = |position| {
        let (is_chosen, next) = (bit(emit, lane[1], position), bit(emit, rest, 0));
        let consumed = emit.binary_word(LShr, rest, 1);
        rest = emit.select(is_chosen, consumed, rest);
        keep_if(emit, is_chosen, next)
    };
    let bits: Scalars = (0..lane[0].width).map(deposit).collect();
    emit.concat(&bits)
}

fn extract_bits(emit: &mut Emitter, lane: &[Bits]) -> Bits {
    let width = lane[0].width;
    let mut result = emit.zero(width);
    for position in (0..width).rev() {
        let parts = [
            bit(emit, lane[0], position),
            emit.resize(result, width - 1, false),
        ];
        let (is_chosen, appended) = (bit(emit, lane[1], position), emit.concat(&parts));
        result = emit.select(is_chosen, appended, result);
    }
    result
}

fn carryless_product(emit: &mut Emitter, operands: &Operands) -> Scalars {
    let lhs = emit.resize(operands.args[0][operands.field(0, 1)], 128, false);
    let rhs = operands.args[1][operands.field(4, 1)];
    let mut product = emit.zero(128);
    for position in 0..rhs.width {
        let is_set = bit(emit, rhs, position);
        let shifted = emit.binary_word(Shl, lhs, position.into());
        let term = keep_if(emit, is_set, shifted);
        product = emit.xor(product, term);
    }
    halves(emit, product).into()
}
