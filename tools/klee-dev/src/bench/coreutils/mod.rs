//! The benchmarks on Coreutils: coverage beside upstream, and a sweep that checks every program.
//!
//! Invariant: a generated test runs natively only inside klee-replay's sandbox, and upstream, whose
//! POSIX model writes to the host, only ever explores the five compared programs.

mod build;
pub mod coverage;
mod exploration;
mod native;
pub mod sweep;
