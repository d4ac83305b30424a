//! Terms with operators, so that a circuit reads like the arithmetic it does.

use std::ops;

use klee_basic::{BinaryOp, BitVec, CompareOp, Width};

use crate::{Term, Terms};

#[derive(Clone)]
pub(super) struct Wire<'a> {
    terms: &'a Terms,
    pub term: Term,
}

macro_rules! binary_operators {
    ($($operator:ident $method:ident $op:ident),*) => {$(
        impl<'a> ops::$operator<&Wire<'a>> for &Wire<'a> {
            type Output = Wire<'a>;

            fn $method(self, right: &Wire<'a>) -> Wire<'a> {
                self.with(self.terms.binary(BinaryOp::$op, &self.term, &right.term))
            }
        }

        impl<'a> ops::$operator<&Wire<'a>> for Wire<'a> {
            type Output = Wire<'a>;

            fn $method(self, right: &Wire<'a>) -> Wire<'a> {
                ops::$operator::$method(&self, right)
            }
        }

        impl<'a> ops::$operator for Wire<'a> {
            type Output = Wire<'a>;

            fn $method(self, right: Wire<'a>) -> Wire<'a> {
                ops::$operator::$method(&self, &right)
            }
        }
    )*};
}

binary_operators!(Add add Add, Sub sub Sub, Mul mul Mul, Rem rem URem, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<'a> Wire<'a> {
    pub fn new(terms: &'a Terms, term: Term) -> Self {
        Self { terms, term }
    }

    fn with(&self, term: Term) -> Self {
        Self::new(self.terms, term)
    }

    pub fn width(&self) -> Width {
        self.term.width()
    }

    pub fn constant(&self, value: BitVec) -> Self {
        self.with(self.terms.constant(value))
    }

    /// A constant as wide as this wire.
    pub fn number(&self, value: impl Into<u128>) -> Self {
        self.constant(BitVec::from_u128(self.width(), value.into()))
    }

    pub fn flag(&self, value: bool) -> Self {
        self.constant(BitVec::from_bool(value))
    }

    pub fn not(&self) -> Self {
        self.with(self.terms.not(&self.term))
    }

    pub fn negate_if(&self, condition: &Self) -> Self {
        condition.choose(&(self.number(0u8) - self), self)
    }

    fn compare(&self, op: CompareOp, right: &Self) -> Self {
        self.with(self.terms.compare(op, &self.term, &right.term))
    }

    pub fn equals(&self, right: &Self) -> Self {
        self.compare(CompareOp::Eq, right)
    }

    pub fn is_below(&self, right: &Self) -> Self {
        self.compare(CompareOp::Ult, right)
    }

    /// Reads this wire as signed.
    pub fn is_less_than(&self, limit: u32) -> Self {
        self.compare(CompareOp::Slt, &self.number(limit))
    }

    pub fn is_zero(&self) -> Self {
        self.equals(&self.number(0u8))
    }

    pub fn is_nonzero(&self) -> Self {
        self.is_zero().not()
    }

    pub fn choose(&self, if_true: &Self, if_false: &Self) -> Self {
        self.with(self.terms.select(&self.term, &if_true.term, &if_false.term))
    }

    pub fn bits(&self, offset: u32, width: Width) -> Self {
        self.with(self.terms.extract(&self.term, offset, width))
    }

    pub fn bit(&self, index: u32) -> Self {
        self.bits(index, 1)
    }

    pub fn top_bit(&self) -> Self {
        self.bit(self.width() - 1)
    }

    pub fn above(&self, low: &Self) -> Self {
        self.with(self.terms.concat(&self.term, &low.term))
    }

    /// Truncates, or extends with zeros.
    pub fn resize(&self, width: Width) -> Self {
        self.with(self.terms.resize(&self.term, width, false))
    }

    /// Sign-extends to at least `width` bits.
    pub fn widen_signed(&self, width: Width) -> Self {
        self.with(self.terms.resize(&self.term, width.max(self.width()), true))
    }

    /// The top `width` bits, with zeros below if there are fewer.
    pub fn top(&self, width: Width) -> Self {
        match self.width().checked_sub(width) {
            Some(offset) => self.bits(offset, width),
            None => self.above(&self.constant(BitVec::zero(width - self.width()))),
        }
    }

    /// The top `width` bits, of which the lowest also tells whether any lower bit is set.
    pub fn top_with_sticky(&self, width: Width) -> Self {
        match self.width().checked_sub(width) {
            Some(dropped) => self
                .top(width - 1)
                .above(&self.resize(dropped + 1).is_nonzero()),
            None => self.top(width),
        }
    }

    /// The distance, unsigned, may have any width.
    fn shift(&self, op: BinaryOp, distance: &Self) -> Self {
        let needed = self.width().ilog2() + 1;
        let distance = match distance.width().checked_sub(needed) {
            Some(excess @ 1..) => {
                let low = distance.resize(needed);
                distance
                    .top(excess)
                    .is_zero()
                    .choose(&low, &low.number(self.width()))
            }
            _ => distance.clone(),
        };
        self.with(
            self.terms
                .binary(op, &self.term, &distance.resize(self.width()).term),
        )
    }

    pub fn shift_left(&self, distance: &Self) -> Self {
        self.shift(BinaryOp::Shl, distance)
    }

    pub fn shift_right(&self, distance: &Self) -> Self {
        self.shift(BinaryOp::LShr, distance)
    }

    /// Sets the lowest bit if any set bit is shifted out.
    pub fn shift_right_sticky(&self, distance: &Self) -> Self {
        let lost = self.number(0u8).not().shift_left(distance).not() & self;
        self.shift_right(distance) | lost.is_nonzero().resize(self.width())
    }
}
