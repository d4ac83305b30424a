//! Float operations in every format, without the host's floating-point unit.
//!
//! Invariant: `rustc_apfloat` sees only numbers. NaNs, in and out, follow our own rules.

use num_bigint::BigUint;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as SoftFloat, FloatConvert, Round};
use smallvec::SmallVec;

use super::layout::Float;
use super::{IntConversion, nan};
use crate::{BitVec, FloatFormat, FloatOp, FloatOpKind, Rounding};

/// Calls a function that is generic over the `rustc_apfloat` type of a format.
macro_rules! in_format {
    ($format:expr, $function:ident($($argument:expr),*)) => {
        match $format {
            FloatFormat::Half => $function::<Half>($($argument),*),
            FloatFormat::BFloat => $function::<BFloat>($($argument),*),
            FloatFormat::Single => $function::<Single>($($argument),*),
            FloatFormat::Double => $function::<Double>($($argument),*),
            FloatFormat::X87 => $function::<X87DoubleExtended>($($argument),*),
            FloatFormat::Quad => $function::<Quad>($($argument),*),
        }
    };
}

/// The bits that a computation keeps: more than any format's precision plus two, so that a sticky
/// lowest bit rounds correctly.
const WORKING_BITS: u32 = 120;

pub(super) fn apply(op: FloatOp, arguments: &[BitVec]) -> BitVec {
    in_format!(op.format, apply_in(op, arguments))
}

fn apply_in<F: SoftFloat + FloatConvert<Quad>>(op: FloatOp, arguments: &[BitVec]) -> BitVec {
    let format = op.format;
    let operands: SmallVec<[Float; 3]> = arguments
        .iter()
        .map(|argument| Float {
            format,
            bits: argument.to_u128().unwrap_or_default(),
        })
        .collect();
    let first = operands[0];
    let number = |index: usize| F::from_bits(operands[index].canonical_bits());
    let arithmetic = |compute: &dyn Fn() -> F| {
        nan::propagate(op, &operands).unwrap_or_else(|| {
            let result = compute();
            if result.is_nan() {
                format.default_nan()
            } else {
                result.to_bits()
            }
        })
    };
    let bits = match op.kind {
        FloatOpKind::Add => arithmetic(&|| (number(0) + number(1)).value),
        FloatOpKind::Sub => arithmetic(&|| (number(0) - number(1)).value),
        FloatOpKind::Mul => arithmetic(&|| (number(0) * number(1)).value),
        FloatOpKind::Div => arithmetic(&|| (number(0) / number(1)).value),
        FloatOpKind::Rem => arithmetic(&|| remainder(first, operands[1])),
        FloatOpKind::Sqrt => arithmetic(&|| square_root(first)),
        FloatOpKind::FusedMulAdd => arithmetic(&|| number(0).mul_add(number(1), number(2)).value),
        FloatOpKind::Round(rounding) => {
            arithmetic(&|| number(0).round_to_integral(direction(rounding)).value)
        }
        FloatOpKind::MinNum | FloatOpKind::MaxNum => {
            let second = operands[1];
            let order = second.rank().cmp(&first.rank());
            let is_better = if op.kind == FloatOpKind::MinNum {
                order.is_lt()
            } else {
                order.is_gt()
            };
            if first.is_nan() || (is_better && !second.is_nan()) {
                second.bits
            } else {
                first.bits
            }
        }
        FloatOpKind::Minimum | FloatOpKind::Maximum => {
            let second = operands[1];
            let key = |value: Float| (value.rank(), !value.is_negative());
            let order = key(second).cmp(&key(first));
            let is_better = if op.kind == FloatOpKind::Minimum {
                order.is_lt()
            } else {
                order.is_gt()
            };
            nan::propagate(op, &operands).unwrap_or(if is_better {
                second.bits
            } else {
                first.bits
            })
        }
        FloatOpKind::Compare(predicate) => {
            let ordered = !first.is_nan() && !operands[1].is_nan();
            predicate
                .holds(ordered.then(|| first.rank().cmp(&operands[1].rank())))
                .into()
        }
        FloatOpKind::Convert(to) if first.is_nan() => nan::convert(first, to),
        FloatOpKind::Convert(to) => in_format!(to, narrow(number(0).convert(&mut false).value)),
        FloatOpKind::ToInt { signed, width } => {
            return IntConversion::new(format, signed, width)
                .apply(first)
                .resize(width, false);
        }
        FloatOpKind::FromInt { signed, .. } => from_int::<F>(&arguments[0], signed).to_bits(),
    };
    BitVec::from_u128(op.result_width(), bits)
}

/// Every format widens exactly to quad, so a conversion through it rounds once.
fn narrow<F: SoftFloat>(value: Quad) -> u128
where
    Quad: FloatConvert<F>,
{
    value.convert(&mut false).value.to_bits()
}

fn direction(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::TowardZero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
    }
}

/// Rounds `significand` and scales it, which must not round again.
fn scaled<F: SoftFloat>(negative: bool, significand: u128, exponent: i32) -> F {
    // A narrow format would overflow before it is scaled, so the integer is read as a fraction.
    let text = format!(
        "{}0x{significand:x}p{exponent}",
        if negative { "-" } else { "" }
    );
    F::from_str_r(&text, Round::NearestTiesToEven)
        .expect("a well-formed hexadecimal float")
        .value
}

fn from_int<F: SoftFloat>(integer: &BitVec, signed: bool) -> F {
    let negative = signed && integer.is_negative();
    let magnitude = integer.negate_if(negative);
    let dropped = magnitude.significant_bits().saturating_sub(WORKING_BITS);
    let kept = magnitude
        .extract(dropped, WORKING_BITS)
        .to_u128()
        .unwrap_or_default();
    let sticky = u128::from(magnitude.trailing_zeros() < dropped);
    let value = F::from_u128(kept | sticky).value.scalbn(dropped as i32);
    if negative { -value } else { value }
}

fn square_root<F: SoftFloat>(value: Float) -> F {
    if value.rank() < 0 {
        return F::NAN;
    }
    if value.rank() == 0 || !value.is_finite() {
        return F::from_bits(value.bits);
    }
    let (significand, exponent) = value.significand_and_exponent();
    let mut distance = (2 * WORKING_BITS - significand.ilog2()) as i32;
    distance += (exponent - distance) & 1;
    let radicand = BigUint::from(significand) << distance;
    let root = radicand.sqrt();
    let sticky = u128::from(&root * &root != radicand);
    let root = u128::try_from(root).expect("the root has about WORKING_BITS bits");
    scaled(false, root | sticky, (exponent - distance) / 2)
}

/// The remainder of two floats. It takes one integer division, where repeated subtraction would
/// take a step per bit of the quotient.
fn remainder<F: SoftFloat>(dividend: Float, divisor: Float) -> F {
    if !dividend.is_finite() || divisor.rank() == 0 {
        return F::NAN;
    }
    if dividend.rank().abs() < divisor.rank().abs() {
        return F::from_bits(dividend.canonical_bits());
    }
    let (numerator, high_exponent) = dividend.significand_and_exponent();
    let (modulus, exponent) = divisor.significand_and_exponent();
    let rest = (BigUint::from(numerator) << (high_exponent - exponent)) % modulus;
    let rest = u128::try_from(rest).expect("a remainder is below its modulus");
    scaled(dividend.is_negative(), rest, exponent)
}
