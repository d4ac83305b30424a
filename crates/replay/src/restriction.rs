//! Confines a program with Landlock and seccomp, where bubblewrap cannot.
//!
//! Invariant: only the program is confined and not its supervisor, which it therefore cannot signal.

#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use klee_confinement::{WriteRules, confine_thread};
use rustix::process::{Signal, set_parent_process_death_signal, setsid};

/// The program gets a session of its own, and ends with this process, which must have only one
/// thread when it starts the command.
pub fn restrict(command: &mut Command, writable: &[PathBuf]) -> Result<()> {
    let mut rules = Some(WriteRules::new(writable).context("cannot confine the program")?);
    let confine = move || {
        setsid()?;
        set_parent_process_death_signal(Some(Signal::KILL))?;
        let rules = rules.take().ok_or(io::ErrorKind::InvalidInput)?;
        confine_thread(rules).map_err(io::Error::other)
    };
    // SAFETY: the forking process has one thread, so no lock is held in its child, which may
    // therefore allocate.
    unsafe { command.pre_exec(confine) };
    Ok(())
}
