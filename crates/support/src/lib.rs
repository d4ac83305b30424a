//! What the tools share: test files, run records, the output directory and its messages.
//!
//! Invariant: this crate links neither LLVM nor a solver, so a tool that only reads results starts
//! at once and runs where they are not installed.

pub mod cache;
mod console;
pub mod known_findings;
pub mod ktest;
mod output_directory;
pub mod path_file;
pub mod posix;
pub mod programs;
pub mod records;
pub mod run_files;
pub mod text;
pub mod whole_file;

pub use console::{Console, say};
pub use output_directory::{Extent, OutputDirectory, OutputError};

/// The release of KLEE whose interface the tools follow.
pub const KLEE_VERSION: &str = "3.2";
