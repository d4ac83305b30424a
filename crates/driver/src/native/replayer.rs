//! Runs a native build on tests, through `klee-replay` and so in its sandbox.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use klee_replay::{Ending, TIMEOUT_VARIABLE, log};
use klee_support::programs;

use crate::Request;
use crate::error::{DriverError, OrCannot, Result};

const TOOL: &str = "klee-replay";
/// How much of a program's standard error is kept. Its end says why it stopped.
const LONGEST_LOG: usize = 1 << 18;

pub(crate) struct Replayer {
    tool: PathBuf,
    time_limit: Option<Duration>,
    is_unconfined: bool,
    /// Whether a run's `stderr` has its standard output too.
    keeps_output: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub end: Ending,
    pub stderr: String,
}

impl Replayer {
    /// Beside this executable, or else on `PATH`.
    pub fn find(request: &Request) -> Result<Self> {
        let tool = programs::beside_this_one(TOOL).or_else(|| programs::on_search_path(TOOL));
        Ok(Self {
            tool: tool.ok_or(DriverError::Replay(
                "it is not beside klee or on PATH".into(),
            ))?,
            time_limit: request.replay_time_limit,
            is_unconfined: request.replays_unconfined,
            keeps_output: false,
        })
    }

    pub fn keeping_output(self) -> Self {
        Self {
            keeps_output: true,
            ..self
        }
    }

    /// Fails if the tool would refuse to run anything here.
    pub fn check_sandbox(&self) -> Result {
        if self.is_unconfined {
            return Ok(());
        }
        klee_replay::check_sandbox(&self.tool).map_err(|it| DriverError::Usage(it.to_string()))
    }

    /// A command to which the caller adds options and variables, and which it passes to
    /// [`run`](Self::run).
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.tool);
        command.args(self.is_unconfined.then_some("--no-sandbox"));
        for steering in [
            "KLEE_RANDOM",
            "KLEE_RUN_TEST_ERRORS_NON_FATAL",
            TIMEOUT_VARIABLE,
        ] {
            command.env_remove(steering);
        }
        if let Some(limit) = self.time_limit {
            command.env(TIMEOUT_VARIABLE, limit.as_secs_f64().to_string());
        }
        command
    }

    /// Gives one run for each test.
    pub fn run(
        &self,
        mut command: Command,
        executable: &Path,
        tests: &[&Path],
    ) -> Result<Vec<Run>> {
        command.arg(executable).args(tests);
        command.stdin(Stdio::null()).stdout(Stdio::null());
        let (output, writer) = io::pipe().or_cannot("run", &self.tool)?;
        if self.keeps_output {
            command.stdout(writer.try_clone().or_cannot("run", &self.tool)?);
        }
        let mut child = command
            .stderr(writer)
            .spawn()
            .or_cannot("run", &self.tool)?;
        // The pipe has no end while the command holds it open.
        drop(command);
        let read = self.read_runs(BufReader::new(output));
        let status = child.wait().or_cannot("run", &self.tool)?;
        let (runs, complaint) = read.or_cannot("read the output of", &self.tool)?;
        if !status.success() || runs.len() != tests.len() {
            return Err(DriverError::Replay(complaint.unwrap_or(status.to_string())));
        }
        Ok(runs)
    }

    /// Reads the runs that the tool's output describes, and its first error.
    fn read_runs(&self, mut output: impl BufRead) -> io::Result<(Vec<Run>, Option<String>)> {
        let (mut runs, mut complaint, mut stderr) = (Vec::new(), None, String::new());
        let mut bytes = Vec::new();
        while (&mut output)
            .take(LONGEST_LOG as u64)
            .read_until(b'\n', &mut bytes)?
            > 0
        {
            let line = String::from_utf8_lossy(&bytes);
            let (programs, own) = line.split_once(log::PREFIX).unwrap_or((&line, ""));
            stderr.push_str(programs);
            if stderr.len() > 2 * LONGEST_LOG {
                stderr.drain(..stderr.floor_char_boundary(stderr.len() - LONGEST_LOG));
            }
            let own = own.trim_end();
            if let Some(end) = own
                .strip_prefix("NOTE: EXIT STATUS: ")
                .and_then(Ending::parse)
            {
                let stderr = std::mem::take(&mut stderr);
                runs.push(Run { end, stderr });
            } else if own.starts_with("NOTE: Test file: ") {
                stderr.clear();
            } else if let Some(error) = own.strip_prefix("ERROR: ") {
                complaint.get_or_insert(error.to_owned());
            }
            bytes.clear();
        }
        Ok((runs, complaint))
    }
}
