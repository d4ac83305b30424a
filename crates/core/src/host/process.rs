//! A child process that makes native calls.
//!
//! Invariant: no request waits past its time limit, or past a halt.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use klee_native::{Call, Ending, Extent, Failure, Job, Listener, Process, Symbol, WaitLimits};
use klee_support::Console;

use super::{CallReport, NativeProcess};
use crate::halt::Halt;
use crate::oracle::Permit;

pub(crate) struct ChildProcess {
    pub(super) process: Process,
    pub(super) time_limit: Option<Duration>,
    pub(super) console: Arc<Console>,
    pub(super) halt: Halt,
}

impl ChildProcess {
    fn request<T>(&mut self, request: impl FnOnce(&mut Process, WaitLimits) -> T) -> T {
        let limits = WaitLimits {
            limit: self.time_limit,
            interrupt: self.halt.as_flag(),
        };
        request(&mut self.process, limits)
    }

    /// Gives the address and the bytes of a library's variable, if any library defines it.
    pub fn variable(&mut self, name: &str, size: u64) -> Result<Option<(u64, Vec<u8>)>, Failure> {
        let Some(Symbol { address, .. }) = self.request(|it, limits| it.symbol(name, limits))?
        else {
            return Ok(None);
        };
        let bytes = self.request(|it, limits| it.read(address..address + size, limits))?;
        Ok(Some((address, bytes)))
    }
}

impl NativeProcess for ChildProcess {
    fn is_alive(&self) -> bool {
        self.process.is_alive()
    }

    fn symbol(&mut self, _: &Permit, name: &str) -> Result<Option<Symbol>, Failure> {
        self.request(|it, limits| it.symbol(name, limits))
    }

    fn extent(&mut self, _: &Permit, address: u64) -> Result<Option<Extent>, Failure> {
        self.request(|it, limits| it.extent(address, limits))
    }

    fn read(&mut self, _: &Permit, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        self.request(|it, limits| it.read(range, limits))
    }

    fn run(&mut self, _: &Permit, job: &Job) -> Result<(Ending, Option<String>), Failure> {
        let ending = self.request(|it, limits| it.run(job, limits))?;
        Ok((ending, self.process.take_denial()))
    }

    fn call(&mut self, _: &Permit, call: &Call, listener: Listener) -> CallReport {
        let console = Arc::clone(&self.console);
        let _terminal = console.hold_terminal();
        CallReport {
            outcome: self.request(|it, limits| it.call(call, limits, listener)),

            denial: self.process.take_denial(),
        }
    }
}
