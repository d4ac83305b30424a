//! What the tools share: command lines, test files, the output directory and its messages.
//!
//! Invariant: this crate links neither LLVM nor a solver, so a tool that only reads results starts
//! at once and runs where they are not installed.

pub mod checkpoint;
pub mod cli;
mod console;
pub mod ktest;
mod output_directory;
pub mod path_file;
pub mod posix;
pub mod programs;
pub mod records;
pub mod run_files;
pub mod text;
mod whole_file;

pub use console::{Console, say};
pub use output_directory::{Extent, OutputDirectory, OutputError};
