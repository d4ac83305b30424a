//! What a register holds: a machine word or a term, and what the engine knows beyond its bits.
//!
//! Invariant: a value has one form. Concrete bits that fit in a word are never a term, and
//! [`Value::Marked`] is used only where no smaller variant would do. A word does not know its
//! width; the instruction does, and the bits above it are zero.

mod algebra;
mod marks;
mod origin;
mod shadow;

use klee_basic::{BitVec, Width};
use klee_expr::{Model, Term, Terms};
use triomphe::Arc;

pub use self::algebra::Algebra;
pub use self::marks::{Marks, Poison, PoisonCause, Provenance};
pub use self::origin::{FIRST_PLACED_NUMBER, ObjectIndex, Origin};

#[derive(Clone, Debug, PartialEq)]
#[repr(u32)]
pub enum Value {
    Word(u64),
    Pointer(Origin, u64),
    /// Symbolic, or wider than a word.
    Term(Term),
    Marked(Arc<Marked>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Marked {
    /// A [`Value::Word`] or a [`Value::Term`].
    bits: Value,
    marks: Marks,
}

/// Where machine code finds the parts of a plain [`Value`], as its `repr` lays them out. The tag and the
/// origin together are its header.
pub struct ValueLayout;

impl ValueLayout {
    pub const TAG: i32 = 0;
    pub const ORIGIN: i32 = 4;
    pub const BITS: i32 = 8;
    /// The tags of the plain variants. All others are greater.
    pub const WORD: i32 = 0;
    pub const POINTER: i32 = 1;

    #[inline(always)]
    pub fn header(origin: Option<Origin>) -> u64 {
        origin.map_or(Self::WORD as u64, |it| {
            u64::from(it.code()) << 32 | Self::POINTER as u64
        })
    }
}

/// A word or a pointer.
#[derive(Clone, Copy)]
pub struct Plain {
    pub origin: Option<Origin>,
    pub bits: u64,
}

impl Plain {
    #[inline(always)]
    pub fn pointer(origin: Origin, address: u64) -> Self {
        Self {
            origin: Some(origin),
            bits: address,
        }
    }
}

impl From<u64> for Plain {
    #[inline(always)]
    fn from(bits: u64) -> Self {
        Self { origin: None, bits }
    }
}

impl From<Plain> for Value {
    #[inline(always)]
    fn from(Plain { origin, bits }: Plain) -> Self {
        match origin {
            Some(origin) => Self::Pointer(origin, bits),
            None => Self::Word(bits),
        }
    }
}

impl Value {
    /// The bits that the value has for the inputs of `model`.
    pub fn under(&self, model: &Model, width: Width) -> BitVec {
        match self.as_term() {
            Some(term) => model.evaluate(term),
            None => (self.concrete(width)).expect("bits that are no term are concrete"),
        }
    }

    /// The bits [under](Self::under) `model` of a value that fits in a word.
    #[inline]
    pub fn word_under(&self, model: &Model) -> u64 {
        (self.word()).unwrap_or_else(|| self.under(model, 64).low_u64())
    }

    pub const ZERO: Self = Self::Word(0);

    pub fn from_bits(terms: &Terms, bits: BitVec) -> Self {
        if bits.width() <= 64 {
            Self::Word(bits.low_u64())
        } else {
            Self::Term(terms.constant(bits))
        }
    }

    /// The concrete bits, if they fit in a word.
    #[inline]
    pub fn word(&self) -> Option<u64> {
        match self {
            Self::Word(bits) | Self::Pointer(_, bits) => Some(*bits),
            Self::Term(_) => None,
            Self::Marked(marked) => match marked.bits {
                Self::Word(bits) => Some(bits),
                _ => None,
            },
        }
    }

    /// The term, unless the bits are a word.
    #[inline]
    pub fn as_term(&self) -> Option<&Term> {
        match self {
            Self::Word(_) | Self::Pointer(..) => None,
            Self::Term(term) => Some(term),
            Self::Marked(marked) => marked.bits.as_term(),
        }
    }

    pub fn concrete(&self, width: Width) -> Option<BitVec> {
        match self.as_term() {
            Some(term) => term.as_constant().cloned(),
            None => self.word().map(|bits| BitVec::new(width, bits)),
        }
    }

    #[inline]
    pub fn is_symbolic(&self) -> bool {
        self.as_term()
            .is_some_and(|term| term.as_constant().is_none())
    }

    pub fn term(&self, terms: &Terms, width: Width) -> Term {
        match self.as_term() {
            Some(term) => term.clone(),
            None => terms.word(width, self.word().expect("bits are a word or a term")),
        }
    }

    /// Whether the value is a word or a pointer, and so owns no memory.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Word(_) | Self::Pointer(..))
    }

    /// Drops the value, with no call if it is plain.
    #[inline(always)]
    pub fn discard(self) {
        if self.is_plain() {
            std::mem::forget(self);
        }
    }

    #[inline(always)]
    pub fn plain(&self) -> Option<Plain> {
        let (origin, bits) = match *self {
            Self::Word(bits) => (None, bits),
            Self::Pointer(origin, address) => (Some(origin), address),
            _ => return None,
        };
        Some(Plain { origin, bits })
    }

    #[inline]
    pub fn has_marks(&self) -> bool {
        matches!(self, Self::Pointer(..) | Self::Marked(_))
    }

    pub fn marks(&self) -> Marks {
        match self {
            Self::Word(_) | Self::Term(_) => Marks::default(),
            Self::Pointer(origin, _) => Marks::from(Provenance::Object(*origin)),
            Self::Marked(marked) => marked.marks.clone(),
        }
    }

    #[inline]
    pub fn provenance(&self) -> Provenance {
        match self {
            Self::Word(_) | Self::Term(_) => Provenance::None,
            Self::Pointer(origin, _) => Provenance::Object(*origin),
            Self::Marked(marked) => marked.marks.provenance.clone(),
        }
    }

    /// The shadow, unless every bit is initialised.
    #[inline]
    pub fn uninitialised(&self) -> Option<&Self> {
        match self {
            Self::Marked(marked) => marked.marks.uninitialised.as_ref(),
            _ => None,
        }
    }

    pub fn with_shadow(self, shadow: Self) -> Self {
        let marks = self.marks().with_shadow(shadow);
        self.with_marks(marks)
    }

    /// The bits without any marks.
    pub fn bare(&self) -> Self {
        self.clone().with_marks(Marks::default())
    }

    /// Bounds on the unsigned value that need no query.
    pub fn bounds(&self) -> (u64, u64) {
        match (self.word(), self.as_term()) {
            (Some(bits), _) => (bits, bits),
            (_, term) => term.map_or((0, u64::MAX), Term::unsigned_bounds),
        }
    }

    /// Gives the same bits with these marks in place of their own.
    pub fn with_marks(self, marks: Marks) -> Self {
        let bits = match self {
            Self::Pointer(_, bits) => Self::Word(bits),
            Self::Marked(marked) => marked.bits.clone(),
            bare => bare,
        };
        match (&bits, &marks.provenance) {
            (_, Provenance::None) if marks.is_defined() => bits,
            (Self::Word(address), Provenance::Object(origin)) if marks.is_defined() => {
                Self::Pointer(*origin, *address)
            }
            _ => Self::Marked(Arc::new(Marked { bits, marks })),
        }
    }
}

impl From<Term> for Value {
    fn from(term: Term) -> Self {
        match term.as_constant() {
            Some(bits) if bits.width() <= 64 => Self::Word(bits.low_u64()),
            _ => Self::Term(term),
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Word(truth.into())
    }
}

const _: () = assert!(size_of::<Value>() == 16, "registers are two words");
