//! Keeps the records up to date while a run goes on.
//!
//! A thread of its own sums the workers' snapshots and writes the files, so rows keep coming while the
//! workers wait for a solver.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::istats::write_istats;
use super::progress::Progress;
use super::stats::append_row;
use super::{Records, lock, verdict, with_file};
use crate::config::Cadence;

/// A run that is killed after this long leaves a profile, and a tree that is at most this stale.
const SAFETY_INTERVAL: Duration = Duration::from_secs(1);
/// How long workers are given to post their profiles. One that is stuck keeps its last.
const POSTING_TIME: Duration = Duration::from_millis(20);
/// How exactly the time at which a line first ran is known.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(100);
/// Without a new finding, the summary of a run that goes on is rewritten this often.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(10);

/// Keeps the records up to date while `work` runs, and completes them however it ends. Its workers
/// must post their counts before it returns.
pub(crate) fn keep<T>(records: &Records, work: impl FnOnce() -> T) -> T {
    let records = &records;
    let (functions, instructions) = (
        records.image.program.functions.len(),
        records.image.program.sites.len(),
    );
    tracing::info!(target: "klee::run", functions, instructions, "exploring");
    thread::scope(|scope| {
        let (working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            verdict::open(records);
            with_file(&records.stats, |stats| stats.open(records));
            write_on_time(records, &finished);
            drop(records.console.hold_terminal());
            with_file(&records.stats, |stats| stats.finish(records));
        });
        let outcome = work();
        drop(working);
        write_istats(records);
        with_file(&records.tree, |tree| tree.flush(records));
        with_file(&records.trace, |trace| trace.finish(records));
        outcome
    })
}

/// A record that is due at intervals of time.
struct Schedule<'a> {
    due: Duration,
    interval: Duration,
    write: Box<dyn FnMut() + 'a>,
}

fn write_on_time(records: &Records, finished: &Receiver<()>) {
    let (records, wanted) = (&records, &records.image.config.statistics);
    let mut schedules = Vec::new();
    let mut schedule = |due, interval, write| {
        schedules.push(Schedule {
            due,
            interval,
            write,
        })
    };
    if let Some(Cadence::Time(interval)) = wanted.stats {
        schedule(interval, interval, Box::new(|| append_row(records)));
    }
    if let Some(Cadence::Time(interval)) = wanted.istats {
        let write = || {
            ask_for_profiles(records);
            write_istats(records);
        };
        schedule(interval.min(SAFETY_INTERVAL), interval, Box::new(write));
    }
    if wanted.execution_tree {
        let flush = || with_file(&records.tree, |tree| tree.flush(records));
        schedule(SAFETY_INTERVAL, SAFETY_INTERVAL, Box::new(flush));
    }
    let sample = || _ = lock(&records.timeline).update(records);
    schedule(SAMPLE_INTERVAL, SAMPLE_INTERVAL, Box::new(sample));
    let mut summary_due = Duration::ZERO;
    let update_summary = move || {
        let now = records.started.elapsed();
        if records.has_new_finding.swap(false, Relaxed) || now >= summary_due {
            summary_due = now + SUMMARY_INTERVAL;
            ask_for_profiles(records);
            verdict::update(records);
        }
    };
    schedule(SAFETY_INTERVAL, SAFETY_INTERVAL, Box::new(update_summary));
    if let Some((progress, interval)) = Progress::new(&records.image.config) {
        schedule(interval, interval, Box::new(move || progress.show(records)));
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

fn ask_for_profiles(records: &Records) {
    records.profile_requests.fetch_add(1, Relaxed);
    thread::sleep(POSTING_TIME);
}
