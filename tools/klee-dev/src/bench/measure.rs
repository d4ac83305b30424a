//! The wall time and peak memory of one process on one core.

use std::fs;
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
    /// The most of LLVM's shared library that was seen to be resident and still the file's own.
    pub llvm_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Watch {
    TimeOnly,
    /// Also samples the memory map, which disturbs a run of a few milliseconds.
    LlvmPages,
}

/// Runs `command`. Returns `None` if it had to be killed at `limit`.
pub fn measure(
    command: &mut Command,
    limit: Duration,
    watch: Watch,
) -> Result<Option<Measurement>> {
    measure_with(spawn_on_one_core, command, limit, watch)
}

/// Like [`measure`], on whichever cores this thread may use.
pub fn measure_anywhere(command: &mut Command, limit: Duration) -> Result<Option<Measurement>> {
    measure_with(spawn, command, limit, Watch::TimeOnly)
}

fn measure_with(
    spawn: fn(&mut Command) -> Result<(Child, Instant)>,
    command: &mut Command,
    limit: Duration,
    watch: Watch,
) -> Result<Option<Measurement>> {
    // The group lets us end the solver processes that upstream forks.
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .process_group(0);
    let (mut child, start) = spawn(command)?;
    let pid = Pid::from_child(&child);
    let handle = pidfd_open(pid, PidfdFlags::empty())?;
    let mut llvm_bytes = 0;
    loop {
        let left = limit.saturating_sub(start.elapsed());
        let pause = match watch {
            Watch::TimeOnly => left,
            Watch::LlvmPages => left.min(start.elapsed() / 20),
        };
        if ends_within(&handle, pause)? {
            break;
        }
        if start.elapsed() >= limit {
            kill_process_group(pid, Signal::KILL)?;
            child.wait()?;
            return Ok(None);
        }
        // The process may end at any moment, and then has no map.
        let map = fs::read_to_string(format!("/proc/{}/smaps", child.id())).unwrap_or_default();
        llvm_bytes = llvm_bytes.max(file_backed_llvm_bytes(&map));
    }
    let time = start.elapsed();
    let usage = child.wait4()?;
    Ok(Some(Measurement {
        status: usage.status,
        time,
        peak_bytes: usage.rusage.maxrss,
        llvm_bytes,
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

/// Pages that the process has written to, such as relocations, are its own and do not count.
fn file_backed_llvm_bytes(smaps: &str) -> u64 {
    let (mut in_llvm, mut resident, mut written) = (false, 0u64, 0u64);
    for line in smaps.lines() {
        let mut words = line.split_whitespace();
        let key = words.next().unwrap_or_default();
        let kibibytes = words.next().and_then(|size| size.parse().ok()).unwrap_or(0);
        match key {
            "Rss:" if in_llvm => resident += kibibytes,
            "Anonymous:" if in_llvm => written += kibibytes,
            _ if !key.ends_with(':') => in_llvm = line.contains("/libLLVM"),
            _ => {}
        }
    }
    resident.saturating_sub(written) * 1024
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unwritten_pages_of_llvm_count() {
        let smaps = "1-2 r-xp 0 08:01 7 /usr/lib/libLLVM.so.19.1\nRss: 100 kB\nAnonymous: 0 kB\n\
            2-3 r--p 0 08:01 7 /usr/lib/libLLVM.so.19.1\nRss: 30 kB\nAnonymous: 20 kB\n\
            3-4 r-xp 0 08:01 8 /usr/lib/libc.so.6\nRss: 500 kB\nAnonymous: 4 kB\n";
        assert_eq!(file_backed_llvm_bytes(smaps), 110 * 1024);
    }

    #[test]
    fn a_run_over_its_limit_has_no_measurement() {
        let limit = Duration::from_millis(10);
        let measured = measure(Command::new("sleep").arg("60"), limit, Watch::LlvmPages);
        assert!(measured.unwrap().is_none());
    }
}
