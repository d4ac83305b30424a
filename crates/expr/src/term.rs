//! Terms: immutable bit-vector expressions over input bytes.
//!
//! Invariant: two terms of one [`Terms`](crate::Terms) are the same allocation exactly if they have
//! the same structure.

use klee_basic::{BinaryOp, BitVec, CompareOp, Width};
use std::borrow::Cow;

use crate::facts::Facts;
use crate::handle::Handle;
use crate::node::{Content, SMALL_TREE, compare_by_identity};
use crate::{Array, InputSet};

/// A bit-vector expression; a condition is one bit wide.
#[derive(Clone)]
pub struct Term(pub(crate) Handle);

compare_by_identity!(Term);

/// A term's operator and operands. The result's width is the term's.
///
/// The builder puts the constant of a commutative operator on the left, and never leaves an
/// operator with only constant operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(BitVec),
    /// The variables: one byte of an input array, which has no writes and contains the index.
    Input {
        array: Array,
        index: u32,
    },
    /// A byte at a 32-bit index. Past the array's end it is 0, whatever was written there.
    Read {
        array: Array,
        index: Term,
    },
    /// Inverts every bit, so it also negates a condition.
    Not(Term),
    Binary(BinaryOp, Term, Term),
    /// `Eq`, `Ult` or `Slt`; only [`Terms::verbatim`](crate::Terms::verbatim) keeps the others.
    Compare(CompareOp, Term, Term),
    /// A condition, the value if it holds, and the value if not.
    Select(Term, Term, Term),
    Extract {
        operand: Term,
        offset: u32,
    },
    /// The high part, then the low part.
    Concat(Term, Term),
    ZeroExtend(Term),
    SignExtend(Term),
}

impl Term {
    #[inline]
    pub fn width(&self) -> Width {
        self.0.extent
    }

    #[inline]
    pub fn kind(&self) -> &Kind {
        match &self.0.content {
            Content::Term(kind) => kind,
            Content::Array(_) => unreachable!("a term wraps a term's node"),
        }
    }

    #[inline]
    pub fn as_constant(&self) -> Option<&BitVec> {
        match self.kind() {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a constant that fits a word.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        self.as_constant()?.to_u64()
    }

    #[inline]
    pub fn as_select(&self) -> Option<(&Term, &Term, &Term)> {
        match self.kind() {
            Kind::Select(condition, if_true, if_false) => Some((condition, if_true, if_false)),
            _ => None,
        }
    }

    /// A hash that is the same for equal terms in every run and on every thread.
    #[inline]
    pub fn structural_hash(&self) -> u64 {
        self.0.hash
    }

    /// Whether it has so few parts, written out as a tree, that evaluating it costs next to nothing.
    #[inline]
    pub fn is_small(&self) -> bool {
        self.0.tree_size <= SMALL_TREE
    }

    /// Inclusive bounds that every value respects, for a term of at most 64 bits.
    #[inline]
    pub fn unsigned_bounds(&self) -> (u64, u64) {
        (self.facts().min, self.facts().max)
    }

    /// Masks of the bits that are always 0 and always 1; both empty for a term wider than 64 bits.
    #[inline]
    pub fn known_bits(&self) -> (u64, u64) {
        (self.facts().zeros, self.facts().ones)
    }

    /// `(count, value)`: the term is always `value` modulo 2^`count`.
    #[inline]
    pub fn known_low_bits(&self) -> (u32, u64) {
        self.facts().known_low_bits()
    }

    /// The input bytes that can affect the value. Cached, unless they form very many ranges.
    pub fn inputs(&self) -> InputSet {
        self.borrow_inputs().into_owned()
    }

    /// The term's input bytes, without touching a count of references that workers share.
    pub fn borrow_inputs(&self) -> Cow<'_, InputSet> {
        if self.0.is_scattered {
            Cow::Owned(InputSet::gather(self))
        } else {
            Cow::Borrowed(&self.0.inputs)
        }
    }

    #[inline]
    pub(crate) fn facts(&self) -> &Facts {
        &self.0.facts
    }

    /// Splits `constant op rest`.
    pub(crate) fn as_constant_with(&self, wanted: BinaryOp) -> Option<(&BitVec, &Term)> {
        match self.kind() {
            Kind::Binary(op, left, rest) if *op == wanted => Some((left.as_constant()?, rest)),
            _ => None,
        }
    }

    /// The operand of an extension, and whether that is signed.
    pub(crate) fn as_extension(&self) -> Option<(&Term, bool)> {
        match self.kind() {
            Kind::ZeroExtend(operand) => Some((operand, false)),
            Kind::SignExtend(operand) => Some((operand, true)),
            _ => None,
        }
    }

    pub(crate) fn is_never_negative(&self) -> bool {
        match self.kind() {
            Kind::Constant(value) => !value.is_negative(),
            _ => self.width() <= 64 && self.facts().max >> (self.width() - 1) == 0,
        }
    }

    pub(crate) fn is_always_below(&self, limit: u32) -> bool {
        match self.as_u64() {
            Some(value) => value < limit.into(),
            None => self.facts().max < limit.into(),
        }
    }
}
