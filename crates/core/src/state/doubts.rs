//! The approximations that a path has met, which decide whether a later fault of it is a bug.
//!
//! Invariant: a fault is a bug only if the path has an input on which every answer that it got is
//! the one that the native program gets.

use klee_expr::Term;
use rpds::VectorSync;

use crate::stop::Doubt;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Doubts {
    /// The first approximation that may be wrong for any input. Later ones add nothing to it.
    pub unconditional: Option<Doubt>,
    /// The approximations that are exact for the inputs which meet a condition.
    pub conditional: VectorSync<(Doubt, Term)>,
}

impl Doubts {
    pub fn depend_on_input(&self) -> bool {
        self.unconditional.is_none() && !self.conditional.is_empty()
    }
}
