//! Runs a native program on the inputs that tests hold.
//!
//! Each test gets a scratch directory and a supervisor: this same executable, started inside the
//! sandbox, which makes the inputs, runs the program and reports how it ended.
//!
//! Invariant: the status is 1 only if a test or the executable is unusable, whatever the program did.

mod files;
mod options;
mod sandbox;
mod scratch;
mod sockets;
mod streams;
mod supervisor;
mod terminal;

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use klee_support::ktest::KTest;
use klee_support::posix::Inputs;

use options::{Mode, Replay};
use sandbox::Launcher;
use scratch::Scratch;

fn main() -> ExitCode {
    let succeeded = options::parse().and_then(|mode| match mode {
        Mode::Usage(text) => {
            eprint!("{text}");
            Ok(false)
        }
        Mode::CreateFiles(test) => create_files(&test).map(|()| true),
        Mode::Replay(replay) => replay_all(&replay),
        Mode::Supervise(job) => supervisor::run(&job).map(|()| true),
        Mode::Probe => Ok(true),
    });
    ExitCode::from(u8::from(!succeeded.unwrap_or_else(report_error)))
}

/// One write for each line, so that the program's own output cannot split it.
fn say(level: &str, text: impl Display) {
    let line = format!("KLEE-REPLAY: {level}: {text}\n");
    // Nowhere is left to report that standard error has gone.
    let _ = io::stderr().write_all(line.as_bytes());
}

fn note(text: impl Display) {
    say("NOTE", text);
}

fn warn(text: impl Display) {
    say("WARNING", text);
}

fn report_error(error: anyhow::Error) -> bool {
    say("ERROR", format_args!("{error:#}"));
    false
}

fn read_inputs(test: &Path) -> Result<Inputs> {
    let name = test.display();
    let test =
        KTest::read(test).map_err(|error| anyhow!("input file {name} not valid. {error}"))?;
    Inputs::of_test(&test).with_context(|| format!("{name} cannot be replayed"))
}

fn create_files(test: &Path) -> Result<()> {
    let inputs = read_inputs(test)?;
    let scratch = Scratch::create()?;
    for (name, file) in &inputs.files {
        files::create(&scratch.path().join(name), file)?;
    }
    for (name, stream) in [("fd0", &inputs.stdin), ("fd1", &inputs.stdout)] {
        if let Some(stream) = stream {
            files::create_regular(&scratch.path().join(name), stream)?;
        }
    }
    Ok(())
}

/// Goes on after a test that cannot be replayed, and says whether there was none.
fn replay_all(replay: &Replay) -> Result<bool> {
    let launcher = Launcher::new(replay)?;
    let mut succeeded = true;
    for (index, test) in replay.tests.iter().enumerate() {
        if index > 0 {
            eprintln!();
        }
        succeeded &= replay_one(replay, &launcher, test).map_or_else(report_error, |()| true);
    }
    Ok(succeeded)
}

fn replay_one(replay: &Replay, launcher: &Launcher, test: &Path) -> Result<()> {
    let inputs = read_inputs(test)?;
    note(format_args!("Test file: {}", test.display()));
    let arguments = inputs.arguments.iter().map(Vec::as_slice);
    let quoted: String = [replay.program_name.as_bytes()]
        .into_iter()
        .chain(arguments)
        .map(|word| format!("\"{}\" ", printable(word)))
        .collect();
    note(format_args!("Arguments: {quoted}"));
    if !inputs.failures.is_empty() {
        warn("the test makes system calls fail (--max-fail), which replay does not");
    }

    let job = replay.job(test.canonicalize()?);
    let scratch = Scratch::create()?;
    let mut command = launcher.command(scratch.path(), &job.test);
    command.args(job.to_arguments());
    if let Some(search_path) = absolute_library_path() {
        command.env("LD_LIBRARY_PATH", search_path);
    }
    let status = command.status();
    if !replay.keeps_directory {
        scratch.remove();
    }
    let status = status.context("cannot start the program's supervisor")?;
    ensure!(status.success(), "{} was not replayed", test.display());
    Ok(())
}

/// A generated argument must not be able to forge a line or steer the terminal.
fn printable(word: &[u8]) -> String {
    let mut text = String::new();
    for chunk in word.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() {
                text.extend(character.escape_default());
            } else {
                text.push(character);
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// The program runs in another directory, where relative entries would find nothing.
fn absolute_library_path() -> Option<OsString> {
    let here = env::current_dir().ok()?;
    let search_path = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty())?;
    let entries = env::split_paths(&search_path).map(|entry| {
        let is_expanded_by_loader = entry.as_os_str().as_bytes().starts_with(b"$");
        if is_expanded_by_loader {
            entry
        } else {
            here.join(entry)
        }
    });
    env::join_paths(entries).ok()
}
