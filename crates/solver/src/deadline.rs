//! What can stop a query before it has an answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::Unknown;

/// A flag that stops the running query, and every later one, of the solvers that hold it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn from_flag(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }

    /// Safe to call from a signal handler.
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
}

impl Deadline {
    pub fn check(&self) -> Result<(), Unknown> {
        if self.interrupt.is_raised() {
            Err(Unknown::Interrupted)
        } else if self.expiry.is_some_and(|expiry| Instant::now() >= expiry) {
            Err(Unknown::Timeout)
        } else {
            Ok(())
        }
    }
}

impl cadical::Callbacks for Deadline {
    fn terminate(&mut self) -> bool {
        self.check().is_err()
    }
}
