//! Circuits that change a float's format, or take it to or from an integer.

use klee_basic::{BitVec, FloatFormat, IntConversion, Rounding, Width};

use super::number::{Float, Number, exponent_width, infinity, pack};
use super::wire::Wire;

pub(super) fn between_formats<'a>(
    from: FloatFormat,
    to: FloatFormat,
    operand: &Float<'a>,
) -> Wire<'a> {
    let Number {
        sign,
        exponent,
        significand,
    } = operand.number.normalised();
    let exponent = exponent.widen_signed(exponent_width(to));
    let exponent = exponent.number(to.bias()) - exponent.number(from.bias()) + exponent;
    let infinite = infinity(to, &sign);
    let payload = operand.fraction.top(to.precision() - 1).resize(to.width());
    let nan = infinite.number(to.quiet_bit()) | payload | &infinite;
    let nan = operand
        .is_malformed
        .choose(&nan.number(to.default_nan()), &nan);
    let finite = Number {
        sign,
        exponent,
        significand,
    }
    .round(to);
    operand
        .is_nan
        .choose(&nan, &operand.is_infinite.choose(&infinite, &finite))
}

/// Wide enough for the format's exponents and for counting an integer's bits.
fn exponent_width_with(format: FloatFormat, integer_width: Width) -> Width {
    exponent_width(format).max(integer_width.ilog2() + 3)
}

pub(super) fn from_int<'a>(format: FloatFormat, integer: &Wire<'a>, signed: bool) -> Wire<'a> {
    let sign = if signed {
        integer.top_bit()
    } else {
        integer.flag(false)
    };
    let top_exponent = format.bias() + integer.width() - 1;
    let exponent = integer.constant(BitVec::new(
        exponent_width_with(format, integer.width()),
        top_exponent.into(),
    ));
    Number {
        significand: integer.negate_if(&sign),
        sign,
        exponent,
    }
    .normalised()
    .round(format)
}

pub(super) fn to_int<'a>(
    format: FloatFormat,
    operand: &Float<'a>,
    signed: bool,
    width: Width,
) -> Wire<'a> {
    let conversion = IntConversion::new(format, signed, width);
    let Number {
        sign,
        exponent,
        significand,
    } = &operand.number;
    let by_sign = |[positive, negative]: &[BitVec; 2]| {
        sign.choose(
            &sign.constant(negative.clone()),
            &sign.constant(positive.clone()),
        )
    };
    let carrier = conversion.carrier();
    let exponent = exponent.widen_signed(exponent_width_with(format, carrier));
    let distance = exponent.number(format.bias() + carrier - 1) - exponent;
    let magnitude = significand.top(carrier).shift_right(&distance);
    let overflows = distance.top_bit()
        | &operand.is_infinite
        | by_sign(&conversion.limits).is_below(&magnitude);
    let number = overflows.choose(&by_sign(&conversion.overflows), &magnitude.negate_if(sign));
    operand
        .is_nan
        .choose(&by_sign(&conversion.nans), &number)
        .resize(width)
}

/// Rounds an operand that is not a NaN to a whole number.
pub(super) fn to_integral<'a>(
    format: FloatFormat,
    operand: &Float<'a>,
    rounding: Rounding,
) -> Wire<'a> {
    let Number {
        sign,
        exponent,
        significand,
    } = &operand.number;
    let magnitude = &operand.magnitude;
    let fraction_bits = exponent.number(format.bias() + format.precision() - 1) - exponent;
    let whole = significand
        .top(format.precision() + 2)
        .shift_right_sticky(&fraction_bits);
    let (is_odd, has_half, has_more) = (whole.bit(2), whole.bit(1), whole.bit(0));
    let rounds_away = match rounding {
        Rounding::NearestEven => has_half & (has_more | is_odd),
        Rounding::NearestAway => has_half,
        Rounding::TowardZero => sign.flag(false),
        Rounding::Down => (has_half | has_more) & sign,
        Rounding::Up => (has_half | has_more) & sign.not(),
    };
    let one = magnitude.number(u128::from(format.bias()) << (format.precision() - 1));
    let small = rounds_away.choose(&one, &one.number(0u8));
    // Subtracting the mask of the bits that stay adds one to the lowest of them.
    let kept = one.number(0u8).not().shift_left(&fraction_bits);
    let large = (magnitude & &kept) - rounds_away.choose(&kept, &one.number(0u8));
    let rounded = exponent.is_less_than(format.bias()).choose(&small, &large);
    pack(
        format,
        sign,
        &fraction_bits.top_bit().choose(magnitude, &rounded),
    )
}
