//! Runs the built tools on whole programs: the harness for `programs/`, whose parts `klee-dev` shares.
//!
//! Invariant: the engine is only ever a process here, as it is for users, and the native program
//! is the judge of what it reports.

pub mod harness;
pub mod process;
pub mod replay;
pub mod results;
pub mod toolchain;
