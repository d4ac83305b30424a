//! The fields of each float format, and the kinds of value that they encode.

use crate::FloatFormat;

impl FloatFormat {
    pub const ALL: [Self; 6] = [
        Self::Half,
        Self::BFloat,
        Self::Single,
        Self::Double,
        Self::X87,
        Self::Quad,
    ];

    pub const fn exponent_bits(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::BFloat | Self::Single => 8,
            Self::Double => 11,
            Self::X87 | Self::Quad => 15,
        }
    }

    /// The bits of the significand, counting the leading one, which only x87 stores.
    pub const fn precision(self) -> u32 {
        match self {
            Self::X87 => 64,
            _ => self.width() - self.exponent_bits(),
        }
    }

    /// The position of the exponent field's lowest bit.
    pub const fn exponent_offset(self) -> u32 {
        self.width() - 1 - self.exponent_bits()
    }

    pub const fn bias(self) -> u32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub const fn sign_bit(self) -> u128 {
        1 << (self.width() - 1)
    }

    /// The bit that tells a quiet NaN from a signalling one.
    pub const fn quiet_bit(self) -> u128 {
        1 << (self.precision() - 2)
    }

    pub const fn infinity(self) -> u128 {
        self.sign_bit() - (1 << (self.precision() - 1))
    }

    /// What an invalid operation gives on x86-64.
    pub const fn default_nan(self) -> u128 {
        self.sign_bit() | self.infinity() | self.quiet_bit()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Float {
    pub format: FloatFormat,
    pub bits: u128,
}

impl Float {
    pub fn is_negative(self) -> bool {
        self.bits & self.format.sign_bit() != 0
    }

    fn exponent_field(self) -> u32 {
        ((self.bits & !self.format.sign_bit()) >> self.format.exponent_offset()) as u32
    }

    fn leading_bit(self) -> u128 {
        1 << (self.format.precision() - 1)
    }

    /// The significand without its leading bit.
    pub fn fraction(self) -> u128 {
        self.bits & (self.leading_bit() - 1)
    }

    /// Whether this is an x87 pattern that the processor refuses: an exponent but no leading one.
    pub fn is_malformed(self) -> bool {
        self.format == FloatFormat::X87
            && self.exponent_field() != 0
            && self.bits & self.leading_bit() == 0
    }

    pub fn is_finite(self) -> bool {
        self.exponent_field() <= 2 * self.format.bias() && !self.is_malformed()
    }

    /// Malformed patterns count as NaNs.
    pub fn is_nan(self) -> bool {
        !self.is_finite() && self.bits & !self.format.sign_bit() != self.format.infinity()
    }

    /// The usual pattern for this number: x87 can spell its smallest normal numbers in two ways.
    pub fn canonical_bits(self) -> u128 {
        let is_pseudo_denormal = self.exponent_field() == 0 && self.bits & self.leading_bit() != 0;
        self.bits | u128::from(is_pseudo_denormal) << self.format.exponent_offset()
    }

    /// A finite number's magnitude as `significand * 2^exponent`.
    pub fn significand_and_exponent(self) -> (u128, i32) {
        let field = Self {
            bits: self.canonical_bits(),
            ..self
        }
        .exponent_field();
        let leading = if field == 0 { 0 } else { self.leading_bit() };
        let scale = self.format.bias() + self.format.precision() - 1;
        (
            leading | self.fraction(),
            field.max(1) as i32 - scale as i32,
        )
    }

    /// Orders numbers by value; the two zeros are equal.
    pub fn rank(self) -> i128 {
        let magnitude = (self.canonical_bits() & !self.format.sign_bit()) as i128;
        if self.is_negative() {
            -magnitude
        } else {
            magnitude
        }
    }
}
