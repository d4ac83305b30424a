//! From source files to a verdict: compiles and links a program for the engine, gives it a harness,
//! and afterwards confirms and exports what the run found.
//!
//! Invariant: this is the only crate that runs compilers. It needs no installed file of KLEE's but
//! `klee-replay`, since the header and the harnesses are within it.

mod clang;
mod companions;
mod confirm;
mod corpus;
mod dependencies;
mod embedded;
mod error;
mod files;
mod firmware;
mod function;
mod harness;
mod listing;
mod native;
mod parallel;
mod patch;
mod program;
mod regression;
mod request;
mod results;
mod rust;
mod sources;
mod verdict;

use std::fmt::Display;

use klee_support::say;

pub use companions::compile_companions;
pub use confirm::Reproduction;
pub use corpus::Fuzzing;
pub use error::DriverError;
pub use function::Functions;
pub use harness::fuzzer::Lengths;
pub use harness::task_file::{DATA_MODELS, TaskFile};
pub use listing::{list_findings, list_unmatched};
pub use program::Program;
pub use request::Request;
pub use rust::{
    BACKTRACE_VARIABLES, Packages, RustAction, RustFile, RustRebuild, RustRequest, RustSource,
    act_for_build,
};
pub use sources::{Database, Language, Sources, compiler_flag_length};
pub use verdict::{FailOn, Verdict};

fn note(text: impl Display) {
    say(format_args!("NOTE: {text}"));
}

fn warn(text: impl Display) {
    say(format_args!("WARNING: {text}"));
}
