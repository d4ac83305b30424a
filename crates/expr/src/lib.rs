//! Terms over input bytes: building, rewriting, evaluating, and their text forms.
//!
//! Invariant: terms are immutable and hash-consed by a [`Terms`], and nothing here recurses on their
//! depth. This crate knows nothing of programs or solvers.

mod array;
mod evaluate;
mod facts;
mod inputs;
mod model;
mod node;
mod rewrite;
mod substitute;
mod table;
mod term;
mod terms;
mod unary;
mod walk;

pub use array::{Array, ArrayKind, Write};
pub use evaluate::Evaluator;
pub use inputs::{InputRange, InputSet};
pub use model::Model;
pub use term::{Kind, Term};
pub use terms::Terms;
pub use walk::{Part, PostOrder};

impl std::fmt::Debug for Term {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind().fmt(formatter)
    }
}
