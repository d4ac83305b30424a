//! The engine's standard input, as the analysed program reads it.
//!
//! Invariant: a byte is read from the host once, so every path finds the same one at an offset.

use std::io;
use std::sync::{Mutex, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::Reply;
use crate::halt::Halt;
use crate::stop::{Flow, Stop};

const LONGEST_INPUT: usize = 256 << 20;
const STEP_BYTES: u64 = 64 << 10;
/// How often a wait for input looks whether the run is halting.
const POLL_INTERVAL: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

#[derive(Default)]
pub(crate) struct StandardInput(Mutex<Received>);

#[derive(Default)]
struct Received {
    bytes: Vec<u8>,
    has_ended: bool,
}

impl StandardInput {
    /// Gives up to `count` bytes from `offset` on. It waits only if there are none yet.
    pub fn read(&self, count: u64, offset: u64, halt: &Halt) -> Flow<Reply> {
        let mut received = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while !received.has_ended && (received.bytes.len() as u64) < offset.saturating_add(count) {
            let must_wait = count > 0 && received.bytes.len() as u64 <= offset;
            if halt.is_requested() {
                return Err(Stop::Interrupted);
            }
            match received.receive(if must_wait {
                POLL_INTERVAL
            } else {
                Timespec::default()
            }) {
                Ok(()) => {}
                Err(_) if !must_wait => break,
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(error) => return Ok(Err(error)),
            }
        }
        let rest = received.bytes.get(offset as usize..).unwrap_or_default();
        Ok(Ok(rest[..rest.len().min(count as usize)].to_vec()))
    }
}

impl Received {
    fn receive(&mut self, timeout: Timespec) -> rustix::io::Result<()> {
        if self.bytes.len() >= LONGEST_INPUT {
            return Err(Errno::FBIG);
        }
        let stdin = io::stdin();
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&timeout))? == 0 {
            return Err(Errno::AGAIN);
        }
        let mut step = vec![0; STEP_BYTES as usize];
        let count = rustix::io::read(&stdin, &mut step)?;
        self.bytes.extend(&step[..count]);
        self.has_ended = count == 0;
        Ok(())
    }
}
