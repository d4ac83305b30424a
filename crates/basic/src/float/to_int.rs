//! Conversion of floats to integers, with the results that x86-64 gives out of range.

use super::layout::Float;
use crate::{BitVec, CompareOp, FloatFormat, Width};

/// How compiled code converts a float: to an integer as wide as the instruction or library routine
/// that it uses, which is then truncated.
#[derive(Clone, Debug)]
pub struct IntConversion {
    /// The largest magnitude that converts, for a positive and for a negative number.
    pub limits: [BitVec; 2],
    /// The result beyond each limit.
    pub overflows: [BitVec; 2],
    /// The result for a NaN, by its sign.
    pub nans: [BitVec; 2],
}

impl IntConversion {
    pub fn new(format: FloatFormat, signed: bool, width: Width) -> Self {
        if format == FloatFormat::Quad || width > 64 {
            return Self::saturating(signed || width < 32, width.max(32));
        }
        let narrowest = if format == FloatFormat::X87 { 16 } else { 32 };
        let needed = width + u32::from(!signed);
        let carrier = needed.next_power_of_two().clamp(narrowest, 64);
        let indefinite = BitVec::single_bit(carrier, carrier - 1);
        let mut conversion = Self {
            limits: [indefinite.not(), indefinite.clone()],
            overflows: [indefinite.clone(), indefinite.clone()],
            nans: [indefinite.clone(), indefinite],
        };
        // No instruction gives an unsigned 64-bit result: large numbers are first reduced by 2^63.
        if needed > carrier {
            conversion.limits[0] = BitVec::ones(carrier);
            if format == FloatFormat::X87 {
                conversion.overflows[0] = BitVec::zero(carrier);
                conversion.nans.fill(BitVec::zero(carrier));
            }
        }
        conversion
    }

    /// The conversion that saturates, as the compiler's support library does.
    fn saturating(signed: bool, carrier: Width) -> Self {
        let lowest = if signed {
            BitVec::single_bit(carrier, carrier - 1)
        } else {
            BitVec::zero(carrier)
        };
        let limits = [lowest.not(), lowest];
        Self {
            overflows: limits.clone(),
            nans: limits.clone(),
            limits,
        }
    }

    /// The width of the integer before it is truncated.
    pub fn carrier(&self) -> Width {
        self.limits[0].width()
    }

    pub(super) fn apply(&self, value: Float) -> BitVec {
        let side = usize::from(value.is_negative());
        if value.is_nan() {
            return self.nans[side].clone();
        }
        match self.magnitude(value) {
            Some(magnitude) if magnitude.compare(CompareOp::Ule, &self.limits[side]) => {
                magnitude.negate_if(value.is_negative())
            }
            _ => self.overflows[side].clone(),
        }
    }

    fn magnitude(&self, value: Float) -> Option<BitVec> {
        let (significand, exponent) = value.significand_and_exponent();
        let whole = significand
            .checked_shr((-exponent).max(0) as u32)
            .unwrap_or(0);
        let distance = exponent.max(0) as u32;
        let fits = value.is_finite() && 128 - whole.leading_zeros() + distance <= self.carrier();
        fits.then(|| BitVec::from_u128(self.carrier(), whole).shift_left(distance))
    }
}
