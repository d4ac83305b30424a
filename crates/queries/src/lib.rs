//! Solves a file of queries, such as a run's query log, and checks the answers that it records.
//!
//! Invariant: the file is read as a stream, so memory does not grow with its length. Only an audit
//! keeps the distinct questions.

mod answer;
mod audit;
mod evaluate;
mod input;
mod recorded;

pub use audit::audit;
pub use evaluate::{Evaluation, Totals, evaluate};
pub use input::{Input, Statements};
pub use recorded::Comparison;
