//! The databases of a run: `run.stats` and `exec_tree.db`, in KLEE's layout.
//!
//! Invariant: another process can read either one while the run goes on, and after it was killed.

mod database;
pub mod execution_tree;
mod kinds;
mod row;
pub mod run_stats;

pub use self::database::DatabaseError;
pub use self::kinds::{BranchKind, Termination, TerminationClass};
pub use self::row::{Covered, FileCoverage, Row, Work};
