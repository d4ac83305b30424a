//! What can stop a query before it has an answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::Unknown;
use crate::memory::{self, MemoryLimit};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A flag that stops the running query, and every later one, of the solvers that hold it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn from_flag(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }

    /// Interrupts the running query. It is safe to call from a signal handler.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The limits of the running query. Every loop that can run for long polls it.
#[derive(Clone, Debug)]
pub struct Deadline {
    pub interrupt: Interrupt,
    pub expiry: Option<Instant>,
    pub memory: Option<MemoryLimit>,
}

impl Deadline {
    pub fn check(&self) -> Result<(), Unknown> {
        if self.interrupt.is_raised() {
            Err(Unknown::Interrupted)
        } else if self.expiry.is_some_and(|expiry| Instant::now() >= expiry) {
            Err(Unknown::Timeout)
        } else if self.memory.as_ref().is_some_and(|it| it.room() == 0) {
            Err(memory::exhausted())
        } else {
            Ok(())
        }
    }

    /// Does work that cannot be stopped at once. Past the limits, its thread is left to end by itself.
    pub fn run_on_thread<Value: Send + 'static>(
        &self,
        stack_size: usize,
        work: impl FnOnce() -> Value + Send + 'static,
    ) -> Result<Value, Unknown> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .stack_size(stack_size)
            .spawn(move || sender.send(work()).is_ok())
            .map_err(|cause| Unknown::Failed(format!("cannot start a solver's thread: {cause}")))?;
        self.wait_for(&receiver)
    }

    /// Waits for the result of another thread, but not past the limits.
    pub fn wait_for<Value>(&self, result: &Receiver<Value>) -> Result<Value, Unknown> {
        loop {
            match result.recv_timeout(POLL_INTERVAL) {
                Ok(value) => return Ok(value),
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Unknown::Failed(
                        "a solver thread ended without a result".into(),
                    ));
                }
            }
        }
    }
}
