//! Replays one test in the current directory, and reports how the program ended.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::Instant;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use klee_support::text;
use rustix::fs::Mode;
use rustix::process::{self, Pid, WaitId, WaitIdOptions};

use crate::ending::Ending;
use crate::log::{self, note};
use crate::request::{self, read_inputs};
use crate::{descriptors, files, preload, streams};

/// The first argument of a supervisor. With no job after it, it only shows that the sandbox works.
pub const SUPERVISE: &str = "--supervise";

pub struct Job {
    pub program_name: OsString,
    pub executable: PathBuf,
    pub test: PathBuf,
    pub root: Option<PathBuf>,
}

impl Job {
    pub fn to_arguments(&self) -> Vec<&OsStr> {
        let paths = [&self.executable, &self.test].into_iter().chain(&self.root);
        let opening = [SUPERVISE.as_ref(), self.program_name.as_os_str()];
        opening
            .into_iter()
            .chain(paths.map(|path| path.as_os_str()))
            .collect()
    }

    /// From the words after [`SUPERVISE`].
    fn from_arguments(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        Some(Self {
            program_name: words.next()?,
            executable: words.next()?.into(),
            test: words.next()?.into(),
            root: words.next().map(PathBuf::from),
        })
    }
}

/// If [`replay`](crate::replay) has started this process, does its job and exits. A tool that
/// replays must call this first.
pub fn supervise_if_asked() {
    let mut words = env::args_os().skip(1);
    if words.next().is_some_and(|word| word == SUPERVISE) {
        let outcome = Job::from_arguments(words).map_or(Ok(()), |job| run(&job));
        std::process::exit(outcome.inspect_err(log::error).is_err().into());
    }
}

fn run(job: &Job) -> Result<()> {
    let inputs = read_inputs(&job.test)?;
    let scratch = env::current_dir()?;
    process::umask(Mode::from_raw_mode(0o022));
    descriptors::withhold_inherited();

    let mut command = Command::new(as_seen(job, &job.executable));
    command.arg0(&job.program_name);
    command.args(inputs.arguments.iter().map(|word| OsStr::from_bytes(word)));
    command.env("KTEST_FILE", as_seen(job, &job.test));
    let _library = preload::preload(&mut command, &job.executable, &inputs)?;
    for (name, value) in &inputs.variables {
        command.env(OsStr::from_bytes(name), OsStr::from_bytes(value));
    }

    let mut services = Vec::new();
    for (name, file) in &inputs.files {
        services.extend(files::create(&scratch.join(name), file)?);
    }
    if let Some(input) = &inputs.stdin {
        let (file, service) = streams::open_input(&scratch.join("fd0"), input)?;
        command.stdin(file);
        services.extend(service);
    }
    let mut finish_output = None;
    if let Some(output) = &inputs.stdout {
        let output = streams::open_output(&scratch.join("fd1"), output)?;
        command.stdout(output.file);
        services.extend(output.service);
        finish_output = Some(output.finish);
    }
    if let Some(root) = &job.root {
        process::chroot(root).with_context(|| format!("cannot chroot to {}", root.display()))?;
    }

    // No thread exists yet, so in the sandbox the program is process 2, as in the model.
    let started = Instant::now();
    let name = job.executable.display();
    let child = command.spawn();
    let child = child.map_err(|error| anyhow!("cannot run {name}: {}", text::reason(&error)))?;
    drop(command);
    // A service fails when the program closes its end early, which is the program's right.
    for service in services {
        thread::spawn(service);
    }
    let ending = wait(child)?;
    let seconds = started.elapsed().as_secs();
    let passed_on = finish_output.map_or(Ok(()), |finish| finish());
    note(format_args!("EXIT STATUS: {ending} ({seconds} seconds)"));
    passed_on.context("cannot pass on the program's output")
}

/// The path as a program in the job's root directory would write it.
fn as_seen(job: &Job, path: &Path) -> PathBuf {
    let inside = job
        .root
        .as_ref()
        .and_then(|root| path.strip_prefix(root).ok());
    Path::new("/").join(inside.unwrap_or(path))
}

fn wait(mut child: Child) -> Result<Ending> {
    let (running, ended) = mpsc::channel::<()>();
    let id = WaitId::Pid(Pid::from_child(&child));
    // The child is not reaped here, so its id cannot pass to another process before the kill.
    thread::spawn(move || {
        let _held_until_done = running;
        process::waitid(id, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
    });
    let timed_out = ended.recv_timeout(request::timeout()?) == Err(mpsc::RecvTimeoutError::Timeout);
    if timed_out {
        child.kill()?;
    }
    let status = child.wait()?;
    Ok(match (status.code(), status.signal()) {
        _ if timed_out => Ending::TimedOut,
        (Some(code), _) => Ending::Exit(code as u8),
        (None, signal) => Ending::Signal(signal.unwrap_or_default()),
    })
}
