//! From source files to a verdict: compiles and links a program for the engine, gives it a harness,
//! and afterwards confirms and exports what the run found.
//!
//! Invariant: this is the only crate that runs compilers. It needs no installed file of KLEE's but
//! `klee-replay`, since the header and the harnesses are within it.

mod clang;
mod confirm;
mod error;
mod files;
mod harness;
mod native;
mod parallel;
mod program;
mod regression;
mod results;
mod sources;
mod verdict;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

pub use error::DriverError;
pub use harness::fuzzer::Lengths;
pub use program::Program;
pub use sources::{Database, Language, Sources, compiler_flag_length};
pub use verdict::{FailOn, Verdict, halt_at_first_finding};

/// What is to happen before and after a run.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// If empty, the run's input is bitcode already.
    pub sources: Sources,
    pub clang: Option<PathBuf>,
    /// The entry function, if the user chose one.
    pub entry: Option<String>,
    /// Whether bitcode is given the harness that it seems to need. Sources always are.
    pub detects_harness: bool,
    pub lengths: Lengths,
    /// A property file, which makes the program a Test-Comp task.
    pub property: Option<PathBuf>,
    /// The directory of the run that this one continues.
    pub resumed: Option<PathBuf>,
    pub confirm: bool,
    /// The new directory for a regression suite.
    pub export: Option<PathBuf>,
    /// On each native run.
    pub replay_time_limit: Option<Duration>,
}

/// Prints a `KLEE:` line. Unlike `eprintln!`, it does not panic on a closed pipe.
fn say(text: impl Display) {
    let _ = io::stderr().write_all(format!("KLEE: {text}\n").as_bytes());
}

fn note(text: impl Display) {
    say(format_args!("NOTE: {text}"));
}

fn warn(text: impl Display) {
    say(format_args!("WARNING: {text}"));
}
