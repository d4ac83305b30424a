//! The records of a run: `summary.json`, `coverage.json`, `run.stats`, `run.istats`,
//! `exec_tree.db`, the instruction trace and the lines of progress.
//!
//! Each worker counts in its own [`Tally`] and now and then posts a copy. A thread of their own
//! sums the copies and writes the files, so rows keep coming while the workers wait for a solver.
//!
//! Invariant: records never steer or stop a run. One that cannot be written costs a warning.

mod call_graph;
mod carried;
mod census;
mod events;
mod istats;
mod lines;
mod profile;
mod progress;
mod reach;
mod stats;
mod tally;
mod timeline;
mod trace;
mod tree;
mod verdict;

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use index_vec::IndexVec;
use klee_ir::{FileId, Pc, Program};
use klee_support::OutputDirectory;
use klee_support::records::Work;
use rustix::time::ClockId;

pub(crate) use self::carried::Carried;
use self::events::processor_time;
use self::progress::Progress;
use self::reach::Frontier;
use self::stats::StatsFile;
use self::tally::Post;
pub(crate) use self::tally::Tally;
use self::timeline::Timeline;
use self::trace::Trace;
use self::tree::TreeFile;
pub(crate) use self::verdict::close;
use crate::config::{Cadence, Config};
use crate::engine::Engine;

/// A run that is killed after this long leaves a profile, and a tree that is at most this stale.
const SAFETY_INTERVAL: Duration = Duration::from_secs(1);
/// How long workers are given to post their profiles. One that is stuck keeps its last.
const POSTING_TIME: Duration = Duration::from_millis(20);
/// How exactly the time at which a line first ran is known.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
/// Without a new finding, the summary of a run that goes on is rewritten this often.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Records {
    started: Instant,
    /// What loading the program took, which the wall time leaves out too.
    processor_time_before: Duration,
    earlier: OnceLock<Earlier>,
    posts: Mutex<Vec<Arc<Post>>>,
    /// Grows to ask every worker for its profile.
    profile_requests: AtomicU64,
    stats: Option<Mutex<StatsFile>>,
    /// Held while `run.istats` is replaced.
    istats: Option<Mutex<()>>,
    tree: Option<Mutex<TreeFile>>,
    trace: Option<Mutex<Trace>>,
    pub is_own_file: IndexVec<FileId, bool>,
    frontier: Frontier,
    timeline: Mutex<Timeline>,
    /// Held while a finding is reported, so that its lines stay together.
    reporting: Mutex<()>,
    has_new_finding: AtomicBool,
}

/// What the runs that this one resumes have taken.
#[derive(Clone, Copy, Default)]
struct Earlier {
    wall_time: Duration,
    processor_time: Duration,
}

impl Records {
    pub fn new(config: &Config, program: &Program, output: &OutputDirectory) -> Self {
        let wanted = &config.statistics;
        Self {
            started: Instant::now(),
            processor_time_before: processor_time(ClockId::ProcessCPUTime),
            earlier: OnceLock::new(),
            posts: Mutex::default(),
            profile_requests: AtomicU64::new(0),
            stats: wanted.stats.map(|_| Mutex::new(StatsFile::new())),
            istats: wanted.istats.map(|_| Mutex::new(())),
            tree: wanted
                .execution_tree
                .then(|| Mutex::new(TreeFile::new(output))),
            trace: Trace::new(&config.debug, program, output).map(Mutex::new),
            is_own_file: program
                .files
                .iter()
                .map(|file| !file.is_system_header())
                .collect(),
            frontier: Frontier::default(),
            timeline: Mutex::default(),
            reporting: Mutex::default(),
            has_new_finding: AtomicBool::new(false),
        }
    }

    fn posts(&self) -> Vec<Arc<Post>> {
        lock(&self.posts).clone()
    }

    fn earlier(&self) -> Earlier {
        self.earlier.get().copied().unwrap_or_default()
    }

    /// With that of the runs that this one resumes.
    pub fn wall_time(&self) -> Duration {
        self.earlier().wall_time + self.started.elapsed()
    }

    fn processor_time(&self) -> Duration {
        let own = processor_time(ClockId::ProcessCPUTime) - self.processor_time_before;
        self.earlier().processor_time + own
    }

    /// Of all workers, as they last posted it.
    pub fn work(&self) -> Work {
        let (mut work, now) = (Work::default(), self.started.elapsed());
        self.posts().iter().for_each(|post| work += &post.work(now));
        work
    }

    pub fn begin_finding(&self) -> MutexGuard<'_, ()> {
        lock(&self.reporting)
    }

    /// The ledger has a finding that `summary.json` lacks.
    pub fn note_finding(&self) {
        self.has_new_finding.store(true, Relaxed);
    }
}

impl Engine {
    /// Whether the instruction has a line in a source of the user's.
    fn is_own_code(&self, pc: Pc) -> bool {
        let site = self.program.site_at(pc);
        let body = self.program.functions[site.function].body.as_ref();
        body.is_some_and(|body| !body.is_library)
            && site
                .location
                .is_some_and(|at| self.records.is_own_file[at.file])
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
    let (functions, instructions) = (engine.program.functions.len(), engine.program.sites.len());
    tracing::info!(target: "klee::run", functions, instructions, "exploring");
    thread::scope(|scope| {
        let (working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            verdict::open(engine);
            with_file(&records.stats, |stats| stats.open(engine));
            write_on_time(engine, &finished);
            drop(engine.console.hold_terminal());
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
struct Schedule<'a> {
    due: Duration,
    interval: Duration,
    write: Box<dyn FnMut() + 'a>,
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
        schedule(interval, interval, Box::new(|| append_row(engine)));
    }
    if let Some(Cadence::Time(interval)) = wanted.istats {
        let write = || {
            ask_for_profiles(engine);
            write_istats(engine);
        };
        schedule(interval.min(SAFETY_INTERVAL), interval, Box::new(write));
    }
    if wanted.execution_tree {
        let flush = || with_file(&records.tree, |tree| tree.flush(engine));
        schedule(SAFETY_INTERVAL, SAFETY_INTERVAL, Box::new(flush));
    }
    let sample = || _ = lock(&records.timeline).update(engine);
    schedule(SAMPLE_INTERVAL, SAMPLE_INTERVAL, Box::new(sample));
    let mut summary_due = Duration::ZERO;
    let update_summary = move || {
        let now = records.started.elapsed();
        if records.has_new_finding.swap(false, Relaxed) || now >= summary_due {
            summary_due = now + SUMMARY_INTERVAL;
            ask_for_profiles(engine);
            verdict::update(engine);
        }
    };
    schedule(SAFETY_INTERVAL, SAFETY_INTERVAL, Box::new(update_summary));
    if let Some((progress, interval)) = Progress::new(&engine.config) {
        schedule(interval, interval, Box::new(move || progress.show(engine)));
    }
    while let Some(next) = schedules.iter_mut().min_by_key(|schedule| schedule.due) {
        let wait = next.due.saturating_sub(records.started.elapsed());
        if finished.recv_timeout(wait) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        (next.write)();
        next.due = records.started.elapsed().saturating_add(next.interval);
    }
}

fn ask_for_profiles(engine: &Engine) {
    engine.records.profile_requests.fetch_add(1, Relaxed);
    thread::sleep(POSTING_TIME);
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
