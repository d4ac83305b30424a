//! Runs `klee`.
//!
//! Invariant: whether it worked is read from the `summary.json` that it has just written. Its exit
//! status may be a verdict on the program.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use std::{fs, thread};

use klee_support::records::summary::{self, RunSummary, Status};
use klee_support::{programs, text};
use rustix::process::{Pid, Signal, kill_process};

use crate::Control;
use crate::error::{ClusterError, OrCannot, Result};
use crate::run::Run;

/// A test for an unfinished path would only be removed again when that path goes on.
pub(crate) const NO_EARLY_TESTS: &str = "--dump-states-on-halt=false";
const SHORTEST_NAP: Duration = Duration::from_millis(1);
const LONGEST_NAP: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct Engine(pub(crate) PathBuf);

impl Engine {
    /// The one that was asked for, the one beside this program, or the one on the search path.
    pub fn find(requested: Option<&Path>) -> Result<Self> {
        if let Some(path) = requested {
            let absolute = path.metadata().and_then(|_| std::path::absolute(path));
            return absolute.map(Self).or_cannot("run", path);
        }
        Ok(Self(programs::engine()))
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.0);
        command.stdin(Stdio::null());
        command
    }

    pub(crate) fn resuming(&self, directory: &Path) -> Command {
        let mut command = self.command();
        command.arg("--resume").arg(directory).arg(NO_EARLY_TESTS);
        command
    }

    /// Has the engine halt in order if the caller asks for that.
    pub(crate) fn supervise(&self, mut command: Command, control: &Control) -> Result<ExitStatus> {
        let mut child = command.spawn().or_cannot("run", &self.0)?;
        let mut nap = SHORTEST_NAP;
        while !control.wants_stop() {
            if let Some(status) = child.try_wait().or_cannot("wait for", &self.0)? {
                return Ok(status);
            }
            thread::sleep(nap);
            nap = LONGEST_NAP.min(nap + nap / 8);
        }
        _ = kill_process(Pid::from_child(&child), Signal::TERM);
        child.wait().or_cannot("wait for", &self.0)
    }

    /// Writes the run's statistics, coverage and summary from its checkpoint. Only the engine can:
    /// whether a branch went both ways, say, does not follow from the units' totals.
    pub fn write_records(&self, run: &Run) -> Result {
        self.settle(run, "--settle=records").map(drop)
    }

    /// Rewrites the run's records for the last time, with its `--confirm`, `--export-tests` and
    /// `--fail-on`. Gives the exit status.
    pub fn conclude(&self, run: &Run, control: &Control) -> Result<u8> {
        let output = self.settle(run, "--settle=verdict")?;
        let said = String::from_utf8_lossy(&output.stderr);
        control.tell(format_args!("the whole run:\n{}", said.trim_end()));
        Ok(exit_code(output.status))
    }

    fn settle(&self, run: &Run, how: &str) -> Result<Output> {
        drop(run.claim()?);
        forget_summary(run.path());
        let mut command = self.resuming(run.path());
        let output = command.args([how, "--jobs=1"]).output();
        let output = output.or_cannot("run", &self.0)?;
        check(run.path(), output.status).map_err(|reason| {
            let said = String::from_utf8_lossy(&output.stderr);
            let last = text::printable(said.lines().last().unwrap_or_default());
            ClusterError::Engine(format!(
                "{reason}, so the run has its tests and checkpoint but old records\n    {last}"
            ))
        })?;
        Ok(output)
    }
}

/// Removes a summary that does not describe the checkpoint any more.
pub(crate) fn forget_summary(directory: &Path) {
    _ = fs::remove_file(directory.join(summary::FILE_NAME));
}

/// Says why the engine did not end in order.
pub(crate) fn check(directory: &Path, status: ExitStatus) -> std::result::Result<(), String> {
    match RunSummary::read(directory).ok() {
        Some(summary) if summary.status <= Status::Halted => Ok(()),
        summary => Err(match summary.and_then(|summary| summary.error) {
            Some(error) => text::printable(&error),
            None => format!("it ended with {status}"),
        }),
    }
}

pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    status.code().map_or(1, |code| code as u8)
}

/// Writes `span` as a value of `--max-time`, for which zero would mean no limit.
pub(crate) fn time_limit(span: Duration) -> String {
    format!("--max-time={}ms", span.as_millis().max(1))
}
