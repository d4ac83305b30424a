//! The operators on values of at most 64 bits, held in a machine word.
//!
//! Invariant: operands and results are zero-extended.

use crate::{BinaryOp, CompareOp, UnaryOp, Width};

/// The value with the low `width` bits set.
#[inline]
pub const fn mask(width: Width) -> u64 {
    if width >= 64 {
        u64::MAX
    } else {
        (1 << width) - 1
    }
}

#[inline]
pub const fn sign_extend(bits: u64, width: Width) -> i64 {
    ((bits << (64 - width)) as i64) >> (64 - width)
}

#[inline(always)]
pub fn binary(op: BinaryOp, width: Width, left: u64, right: u64) -> u64 {
    let signed = |bits| sign_extend(bits, width);
    let result = match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UDiv => left.checked_div(right).unwrap_or(u64::MAX),
        BinaryOp::URem => left.checked_rem(right).unwrap_or(left),
        BinaryOp::SDiv if right == 0 && signed(left) < 0 => 1,
        BinaryOp::SDiv if right == 0 => u64::MAX,
        BinaryOp::SDiv => signed(left).wrapping_div(signed(right)) as u64,
        BinaryOp::SRem if right == 0 => left,
        BinaryOp::SRem => signed(left).wrapping_rem(signed(right)) as u64,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl | BinaryOp::LShr if right >= u64::from(width) => 0,
        BinaryOp::Shl => left << right,
        BinaryOp::LShr => left >> right,
        BinaryOp::AShr => (signed(left) >> right.min(63)) as u64,
    };
    result & mask(width)
}

/// `SwapBytes` needs a whole number of bytes.
#[inline]
pub fn unary(op: UnaryOp, width: Width, bits: u64) -> u64 {
    let unused = 64 - width;
    match op {
        UnaryOp::CountOnes => bits.count_ones().into(),
        UnaryOp::LeadingZeros => (bits.leading_zeros() - unused).into(),
        UnaryOp::TrailingZeros => bits.trailing_zeros().min(width).into(),
        UnaryOp::SwapBytes => bits.swap_bytes() >> unused,
        UnaryOp::ReverseBits => bits.reverse_bits() >> unused,
    }
}

#[inline(always)]
pub fn compare(op: CompareOp, width: Width, left: u64, right: u64) -> bool {
    let signed = |bits| sign_extend(bits, width);
    match op {
        CompareOp::Eq => left == right,
        CompareOp::Ne => left != right,
        CompareOp::Ult => left < right,
        CompareOp::Ule => left <= right,
        CompareOp::Ugt => left > right,
        CompareOp::Uge => left >= right,
        CompareOp::Slt => signed(left) < signed(right),
        CompareOp::Sle => signed(left) <= signed(right),
        CompareOp::Sgt => signed(left) > signed(right),
        CompareOp::Sge => signed(left) >= signed(right),
    }
}
