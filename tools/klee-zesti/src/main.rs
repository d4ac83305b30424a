//! Runs the engine from a concrete command line: its arguments, files and input become the seed
//! of symbolic ones.
//!
//! Invariant: once the engine has started, its status is this tool's.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};
use klee_support::posix::{Seed, SeedFile};
use klee_support::programs;
use rustix::event::{PollFd, PollFlags, poll};

const HELP: &str = "\
Usage: klee-zesti [klee options] FILE [concrete arguments]

Explores FILE starting from the path that the concrete arguments take. An argument that names a
file becomes a symbolic file with that content, any other a symbolic argument of that length, and
the first line of a standard input that is not a terminal becomes symbolic input.

Write options as --name=value, and include --posix-runtime.";

/// How long the writer of a pipe has to produce its first byte.
const INPUT_TIMEOUT: Duration = Duration::from_millis(500);

fn main() -> ExitCode {
    let words: Vec<_> = env::args_os().skip(1).collect();
    let is_option = |word: &OsString| word.as_bytes().starts_with(b"-");
    let Some(file) = words.iter().position(|word| !is_option(word)) else {
        println!("{HELP}");
        return ExitCode::SUCCESS;
    };
    run(&words[..file], &words[file], &words[file + 1..]).unwrap_or_else(|error| {
        eprintln!("klee-zesti: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(options: &[OsString], file: &OsStr, arguments: &[OsString]) -> Result<ExitCode> {
    let mut seed = Seed::default();
    for argument in arguments {
        match Path::new(argument) {
            path if path.is_file() => seed.add_file_argument(SeedFile::read(path)?)?,
            _ => seed.add_argument(argument.as_bytes()),
        }
    }
    seed.stdin = Some(SeedFile {
        bytes: first_input_line().context("cannot read the standard input")?,
        ..SeedFile::default()
    });
    let test = seed.to_test(file.as_bytes())?;

    let directory = tempfile::tempdir().context("cannot make a temporary directory")?;
    let seed_path = directory.path().join("seed.ktest");
    fs::write(&seed_path, test.to_bytes()).context("cannot write the seed")?;
    let mut seed_option = OsString::from("-seed-file=");
    seed_option.push(&seed_path);

    let engine = programs::engine();
    println!("Using {}", engine.display());
    let status = Command::new(&engine)
        .args(options)
        .arg(seed_option)
        .args(test.args.into_iter().map(OsString::from_vec))
        .status()
        .with_context(|| format!("cannot run {}", engine.display()))?;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(ExitCode::from(code.unwrap_or(1) as u8))
}

fn first_input_line() -> io::Result<Vec<u8>> {
    let stdin = io::stdin();
    let timeout = INPUT_TIMEOUT.try_into().ok();
    let mut line = Vec::new();
    if !io::IsTerminal::is_terminal(&stdin)
        && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], timeout.as_ref())? > 0
    {
        stdin.lock().read_until(b'\n', &mut line)?;
    }
    Ok(line)
}
