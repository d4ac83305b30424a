//! The solver chain and its back ends.
//!
//! Invariant: this crate sees terms, never programs. An answer is exact or [`Unknown`], and without
//! a time limit the same queries get the same models in every run.

mod answer;
mod backend;
mod blast;
mod bounded_map;
mod bounds;
mod byte_set;
mod chain;
mod check;
mod config;
mod constraints;
mod deadline;
mod effort;
mod implied;
mod interval;
mod lanes;
mod log;
pub mod options;
mod prefixes;
mod query;
mod solver;
mod stages;
mod statistics;

pub use answer::{Answer, SolverError, Unknown};
pub use config::{Backend, SolverConfig, StageKind, StageSet};
pub use constraints::Constraints;
pub use deadline::Interrupt;
pub use effort::Effort;
pub use log::{LogConfig, OpenFiles, QueryLog};
pub use solver::Solver;
pub use statistics::{SolverStatistics, StageStatistics};
