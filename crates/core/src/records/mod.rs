//! All that a run tells its user: tests, findings, statistics, coverage and the verdict.
//!
//! Running paths feed it with events, through each worker's [`Recorder`]. A path that has ended is
//! handed over whole, as an [`EndedPath`].
//!
//! Invariant: records never steer a path. A statistic that cannot be written costs only a warning.

mod bounds;
mod call_graph;
mod carried;
mod coverage_counts;
mod ended_path;
mod findings;
mod hot_spot;
mod info;
mod istats;
mod ledger;
mod lines;
mod own_code;
mod periodic;
mod profile;
mod progress;
mod reach;
mod recorder;
mod stats;
mod tally;
mod test_case;
mod test_files;
mod timeline;
mod trace;
mod tree;
mod validation;
mod verdict;
mod xml;

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use klee_ir::Pc;
use klee_support::records::Work;
use klee_support::text::printable_lines;
use klee_support::{Console, OutputDirectory};
use rustix::time::{ClockId, clock_gettime};

pub(crate) use self::carried::SavedStatistics;
pub(crate) use self::ended_path::EndedPath;
pub(crate) use self::info::InfoFile;
use self::ledger::Ledger;
pub(crate) use self::periodic::keep;
use self::reach::Frontier;
pub(crate) use self::recorder::Recorder;
use self::stats::StatsFile;
use self::tally::Snapshot;
pub(crate) use self::test_case::{conclude, has_reported, report_find};
use self::timeline::Timeline;
use self::trace::Trace;
use self::tree::TreeFile;
pub(crate) use self::verdict::{close, summary};
pub(crate) use self::xml::write_metadata;
use crate::config::ShownOutput;
use crate::coverage::Coverage;
use crate::halt::Halt;
use crate::image::Image;
use crate::oracle::PathCount;
use crate::printing::Stream;

/// The records of one run, which its workers share.
pub(crate) struct Records {
    image: Arc<Image>,
    coverage: Arc<Coverage>,
    /// Lets a finding or the number of tests end the run.
    halt: Halt,
    /// How many live paths wait on disk, where no worker counts them.
    paths_on_disk: Arc<AtomicU64>,
    pub console: Arc<Console>,
    pub output: OutputDirectory,
    pub ledger: Ledger,
    started: Instant,
    /// What loading the program took, which the wall time leaves out too.
    processor_time_before: Duration,
    earlier: OnceLock<Earlier>,
    snapshots: Mutex<Vec<Arc<Snapshot>>>,
    /// Grows to ask every worker for its profile.
    profile_requests: AtomicU64,
    stats: Option<Mutex<StatsFile>>,
    /// Held while `run.istats` is replaced.
    istats: Option<Mutex<()>>,
    tree: Option<Mutex<TreeFile>>,
    trace: Option<Mutex<Trace>>,

    frontier: Frontier,
    timeline: Mutex<Timeline>,
    /// Held while a finding is reported, so that its lines stay together.
    reporting: Mutex<()>,
    has_new_finding: AtomicBool,
    /// What last kept the merged search from a proof, and where.
    obstacle: Mutex<Option<(&'static str, Pc)>>,
}

/// What the runs that this one resumes have taken.
#[derive(Clone, Copy, Default)]
struct Earlier {
    wall_time: Duration,
    processor_time: Duration,
}

impl Records {
    pub fn new(
        image: Arc<Image>,
        coverage: Arc<Coverage>,
        halt: Halt,
        paths: Arc<PathCount>,
        paths_on_disk: Arc<AtomicU64>,
        console: Arc<Console>,
        output: OutputDirectory,
    ) -> Self {
        let (config, program) = (&image.config, &image.program);
        let wanted = &config.statistics;
        Self {
            started: Instant::now(),
            processor_time_before: processor_time(ClockId::ProcessCPUTime),
            earlier: OnceLock::new(),
            snapshots: Mutex::default(),
            profile_requests: AtomicU64::new(0),
            stats: wanted.stats.map(|_| Mutex::new(StatsFile::new())),
            istats: wanted.istats.map(|_| Mutex::new(())),
            tree: wanted
                .execution_tree
                .then(|| Mutex::new(TreeFile::new(&output))),
            trace: Trace::new(&config.debug, program, &output).map(Mutex::new),

            frontier: Frontier::default(),
            timeline: Mutex::default(),
            reporting: Mutex::default(),
            has_new_finding: AtomicBool::new(false),
            obstacle: Mutex::default(),
            ledger: Ledger::new(paths),
            image,
            coverage,
            halt,
            paths_on_disk,
            console,
            output,
        }
    }

    fn snapshots(&self) -> Vec<Arc<Snapshot>> {
        lock(&self.snapshots).clone()
    }

    fn earlier(&self) -> Earlier {
        self.earlier.get().copied().unwrap_or_default()
    }

    /// The time of this run and of the runs that this one resumes.
    pub fn wall_time(&self) -> Duration {
        self.earlier().wall_time + self.started.elapsed()
    }

    fn processor_time(&self) -> Duration {
        let own = processor_time(ClockId::ProcessCPUTime) - self.processor_time_before;
        self.earlier().processor_time + own
    }

    /// The work of all workers, as they last posted it.
    pub fn work(&self) -> Work {
        let (mut work, now) = (Work::default(), self.started.elapsed());
        self.snapshots()
            .iter()
            .for_each(|post| work += &post.work(now));
        work
    }

    /// KLEE prints the program's text as it is. Otherwise only line ends and tabs stay.
    fn for_terminal(&self, text: &str) -> String {
        match self.image.config.output.explain_findings {
            true => printable_lines(text.as_bytes()),
            false => text.to_owned(),
        }
    }

    fn show_output(&self, stream: Stream, text: &[u8]) {
        match (self.image.config.output.shown_output, stream) {
            _ if text.is_empty() => {}
            (ShownOutput::Muted, _) => {}
            (ShownOutput::Escaped, Stream::Output) => self.console.relay(std::io::stdout(), text),
            (ShownOutput::Escaped, Stream::Error) => self.console.relay(std::io::stderr(), text),
            (ShownOutput::Raw, _) => {
                let _terminal = self.console.hold_terminal();
                stream.show(text);
            }
        }
    }

    pub fn note_obstacle(&self, reason: &'static str, pc: Pc) {
        *lock(&self.obstacle) = Some((reason, pc));
    }

    fn begin_finding(&self) -> MutexGuard<'_, ()> {
        lock(&self.reporting)
    }

    /// The ledger has a finding that `summary.json` lacks.
    fn note_finding(&self) {
        self.has_new_finding.store(true, Relaxed);
    }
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

fn warn_on_failure<T>(records: &Records, file: &str, result: Result<T, impl Display>) -> Option<T> {
    let warn = |failure| {
        let warning = format_args!("{file} is incomplete: {failure}");
        records.console.warning_once(file, warning);
    };
    result.map_err(warn).ok()
}

fn processor_time(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().unwrap_or_default()
}
