//! Runs the program under gdb, inside the same sandbox as any replay.
//!
//! gdb starts the program through this same executable, which makes the test's inputs first. So
//! each `run` begins afresh, and the libraries that play inputs are not loaded into gdb.
//!
//! Invariant: gdb is in a session of its own, so Ctrl-C reaches it only through a pipe.

#![allow(unsafe_code)]

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, anyhow, bail};
use klee_support::text;
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{self, Pid, Signal};

use crate::supervisor::{self, Job};
use crate::{descriptors, restriction};

/// The first argument of the process that gdb starts.
pub const LAUNCH: &str = "--launch";
/// Has the number of the pipe that brings Ctrl-C, and then each of gdb's commands on a line.
const ORDERS_VARIABLE: &str = "KLEE_REPLAY_GDB";

/// Tells the supervisor of `command` to start gdb. The result must live until that has ended.
pub fn request(command: &mut Command, orders: &[String]) -> Result<PipeReader> {
    let (interrupts, writer) = io::pipe()?;
    fcntl_setfd(&interrupts, FdFlags::empty())?;
    signal_hook::low_level::pipe::register(libc::SIGINT, writer)?;
    let number = interrupts.as_raw_fd();
    command.env(ORDERS_VARIABLE, format!("{number}\n{}", orders.join("\n")));
    Ok(interrupts)
}

/// `None` unless this supervisor is to start gdb.
pub fn supervise_if_requested(job: &Job) -> Option<Result<()>> {
    let orders = env::var(ORDERS_VARIABLE).ok()?;
    let (pipe, orders) = orders.split_once('\n')?;
    Some(supervise(job, pipe, orders))
}

fn supervise(job: &Job, pipe: &str, orders: &str) -> Result<()> {
    let mut interrupts = File::open(format!("/proc/self/fd/{pipe}"))?;
    descriptors::withhold_inherited();
    // Under bubblewrap this fails, since the process has such a session already.
    _ = process::setsid();
    let tool = env::current_exe()?;
    let words = [
        tool.as_os_str(),
        LAUNCH.as_ref(),
        &job.program_name,
        job.test.as_os_str(),
    ];
    let wrapper = shlex::bytes::try_join(words.map(OsStr::as_bytes))?;
    let mut command = Command::new("gdb");
    command.env_remove(ORDERS_VARIABLE).env("SHELL", "/bin/sh");
    // Nothing can be downloaded in the sandbox.
    command
        .env_remove("DEBUGINFOD_URLS")
        .args(["--quiet", "-ex"]);
    command.arg(OsString::from_vec(
        [b"set exec-wrapper ", &wrapper[..]].concat(),
    ));
    command.args(orders.lines().flat_map(|order| ["-ex", order]));
    command.arg(&job.executable);
    if let Some(writable) = &job.restriction {
        restriction::restrict(
            &mut command,
            &[&writable[..], &[env::current_dir()?]].concat(),
        )?;
    }
    let mut gdb = command.spawn().map_err(|error| {
        anyhow!(
            "cannot run gdb: {}; install the package gdb",
            text::reason(&error)
        )
    })?;
    let id = Pid::from_child(&gdb);
    thread::spawn(move || {
        while interrupts.read_exact(&mut [0]).is_ok() {
            _ = process::kill_process(id, Signal::INT);
        }
    });
    Ok(gdb.wait().map(drop)?)
}

/// Becomes the program. `words` are its name, the test and, from gdb, the executable.
pub fn launch(mut words: impl Iterator<Item = OsString>) -> Result<()> {
    let mut next = || words.next().context("too few arguments");
    let job = Job {
        program_name: next()?,
        test: next()?.into(),
        executable: next()?.into(),
        root: None,
        restriction: None,
    };
    let directory = tempfile::Builder::new().prefix("run-").tempdir_in(".")?;
    env::set_current_dir(directory.keep())?;
    let mut command = Command::new(&job.executable);
    // The terminal's input is for gdb.
    command.stdin(Stdio::null()).env("PWD", env::current_dir()?);
    let feeding = supervisor::give_inputs(&job, &mut command)?;
    // Threads would end at the `exec`, so the services get a process.
    // SAFETY: this process has only one thread, so its child may do anything.
    if !feeding.services.is_empty() && unsafe { libc::fork() } == 0 {
        drop(command);
        _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        let threads = Vec::from_iter(feeding.services.into_iter().map(thread::spawn));
        threads.into_iter().for_each(|thread| _ = thread.join());
        std::process::exit(0);
    }
    let error = command.exec();
    bail!(
        "cannot run {}: {}",
        job.executable.display(),
        text::reason(&error)
    )
}
