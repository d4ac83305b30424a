//! Takes the tests one after another, and starts a supervisor for each.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::log::{self, note, warn};
use crate::request::{Replay, Request, read_inputs};
use crate::sandbox::Launcher;
use crate::scratch::Scratch;
use crate::supervisor::Job;
use crate::{debugger, files};

/// Makes a test's files in a new directory, and leaves them there.
pub fn create_files(test: &Path) -> Result<()> {
    let inputs = read_inputs(test)?;
    let scratch = Scratch::for_files()?;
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
pub fn replay(request: &Request, tests: &[PathBuf]) -> Result<bool> {
    let replay = request.resolve()?;
    let launcher = Launcher::new(&replay)?;
    let mut succeeded = true;
    for (index, test) in tests.iter().enumerate() {
        if index > 0 {
            eprintln!();
        }
        succeeded &= replay_one(&replay, &launcher, test)
            .inspect_err(log::error)
            .is_ok();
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

    let job = Job {
        program_name: replay.program_name.clone(),
        executable: replay.executable.clone(),
        test: test.canonicalize()?,
        root: replay.root.clone(),
        restriction: launcher.restriction(),
    };
    let scratch = Scratch::for_run()?;
    let mut command = launcher.command(scratch.path(), &job.test);
    command.args(job.to_arguments());
    if let Some(search_path) = absolute_library_path() {
        command.env("LD_LIBRARY_PATH", search_path);
    }
    let mut _interrupts = None;
    if let Some(orders) = &replay.gdb {
        _interrupts = Some(debugger::request(&mut command, orders)?);
        launcher.keep_from_interrupts(&mut command);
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
