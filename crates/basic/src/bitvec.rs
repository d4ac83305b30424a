//! Bit-vectors of any width.
//!
//! Invariant: bits above the width are zero, and a value is on the heap only if wider than 128 bits.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigUint;
use smallvec::SmallVec;

use crate::{BinaryOp, CompareOp, UnaryOp, Width, word};

const INLINE_WIDTH: Width = 128;

/// A value of a fixed number of bits. It has no sign: operators say how they read it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct BitVec(Storage);

/// Two words, as a `u128` would raise the alignment of everything that holds a value.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Storage {
    Inline { width: Width, low: u64, high: u64 },
    Heap { width: Width, value: Box<BigUint> },
}

impl serde::Serialize for BitVec {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.width(), &self.to_le_bytes()[..]).serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for BitVec {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (width, bytes) = <(Width, Vec<u8>)>::deserialize(deserializer)?;
        Ok(Self::from_le_bytes(width, &bytes))
    }
}

impl BitVec {
    #[inline]
    pub fn new(width: Width, value: u64) -> Self {
        Self::from_u128(width, value.into())
    }

    #[inline]
    pub fn from_u128(width: Width, value: u128) -> Self {
        debug_assert!(width > 0, "a value has at least one bit");
        if width > INLINE_WIDTH {
            return Self::from_big(width, value.into());
        }
        let value = value & (u128::MAX >> (INLINE_WIDTH - width));
        Self(Storage::Inline {
            width,
            low: value as u64,
            high: (value >> 64) as u64,
        })
    }

    pub fn from_i64(width: Width, value: i64) -> Self {
        Self::new(64, value as u64).resize(width, true)
    }

    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self::new(1, value.into())
    }

    #[inline]
    pub fn zero(width: Width) -> Self {
        Self::new(width, 0)
    }

    pub fn ones(width: Width) -> Self {
        if width <= INLINE_WIDTH {
            return Self::from_u128(width, u128::MAX);
        }
        Self::from_big(width, big_mask(width))
    }

    /// The value with only bit `index` set; zero if there is no such bit.
    pub fn single_bit(width: Width, index: u32) -> Self {
        Self::new(width, 1).shift_left(index)
    }

    /// Reads little-endian bytes. Missing bytes are zero, and bits beyond the width are dropped.
    pub fn from_le_bytes(width: Width, bytes: &[u8]) -> Self {
        if width > INLINE_WIDTH {
            return Self::from_big(width, BigUint::from_bytes_le(bytes));
        }
        let mut padded = [0; 16];
        let length = bytes.len().min(padded.len());
        padded[..length].copy_from_slice(&bytes[..length]);
        Self::from_u128(width, u128::from_le_bytes(padded))
    }

    /// Reads digits with an optional sign, modulo 2^width.
    pub fn from_str_radix(width: Width, text: &str, radix: u32) -> Option<Self> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !digits.chars().all(|digit| digit.is_digit(radix)) {
            return None;
        }
        let magnitude = match u128::from_str_radix(digits, radix) {
            Ok(value) => Self::from_u128(width, value),
            Err(_) => Self::from_big(width, BigUint::parse_bytes(digits.as_bytes(), radix)?),
        };
        Some(magnitude.negate_if(text.starts_with('-')))
    }

    pub(crate) fn from_big(width: Width, mut value: BigUint) -> Self {
        if width <= INLINE_WIDTH {
            let mut digits = value.iter_u64_digits().map(u128::from);
            let low = digits.next().unwrap_or(0);
            return Self::from_u128(width, low | digits.next().unwrap_or(0) << 64);
        }
        if value.bits() > width.into() {
            value &= big_mask(width);
        }
        Self(Storage::Heap {
            width,
            value: Box::new(value),
        })
    }

    #[inline]
    pub fn width(&self) -> Width {
        let (Storage::Inline { width, .. } | Storage::Heap { width, .. }) = self.0;
        width
    }

    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.0 {
            Storage::Inline { low, .. } => *low,
            Storage::Heap { value, .. } => value.iter_u64_digits().next().unwrap_or(0),
        }
    }

    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        self.to_u128()?.try_into().ok()
    }

    /// The value read as signed, if that fits.
    pub fn to_i64(&self) -> Option<i64> {
        if self.width() <= 64 {
            return Some(word::sign_extend(self.low_u64(), self.width()));
        }
        let low = self.low_u64() as i64;
        (Self::from_i64(self.width(), low) == *self).then_some(low)
    }

    #[inline]
    pub fn to_u128(&self) -> Option<u128> {
        match &self.0 {
            Storage::Inline { .. } => self.inline(),
            Storage::Heap { value, .. } => u128::try_from(&**value).ok(),
        }
    }

    pub fn to_le_bytes(&self) -> SmallVec<[u8; 16]> {
        let mut bytes = match self.inline() {
            Some(value) => SmallVec::from_buf(value.to_le_bytes()),
            None => SmallVec::from_vec(self.to_big().to_bytes_le()),
        };
        bytes.resize(self.width().div_ceil(8) as usize, 0);
        bytes
    }

    #[inline]
    fn inline(&self) -> Option<u128> {
        match self.0 {
            Storage::Inline { low, high, .. } => Some(u128::from(high) << 64 | u128::from(low)),
            Storage::Heap { .. } => None,
        }
    }

    fn to_big(&self) -> BigUint {
        match &self.0 {
            Storage::Inline { low, high, .. } => {
                (u128::from(*high) << 64 | u128::from(*low)).into()
            }
            Storage::Heap { value, .. } => (**value).clone(),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u128() == Some(0)
    }

    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width()
    }

    /// Whether the top bit is set.
    pub fn is_negative(&self) -> bool {
        self.bit(self.width() - 1)
    }

    pub fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Storage::Inline { low, .. } if index < 64 => low >> index & 1 == 1,
            Storage::Inline { high, .. } => index < 128 && high >> (index - 64) & 1 == 1,
            Storage::Heap { value, .. } => value.bit(index.into()),
        }
    }

    pub fn count_ones(&self) -> u32 {
        match &self.0 {
            Storage::Inline { low, high, .. } => low.count_ones() + high.count_ones(),
            Storage::Heap { value, .. } => value.count_ones() as u32,
        }
    }

    /// The number of bits up to and including the highest one that is set.
    pub fn significant_bits(&self) -> u32 {
        match self.inline() {
            Some(value) => INLINE_WIDTH - value.leading_zeros(),
            None => self.to_big().bits() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        match self.inline() {
            Some(value) => value.trailing_zeros().min(self.width()),
            None => self
                .to_big()
                .trailing_zeros()
                .map_or(self.width(), |zeros| zeros as u32),
        }
    }

    #[inline]
    pub fn binary(&self, op: BinaryOp, right: &Self) -> Self {
        let width = self.width();
        debug_assert_eq!(width, right.width(), "operands of {op:?}");
        if width <= 64 {
            return Self::new(
                width,
                word::binary(op, width, self.low_u64(), right.low_u64()),
            );
        }
        self.wide_binary(op, right)
    }

    fn wide_binary(&self, op: BinaryOp, right: &Self) -> Self {
        let width = self.width();
        let distance = || {
            right
                .to_u64()
                .map_or(width, |bits| bits.min(width.into()) as u32)
        };
        let combine =
            |inline: fn(u128, u128) -> u128, heap: fn(BigUint, BigUint) -> BigUint| match self
                .inline()
                .zip(right.inline())
            {
                Some((left, right)) => Self::from_u128(width, inline(left, right)),
                None => Self::from_big(width, heap(self.to_big(), right.to_big())),
            };
        match op {
            BinaryOp::Add => combine(u128::wrapping_add, |left, right| left + right),
            BinaryOp::Sub => self.binary(BinaryOp::Add, &right.negate()),
            BinaryOp::Mul => combine(u128::wrapping_mul, |left, right| left * right),
            BinaryOp::UDiv if right.is_zero() => Self::ones(width),
            BinaryOp::URem if right.is_zero() => self.clone(),
            BinaryOp::UDiv => combine(|left, right| left / right, |left, right| left / right),
            BinaryOp::URem => combine(|left, right| left % right, |left, right| left % right),
            BinaryOp::SDiv => {
                let quotient = self.magnitude().binary(BinaryOp::UDiv, &right.magnitude());
                quotient.negate_if(self.is_negative() != right.is_negative())
            }
            BinaryOp::SRem => {
                let remainder = self.magnitude().binary(BinaryOp::URem, &right.magnitude());
                remainder.negate_if(self.is_negative())
            }
            BinaryOp::And => combine(|left, right| left & right, |left, right| left & right),
            BinaryOp::Or => combine(|left, right| left | right, |left, right| left | right),
            BinaryOp::Xor => combine(|left, right| left ^ right, |left, right| left ^ right),
            BinaryOp::Shl => self.shift_left(distance()),
            BinaryOp::AShr if self.is_negative() => self.not().shift_right(distance()).not(),
            BinaryOp::LShr | BinaryOp::AShr => self.shift_right(distance()),
        }
    }

    /// `SwapBytes` needs a whole number of bytes.
    pub fn unary(&self, op: UnaryOp) -> Self {
        let width = self.width();
        let count = |count: u32| Self::new(width, count.into());
        match op {
            UnaryOp::CountOnes => count(self.count_ones()),
            UnaryOp::LeadingZeros => count(width - self.significant_bits()),
            UnaryOp::TrailingZeros => count(self.trailing_zeros()),
            UnaryOp::SwapBytes | UnaryOp::ReverseBits => {
                let mut bytes = self.to_le_bytes();
                bytes.reverse();
                if op == UnaryOp::ReverseBits {
                    bytes
                        .iter_mut()
                        .for_each(|byte| *byte = byte.reverse_bits());
                }
                let padded = width.next_multiple_of(8);
                Self::from_le_bytes(padded, &bytes).extract(padded - width, width)
            }
        }
    }

    pub fn compare(&self, op: CompareOp, right: &Self) -> bool {
        debug_assert_eq!(self.width(), right.width(), "operands of {op:?}");
        let unsigned = match self.inline().zip(right.inline()) {
            Some((left, right)) => left.cmp(&right),
            None => self.to_big().cmp(&right.to_big()),
        };
        let signed = || -> Ordering { right.is_negative().cmp(&self.is_negative()).then(unsigned) };
        match op {
            CompareOp::Eq => unsigned.is_eq(),
            CompareOp::Ne => unsigned.is_ne(),
            CompareOp::Ult => unsigned.is_lt(),
            CompareOp::Ule => unsigned.is_le(),
            CompareOp::Ugt => unsigned.is_gt(),
            CompareOp::Uge => unsigned.is_ge(),
            CompareOp::Slt => signed().is_lt(),
            CompareOp::Sle => signed().is_le(),
            CompareOp::Sgt => signed().is_gt(),
            CompareOp::Sge => signed().is_ge(),
        }
    }

    pub fn not(&self) -> Self {
        self.binary(BinaryOp::Xor, &Self::ones(self.width()))
    }

    pub fn negate(&self) -> Self {
        self.not()
            .binary(BinaryOp::Add, &Self::new(self.width(), 1))
    }

    pub(crate) fn negate_if(&self, negative: bool) -> Self {
        if negative {
            self.negate()
        } else {
            self.clone()
        }
    }

    /// The absolute value of the signed reading, as an unsigned number.
    pub fn magnitude(&self) -> Self {
        self.negate_if(self.is_negative())
    }

    pub fn shift_left(&self, distance: u32) -> Self {
        match self.inline() {
            _ if distance >= self.width() => Self::zero(self.width()),
            Some(value) => Self::from_u128(self.width(), value << distance),
            None => Self::from_big(self.width(), self.to_big() << distance),
        }
    }

    pub fn shift_right(&self, distance: u32) -> Self {
        self.extract(distance, self.width())
    }

    /// The `width` bits from bit `offset` up; those beyond this value's width are zero.
    #[inline]
    pub fn extract(&self, offset: u32, width: Width) -> Self {
        match self.inline() {
            Some(value) => Self::from_u128(width, value.checked_shr(offset).unwrap_or(0)),
            None => Self::from_big(width, self.to_big() >> offset),
        }
    }

    /// This value above `low`.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width() + low.width();
        let high = self.extract(0, width).shift_left(low.width());
        high.binary(BinaryOp::Or, &low.extract(0, width))
    }

    /// Truncates, or extends with zeros or with the sign.
    #[inline]
    pub fn resize(&self, width: Width, signed: bool) -> Self {
        if signed && width > self.width() && self.is_negative() {
            return self.not().extract(0, width).not();
        }
        self.extract(0, width)
    }
}

fn big_mask(width: Width) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

macro_rules! format_as_unsigned {
    ($($style:ident),*) => {$(
        impl fmt::$style for BitVec {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.to_u128() {
                    Some(value) => fmt::$style::fmt(&value, formatter),
                    None => fmt::$style::fmt(&self.to_big(), formatter),
                }
            }
        }
    )*};
}

format_as_unsigned!(Display, LowerHex, Binary);

impl fmt::Debug for BitVec {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "(w{} {self:#x})", self.width())
    }
}
