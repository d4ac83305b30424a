//! The operators that concrete values, terms and the register IR share.

use serde::{Deserialize, Serialize};

/// A number of bits, at least 1.
pub type Width = u32;

/// An operator whose operands and result have one width. All are total, as in SMT-LIB: a shift by
/// the width or more shifts every bit out, `x / 0` is all ones (1 for a negative signed `x`), and
/// `x % 0` is `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
}

/// An operator whose result is as wide as its operand. Zero has `width` leading and trailing zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
    ReverseBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CompareOp {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatFormat {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
}

/// Rounding to an integral value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    TowardZero,
    Down,
    Up,
}

/// The orderings for which a float comparison holds; LLVM's sixteen predicates are its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatPredicate {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

/// An operation on the bit patterns of floats. Results round to nearest, ties to even, and NaNs and
/// out-of-range conversions come out as on x86-64. Negation, `fabs` and `copysign` are plain logic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FloatOp {
    /// The format of the float operands, or of the result for [`FloatOpKind::FromInt`].
    pub format: FloatFormat,
    pub kind: FloatOpKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOpKind {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Sqrt,
    /// `a * b + c`, rounded once.
    FusedMulAdd,
    /// C's `fmin`: a NaN loses to a number.
    MinNum,
    MaxNum,
    /// IEEE 754-2019's `minimum`: a NaN wins, and -0 is below +0.
    Minimum,
    Maximum,
    Round(Rounding),
    Compare(FloatPredicate),
    Convert(FloatFormat),
    /// Rounds toward zero.
    ToInt {
        signed: bool,
        width: Width,
    },
    FromInt {
        signed: bool,
        width: Width,
    },
}

impl FloatFormat {
    pub const fn width(self) -> Width {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad => 128,
        }
    }
}

impl FloatOp {
    pub const fn operand_width(self) -> Width {
        match self.kind {
            FloatOpKind::FromInt { width, .. } => width,
            _ => self.format.width(),
        }
    }

    pub const fn result_width(self) -> Width {
        match self.kind {
            FloatOpKind::Compare(_) => 1,
            FloatOpKind::Convert(to) => to.width(),
            FloatOpKind::ToInt { width, .. } => width,
            _ => self.format.width(),
        }
    }
}

impl BinaryOp {
    pub const ALL: [Self; 13] = [
        Self::Add,
        Self::Sub,
        Self::Mul,
        Self::UDiv,
        Self::SDiv,
        Self::URem,
        Self::SRem,
        Self::And,
        Self::Or,
        Self::Xor,
        Self::Shl,
        Self::LShr,
        Self::AShr,
    ];
}

impl CompareOp {
    pub const ALL: [Self; 10] = [
        Self::Eq,
        Self::Ne,
        Self::Ult,
        Self::Ule,
        Self::Ugt,
        Self::Uge,
        Self::Slt,
        Self::Sle,
        Self::Sgt,
        Self::Sge,
    ];
}
