//! Terms over input bytes: building, rewriting, evaluating, and their text forms.
//!
//! Invariant: terms are immutable and hash-consed by a [`Terms`], and nothing here recurses on their
//! depth. This crate knows nothing of programs or solvers.
//!
//! Every operator is total. Division by zero and long shifts are as in SMT-LIB, and a read past an
//! array's end is 0. To visit a term, use `PostOrder`; to rebuild one, `Terms::substitute`.

mod array;
mod evaluate;
mod facts;
mod float;
mod handle;
mod increments;
mod inputs;
mod model;
mod node;
mod permanent_nodes;
mod rewrite;
mod signed;
mod substitute;
mod table;
mod term;
mod terms;
#[cfg(feature = "testing")]
pub mod testing;
mod text;
mod unary;
mod walk;

pub use array::{Array, ArrayKind, Write};
pub use evaluate::Evaluator;
pub use float::float_is_encodable;
pub use inputs::{InputRange, InputSet};
pub use model::Model;
pub use term::{Kind, Term};
pub use terms::Terms;
pub use text::{Query, cvc, kquery, smtlib};
pub use walk::{Part, PostOrder};
