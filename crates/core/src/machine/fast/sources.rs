//! Where an operation finds an operand: in a register, or in itself.
//!
//! Invariant: operations are generic over the kinds, so none tells them apart while it runs.

use klee_memory::{Origin, Plain, Value};

use super::threaded::{Cpu, RegisterOffset};

pub(super) trait Source: Copy + Send + Sync + 'static {
    fn plain(self, cpu: &Cpu) -> Option<Plain>;

    /// Gives the operand if it is a plain word, and `None` for a term or a pointer.
    fn word(self, cpu: &Cpu) -> Option<u64>;

    /// The bits of a word or a pointer, for results that have no origin.
    #[inline(always)]
    fn bits(self, cpu: &Cpu) -> Option<u64> {
        Some(self.plain(cpu)?.bits)
    }

    #[inline(always)]
    fn pointer(self, cpu: &Cpu) -> Option<(Origin, u64)> {
        let Plain { origin, bits } = self.plain(cpu)?;
        Some((origin?, bits))
    }
}

impl Source for RegisterOffset {
    #[inline(always)]
    fn plain(self, cpu: &Cpu) -> Option<Plain> {
        cpu.register(self).plain()
    }

    #[inline(always)]
    fn word(self, cpu: &Cpu) -> Option<u64> {
        match *cpu.register(self) {
            Value::Word(bits) => Some(bits),
            _ => None,
        }
    }

    #[inline(always)]
    fn pointer(self, cpu: &Cpu) -> Option<(Origin, u64)> {
        match *cpu.register(self) {
            Value::Pointer(origin, address) => Some((origin, address)),
            _ => None,
        }
    }
}

impl Source for u64 {
    #[inline(always)]
    fn plain(self, _: &Cpu) -> Option<Plain> {
        Some(self.into())
    }

    #[inline(always)]
    fn word(self, _: &Cpu) -> Option<u64> {
        Some(self)
    }
}

/// A constant word or pointer, packed to fit in an operation.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct Literal {
    pub origin: Option<Origin>,
    pub bits: u64,
}

impl Source for Literal {
    #[inline(always)]
    fn plain(self, _: &Cpu) -> Option<Plain> {
        let Self { origin, bits } = self;
        Some(Plain { origin, bits })
    }

    #[inline(always)]
    fn word(self, _: &Cpu) -> Option<u64> {
        let Self { origin, bits } = self;
        origin.is_none().then_some(bits)
    }
}

/// A decoded operand, whose constants are of type `C`.
#[derive(Clone, Copy)]
pub(super) enum Either<C> {
    Register(RegisterOffset),
    Constant(C),
}

impl<C> Either<C> {
    pub fn map<D>(self, convert: impl FnOnce(C) -> D) -> Either<D> {
        match self {
            Self::Register(slot) => Either::Register(slot),
            Self::Constant(constant) => Either::Constant(convert(constant)),
        }
    }
}

/// Evaluates the expression with each named [`Either`] replaced by the source in it.
macro_rules! specialised {
    ($name:ident $(, $others:ident)* => $expression:expr) => {
        match $name {
            Either::Register($name) => specialised!($($others),* => $expression),
            Either::Constant($name) => specialised!($($others),* => $expression),
        }
    };
    (=> $expression:expr) => { $expression };
}
