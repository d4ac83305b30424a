//! Circuits for the arithmetic operations, on operands that are not NaNs.

use klee_basic::{BitVec, FloatFormat};

use super::number::{Float, Number, infinity, pack, zero};
use super::wire::Wire;

fn default_nan_if<'a>(format: FloatFormat, is_invalid: Wire<'a>, result: Wire<'a>) -> Wire<'a> {
    is_invalid.choose(&result.number(format.default_nan()), &result)
}

/// An operand of an addition, which for a fused multiply-add is an exact product.
pub(super) struct Addend<'a> {
    number: Number<'a>,
    is_infinite: Wire<'a>,
    /// Whether the operation is invalid, as zero times infinity is.
    is_invalid: Wire<'a>,
}

impl<'a> Addend<'a> {
    pub fn of(float: &Float<'a>) -> Self {
        Self {
            number: float.number.clone(),
            is_infinite: float.is_infinite.clone(),
            is_invalid: float.bits.flag(false),
        }
    }

    pub fn negated(mut self) -> Self {
        self.number.sign = self.number.sign.not();
        self
    }

    fn product(format: FloatFormat, left: &Float<'a>, right: &Float<'a>) -> Self {
        let is_infinite = &left.is_infinite | &right.is_infinite;
        let is_invalid = (&left.is_zero | &right.is_zero) & &is_infinite;
        let (left, right, width) = (&left.number, &right.number, 2 * format.precision());
        let number = Number {
            sign: &left.sign ^ &right.sign,
            exponent: &left.exponent + &right.exponent - left.exponent.number(format.bias() - 1),
            significand: left.significand.resize(width) * right.significand.resize(width),
        };
        Self {
            number: number.normalised(),
            is_infinite,
            is_invalid,
        }
    }
}

pub(super) fn add<'a>(format: FloatFormat, left: Addend<'a>, right: Addend<'a>) -> Wire<'a> {
    let infinities_cancel =
        &left.is_infinite & &right.is_infinite & (&left.number.sign ^ &right.number.sign);
    let infinite = infinity(
        format,
        &left
            .is_infinite
            .choose(&left.number.sign, &right.number.sign),
    );
    let finite = sum(&left.number, &right.number).round(format);
    let result = (left.is_infinite | right.is_infinite).choose(&infinite, &finite);
    default_nan_if(
        format,
        infinities_cancel | left.is_invalid | right.is_invalid,
        result,
    )
}

/// The sum of numbers that are normalised unless their exponent is the least.
fn sum<'a>(left: &Number<'a>, right: &Number<'a>) -> Number<'a> {
    let rank = |number: &Number<'a>| {
        let exponent = &number.exponent;
        let unsigned_exponent = exponent.number(1u32 << (exponent.width() - 1)) ^ exponent;
        number
            .significand
            .is_nonzero()
            .above(&unsigned_exponent)
            .above(&number.significand)
    };
    let is_swapped = rank(left).is_below(&rank(right));
    let pick = |usual: &Number<'a>, swapped: &Number<'a>| Number {
        sign: is_swapped.choose(&swapped.sign, &usual.sign),
        exponent: is_swapped.choose(&swapped.exponent, &usual.exponent),
        significand: is_swapped.choose(&swapped.significand, &usual.significand),
    };
    let (large, small) = (pick(left, right), pick(right, left));
    // Guard, round and sticky bits below, and a carry above.
    let padded = large.significand.width() + 3;
    let aligned = small
        .significand
        .top(padded)
        .shift_right_sticky(&(&large.exponent - &small.exponent));
    let significand = large.significand.top(padded).resize(padded + 1)
        + aligned
            .resize(padded + 1)
            .negate_if(&(&left.sign ^ &right.sign));
    let sign = significand
        .is_zero()
        .choose(&(&left.sign & &right.sign), &large.sign);
    Number {
        sign,
        exponent: large.exponent.number(1u8) + large.exponent,
        significand,
    }
    .normalised()
}

pub(super) fn multiply<'a>(format: FloatFormat, left: &Float<'a>, right: &Float<'a>) -> Wire<'a> {
    let Addend {
        number,
        is_infinite,
        is_invalid,
    } = Addend::product(format, left, right);
    default_nan_if(
        format,
        is_invalid,
        is_infinite.choose(&infinity(format, &number.sign), &number.round(format)),
    )
}

pub(super) fn multiply_add<'a>(
    format: FloatFormat,
    left: &Float<'a>,
    right: &Float<'a>,
    addend: &Float<'a>,
) -> Wire<'a> {
    let mut addend = Addend::of(addend);
    addend.number = addend.number.normalised();
    addend.number.significand = addend.number.significand.top(2 * format.precision());
    add(format, Addend::product(format, left, right), addend)
}

/// One step of long division: whether `amount` goes into `rest`, and what is then left.
fn subtract_if_possible<'a>(rest: &Wire<'a>, amount: &Wire<'a>) -> (Wire<'a>, Wire<'a>) {
    let width = rest.width();
    let difference = rest.resize(width + 1) - amount.resize(width + 1);
    let fits = difference.top_bit().not();
    let left_over = fits.choose(&difference.resize(width), rest);
    (fits, left_over)
}

/// Divides by long division, which is a quarter of the size of a general divider of twice the
/// width.
pub(super) fn divide<'a>(format: FloatFormat, left: &Float<'a>, right: &Float<'a>) -> Wire<'a> {
    let (dividend, divisor, precision) = (
        left.number.normalised(),
        right.number.normalised(),
        format.precision(),
    );
    let (mut quotient, mut rest) =
        subtract_if_possible(&dividend.significand, &divisor.significand);
    for _ in 0..=precision {
        let (digit, left_over) =
            subtract_if_possible(&rest.top(precision + 1), &divisor.significand);
        (quotient, rest) = (quotient.above(&digit), left_over.resize(precision));
    }
    let sign = dividend.sign ^ divisor.sign;
    let number = Number {
        sign: sign.clone(),
        exponent: dividend.exponent.number(format.bias()) + dividend.exponent - divisor.exponent,
        significand: quotient.above(&rest.is_nonzero()),
    };
    let finite = right.is_infinite.choose(
        &zero(format, &sign),
        &number.normalised_within(1).round(format),
    );
    let result = (&left.is_infinite | &right.is_zero).choose(&infinity(format, &sign), &finite);
    default_nan_if(
        format,
        &left.is_zero & &right.is_zero | &left.is_infinite & &right.is_infinite,
        result,
    )
}

/// Takes the root digit by digit, from two bits of the radicand at a time.
pub(super) fn square_root<'a>(format: FloatFormat, operand: &Float<'a>) -> Wire<'a> {
    let Number {
        sign,
        exponent,
        significand,
    } = operand.number.normalised();
    let digits = format.precision() + 1;
    let doubled_exponent = exponent.number(format.bias()) + exponent;
    let radicand = doubled_exponent
        .bit(0)
        .choose(&significand.top(digits), &significand.resize(digits))
        .top(2 * digits);
    let (mut root, mut rest) = (sign.flag(false), sign.flag(false));
    for position in (0..digits).rev() {
        let trial = root.above(&root.constant(BitVec::new(2, 1)));
        let (digit, left_over) =
            subtract_if_possible(&rest.above(&radicand.bits(2 * position, 2)), &trial);
        root = root.above(&digit);
        rest = left_over.resize(root.width());
    }
    let number = Number {
        sign: sign.flag(false),
        exponent: doubled_exponent.shift_right(&sign.flag(true)),
        significand: root.resize(digits).above(&rest.is_nonzero()),
    };
    let result =
        (&operand.is_zero | &operand.is_infinite).choose(&operand.bits, &number.round(format));
    default_nan_if(format, sign & operand.is_zero.not(), result)
}

/// Takes 2 to the exponents' difference modulo the divisor by repeated squaring.
pub(super) fn remainder<'a>(format: FloatFormat, left: &Float<'a>, right: &Float<'a>) -> Wire<'a> {
    let (dividend, divisor, precision) = (&left.number, &right.number, format.precision());
    let width = 2 * precision + 1;
    let reduce = |value: Wire<'a>| (value % divisor.significand.resize(width)).resize(precision);
    let difference = (&dividend.exponent - &divisor.exponent).resize(format.exponent_bits());
    let direct_bits = width.ilog2();
    let mut power = reduce(
        difference
            .constant(BitVec::new(width, 1))
            .shift_left(&difference.top(direct_bits)),
    );
    for position in (0..difference.width() - direct_bits).rev() {
        power = reduce(
            (power.resize(width) * power.resize(width)).shift_left(&difference.bit(position)),
        );
    }
    let number = Number {
        sign: dividend.sign.clone(),
        exponent: divisor.exponent.clone(),
        significand: reduce(dividend.significand.resize(width) * power.resize(width)),
    };
    let unchanged = pack(format, &dividend.sign, &left.magnitude);
    let result = left
        .magnitude
        .is_below(&right.magnitude)
        .choose(&unchanged, &number.normalised().round(format));
    default_nan_if(format, &left.is_infinite | &right.is_zero, result)
}
