//! The common cases of single and double precision, on the host's floating-point unit.
//!
//! Invariant: only results that IEEE 754 fixes come from here. Rust leaves a NaN's bits open.

use crate::{FloatFormat, FloatOp, FloatOpKind, Rounding, word};

macro_rules! hardware_format {
    ($name:ident, $float:ty, $bits:ty) => {
        #[inline]
        fn $name(kind: FloatOpKind, operands: [u64; 3]) -> Option<u64> {
            let [first, second, third] = operands.map(|bits| <$float>::from_bits(bits as $bits));
            let result = match kind {
                FloatOpKind::Add => first + second,
                FloatOpKind::Sub => first - second,
                FloatOpKind::Mul => first * second,
                FloatOpKind::Div => first / second,
                FloatOpKind::Rem => first % second,
                FloatOpKind::Sqrt => first.sqrt(),
                FloatOpKind::FusedMulAdd => first.mul_add(second, third),
                FloatOpKind::Round(Rounding::NearestEven) => first.round_ties_even(),
                FloatOpKind::Round(Rounding::NearestAway) => first.round(),
                FloatOpKind::Round(Rounding::TowardZero) => first.trunc(),
                FloatOpKind::Round(Rounding::Down) => first.floor(),
                FloatOpKind::Round(Rounding::Up) => first.ceil(),
                FloatOpKind::Compare(predicate) => {
                    return Some(predicate.holds(first.partial_cmp(&second)).into());
                }
                FloatOpKind::Convert(FloatFormat::Single) if !first.is_nan() => {
                    return Some((first as f32).to_bits().into());
                }
                FloatOpKind::Convert(FloatFormat::Double) if !first.is_nan() => {
                    return Some((first as f64).to_bits());
                }
                FloatOpKind::ToInt { width, .. }
                    if first.abs() < (1u64 << (width - 1)) as $float =>
                {
                    return Some(first as i64 as u64 & word::mask(width));
                }
                FloatOpKind::FromInt {
                    signed: true,
                    width,
                } => word::sign_extend(operands[0], width) as $float,
                FloatOpKind::FromInt { signed: false, .. } => operands[0] as $float,
                _ => return None,
            };
            (!result.is_nan()).then_some(result.to_bits().into())
        }
    };
}

hardware_format!(single, f32, u32);
hardware_format!(double, f64, u64);

#[inline]
pub(super) fn apply(op: FloatOp, operands: [u64; 3]) -> Option<u64> {
    match op.format {
        _ if op.operand_width() > 64 || op.result_width() > 64 => None,
        FloatFormat::Single => single(op.kind, operands),
        FloatFormat::Double => double(op.kind, operands),
        _ => None,
    }
}
