//! The records of a run: `run.stats` and `exec_tree.db` in KLEE's layout, `summary.json` and
//! `coverage.json`.
//!
//! Invariant: another process can read each while the run goes on, and after it was killed.

pub mod bounds;
pub mod carried;
pub mod command;
pub mod coverage;
mod database;
mod diagnostic;
pub mod execution_tree;
pub mod finding;
mod json;
mod kinds;
mod row;
pub mod run_stats;
pub mod summary;

pub use self::database::DatabaseError;
pub use self::json::RecordError;
pub use self::kinds::{BranchKind, Termination, TerminationClass};
pub use self::row::{Covered, FileCoverage, Row, Work};
