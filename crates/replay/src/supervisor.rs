//! Replays one test in the current directory, and reports how the program ended.

use std::ffi::{OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, anyhow, ensure};
use klee_support::posix::Inputs;
use klee_support::text;
use rustix::fs::Mode;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

use crate::ending::Ending;
use crate::files::Service;
use crate::log::{self, note};
use crate::request::{self, read_inputs};
use crate::{debugger, descriptors, files, preload, restriction, streams};

/// The first argument of a supervisor. With no job after it, it only shows that the sandbox works.
pub const SUPERVISE: &str = "--supervise";
/// Comes before the directories of [`Job::restriction`].
const RESTRICT: &str = "--restrict";
/// How long the processes that the program leaves behind, such as a daemon, have to end.
const TIME_FOR_ORPHANS: Duration = Duration::from_secs(3);

pub struct Job {
    pub program_name: OsString,
    pub executable: PathBuf,
    pub test: PathBuf,
    pub root: Option<PathBuf>,
    /// Set if the supervisor has to confine the program: where else than here it may write.
    pub restriction: Option<Vec<PathBuf>>,
}

impl Job {
    pub fn to_arguments(&self) -> Vec<&OsStr> {
        let mut words = vec![
            SUPERVISE.as_ref(),
            self.program_name.as_os_str(),
            self.executable.as_os_str(),
            self.test.as_os_str(),
            self.root.as_deref().map_or("".as_ref(), Path::as_os_str),
        ];
        if let Some(writable) = &self.restriction {
            words.push(RESTRICT.as_ref());
            words.extend(writable.iter().map(|path| path.as_os_str()));
        }
        words
    }

    /// Reads a job from the words after [`SUPERVISE`].
    fn from_arguments(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        Some(Self {
            program_name: words.next()?,
            executable: words.next()?.into(),
            test: words.next()?.into(),
            root: words.next().filter(|it| !it.is_empty()).map(PathBuf::from),
            restriction: words.next().map(|_| words.map(PathBuf::from).collect()),
        })
    }
}

/// If [`replay`](crate::replay) has started this process, does its job and exits. A tool that
/// replays must call this first.
pub fn supervise_if_asked() {
    let mut words = env::args_os().skip(1);
    let supervise = |job| debugger::supervise_if_requested(&job).unwrap_or_else(|| run(&job));
    let outcome = match words.next() {
        Some(word) if word == SUPERVISE => Job::from_arguments(words).map_or(Ok(()), supervise),
        Some(word) if word == debugger::LAUNCH => debugger::launch(words),
        _ => return,
    };
    std::process::exit(outcome.inspect_err(log::error).is_err().into());
}

/// What has to live or to run while the program takes its inputs.
pub struct Feeding {
    inputs: Inputs,
    pub services: Vec<Service>,
    finish_output: Option<Service>,
    _libraries: Vec<OwnedFd>,
}

/// Makes the test's files in the current directory, and sets `command` up to use them.
pub fn give_inputs(job: &Job, command: &mut Command) -> Result<Feeding> {
    let inputs = read_inputs(&job.test)?;
    let scratch = env::current_dir()?;
    process::umask(Mode::from_raw_mode(0o022));
    descriptors::withhold_inherited();

    command.arg0(&job.program_name);
    command.args(inputs.arguments.iter().map(|word| OsStr::from_bytes(word)));
    command.env("KTEST_FILE", as_seen(job, &job.test));
    let _libraries = preload::preload(command, &job.executable, &inputs)?;
    for (name, value) in &inputs.variables {
        command.env(OsStr::from_bytes(name), OsStr::from_bytes(value));
    }

    let mut services = Vec::new();
    for (name, file) in &inputs.files {
        services.extend(files::create(&scratch.join(name), file)?);
    }
    if let Some(input) = &inputs.stdin {
        let (file, service) = streams::open_input(&scratch.join("fd0"), input, &inputs.stdin_cuts)?;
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
    Ok(Feeding {
        inputs,
        services,
        finish_output,
        _libraries,
    })
}

fn run(job: &Job) -> Result<()> {
    let mut command = Command::new(as_seen(job, &job.executable));
    let Feeding {
        inputs,
        services,
        finish_output,
        _libraries,
    } = give_inputs(job, &mut command)?;
    if let Some(writable) = &job.restriction {
        let scratch = env::current_dir()?;
        ensure!(
            inputs.peers.is_empty(),
            "the peers of --sym-sockets need a network namespace, or --no-sandbox"
        );
        // A symbolic file that is a terminal is a link to one.
        let files = inputs.files.iter().map(|(name, _)| scratch.join(name));
        let terminals = files.filter_map(|link| link.read_link().ok());
        let terminals = terminals.filter(|target| target.starts_with("/dev/pts"));
        let allowed = writable.iter().chain([&scratch]).cloned().chain(terminals);
        restriction::restrict(&mut command, &Vec::from_iter(allowed))?;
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
    let ending = wait(child, job.restriction.is_some())?;
    let seconds = started.elapsed().as_secs();
    if ending != Ending::TimedOut && process::getpid().is_init() {
        await_orphans();
    }
    let passed_on = finish_output.map_or(Ok(()), |finish| finish());
    note(format_args!("EXIT STATUS: {ending} ({seconds} seconds)"));
    passed_on.context("cannot pass on the program's output")
}

/// In the sandbox the supervisor inherits all orphans, and they would end with it.
fn await_orphans() {
    let started = Instant::now();
    while let Ok(ended) = process::wait(WaitOptions::NOHANG)
        && started.elapsed() < TIME_FOR_ORPHANS
    {
        if ended.is_none() {
            thread::sleep(Duration::from_millis(5));
        }
    }
}

/// The path as a program in the job's root directory would write it.
fn as_seen(job: &Job, path: &Path) -> PathBuf {
    let inside = job
        .root
        .as_ref()
        .and_then(|root| path.strip_prefix(root).ok());
    Path::new("/").join(inside.unwrap_or(path))
}

/// A child that `leads_group` takes with it the processes that it has left behind.
fn wait(mut child: Child, leads_group: bool) -> Result<Ending> {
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
    if leads_group {
        // This fails if there are none.
        _ = process::kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    let status = child.wait()?;
    Ok(match (status.code(), status.signal()) {
        _ if timed_out => Ending::TimedOut,
        (Some(code), _) => Ending::Exit(code as u8),
        (None, signal) => Ending::Signal(signal.unwrap_or_default()),
    })
}
