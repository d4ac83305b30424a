//! Runs a command to its end and keeps what it printed.
//!
//! Invariant: no command outlives its time limit, even if the harness is killed first.

use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// How many lines of each stream a failure shows.
const SHOWN_LINES: usize = 40;

pub struct Finished {
    pub command_line: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` with no input. It and its descendants are killed after `limit`.
pub fn run(command: &Command, limit: Duration) -> Result<Finished> {
    let words = || {
        [command.get_program()]
            .into_iter()
            .chain(command.get_args())
    };
    let mut limited = Command::new("timeout");
    limited
        .args(["--signal=KILL", &limit.as_secs_f64().to_string()])
        .args(words());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => limited.env(name, value),
            None => limited.env_remove(name),
        };
    }
    if let Some(directory) = command.get_current_dir() {
        limited.current_dir(directory);
    }

    // Unlike pipes, files do not keep us waiting for a process left in the background.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let start = Instant::now();
    let status = limited
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?)
        .status()
        .context("cannot run timeout(1)")?;
    let finished = Finished {
        command_line: shell_words(words()),
        status,
        stdout: content(stdout)?,
        stderr: content(stderr)?,
    };
    let killed = status.code().is_none() && start.elapsed() >= limit;
    ensure!(!killed, "over the limit of {limit:?}\n{finished}");
    Ok(finished)
}

/// Like [`run`], but any status other than 0 is an error.
pub fn succeed(command: &Command, limit: Duration) -> Result<Finished> {
    let finished = run(command, limit)?;
    ensure!(finished.status.success(), "a command failed\n{finished}");
    Ok(finished)
}

/// `words` as a shell would need them.
pub fn shell_words(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quote = |word: &OsStr| {
        let word = word.to_string_lossy();
        shlex::try_quote(&word).map_or_else(|_| word.to_string(), String::from)
    };
    let quoted: Vec<_> = words.into_iter().map(|word| quote(word.as_ref())).collect();
    quoted.join(" ")
}

fn content(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl fmt::Display for Finished {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "$ {}\n{}", self.command_line, self.status)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let skipped = text.lines().count().saturating_sub(SHOWN_LINES);
            if skipped > 0 {
                write!(formatter, "\n{name}| ({skipped} earlier lines)")?;
            }
            for line in text.lines().skip(skipped) {
                write!(formatter, "\n{name}| {line}")?;
            }
        }
        Ok(())
    }
}
