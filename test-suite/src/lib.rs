//! Runs the built tools on whole programs: the harness for `programs/` and the benchmark's parts.
//!
//! Invariant: the engine is only ever a process here, as it is for users, and the native program
//! is the judge of what it reports.

pub mod campaign;
pub mod harness;
pub mod process;
pub mod replay;
pub mod results;
pub mod toolchain;
