//! Replays one test in the current directory, and reports how the program ended.

use std::ffi::OsStr;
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

use crate::options::{self, Job};
use crate::{files, note, read_inputs, sockets, streams};

pub fn run(job: &Job) -> Result<()> {
    let inputs = read_inputs(&job.test)?;
    let scratch = env::current_dir()?;
    process::umask(Mode::from_raw_mode(0o022));

    let mut command = Command::new(as_seen(job, &job.executable));
    command.arg0(&job.program_name);
    command.args(inputs.arguments.iter().map(|word| OsStr::from_bytes(word)));
    command.env("KTEST_FILE", as_seen(job, &job.test));
    let _library = sockets::preload(&mut command, &job.executable, &inputs.peers)?;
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

fn wait(mut child: Child) -> Result<String> {
    let (running, ended) = mpsc::channel::<()>();
    let id = WaitId::Pid(Pid::from_child(&child));
    // The child is not reaped here, so its id cannot pass to another process before the kill.
    thread::spawn(move || {
        let _held_until_done = running;
        process::waitid(id, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
    });
    let timed_out = ended.recv_timeout(options::timeout()?) == Err(mpsc::RecvTimeoutError::Timeout);
    if timed_out {
        child.kill()?;
    }
    let status = child.wait()?;
    Ok(match (status.code(), status.signal()) {
        _ if timed_out => "TIMED OUT".into(),
        (Some(0), _) => "NORMAL".into(),
        (Some(code), _) => format!("ABNORMAL {code}"),
        (None, signal) => format!("CRASHED signal {}", signal.unwrap_or_default()),
    })
}
