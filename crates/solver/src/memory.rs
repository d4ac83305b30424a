//! How much memory a query may take.
//!
//! Invariant: the solver measures nothing in its own loops. Whoever owns the process keeps the gauge
//! up to date, and a query only compares two numbers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Unknown;

/// A query may always take this much, so that a process that is over its limit still gets answers.
const LEAST_ROOM: u64 = 32 << 20;

/// The size of the process and the most that it may be, in bytes.
#[derive(Debug, Default)]
pub struct MemoryGauge {
    used: AtomicU64,
    limit: AtomicU64,
    /// What the solvers' child processes have taken, which counts as used too.
    in_children: AtomicU64,
}

impl MemoryGauge {
    pub fn set(&self, used: u64, limit: u64) {
        self.limit.store(limit, Relaxed);
        self.used.store(used, Relaxed);
    }

    fn total(&self) -> u64 {
        self.used.load(Relaxed) + self.in_children.load(Relaxed)
    }
}

/// The size of the process at which one query fails.
#[derive(Clone, Debug)]
pub struct MemoryLimit {
    gauge: Arc<MemoryGauge>,
    bytes: u64,
}

impl MemoryLimit {
    pub fn new(gauge: Arc<MemoryGauge>) -> Self {
        Self {
            gauge,
            bytes: u64::MAX,
        }
    }

    pub fn start_query(&mut self) {
        let least = self.gauge.total() + LEAST_ROOM;
        self.bytes = self.gauge.limit.load(Relaxed).max(least);
    }

    /// Notes that what the query's child process has taken went from `before` to `now`.
    pub fn count_child(&self, before: u64, now: u64) {
        (self.gauge.in_children).fetch_add(now.wrapping_sub(before), Relaxed);
    }

    /// How many more bytes the query may take.
    pub fn room(&self) -> u64 {
        self.bytes.saturating_sub(self.gauge.total())
    }
}

pub fn exhausted() -> Unknown {
    Unknown::Failed("it needs more memory than --max-memory allows".into())
}
