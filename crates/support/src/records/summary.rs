//! `summary.json`: a run's verdict, for scripts and for the reports.
//!
//! Invariant: `complete` is true only if the run has ended, without an error and without a loss.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::coverage::{Totals, add};
use super::finding::Finding;
use super::json::{self, Layout, RecordError};
use crate::known_findings::Entry;

pub const FILE_NAME: &str = "summary.json";
/// Changes when a field goes or changes its meaning, and not when one is added.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub version: u32,
    /// The version of the engine.
    pub release: String,
    pub program: String,
    pub command_line: String,
    pub status: Status,
    /// What ended the run, if it failed.
    pub error: Option<String>,
    /// Whether every feasible path within `bounds` was followed to its end.
    pub complete: bool,
    pub counts: Counts,
    pub wall_seconds: f64,
    /// The solver's time of all workers together.
    pub solver_seconds: f64,
    /// The coverage of the user's own code.
    pub coverage: Totals,
    /// One for each place and message, in the order in which they were found.
    pub findings: Vec<Finding>,
    /// The losses, most frequent first.
    pub losses: Vec<LossRecord>,
    /// What `complete` and the absence of a finding hold for.
    #[serde(default)]
    pub bounds: Bounds,
    /// The entries of the list of known findings that accept none of `findings`.
    #[serde(default)]
    pub unmatched_known_findings: Vec<Entry>,
}

/// How a run stands. The variants go from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// No path is left.
    Finished,
    /// A limit or an interrupt ended it.
    Halted,
    /// The run goes on, or it was killed.
    Running,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub instructions: u64,
    pub completed_paths: u64,
    pub partial_paths: u64,
    pub generated_tests: u64,
    pub forks: u64,
    pub queries: u64,
}

/// One way and one place in which inputs went unexplored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LossRecord {
    pub kind: LossKind,
    pub description: String,
    /// `FILE:LINE` in the user's code, or the function's name without debug information.
    pub position: String,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LossKind {
    /// A symbolic value was fixed.
    Concretized,
    /// A path or a side of a branch was given up, or given an answer that may not be real.
    Dropped,
    /// A path had not ended at the halt.
    Unfinished,
}

impl RunSummary {
    /// The summary of a run that has done nothing yet.
    pub fn new(program: String, command_line: String) -> Self {
        Self {
            version: VERSION,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            program,
            command_line,
            status: Status::Running,
            error: None,
            complete: false,
            counts: Counts::default(),
            wall_seconds: 0.0,
            solver_seconds: 0.0,
            coverage: Totals::default(),
            findings: Vec::new(),
            losses: Vec::new(),
            bounds: Bounds::default(),
            unmatched_known_findings: Vec::new(),
        }
    }

    /// Reads the summary from a run's directory.
    pub fn read(directory: &Path) -> Result<Self, RecordError> {
        json::read(directory.join(FILE_NAME), VERSION)
    }

    /// Replaces the file in a run's directory in one step.
    pub fn write(&self, directory: &Path) -> Result<(), RecordError> {
        json::write(&directory.join(FILE_NAME), self, Layout::Indented)
    }

    /// The findings that are faults of the program.
    pub fn bugs(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_bug)
    }

    /// Sets `status`, and `complete` to match.
    pub fn conclude(&mut self, status: Status) {
        self.status = status;
        self.complete = status <= Status::Halted && self.losses.is_empty();
    }

    /// Adds a run that followed other paths of the same program. Times add up, and a fault that
    /// both found is kept once. Totals cannot tell which lines the two have in common, so
    /// `coverage` is that of the [merged lines](super::coverage::SourceCoverage::merge).
    pub fn merge(&mut self, other: Self, coverage: Totals) {
        let (counts, more) = (&mut self.counts, other.counts);
        add(&mut counts.instructions, more.instructions);
        add(&mut counts.completed_paths, more.completed_paths);
        add(&mut counts.partial_paths, more.partial_paths);
        add(&mut counts.generated_tests, more.generated_tests);
        add(&mut counts.forks, more.forks);
        add(&mut counts.queries, more.queries);
        self.wall_seconds += other.wall_seconds;
        self.solver_seconds += other.solver_seconds;
        self.coverage = coverage;
        self.unmatched_known_findings.retain(|ours| {
            let mut theirs = other.unmatched_known_findings.iter();
            theirs.any(|entry| entry.fingerprint == ours.fingerprint)
        });
        for finding in other.findings {
            match (self.findings.iter_mut()).find(|known| known.is_same_fault(&finding)) {
                // A finding that fails one of the runs must not look accepted.
                Some(known) if known.accepted.is_some() && finding.accepted.is_none() => {
                    *known = finding;
                }
                Some(known) if known.accepted.is_none() && finding.accepted.is_some() => {}
                Some(known) if known.confirmation.is_none() && finding.confirmation.is_some() => {
                    *known = finding;
                }
                Some(_) => {}
                None => self.findings.push(finding),
            }
        }
        for loss in other.losses {
            let is_same = |known: &&mut LossRecord| {
                (&known.description, &known.position) == (&loss.description, &loss.position)
            };
            match self.losses.iter_mut().find(is_same) {
                Some(known) => add(&mut known.count, loss.count),
                None => self.losses.push(loss),
            }
        }
        self.losses
            .sort_by_key(|loss| std::cmp::Reverse(loss.count));
        self.bounds.merge(&other.bounds);
        self.error = self.error.take().or(other.error);
        self.conclude(self.status.max(other.status));
    }
}
