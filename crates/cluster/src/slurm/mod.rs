//! Submits, lists and ends the array jobs of a round, through Slurm's own commands.
//!
//! Invariant: a job is known by its name, which says whose units it runs. Nothing about jobs is
//! stored, so there is no moment at which a job exists that a new process would not find.

mod queue;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use klee_support::text;

pub(crate) use self::queue::{State, Task};
use crate::engine::{self, Engine};
use crate::error::{ClusterError, OrCannot, Result};

pub(crate) const LOG_DIRECTORY: &str = "logs";
const SCRIPT_NAME: &str = "job.sh";
/// The script of every job. Whatever varies comes as an argument, so nothing is ever read as code.
const SCRIPT: &str = r#"#!/bin/sh
tool=$1 units=$2 first=$3 logs=$4
shift 4
exec >>"$logs/${SLURM_JOB_NAME}_$SLURM_ARRAY_TASK_ID.log" 2>&1
exec "$tool" run "$units/unit-$((first + SLURM_ARRAY_TASK_ID))" "$@"
"#;
/// Beyond its budget, a job gets a tenth more and this long to load and to save.
const MARGIN: Duration = Duration::from_secs(120);
/// The options of `sbatch` that the user may not give, since the jobs would then not be the ones
/// that are waited for.
const RESERVED: [(&str, Option<char>); 7] = [
    ("--array", Some('a')),
    ("--chdir", Some('D')),
    ("--clusters", Some('M')),
    ("--job-name", Some('J')),
    ("--test-only", None),
    ("--wait", Some('W')),
    ("--wrap", None),
];
/// The letters that take no value, so that another may follow in the same word.
const SWITCHES: [char; 7] = ['H', 'h', 'O', 'Q', 's', 'V', 'v'];
/// The prefixes of the variables that would hide jobs from `squeue` and `scancel`, or make `sbatch`
/// block.
const HIDING_VARIABLES: [&str; 4] = ["SQUEUE_", "SCANCEL_", "SBATCH_WAIT", "SBATCH_CLUSTERS"];

#[derive(Clone, Debug)]
pub struct JobConfig {
    /// The path of `klee-cluster` on the nodes.
    pub tool: PathBuf,
    /// The worker threads of each job.
    pub workers: usize,
    /// The user's options for `sbatch`, one word each.
    pub sbatch_options: Vec<OsString>,
}

pub(crate) struct Slurm<'a> {
    config: &'a JobConfig,
    engine: &'a Engine,
    /// The directory in which jobs start, and have their script and logs.
    home: PathBuf,
    array_size: usize,
}

impl<'a> Slurm<'a> {
    pub fn connect(config: &'a JobConfig, engine: &'a Engine, home: PathBuf) -> Result<Self> {
        config.sbatch_options.iter().try_for_each(check_option)?;
        let settings = ask("scontrol", |command| command.args(["show", "config"]))?;
        Ok(Self {
            config,
            engine,
            home,
            array_size: queue::array_size(&settings)?,
        })
    }

    pub fn prepare_home(&self) -> Result {
        let (logs, script) = (self.home.join(LOG_DIRECTORY), self.home.join(SCRIPT_NAME));
        fs::create_dir_all(&logs).or_cannot("create", &logs)?;
        fs::write(&script, SCRIPT).or_cannot("write", &script)
    }

    /// Ascending unit numbers, in groups that each fit into one array.
    pub fn arrays<'b>(&self, units: &'b [usize]) -> impl Iterator<Item = &'b [usize]> + use<'b> {
        let size = self.array_size;
        units.chunk_by(move |left, right| left / size == right / size)
    }

    /// Submits one of the [`arrays`](Self::arrays), and gives the job's id.
    pub fn submit(
        &self,
        split: u64,
        units: &Path,
        array: &[usize],
        budget: Duration,
    ) -> Result<String> {
        let first = array[0] / self.array_size * self.array_size;
        let indices = queue::ranges(array.iter().map(|unit| unit - first));
        let limit = budget.saturating_add(budget / 10).saturating_add(MARGIN);
        let (workers, logs) = (self.config.workers, self.home.join(LOG_DIRECTORY));
        let answer = ask("sbatch", |command| {
            command
                .arg(format!("--time={}", limit.as_secs().div_ceil(60)))
                .args(["--ntasks=1", &format!("--cpus-per-task={workers}")])
                .args(["--output".as_ref(), &*queue::log_pattern(&logs)])
                .args(&self.config.sbatch_options)
                .args(["--parsable", "--open-mode=append"])
                .arg(format!("--job-name={}", queue::job_name(split, first)))
                .arg(format!("--array={indices}"))
                .arg("--chdir")
                .args([&self.home, &self.home.join(SCRIPT_NAME)])
                .args([&self.config.tool, units])
                .arg(first.to_string())
                .arg(&logs)
                .arg(engine::time_limit(budget))
                .arg(format!("--jobs={workers}"));
            match self.engine.0.is_absolute() {
                true => command.arg("--klee").arg(&self.engine.0),
                false => command,
            }
        })?;
        let id = answer.trim().split(';').next().unwrap_or_default();
        Ok(text::printable(id))
    }

    /// Where the output of a unit's jobs is.
    pub fn log_of(&self, split: u64, unit: usize) -> PathBuf {
        let index = unit % self.array_size;
        let name = format!("{}_{index}.log", queue::job_name(split, unit - index));
        self.home.join(LOG_DIRECTORY).join(name)
    }

    /// The tasks that have not ended.
    pub fn tasks(&self, split: u64) -> Result<Vec<Task>> {
        let options = ["--me", "--all", "--array", "--states=all", "--noheader"];
        let listing = ask("squeue", |command| command.args(options).arg(queue::FORMAT))?;
        let lines = listing.lines();
        Ok(lines.filter_map(|line| Task::parse(line, split)).collect())
    }

    /// Has running tasks save their paths and end, however long that takes. One that has just
    /// ended makes `scancel` fail, so only the queue shows what has worked.
    pub fn ask_to_halt<'b>(&self, tasks: impl Iterator<Item = &'b Task>) {
        let ids = tasks.map(|task| task.id.as_str()).collect();
        scancel(&["--batch", "--signal=TERM"], ids);
    }

    /// Cancels the tasks. Slurm sends SIGTERM to those that run, and SIGKILL after its `KillWait`.
    pub fn cancel<'b>(&self, tasks: impl Iterator<Item = &'b Task>) {
        scancel(&[], tasks.map(|task| task.id.as_str()).collect());
    }

    /// Cancels the whole arrays of these tasks, which takes one request for each.
    pub fn cancel_arrays(&self, tasks: &[Task]) {
        scancel(&[], tasks.iter().map(Task::array).collect());
    }
}

fn scancel(options: &[&str], ids: BTreeSet<&str>) {
    if !ids.is_empty() {
        _ = ask("scancel", |command| command.args(options).args(ids));
    }
}

/// `sbatch` takes any unambiguous start of a long option, and letters run together.
fn is_reserved(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default();
    let letters = word.strip_prefix('-').unwrap_or_default();
    let letter = letters.trim_start_matches(SWITCHES).chars().next();
    RESERVED
        .iter()
        .any(|(long, short)| match name.starts_with("--") {
            true => long.starts_with(name),
            false => short.is_some() && *short == letter,
        })
}

fn check_option(option: &OsString) -> Result {
    let word = option.to_string_lossy();
    let problem = if !word.starts_with('-') || word == "-" || word == "--" {
        "is no option; write each as one word, such as --sbatch=--partition=long"
    } else if is_reserved(&word) {
        "cannot be passed on: klee-cluster would lose track of its jobs"
    } else {
        return Ok(());
    };
    let word = text::printable(&word);
    Err(ClusterError::Usage(format!(
        "--sbatch: \"{word}\" {problem}"
    )))
}

/// Runs one of Slurm's commands, out of the reach of Ctrl-C, and gives its output.
fn ask(name: &'static str, fill: impl FnOnce(&mut Command) -> &mut Command) -> Result<String> {
    let mut command = Command::new(name);
    for (variable, _) in env::vars_os() {
        let text = variable.to_string_lossy();
        if HIDING_VARIABLES.iter().any(|start| text.starts_with(start)) {
            command.env_remove(&variable);
        }
    }
    let failure = |reason| ClusterError::Slurm {
        command: name,
        reason,
    };
    let output = fill(command.stdin(Stdio::null()).process_group(0)).output();
    let output = output
        .map_err(|error| failure(format!("{}; is Slurm installed?", text::reason(&error))))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let lines = Vec::from_iter(said.lines().map(text::printable));
    Err(failure(match lines.is_empty() {
        true => output.status.to_string(),
        false => lines.join("; "),
    }))
}

#[cfg(test)]
mod tests {
    use super::is_reserved;

    #[test]
    fn reserved_options_are_known_in_every_spelling() {
        for word in ["--wait", "--cluster=other", "--test", "-Mother", "-vW"] {
            assert!(is_reserved(word), "{word}");
        }
        for word in ["--wait-all-nodes=1", "--time=5", "-pW", "-H"] {
            assert!(!is_reserved(word), "{word}");
        }
    }
}
