//! What a run means for a CI job.
//!
//! Invariant: only a fault of the program is a bug. Whatever the engine could not do, and whatever
//! a limit cut off, makes the run incomplete.

use klee_core::{Loss, Summary};

/// The outcomes that are to fail the job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailOn {
    pub error: bool,
    pub incomplete: bool,
}

/// The numbers are exit statuses. 1 is also that of a tool that fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass = 0,
    /// The engine gave up on every path, so a pass would vouch for nothing.
    NothingChecked = 1,
    Bug = 2,
    Incomplete = 3,
}

impl FailOn {
    pub fn is_set(self) -> bool {
        self.error || self.incomplete
    }

    pub fn judge(self, summary: &Summary) -> Verdict {
        if self.error && summary.findings.iter().any(|finding| finding.is_bug) {
            Verdict::Bug
        } else if self.incomplete && !summary.is_complete() {
            Verdict::Incomplete
        } else if self.error && has_given_up(summary) {
            Verdict::NothingChecked
        } else {
            Verdict::Pass
        }
    }
}

fn has_given_up(summary: &Summary) -> bool {
    let has_lost = |loss| summary.losses.iter().any(|lost| lost.loss == loss);
    has_lost(Loss::Vacuous)
        || summary.completed_paths == 0 && !summary.findings.is_empty() && !has_lost(Loss::Halted)
}
