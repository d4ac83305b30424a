//! What is known of a term's value from its shape alone: unsigned bounds and fixed bits.
//!
//! Invariant: the facts hold for every input. Nothing is known of terms wider than 64 bits.

use klee_basic::word::{self, mask};
use klee_basic::{BinaryOp, CompareOp, Width};

use crate::{Array, ArrayKind, Kind, Term};

/// The most bytes of a constant array that one read looks at.
const MAX_SCANNED_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Facts {
    pub min: u64,
    pub max: u64,
    pub zeros: u64,
    pub ones: u64,
}

impl Facts {
    const NOTHING: Self = Self::between(0, u64::MAX);

    const fn between(min: u64, max: u64) -> Self {
        Self {
            min,
            max,
            zeros: 0,
            ones: 0,
        }
    }

    fn exactly(value: u64) -> Self {
        Self {
            min: value,
            max: value,
            zeros: !value,
            ones: value,
        }
    }

    fn with_bits(self, zeros: u64, ones: u64) -> Self {
        Self {
            zeros,
            ones,
            ..self
        }
    }

    /// Bounds on an exact result, which stay useful if both wrap round equally often.
    fn wrapping(min: u128, max: u128, width: Width) -> Self {
        if min >> width != max >> width {
            return Self::NOTHING;
        }
        Self::between(min as u64 & mask(width), max as u64 & mask(width))
    }

    fn either(self, other: Self) -> Self {
        Self::between(self.min.min(other.min), self.max.max(other.max))
            .with_bits(self.zeros & other.zeros, self.ones & other.ones)
    }

    /// Confines the facts to a width, and lets bounds and bits sharpen each other.
    fn tightened(self, width: Width) -> Self {
        let min = self.min.max(self.ones & mask(width));
        let max = self.max.min(!self.zeros & mask(width));
        let common = !mask(64 - (min ^ max).leading_zeros());
        Self::between(min, max).with_bits(
            (self.zeros | common & !min) & mask(width),
            (self.ones | common & min) & mask(width),
        )
    }

    pub fn known_low_bits(&self) -> (u32, u64) {
        let count = (self.zeros | self.ones).trailing_ones();
        (count, self.ones & mask(count))
    }

    pub fn may_equal(&self, other: &Self) -> bool {
        let bits_clash = self.zeros & other.ones | self.ones & other.zeros != 0;
        self.min <= other.max && other.min <= self.max && !bits_clash
    }

    pub fn of_array(kind: &ArrayKind) -> Self {
        match kind {
            ArrayKind::Input(_) => Self::NOTHING,
            ArrayKind::Constant(bytes) => Self::of_bytes(bytes.iter()).unwrap_or(Self::exactly(0)),
            ArrayKind::Write(write) => write.previous.0.facts.either(*write.value.facts()),
        }
    }

    fn of_bytes<'a>(bytes: impl Iterator<Item = &'a u8>) -> Option<Self> {
        let (min, max, any, all) = bytes
            .fold((u8::MAX, 0, 0, u8::MAX), |(min, max, any, all), &byte| {
                (byte.min(min), byte.max(max), any | byte, all & byte)
            });
        (min <= max)
            .then(|| Self::between(min.into(), max.into()).with_bits(!u64::from(any), all.into()))
    }

    pub fn of_term(kind: &Kind, width: Width) -> Self {
        if width > 64 {
            return Self::NOTHING;
        }
        let facts = match kind {
            Kind::Constant(value) => Self::exactly(value.low_u64()),
            Kind::Input { .. } => Self::NOTHING,
            Kind::Read { array, index } => Self::of_read(array, index.facts()),
            Kind::Not(operand) => operand.facts().inverted(width),
            Kind::Binary(op, left, right) => {
                Self::of_binary(*op, width, *left.facts(), *right.facts())
            }
            Kind::Compare(op, left, right) => {
                decide(*op, left, right).map_or(Self::NOTHING, |holds| Self::exactly(holds.into()))
            }
            Kind::Select(_, if_true, if_false) => if_true.facts().either(*if_false.facts()),
            Kind::Extract { operand, .. } if operand.width() > 64 => Self::NOTHING,
            Kind::Extract { operand, offset } => operand.facts().extracted(*offset, width),
            Kind::Concat(high, low) => {
                let (distance, high, low) = (low.width(), high.facts(), low.facts());
                Self::between(
                    high.min << distance | low.min,
                    high.max << distance | low.max,
                )
                .with_bits(
                    high.zeros << distance | low.zeros,
                    high.ones << distance | low.ones,
                )
            }
            Kind::ZeroExtend(operand) => *operand.facts(),
            Kind::SignExtend(operand) => {
                let extend = |bits| word::sign_extend(bits, operand.width()) as u64 & mask(width);
                let Self {
                    min,
                    max,
                    zeros,
                    ones,
                } = *operand.facts();
                Self::between(extend(min), extend(max)).with_bits(extend(zeros), extend(ones))
            }
        };
        facts.tightened(width)
    }

    fn of_read(array: &Array, index: &Self) -> Self {
        let size = u64::from(array.size());
        let (stride_bits, residue) = index.known_low_bits();
        let first = index.min + (residue.wrapping_sub(index.min) & mask(stride_bits));
        let end = size.min(index.max + 1);
        if first >= end {
            return Self::exactly(0);
        }
        let inside = match array.kind() {
            ArrayKind::Constant(bytes) if (end - first) >> stride_bits <= MAX_SCANNED_BYTES => {
                Self::of_bytes(
                    bytes[first as usize..end as usize]
                        .iter()
                        .step_by(1 << stride_bits),
                )
            }
            _ => None,
        };
        let inside = inside.unwrap_or(array.0.facts);
        if index.max < size {
            inside
        } else {
            inside.either(Self::exactly(0))
        }
    }

    fn inverted(self, width: Width) -> Self {
        Self::between(!self.max & mask(width), !self.min & mask(width))
            .with_bits(self.ones, self.zeros)
    }

    fn extracted(self, offset: u32, width: Width) -> Self {
        Self::wrapping(
            (self.min >> offset).into(),
            (self.max >> offset).into(),
            width,
        )
        .with_bits(self.zeros >> offset, self.ones >> offset)
    }

    fn sum(self, other: Self, carry: u64, width: Width) -> Self {
        let total =
            |left: u64, right: u64| u128::from(left) + u128::from(right) + u128::from(carry);
        // A bit is known where both operands' bits are, and the least and greatest sums carry alike.
        let least = total(self.ones, other.ones) as u64;
        let greatest = total(!self.zeros, !other.zeros) as u64;
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        Self::wrapping(
            total(self.min, other.min),
            total(self.max, other.max),
            width,
        )
        .with_bits(known & !least, known & least)
    }

    fn product(self, other: Self, width: Width) -> Self {
        let times = |left: u64, right: u64| u128::from(left) * u128::from(right);
        let ((left_count, left_low), (right_count, right_low)) =
            (self.known_low_bits(), other.known_low_bits());
        let known = mask(
            (left_count + other.zeros.trailing_ones())
                .min(right_count + self.zeros.trailing_ones()),
        );
        let low = left_low.wrapping_mul(right_low);
        Self::wrapping(
            times(self.min, other.min),
            times(self.max, other.max),
            width,
        )
        .with_bits(known & !low, known & low)
    }

    fn of_binary(op: BinaryOp, width: Width, left: Self, right: Self) -> Self {
        let distance =
            (right.min == right.max && right.max < width.into()).then_some(right.max as u32);
        let apply = |left, right| word::binary(op, width, left, right);
        match (op, distance) {
            (BinaryOp::Add, _) => left.sum(right, 0, width),
            (BinaryOp::Sub, _) => left.sum(right.inverted(width), 1, width),
            (BinaryOp::Mul, _) => left.product(right, width),
            (BinaryOp::UDiv, _) if right.min == 0 => Self::NOTHING,
            (BinaryOp::UDiv, _) => Self::between(left.min / right.max, left.max / right.min),
            (BinaryOp::URem, _) if right.min == 0 => Self::between(0, left.max),
            (BinaryOp::URem, _) => Self::between(0, left.max.min(right.max - 1)),
            (BinaryOp::And, _) => Self::between(0, left.max.min(right.max))
                .with_bits(left.zeros | right.zeros, left.ones & right.ones),
            (BinaryOp::Or, _) => Self::between(left.min.max(right.min), u64::MAX)
                .with_bits(left.zeros & right.zeros, left.ones | right.ones),
            (BinaryOp::Xor, _) => Self::NOTHING.with_bits(
                left.zeros & right.zeros | left.ones & right.ones,
                left.zeros & right.ones | left.ones & right.zeros,
            ),
            (BinaryOp::Shl, Some(distance)) => Self::wrapping(
                u128::from(left.min) << distance,
                u128::from(left.max) << distance,
                width,
            )
            .with_bits(
                left.zeros << distance | mask(distance),
                left.ones << distance,
            ),
            (BinaryOp::Shl, None) if right.max < width.into() => Self::wrapping(
                u128::from(left.min) << right.min,
                u128::from(left.max) << right.max,
                width,
            )
            .with_bits(mask(left.zeros.trailing_ones()), 0),
            (BinaryOp::LShr, Some(distance)) => left.extracted(distance, width),
            (BinaryOp::LShr, None) => {
                Self::between(apply(left.min, right.max), apply(left.max, right.min))
            }
            (BinaryOp::AShr, Some(_)) => {
                Self::NOTHING.with_bits(apply(left.zeros, right.max), apply(left.ones, right.max))
            }
            (BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::Shl | BinaryOp::AShr, _) => Self::NOTHING,
        }
    }

    /// Bounds in signed order, as unsigned numbers with the sign bit flipped.
    fn signed_order(&self, width: Width) -> (u64, u64) {
        let sign = 1 << (width - 1);
        if (self.min ^ self.max) & sign == 0 {
            (self.min ^ sign, self.max ^ sign)
        } else {
            (0, mask(width))
        }
    }
}

/// The outcome of a canonical comparison, if the operands' facts settle it.
pub(crate) fn decide(op: CompareOp, left: &Term, right: &Term) -> Option<bool> {
    let width = left.width();
    let ((left_min, left_max), (right_min, right_max)) = match op {
        _ if width > 64 => return None,
        CompareOp::Eq => return (!left.facts().may_equal(right.facts())).then_some(false),
        CompareOp::Ult => (left.unsigned_bounds(), right.unsigned_bounds()),
        CompareOp::Slt => (
            left.facts().signed_order(width),
            right.facts().signed_order(width),
        ),
        _ => return None,
    };
    if left_max < right_min {
        Some(true)
    } else {
        (left_min >= right_max).then_some(false)
    }
}
