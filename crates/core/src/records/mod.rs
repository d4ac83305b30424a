//! The records of a run: `run.stats`, `run.istats`, `exec_tree.db` and the instruction trace.
//!
//! Each worker counts in its own [`Tally`] and now and then posts a copy. A thread of their own
//! sums the copies and writes the files, so rows keep coming while the workers wait for a solver.
//!
//! Invariant: records never steer or stop a run. One that cannot be written costs a warning.

mod call_graph;
mod census;
mod events;
mod istats;
mod profile;
mod stats;
mod tally;
mod trace;
mod tree;

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use klee_module::ir::Program;
use klee_support::OutputDirectory;

use self::stats::StatsFile;
use self::tally::Post;
pub(crate) use self::tally::Tally;
use self::trace::Trace;
use self::tree::TreeFile;
use crate::config::{Cadence, Config};
use crate::engine::Engine;

/// A run that is killed after this long leaves a profile, and a tree that is at most this stale.
const SAFETY_INTERVAL: Duration = Duration::from_secs(1);
/// How long workers are given to post their profiles. One that is stuck keeps its last.
const POSTING_TIME: Duration = Duration::from_millis(20);

pub(crate) struct Records {
    started: Instant,
    posts: Mutex<Vec<Arc<Post>>>,
    /// Grows to ask every worker for its profile.
    profile_requests: AtomicU64,
    stats: Option<Mutex<StatsFile>>,
    /// Held while `run.istats` is replaced.
    istats: Option<Mutex<()>>,
    tree: Option<Mutex<TreeFile>>,
    trace: Option<Mutex<Trace>>,
}

impl Records {
    pub fn new(config: &Config, program: &Program, output: &OutputDirectory) -> Self {
        let wanted = &config.statistics;
        Self {
            started: Instant::now(),
            posts: Mutex::default(),
            profile_requests: AtomicU64::new(0),
            stats: wanted.stats.map(|_| Mutex::new(StatsFile::new())),
            istats: wanted.istats.map(|_| Mutex::new(())),
            tree: wanted
                .execution_tree
                .then(|| Mutex::new(TreeFile::new(output))),
            trace: Trace::new(&config.debug, program, output).map(Mutex::new),
        }
    }

    fn posts(&self) -> Vec<Arc<Post>> {
        lock(&self.posts).clone()
    }
}

/// Whether a record has to see every instruction, which rules the concrete tier out.
pub(crate) fn watches_every_instruction(config: &Config) -> bool {
    times_instructions(config)
        || config
            .debug
            .trace_to_file
            .or(config.debug.trace_to_stderr)
            .is_some()
}

fn times_instructions(config: &Config) -> bool {
    config.statistics.instruction_time && config.statistics.istats.is_some()
}

/// Keeps the records up to date while `work` runs, and completes them however it ends. Its workers
/// must [post](crate::executor::Workbench::post_records) before it returns.
pub(crate) fn keep<T>(engine: &Engine, work: impl FnOnce() -> T) -> T {
    let records = &engine.records;
    thread::scope(|scope| {
        let (working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            with_file(&records.stats, |stats| stats.open(engine));
            write_on_time(engine, &finished);
            with_file(&records.stats, |stats| stats.finish(engine));
        });
        let outcome = work();
        drop(working);
        write_istats(engine);
        with_file(&records.tree, |tree| tree.flush(engine));
        with_file(&records.trace, |trace| trace.finish(engine));
        outcome
    })
}

/// A record that is due at intervals of time.
struct Schedule {
    due: Duration,
    interval: Duration,
    write: fn(&Engine),
}

fn write_on_time(engine: &Engine, finished: &Receiver<()>) {
    let (records, wanted) = (&engine.records, &engine.config.statistics);
    let mut schedules = Vec::new();
    let mut schedule = |due, interval, write| {
        schedules.push(Schedule {
            due,
            interval,
            write,
        })
    };
    if let Some(Cadence::Time(interval)) = wanted.stats {
        schedule(interval, interval, append_row as fn(&Engine));
    }
    if let Some(Cadence::Time(interval)) = wanted.istats {
        schedule(interval.min(SAFETY_INTERVAL), interval, |engine| {
            engine.records.profile_requests.fetch_add(1, Relaxed);
            thread::sleep(POSTING_TIME);
            write_istats(engine);
        });
    }
    if wanted.execution_tree {
        schedule(SAFETY_INTERVAL, SAFETY_INTERVAL, |engine| {
            with_file(&engine.records.tree, |tree| tree.flush(engine));
        });
    }
    while let Some(next) = schedules.iter_mut().min_by_key(|schedule| schedule.due) {
        let wait = next.due.saturating_sub(records.started.elapsed());
        if finished.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        (next.write)(engine);
        next.due = records.started.elapsed().saturating_add(next.interval);
    }
    _ = finished.recv();
}

fn append_row(engine: &Engine) {
    with_file(&engine.records.stats, |stats| stats.append(engine));
}

fn write_istats(engine: &Engine) {
    with_file(&engine.records.istats, |()| {
        warn_on_failure(engine, istats::FILE_NAME, istats::write(engine));
    });
}

fn with_file<T>(file: &Option<Mutex<T>>, action: impl FnOnce(&mut T)) {
    if let Some(file) = file {
        action(&mut lock(file));
    }
}

/// A panic ends one path, and must not take the records with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn warn_on_failure<T>(engine: &Engine, file: &str, result: Result<T, impl Display>) -> Option<T> {
    let warn = |failure| {
        let warning = format_args!("{file} is incomplete: {failure}");
        engine.console.warning_once(file, warning);
    };
    result.map_err(warn).ok()
}
