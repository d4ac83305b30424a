//! Runs a step that nothing can stop in a forked copy of the process, which can be killed.
//!
//! Invariant: the copy has ended, and its memory is free, when the step's result is given.

#![allow(unsafe_code)]

use std::io::{self, PipeReader, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};

use crate::Unknown;
use crate::deadline::Deadline;
use crate::memory::MemoryLimit;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Gives the bytes that `work` makes, unless it passes the deadline or its memory limit.
/// `work` must take no lock that another thread may hold, but for the allocators'.
pub fn run(
    deadline: &Deadline,
    memory_limit: &MemoryLimit,
    stack_size: usize,
    work: impl FnOnce() -> Vec<u8> + Send,
) -> Result<Vec<u8>, Unknown> {
    let cannot_start =
        |cause| Unknown::Failed(format!("cannot start the solver's process: {cause}"));
    let (inherited, mut taken) = (private_bytes(process::getpid()), 0);
    let (started, child) = mpsc::channel();
    let (sender, output) = mpsc::channel();
    thread::scope(|scope| {
        // The copy has only the thread that forks it, and dies with that thread.
        let parent = move || {
            let forked = fork(work).map(|(child, reader)| (started.send(Ok(child)), reader));
            match forked {
                Ok((_, reader)) => _ = sender.send(read_counted(reader)),
                Err(cause) => _ = started.send(Err(cause)),
            }
        };
        let builder = thread::Builder::new().stack_size(stack_size);
        builder.spawn_scoped(scope, parent).map_err(cannot_start)?;
        let child = child.recv().map_err(io::Error::other).flatten();
        let child = child.map_err(cannot_start)?;
        let outcome = loop {
            match output.recv_timeout(POLL_INTERVAL) {
                Ok(Ok(bytes)) => break Ok(bytes),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                _ => break Err(Unknown::Failed("the solver's process died".into())),
            }
            let now = private_bytes(child).saturating_sub(inherited);
            memory_limit.count_child(std::mem::replace(&mut taken, now), now);
            if let Err(unknown) = deadline.check() {
                break Err(unknown);
            }
        };
        // These calls fail only if the child is gone already.
        _ = process::kill_process(child, Signal::KILL);
        while matches!(
            process::waitpid(Some(child), WaitOptions::empty()),
            Err(rustix::io::Errno::INTR)
        ) {}
        memory_limit.count_child(taken, 0);
        outcome
    })
}

fn fork(work: impl FnOnce() -> Vec<u8>) -> io::Result<(Pid, PipeReader)> {
    let (reader, mut writer) = io::pipe()?;
    // SAFETY: the child takes no lock but the allocators', and leaves through `_exit`. Should it
    // still wait for one, it is killed at the deadline.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        0 => {
            _ = process::set_parent_process_death_signal(Some(Signal::KILL));
            // Ctrl-C is for the parent, whose handler would count it twice.
            _ = process::setsid();
            let nothing = Rlimit {
                current: Some(0),
                maximum: Some(0),
            };
            _ = process::setrlimit(Resource::Core, nothing);
            if let Ok(bytes) = catch_unwind(AssertUnwindSafe(work)) {
                _ = writer.write_all(&[&bytes.len().to_le_bytes()[..], &bytes].concat());
            }
            // SAFETY: it takes no pointer, and skips the parent's exit handlers.
            unsafe { libc::_exit(0) }
        }
        child => Ok((Pid::from_raw(child).expect("it is positive"), reader)),
    }
}

/// The length comes first, since another worker's child may hold the pipe open.
fn read_counted(mut reader: PipeReader) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    reader.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_le_bytes(length)];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The resident memory that no file backs. A copy starts with as much as its parent has.
fn private_bytes(process: Pid) -> u64 {
    let sizes = fs::read_to_string(format!("/proc/{process}/statm")).unwrap_or_default();
    let mut pages = sizes.split(' ').map(|it| it.parse::<u64>().unwrap_or(0));
    let (resident, mapped) = (pages.nth(1).unwrap_or(0), pages.next().unwrap_or(0));
    resident.saturating_sub(mapped) * rustix::param::page_size() as u64
}
