//! Makes tables of the two databases that a run keeps in KLEE's layout: `run.stats` and
//! `exec_tree.db`.
//!
//! Invariant: KLEE's runs read as well as ours, and nothing here writes to a run's directory.

mod columns;
pub mod grafana;
mod history;
pub mod runs;
mod summary;
mod table;
pub mod tree;

pub use columns::{Selection, legend};
pub use summary::tabulate;
pub use table::{Format, Table};
