//! A thread that watches the memory, the address space and the disk, also while every worker is
//! inside one long query.
//!
//! Invariant: a run that is about to meet a limit set from outside halts while it can still save.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, getrlimit};

use super::engine::Engine;
use crate::error::EngineError;
use crate::memory_cap::{MEGABYTE, ProcessSize, SizeReader};

/// Memory grows by at most about ten megabytes in this time.
const INTERVAL: Duration = Duration::from_millis(10);
const LOOKS_PER_LOOK_AT_DISK: u32 = 50;
/// One part in this many of the room under a limit is kept for the halt, and for a table that doubles.
const SPARE_SHARE: u64 = 3;

/// A limit of `ulimit` that makes an allocation fail, which would end the process.
struct OuterLimit {
    name: &'static str,
    used: fn(&ProcessSize) -> u64,
    bytes: u64,
    /// The run halts beyond this.
    threshold: u64,
}

fn outer_limits(start: &ProcessSize) -> Vec<OuterLimit> {
    let limit = |resource, name, used: fn(&ProcessSize) -> u64| {
        let bytes = getrlimit(resource).current?;
        Some(OuterLimit {
            name,
            used,
            bytes,
            threshold: bytes - bytes.saturating_sub(used(start)) / SPARE_SHARE,
        })
    };
    let limits = [
        limit(Resource::As, "address space (ulimit -v)", |it| it.addresses),
        limit(Resource::Data, "data (ulimit -d)", |it| it.data),
    ];
    limits.into_iter().flatten().collect()
}

/// Runs `work` under watch.
pub(crate) fn during<T>(
    engine: &Engine,
    work: impl FnOnce() -> Result<T, EngineError>,
) -> Result<T, EngineError> {
    let cap = engine.new_memory_cap();
    let reader = SizeReader::open();
    let size = || reader.as_ref()?.read();
    let outer_limits = size().as_ref().map(outer_limits).unwrap_or_default();
    let look = || {
        if let Some((cap, gauge)) = cap.as_ref().zip(engine.image.config.solver.memory.as_ref()) {
            cap.report_to(gauge);
        }
        for limit in &outer_limits {
            if size().is_some_and(|size| (limit.used)(&size) > limit.threshold) {
                let (name, megabytes) = (limit.name, limit.bytes / MEGABYTE);
                let failure = format_args!(
                    "the limit of {megabytes} MB on {name} is near; raise it, or lower --max-memory"
                );
                engine.saver.fail(engine.parts(), failure);
            }
        }
    };
    look();
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        let watch = move || {
            while (0..LOOKS_PER_LOOK_AT_DISK).all(|_| {
                look();
                finished.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout)
            }) {
                engine.records.output.look_at_disk();
            }
        };
        (thread::Builder::new().spawn_scoped(scope, watch)).map_err(EngineError::Thread)?;
        work()
    })
}
