//! Taking floats apart and putting them together again.

use klee_basic::{BitVec, FloatFormat, Width};

use super::wire::Wire;

/// A finite number of any precision and range.
#[derive(Clone)]
pub(super) struct Number<'a> {
    pub sign: Wire<'a>,
    /// The biased exponent of the significand's top bit, signed and wide enough never to wrap.
    pub exponent: Wire<'a>,
    pub significand: Wire<'a>,
}

/// An operand. `number` means nothing for an infinity or a NaN.
pub(super) struct Float<'a> {
    pub bits: Wire<'a>,
    pub number: Number<'a>,
    /// The significand without its leading bit.
    pub fraction: Wire<'a>,
    /// The exponent field above the fraction, which orders floats by absolute value.
    pub magnitude: Wire<'a>,
    pub is_zero: Wire<'a>,
    pub is_infinite: Wire<'a>,
    /// Malformed patterns count as NaNs.
    pub is_nan: Wire<'a>,
    /// An x87 pattern that the processor refuses: an exponent but no leading one.
    pub is_malformed: Wire<'a>,
}

/// Holds the exponent of any product or quotient of two floats.
pub(super) fn exponent_width(format: FloatFormat) -> Width {
    format.exponent_bits() + 3
}

impl<'a> Float<'a> {
    pub fn new(format: FloatFormat, bits: Wire<'a>) -> Self {
        let fraction = bits.resize(format.precision() - 1);
        let field = bits.bits(format.exponent_offset(), format.exponent_bits());
        let (is_smallest, is_largest) = (field.is_zero(), field.not().is_zero());
        let exponent = &field | &is_smallest.resize(field.width());
        let (leading, canonical_field, is_malformed) = if format == FloatFormat::X87 {
            let leading = bits.bit(fraction.width());
            (
                leading.clone(),
                leading.choose(&exponent, &field),
                (leading | &is_smallest).not(),
            )
        } else {
            (is_smallest.not(), field, bits.flag(false))
        };
        let magnitude = canonical_field.above(&fraction);
        Self {
            number: Number {
                sign: bits.top_bit(),
                exponent: exponent.resize(exponent_width(format)),
                significand: leading.above(&fraction),
            },
            is_zero: magnitude.is_zero(),
            is_infinite: fraction.is_zero() & &is_largest,
            is_nan: fraction.is_nonzero() & is_largest | &is_malformed,
            is_malformed,
            magnitude,
            fraction,
            bits,
        }
    }
}

/// The float with a sign and a [`Float::magnitude`].
pub(super) fn pack<'a>(format: FloatFormat, sign: &Wire<'a>, magnitude: &Wire<'a>) -> Wire<'a> {
    if format != FloatFormat::X87 {
        return sign.above(magnitude);
    }
    let field = magnitude.top(format.exponent_bits());
    sign.above(&field)
        .above(&field.is_nonzero())
        .above(&magnitude.resize(format.precision() - 1))
}

pub(super) fn infinity<'a>(format: FloatFormat, sign: &Wire<'a>) -> Wire<'a> {
    sign.above(&sign.constant(BitVec::from_u128(format.width() - 1, format.infinity())))
}

pub(super) fn zero<'a>(format: FloatFormat, sign: &Wire<'a>) -> Wire<'a> {
    sign.top(format.width())
}

impl<'a> Number<'a> {
    /// The same number with the top bit of its significand set, unless it is zero.
    pub fn normalised(&self) -> Self {
        self.normalised_within(self.significand.width() - 1)
    }

    /// Normalises a significand with at most this many leading zeros. It takes a step per bit of
    /// that bound.
    pub fn normalised_within(&self, leading_zeros: u32) -> Self {
        let mut significand = self.significand.clone();
        let width = significand.width();
        let mut count = significand.flag(false);
        for step in (0..u32::BITS - leading_zeros.leading_zeros()).rev() {
            let distance = 1 << step;
            let is_empty = significand.top(distance).is_zero();
            significand = is_empty.choose(
                &significand.resize(width - distance).top(width),
                &significand,
            );
            count = count.above(&is_empty);
        }
        let exponent = &self.exponent - &count.resize(self.exponent.width());
        Self {
            sign: self.sign.clone(),
            exponent,
            significand,
        }
    }

    /// The nearest float to a normalised number, ties to even.
    pub fn round(&self, format: FloatFormat) -> Wire<'a> {
        let Self {
            sign,
            exponent,
            significand,
        } = self;
        let precision = format.precision();
        let is_subnormal = exponent.is_less_than(1);
        let normal = significand.top_with_sticky(precision + 2);
        let aligned = is_subnormal.choose(
            &normal.shift_right_sticky(&(exponent.number(1u8) - exponent)),
            &normal,
        );
        let field = exponent.resize(format.exponent_bits());
        let truncated = is_subnormal
            .choose(&field.number(0u8), &field)
            .above(&aligned.bits(2, precision - 1));
        let rounds_up = aligned.bit(1) & (aligned.bit(0) | aligned.bit(2));
        // A carry out of the fraction raises the exponent, up to infinity's.
        let rounded = pack(
            format,
            sign,
            &(rounds_up.resize(truncated.width()) + truncated),
        );
        let is_finite = exponent.is_less_than(2 * format.bias() + 1);
        significand.top_bit().choose(
            &is_finite.choose(&rounded, &infinity(format, sign)),
            &zero(format, sign),
        )
    }
}
