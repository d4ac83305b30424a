//! Makes a test from concrete arguments and files, to seed or replay a run.
//!
//! Invariant: any failure is one line, with the usage after misuse, and status 1.

use std::env;
use std::os::unix::ffi::OsStringExt;
use std::process::ExitCode;

use anyhow::Result;
use klee_support::posix::{Seed, SeedError};
use klee_support::text;

const USAGE: &str = "\
Usage: ktest-gen ARGUMENT...

Stores the arguments as the values of symbolic ones, except for these:
  --sym-file FILE     FILE is the content of A, then of B, and so on
  --sym-stdin FILE    FILE is the standard input
  --sym-stdout FILE   FILE is the initial content of the standard output
  --bout-file FILE    write the test to FILE instead of file.bout

Example: ktest-gen -n A --sym-file notes.txt --bout-file seed.ktest";

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().map(OsStringExt::into_vec).collect();
    if words.len() < 2 {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    }
    let Err(error) = generate(&words[0], &words[1..]) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("ktest-gen: {error}");
    if let Some(SeedError::Argument(_)) = error.downcast_ref() {
        eprintln!("{USAGE}");
    }
    ExitCode::FAILURE
}

fn generate(program: &[u8], arguments: &[Vec<u8>]) -> Result<()> {
    let (seed, output) = Seed::parse(arguments)?;
    let path = output.unwrap_or_else(|| "file.bout".into());
    Ok(text::write(&path, seed.to_test(program)?.to_bytes())?)
}
