//! Scalar operations that both intrinsics and assembly need. None forks or overshifts.

use klee_basic::{BinaryOp, CompareOp, Width};

use crate::lower::emit::{Bits, Emitter};

/// Castagnoli's polynomial, with its bits reversed.
const CRC32C_POLYNOMIAL: u64 = 0x82F6_3B78;

pub fn bit(emit: &mut Emitter, value: Bits, position: Width) -> Bits {
    emit.extract(value, position, 1)
}

pub fn sign(emit: &mut Emitter, value: Bits) -> Bits {
    bit(emit, value, value.width - 1)
}

pub fn is_zero(emit: &mut Emitter, value: Bits) -> Bits {
    emit.compare_word(CompareOp::Eq, value, 0)
}

/// `value` if `condition` holds, and else zero.
pub fn keep_if(emit: &mut Emitter, condition: Bits, value: Bits) -> Bits {
    let zero = emit.zero(value.width);
    emit.select(condition, value, zero)
}

/// `op` over one or more values.
pub fn reduce(emit: &mut Emitter, op: BinaryOp, values: &[Bits]) -> Bits {
    let rest = values[1..].iter();
    rest.fold(values[0], |result, &value| emit.binary(op, result, value))
}

pub fn absolute(emit: &mut Emitter, value: Bits) -> Bits {
    let (is_negative, negated) = (emit.is_negative(value), emit.negate(value));
    emit.select(is_negative, negated, value)
}

/// The product at twice the width.
pub fn wide_product(emit: &mut Emitter, lhs: Bits, rhs: Bits, signed: bool) -> Bits {
    let [lhs, rhs] = [lhs, rhs].map(|factor| emit.resize(factor, 2 * factor.width, signed));
    emit.mul(lhs, rhs)
}

/// The low and the high half.
pub fn halves(emit: &mut Emitter, value: Bits) -> [Bits; 2] {
    let half = value.width / 2;
    [0, half].map(|offset| emit.extract(value, offset, half))
}

/// Adds or subtracts `rhs` and the one-bit `carry`. Gives the result and the carry or borrow.
pub fn with_carry(
    emit: &mut Emitter,
    op: BinaryOp,
    [lhs, rhs]: [Bits; 2],
    carry: Bits,
) -> (Bits, Bits) {
    let (partial, carry) = (
        emit.binary(op, lhs, rhs),
        emit.resize(carry, lhs.width, false),
    );
    let result = emit.binary(op, partial, carry);
    let wraps = if op == BinaryOp::Add {
        CompareOp::Ult
    } else {
        CompareOp::Ugt
    };
    let first = emit.compare(wraps, partial, lhs);
    if result == partial {
        return (result, first);
    }
    let second = emit.compare(wraps, result, partial);
    (result, emit.or(first, second))
}

/// The low 32 bits of `checksum`, advanced over `data`, at the width of `checksum`.
pub fn crc32(emit: &mut Emitter, checksum: Bits, data: Bits) -> Bits {
    let mut state = emit.resize(checksum, 32, false);
    let polynomial = emit.word(32, CRC32C_POLYNOMIAL);
    for chunk in emit.regroup(&[data], data.width.min(32)) {
        let widened = emit.resize(chunk, 32, false);
        state = emit.xor(state, widened);
        for _ in 0..chunk.width {
            let lowest = bit(emit, state, 0);
            let feedback = keep_if(emit, lowest, polynomial);
            let shifted = emit.binary_word(BinaryOp::LShr, state, 1);
            state = emit.xor(shifted, feedback);
        }
    }
    emit.resize(state, checksum.width, false)
}
