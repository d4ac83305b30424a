//! What a run means for a CI job.
//!
//! Invariant: only a fault of the program is a bug. Whatever the engine could not do, and whatever
//! a limit cut off, makes the run incomplete.

use klee_core::{Finding, Loss, Summary};
use klee_support::records::finding;

/// The outcomes that are to fail the job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailOn {
    pub error: bool,
    /// Like `error`, but only for a bug that a native run has shown.
    pub confirmed: bool,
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
        self.fails_on_bugs() || self.incomplete
    }

    pub fn fails_on_bugs(self) -> bool {
        self.error || self.confirmed
    }

    pub fn judge(self, summary: &Summary) -> Verdict {
        let bugs = || summary.findings.iter().filter(|it| it.is_new_bug());
        // A bug that does not fail the job still keeps status 0 from being a proof.
        let has_excused_bug = self.confirmed && bugs().next().is_some();
        if bugs().any(|bug| self.error || self.confirmed && is_confirmed(bug)) {
            Verdict::Bug
        } else if self.confirmed && !bugs().all(is_judged)
            || self.incomplete && (!summary.is_complete() || has_excused_bug)
        {
            Verdict::Incomplete
        } else if self.fails_on_bugs() && has_given_up(summary) {
            Verdict::NothingChecked
        } else {
            Verdict::Pass
        }
    }
}

/// A job must not pass only because the native build failed.
fn is_judged(bug: &Finding) -> bool {
    (bug.confirmation.as_ref()).is_some_and(|it| it.verdict != finding::Verdict::NotChecked)
}

fn is_confirmed(bug: &Finding) -> bool {
    (bug.confirmation.as_ref()).is_some_and(|it| it.verdict == finding::Verdict::Confirmed)
}

fn has_given_up(summary: &Summary) -> bool {
    let has_lost = |loss| summary.losses.iter().any(|lost| lost.loss == loss);
    let findings = &summary.findings;
    let has_only_failures = !findings.is_empty() && !findings.iter().any(|it| it.is_bug);
    has_lost(Loss::Vacuous)
        || summary.completed_paths == 0 && has_only_failures && !has_lost(Loss::Halted)
}
