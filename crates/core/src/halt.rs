//! Asking a run to stop, from another thread, a signal handler or a timer.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use klee_solver::Interrupt;

/// A request for an orderly halt: a running query is abandoned, and live paths get their tests.
#[derive(Clone, Debug, Default)]
pub struct Halt(Arc<AtomicBool>, Arc<Circumstances>);

#[derive(Debug, Default)]
struct Circumstances {
    hurried_at: OnceLock<Instant>,
    has_work_at_stake: AtomicBool,
}

impl Halt {
    /// Safe to call from a signal handler.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// A request from someone who is waiting, so that few unfinished paths get a test.
    pub fn hurry(&self) {
        self.1.hurried_at.get_or_init(Instant::now);
        self.request();
    }

    /// The time since the first [`Self::hurry`].
    pub(crate) fn time_in_hurry(&self) -> Option<Duration> {
        self.1.hurried_at.get().map(Instant::elapsed)
    }

    /// Whether ending the process now would lose anything: not while the program is loaded, nor
    /// once the run has closed its books.
    pub fn has_work_at_stake(&self) -> bool {
        self.1.has_work_at_stake.load(Ordering::Relaxed)
    }

    pub(crate) fn set_work_at_stake(&self, is_at_stake: bool) {
        (self.1.has_work_at_stake).store(is_at_stake, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// The flag behind the request, for libraries that set one on a signal.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.0)
    }

    pub(crate) fn as_flag(&self) -> &AtomicBool {
        &self.0
    }

    pub(crate) fn interrupt(&self) -> Interrupt {
        Interrupt::from_flag(self.flag())
    }
}

/// The clock of `--max-time`.
#[derive(Default)]
pub(crate) struct Timer {
    started: OnceLock<Instant>,
    has_rung: AtomicBool,
}

impl Timer {
    pub fn start(&self) {
        self.started.get_or_init(Instant::now);
    }

    pub fn elapsed(&self) -> Duration {
        self.started.get().map_or(Duration::ZERO, Instant::elapsed)
    }

    /// Whether this is the first time.
    pub fn ring(&self) -> bool {
        !self.has_rung.swap(true, Ordering::Relaxed)
    }
}

/// Runs `work`, and calls `on_timeout` from another thread if it takes longer than `limit`.
pub(crate) fn with_timer<T>(
    limit: Option<Duration>,
    on_timeout: impl FnOnce() + Send,
    work: impl FnOnce() -> T,
) -> T {
    let Some(limit) = limit else { return work() };
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                on_timeout();
            }
        });
        work()
    })
}
