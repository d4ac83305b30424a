//! Paths on disk: checkpoints, and the queue of paths that memory has no room for.
//!
//! Invariant: a checkpoint is written while all workers stand between two turns, so its accounts,
//! its tests and its frontier are of one moment.

mod disk_queue;
mod frontier;
mod identity;
mod pace;
mod parts;
mod resuming;

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use klee_checkpoint::{
    Accounts, Checkpoint, CheckpointError, FrontierWriter, Header, SavedPath, Segment, Store,
};

pub(crate) use self::disk_queue::DiskQueue;
pub(crate) use self::frontier::SavedPaths;
use self::frontier::write_distinct;
pub(crate) use self::identity::Identity;
use self::pace::Pace;
pub(crate) use self::parts::RunParts;
pub(crate) use self::resuming::{ResumedRun, StartingPoint};
use crate::config::CheckpointConfig;
use crate::error::EngineError;
use crate::records::SavedStatistics;

/// Checkpoints that are this far apart are worth waiting for the disk, and so survive a power cut.
const SYNCED_INTERVAL: Duration = Duration::from_secs(10);
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// Room for a manifest, beside that for the module and the paths.
const LEAST_RESERVE: u64 = 128 << 10;

/// Writes a run's checkpoints.
pub(crate) struct Saver {
    /// What a resumed run must match, or `None` if the run writes no checkpoints.
    identity: Option<Identity>,
    header: OnceLock<Header>,
    /// Whether other runs explore the rest of the program.
    pub is_part: bool,
    started: Instant,
    /// When checkpoints are due, or `None` if the run writes one only at its end.
    pace: Option<Mutex<Pace>>,
    /// No checkpoint is due before this many microseconds, which spares most turns the lock.
    next_look: AtomicU64,
    has_checkpoint: AtomicBool,
    reserved: AtomicU64,
    /// The first thing that could not be written.
    failure: OnceLock<String>,
    /// What the last checkpoint holds, if it is of the run's end.
    final_paths: Mutex<Option<u64>>,
}

fn microseconds(span: Duration) -> u64 {
    span.as_micros().try_into().unwrap_or(u64::MAX)
}

impl Saver {
    pub fn new(config: &CheckpointConfig, identity: Option<Identity>, is_part: bool) -> Self {
        let is_paced = identity.is_some() && (config.is_periodic || config.interval.is_some());
        Self {
            identity,
            header: OnceLock::new(),
            is_part,
            started: Instant::now(),
            pace: is_paced.then(|| Pace::new(config.interval).into()),
            next_look: AtomicU64::new(0),
            has_checkpoint: config.resume.is_some().into(),
            reserved: AtomicU64::new(0),
            failure: OnceLock::new(),
            final_paths: Mutex::new(None),
        }
    }

    pub fn is_on(&self) -> bool {
        self.identity.is_some()
    }

    /// Whether a checkpoint of about this many paths is due. If so, the caller must call for it.
    pub fn is_due(&self, paths: usize) -> bool {
        let Some(pace) = &self.pace else {
            return false;
        };
        let now = self.started.elapsed();
        if microseconds(now) < self.next_look.load(Relaxed) {
            return false;
        }
        let mut pace = pace.lock().unwrap_or_else(PoisonError::into_inner);
        let due = pace.due_time(paths);
        // It may come sooner, if paths end meanwhile.
        (self.next_look).store(microseconds(due.min(now + LOOK_INTERVAL)), Relaxed);
        if now >= due {
            pace.begin(now, paths);
        }
        now >= due
    }

    /// Halts the run, which then ends with an error.
    pub fn fail(&self, run: RunParts, failure: impl Display) {
        self.failure.get_or_init(|| failure.to_string());
        run.halt.request();
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Keeps room on the disk for a checkpoint whose paths take about `bytes`.
    pub fn reserve(&self, store: &Store, bytes: u64) {
        let Some(identity) = &self.identity else {
            return;
        };
        let fixed = LEAST_RESERVE + identity.module.len() as u64;
        if self.reserved.load(Relaxed) < fixed + bytes {
            self.reserved.store(fixed + 2 * bytes, Relaxed);
            store.reserve(fixed + 2 * bytes);
        }
    }

    pub fn release_reserve(&self, store: &Store) {
        if self.reserved.load(Relaxed) > 0 {
            store.release_reserve();
        }
    }

    fn header(&self, run: RunParts) -> Option<&Header> {
        let identity = self.identity.as_ref()?;
        Some(self.header.get_or_init(|| Header {
            is_part: self.is_part,
            ..identity.header(&run.image.config, &run.image.program)
        }))
    }

    /// A checkpoint from which everything is explored.
    pub fn save_start(&self, run: RunParts) -> Result<(), CheckpointError> {
        let mut writer = FrontierWriter::new(&run.disk_queue.store);
        writer.push(&SavedPath::default(), 0)?;
        let start = Checkpoint {
            frontier: writer.finish()?,
            ..Checkpoint::default()
        };
        self.write(run, start)
    }

    /// Called by one worker while the others wait. `is_last` says that the exploration is over.
    pub fn save(&self, run: RunParts, live: Vec<SavedPaths>, is_last: bool) {
        self.save_paths(run, live, is_last);
        if let Some(pace) = &self.pace {
            let mut pace = pace.lock().unwrap_or_else(PoisonError::into_inner);
            pace.end(self.started.elapsed());
        }
    }

    fn save_paths(&self, run: RunParts, live: Vec<SavedPaths>, is_last: bool) {
        let evicted = run.disk_queue.segments();
        let is_idle = evicted.is_empty() && live.iter().all(SavedPaths::is_empty);
        if is_idle && !run.image.config.checkpoints.is_standing() && !self.has_failed() {
            // What a finished run leaves must not depend on how long it took.
            if is_last && self.has_checkpoint.swap(false, Relaxed) {
                run.disk_queue.store.remove_checkpoint();
                run.disk_queue.pin(&[]);
            }
            return;
        }
        match self.save_frontier(run, evicted, live) {
            Ok(paths) if is_last => {
                *self
                    .final_paths
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner) = Some(paths);
            }
            Ok(_) => {}
            Err(failure) => {
                self.fail(run, failure);
                run.disk_queue.tidy(&run.disk_queue.segments());
            }
        }
    }

    fn save_frontier(
        &self,
        run: RunParts,
        mut frontier: Vec<Segment>,
        live: Vec<SavedPaths>,
    ) -> Result<u64, CheckpointError> {
        let mut repeated = Vec::new();
        for part in live {
            part.failure.map_or(Ok(()), Err)?;
            frontier.extend(part.segments);
            repeated.extend(part.repeated);
        }
        frontier.extend(write_distinct(&run.disk_queue.store, &repeated)?);
        let checkpoint = Checkpoint {
            header: Header::default(),
            accounts: Accounts {
                instructions: run.records.ledger.instructions(),
                covered_edges: resuming::covered_edges(run),
                statistics: serde_json::to_value(SavedStatistics::save(run.records))
                    .unwrap_or_default(),
                ..run.records.ledger.accounts()
            },
            files: run.records.output.extent(),
            frontier,
        };
        let paths = checkpoint.paths();
        self.write(run, checkpoint).map(|()| paths)
    }

    fn write(&self, run: RunParts, mut checkpoint: Checkpoint) -> Result<(), CheckpointError> {
        let (Some(identity), Some(header)) = (&self.identity, self.header(run)) else {
            return Ok(());
        };
        let (store, interval) = (&run.disk_queue.store, run.image.config.checkpoints.interval);
        if !self.has_checkpoint.load(Relaxed) {
            store.write_module(&identity.module)?;
        } else if interval.is_some_and(|interval| interval >= SYNCED_INTERVAL) {
            store.sync()?;
        }
        checkpoint.header = header.clone();
        run.image
            .environment
            .save(&mut checkpoint.header.invocation);
        store.write(&checkpoint)?;
        run.disk_queue.pin(&checkpoint.frontier);
        self.has_checkpoint.store(true, Relaxed);
        Ok(())
    }

    /// Clears up once the workers have ended, and says how to go on.
    pub fn finish(&self, run: RunParts) -> Result<(), EngineError> {
        let (disk_queue, directory) = (run.disk_queue, run.records.output.path().display());
        self.release_reserve(&disk_queue.store);
        disk_queue.count_losses(run.records);
        disk_queue.tidy(&[]);
        disk_queue.store.remove_if_empty();
        let paths = *self
            .final_paths
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let Some(failure) = self
            .failure
            .get()
            .map(String::as_str)
            .or(run.records.output.lack_of_space())
        else {
            if let Some(paths @ 1..) = paths {
                run.records.console.message(format_args!(
                    "{paths} unfinished paths saved; go on with: klee --resume \"{directory}\""
                ));
            }
            return Ok(());
        };
        let advice = if self.has_checkpoint.load(Relaxed) {
            let age = if paths.is_some() {
                ""
            } else {
                " from the last checkpoint"
            };
            format!("once there is room, go on{age} with: klee --resume \"{directory}\"")
        } else if self.is_on() && self.save_start(run).is_ok() {
            format!("once there is room, start again with: klee --resume \"{directory}\"")
        } else {
            "there is no checkpoint".to_owned()
        };
        Err(EngineError::Unsaved {
            failure: failure.to_owned(),
            advice,
        })
    }
}
