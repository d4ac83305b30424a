//! The solver chain and its back ends.
//!
//! Invariant: this crate sees terms, never programs. An answer is exact or [`Unknown`], and without
//! a time limit the same queries get the same models in every run.
//!
//! The modules stand in layers, the lowest first. None names a module of a later layer.

// Small values.
mod answer;
mod bounded_map;
mod byte_set;
mod deadline;
mod effort;
mod literal;
mod memory;

// Shapes and values of conditions.
mod interval;
mod lanes;
mod linear;
mod polynomial;

// A path's constraints, and one question about them.
mod constraints;
mod implied;
mod query;
mod stage;

// The ways to answer.
mod blast;
mod stages;

// What a caller chooses and is told.
mod config;
mod log;
mod statistics;

// The chain, with the solvers that end it and check it.
mod backend;
mod chain;
mod check;

// The interface.
mod audit;
mod bounds;
mod prefixes;
mod solver;

pub use answer::{Answer, SolverError, Unknown};
pub use audit::{Audit, Coverage, Quotas, Score};
pub use config::{Backend, SolverConfig, StageSet};
pub use constraints::Constraints;
pub use deadline::Interrupt;
pub use effort::Effort;
pub use log::{LogConfig, OpenFiles, QueryLog};
pub use memory::MemoryGauge;
pub use solver::Solver;
pub use stages::StageKind;
pub use statistics::{SolverStatistics, StageStatistics};
