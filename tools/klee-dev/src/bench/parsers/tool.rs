//! The three ways to find inputs for a parser.
//!
//! Invariant: none is given a seed, a dictionary or any option that depends on the parser, but for
//! the size of its input.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_support::ktest::{self, KTest};
use klee_test_suite::toolchain;

use super::Options;
use super::build::Parser;
use crate::bench::measure::{Measurement, TIMEOUT, measure_anywhere};

/// Like a fuzzer, an engine keeps only the inputs that reach new code.
const ENGINE_FLAGS: [&str; 1] = ["--only-output-states-covering-new"];
/// Upstream has no C library by default, and does not interrupt a query at its time limit.
const UPSTREAM_FLAGS: [&str; 2] = ["--libc=uclibc", "--max-solver-time=5s"];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Tool {
    Ours,
    Klee,
    Libfuzzer,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "ours",
            Self::Klee => "KLEE",
            Self::Libfuzzer => "libFuzzer",
        }
    }

    /// Searches in the new `directory`, and returns the inputs that were kept.
    pub fn search(
        self,
        options: &Options,
        parser: &Parser,
        directory: &Path,
    ) -> Result<(Measurement, Vec<Vec<u8>>)> {
        let (output, log) = (directory.join("output"), directory.join("log"));
        fs::create_dir(directory)?;
        let mut command = self.command(options, parser, &output)?;
        command.current_dir(directory).stderr(File::create(&log)?);
        let limit = Duration::from_secs(options.seconds) + TIMEOUT;
        let measured = measure_anywhere(&mut command, limit)?.context("it did not stop")?;
        let log = String::from_utf8_lossy(&fs::read(log)?).into_owned();
        let (status, last_words) = (measured.status, log.lines().last().unwrap_or_default());
        ensure!(status.success(), "it ended with {status}: {last_words}");
        let inputs = match self {
            Self::Ours | Self::Klee => inputs_of_tests(&output)?,
            Self::Libfuzzer => padded_corpus(&output, parser.input_size)?,
        };
        Ok((measured, inputs))
    }

    fn command(self, options: &Options, parser: &Parser, output: &Path) -> Result<Command> {
        let mut command;
        match self {
            Self::Ours => {
                command = Command::new(toolchain::tool_directory().join("klee"));
                command.args(&options.selection.engine_flags);
            }
            Self::Klee => {
                command = Command::new(std::path::absolute(&options.upstream)?);
                command.args(UPSTREAM_FLAGS);
            }
            Self::Libfuzzer => {
                fs::create_dir(output)?;
                command = Command::new(parser.fuzzer());
                command.arg(format!("-max_total_time={}", options.seconds));
                command.arg(format!("-max_len={}", parser.input_size));
                command.arg("-len_control=0").arg(output);
                return Ok(command);
            }
        }
        command.args(ENGINE_FLAGS);
        command.arg(format!("--max-time={}s", options.seconds));
        command
            .arg("--output-dir")
            .arg(output)
            .arg(parser.bitcode());
        Ok(command)
    }
}

fn inputs_of_tests(output: &Path) -> Result<Vec<Vec<u8>>> {
    let mut inputs = Vec::new();
    for path in ktest::files_in(output)? {
        let test = KTest::read(&path).with_context(|| path.display().to_string())?;
        let input = test.objects.into_iter().find(|object| object.name == b"in");
        inputs.extend(input.map(|object| object.bytes));
    }
    Ok(inputs)
}

/// The inputs as `parsers/fuzz.c` passed them on. libFuzzer tries the empty one and never saves it.
fn padded_corpus(corpus: &Path, size: usize) -> Result<Vec<Vec<u8>>> {
    let mut inputs = vec![vec![0; size]];
    for entry in fs::read_dir(corpus)? {
        let mut input = fs::read(entry?.path())?;
        input.resize(size, 0);
        inputs.push(input);
    }
    Ok(inputs)
}
