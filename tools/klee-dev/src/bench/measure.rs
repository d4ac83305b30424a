//! The wall time and peak memory of one process on one core.

use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, PidfdFlags, Signal, kill_process_group, pidfd_open};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use wait4::Wait4;

/// How long after its time limit a run is taken to hang.
pub const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Measurement {
    pub status: ExitStatus,
    pub time: Duration,
    pub peak_bytes: u64,
}

/// Runs `command`. Returns `None` if it had to be killed at `limit`.
pub fn measure(command: &mut Command, limit: Duration) -> Result<Option<Measurement>> {
    measure_with(spawn_on_one_core, command, limit)
}

/// Like [`measure`], on whichever cores this thread may use.
pub fn measure_anywhere(command: &mut Command, limit: Duration) -> Result<Option<Measurement>> {
    measure_with(spawn, command, limit)
}

fn measure_with(
    spawn: fn(&mut Command) -> Result<(Child, Instant)>,
    command: &mut Command,
    limit: Duration,
) -> Result<Option<Measurement>> {
    // The group lets us end the solver processes that upstream forks.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .process_group(0);
    let (mut child, start) = spawn(command)?;
    let pid = Pid::from_child(&child);
    let handle = pidfd_open(pid, PidfdFlags::empty())?;
    if !ends_within(&handle, limit.saturating_sub(start.elapsed()))? {
        kill_process_group(pid, Signal::KILL)?;
        child.wait()?;
        return Ok(None);
    }
    let time = start.elapsed();
    let usage = child.wait4()?;
    Ok(Some(Measurement {
        status: usage.status,
        time,
        peak_bytes: usage.rusage.maxrss,
    }))
}

/// A child inherits its parent's cores, so this thread moves to the last one while it spawns.
fn spawn_on_one_core(command: &mut Command) -> Result<(Child, Instant)> {
    let allowed = sched_getaffinity(None)?;
    let last = (0..CpuSet::MAX_CPU).rfind(|&core| allowed.is_set(core));
    let mut only_last = CpuSet::new();
    only_last.set(last.context("no core is available")?);
    sched_setaffinity(None, &only_last)?;
    let spawned = spawn(command);
    sched_setaffinity(None, &allowed)?;
    spawned
}

fn spawn(command: &mut Command) -> Result<(Child, Instant)> {
    let start = Instant::now();
    let child = command.spawn();
    let child = child.with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok((child, start))
}

fn ends_within(process: &OwnedFd, pause: Duration) -> Result<bool> {
    let mut watched = [PollFd::new(process, PollFlags::IN)];
    Ok(poll(&mut watched, Some(&pause.try_into()?))? > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_over_its_limit_has_no_measurement() {
        let limit = Duration::from_millis(10);
        let measured = measure(Command::new("sleep").arg("60"), limit);
        assert!(measured.unwrap().is_none());
    }
}
