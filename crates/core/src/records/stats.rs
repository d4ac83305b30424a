//! Sums what the workers have posted into the rows of `run.stats`.
//!
//! Invariant: the first row is the state before the first instruction, whenever it is written. A
//! resumed run counts on from its checkpoint.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use klee_support::records::run_stats::{FILE_NAME, Writer};
use klee_support::records::{FileCoverage, Row};

use super::coverage_counts::CoverageCounts;
use super::{Records, warn_on_failure, with_file};

pub(super) struct StatsFile {
    /// A query that ends while a row is made is missing from it, and must not seem undone.
    solver_time: Duration,
    counts: Option<CoverageCounts>,
    writer: Option<Writer>,
}

impl StatsFile {
    pub fn new() -> Self {
        Self {
            solver_time: Duration::ZERO,
            counts: None,
            writer: None,
        }
    }

    /// Does nothing the second time.
    pub fn open(&mut self, records: &Records) {
        if self.counts.is_some() {
            return;
        }
        let counts = self
            .counts
            .insert(CoverageCounts::new(&records.image.program));
        let files = counts.take(&records.image.program, None);
        let path = records.output.path().join(FILE_NAME);
        let created = if records.earlier.get().is_none() {
            Writer::create(&path, &row_without_work(&files), &files)
        } else {
            let (row, files) = self.measure(records);
            let start = if path.exists() {
                Writer::reopen
            } else {
                Writer::create
            };
            start(&path, &row, &files)
        };
        self.writer = warn_on_failure(records, FILE_NAME, created);
    }

    pub fn append(&mut self, records: &Records) {
        let (row, files) = self.measure(records);
        if let Some(writer) = &mut self.writer {
            warn_on_failure(records, FILE_NAME, writer.append(&row, &files));
        }
    }

    pub fn finish(&mut self, records: &Records) {
        let (row, files) = self.measure(records);
        if let Some(writer) = self.writer.take() {
            warn_on_failure(records, FILE_NAME, writer.finish(&row, &files));
        }
    }

    fn measure(&mut self, records: &Records) -> (Row, Vec<FileCoverage>) {
        self.open(records);
        let take =
            |counts: &CoverageCounts| counts.take(&records.image.program, Some(&records.coverage));
        let files = self.counts.as_ref().map(take).unwrap_or_default();
        let mut row = Row {
            wall_time: records.wall_time(),
            processor_time: records.processor_time(),
            work: records.work(),
            ..row_without_work(&files)
        };
        row.work.live_states += records.paths_on_disk.load(Relaxed);
        self.solver_time = self.solver_time.max(row.work.solver_time);
        row.work.solver_time = self.solver_time;
        (row, files)
    }
}

fn row_without_work(files: &[FileCoverage]) -> Row {
    let mut row = Row {
        memory_bytes: private_memory().unwrap_or(0),
        ..Row::default()
    };
    files.iter().for_each(|file| row.covered += file.covered);
    row
}

/// The resident bytes that no file backs.
fn private_memory() -> Option<u64> {
    let statm = fs::read_to_string("/proc/self/statm").ok()?;
    let mut pages = statm
        .split(' ')
        .skip(1)
        .map(|count| count.parse::<u64>().ok());
    let (resident, mapped) = (pages.next()??, pages.next()??);
    Some(resident.saturating_sub(mapped) * rustix::param::page_size() as u64)
}

pub(super) fn append_row(records: &Records) {
    with_file(&records.stats, |stats| stats.append(records));
}
