//! What the run of one harness has shown, and how that is printed.
//!
//! Invariant: a harness is `ok` only if its run was complete and found no new bug.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;
use std::{env, fs};

use klee_module::rust::COVER_PREFIX;
use klee_support::records::finding::{self, Finding};
use klee_support::records::summary::RunSummary;
use klee_support::text::{printable, printable_lines};

use super::product::Harness;
use crate::{FailOn, Verdict};

/// What `runtime/rust/kani/engine.rs` notes among a run's warnings.
const EXPECTS_PANIC: &str = "should_panic: a panic is expected";
const HAS_PANICKED: &str = "should_panic: a panic has happened";
const MOST_LOSSES: usize = 5;

pub(super) struct Outcome<'h> {
    pub harness: &'h Harness,
    pub directory: PathBuf,
    /// Or else why the run has none.
    pub summary: Result<RunSummary, String>,
    warnings: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grade {
    Ok,
    Failed,
    Incomplete,
    Error,
}

/// A reader that has seen enough, such as `head`, is no failure.
pub(super) fn print(line: impl Display) {
    _ = writeln!(io::stdout(), "{line}");
}

pub(super) fn announce(count: usize) {
    print(format_args!(
        "\nrunning {count} harness{}",
        if count == 1 { "" } else { "es" }
    ));
}

impl<'h> Outcome<'h> {
    pub fn not_started(harness: &'h Harness, directory: PathBuf) -> Self {
        Self {
            harness,
            directory,
            summary: Err("it was not started, because of the interrupt".into()),
            warnings: String::new(),
        }
    }

    pub fn read(harness: &'h Harness, directory: PathBuf, status: ExitStatus, log: &[u8]) -> Self {
        let failure = || {
            let log = printable_lines(log);
            let error = log.lines().rfind(|line| line.contains("ERROR: "));
            error.map_or_else(|| format!("the engine ended with {status}"), str::to_owned)
        };
        // Under --exit-on-error the status is 1 after a bug.
        let is_sound =
            |it: &RunSummary| status.success() || it.findings.iter().any(Finding::is_new_bug);
        let warnings = fs::read(directory.join("warnings.txt")).unwrap_or_default();
        Self {
            summary: RunSummary::read(&directory)
                .ok()
                .filter(is_sound)
                .ok_or_else(failure),
            warnings: String::from_utf8_lossy(&warnings).into_owned(),
            harness,
            directory,
        }
    }

    pub fn bugs(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.summary.iter().flat_map(|it| &it.findings);
        findings.filter(|it| it.is_new_bug())
    }

    fn is_complete(&self) -> bool {
        self.summary.as_ref().is_ok_and(|it| it.complete)
    }

    fn has_noted(&self, note: &str) -> bool {
        self.warnings.lines().any(|line| line.ends_with(note))
    }

    fn lacks_panic(&self) -> bool {
        self.is_complete() && self.has_noted(EXPECTS_PANIC) && !self.has_noted(HAS_PANICKED)
    }

    fn grade(&self) -> Grade {
        match &self.summary {
            Err(_) => Grade::Error,
            _ if self.bugs().next().is_some() || self.lacks_panic() => Grade::Failed,
            _ if self.is_complete() => Grade::Ok,
            _ => Grade::Incomplete,
        }
    }

    /// As [`FailOn::judge`] does for one run.
    fn verdict(&self, fail_on: FailOn) -> Verdict {
        let Ok(summary) = &self.summary else {
            return Verdict::NothingChecked;
        };
        let native = |bug: &Finding| bug.confirmation.as_ref().map(|it| it.verdict);
        let is_confirmed = |bug| native(bug) == Some(finding::Verdict::Confirmed);
        let is_refuted = |bug| native(bug) == Some(finding::Verdict::NotConfirmed);
        let has_bug = self.bugs().next().is_some();
        let has_only_failures = !summary.findings.is_empty() && summary.bugs().next().is_none();
        if fail_on.error && has_bug
            || fail_on.confirmed && self.bugs().any(is_confirmed)
            || fail_on.fails_on_bugs() && self.lacks_panic()
        {
            Verdict::Bug
        } else if fail_on.confirmed && !self.bugs().all(is_refuted)
            || fail_on.incomplete && (!summary.complete || fail_on.confirmed && has_bug)
        {
            Verdict::Incomplete
        } else if fail_on.fails_on_bugs()
            && summary.counts.completed_paths == 0
            && has_only_failures
        {
            Verdict::NothingChecked
        } else {
            Verdict::Pass
        }
    }

    /// Prints the harness's own line, and one for each `cover!`.
    pub fn print_line(&self) {
        let grade = match self.grade() {
            Grade::Ok if self.has_noted(EXPECTS_PANIC) => "ok (it panics, as it should)",
            Grade::Ok => "ok",
            Grade::Failed => "FAILED",
            Grade::Incomplete => "INCOMPLETE",
            Grade::Error => "ERROR",
        };
        let mut text = format!("harness {} ... {grade}", printable(&self.harness.name));
        let noted = self
            .warnings
            .lines()
            .filter_map(|line| line.split_once(COVER_PREFIX));
        let satisfied = Vec::from_iter(noted.map(|(_, cover)| cover.to_owned()));
        let mut covers = self.harness.covers.clone();
        covers.extend(satisfied.iter().cloned());
        covers.remove(EXPECTS_PANIC);
        for cover in covers {
            let answer = match satisfied.contains(&cover) {
                true => "satisfied",
                false if self.grade() == Grade::Ok => "UNSATISFIABLE",
                false => "not satisfied so far",
            };
            text += &format!("\n    cover {} ... {answer}", printable(&cover));
        }
        print(text);
    }

    /// Prints why the harness is not `ok`.
    pub fn print_details(&self) {
        if self.grade() == Grade::Ok {
            return;
        }
        print(format_args!(
            "\n---- {} ----",
            printable(&self.harness.name)
        ));
        let summary = match &self.summary {
            Ok(summary) => summary,
            Err(problem) => return print(problem),
        };
        if self.lacks_panic() {
            print("it should panic, but no input makes it");
        }
        let is_coloured = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none();
        for finding in summary.findings.iter().filter(|it| it.accepted.is_none()) {
            print(format_args!(
                "{}\n{}",
                finding.headline(),
                finding.render(is_coloured).trim_end()
            ));
        }
        for loss in summary.losses.iter().take(MOST_LOSSES) {
            let (position, what) = (printable(&loss.position), printable(&loss.description));
            print(format_args!(
                "not explored: {position}: {what} ({})",
                loss.count
            ));
        }
    }
}

pub(super) fn print_totals(outcomes: &[Outcome], time: Duration, home: &Path) {
    let count = |grade| outcomes.iter().filter(|it| it.grade() == grade).count();
    let (passed, failed) = (count(Grade::Ok), count(Grade::Failed));
    let mut bounds = klee_support::records::bounds::Bounds::default();
    (outcomes.iter().flat_map(|it| &it.summary)).for_each(|it| bounds.merge(&it.bounds));
    print("");
    bounds.lines(8).iter().for_each(print);
    let errors = match count(Grade::Error) {
        0 => String::new(),
        errors => format!(" {errors} could not run;"),
    };
    let grade = match failed {
        _ if passed == outcomes.len() => "ok",
        0 => "INCOMPLETE",
        _ => "FAILED",
    };
    print(format_args!(
        "runs are in {}\nresult: {grade}. {passed} passed; {failed} failed; {} incomplete;{errors} finished in {:.2}s",
        printable(&home.to_string_lossy()),
        count(Grade::Incomplete),
        time.as_secs_f64()
    ));
}

/// A bug is worse than a run that failed, and that is worse than one that is incomplete.
pub(super) fn worst_verdict(outcomes: &[Outcome], fail_on: FailOn) -> Verdict {
    let verdicts = Vec::from_iter(outcomes.iter().map(|it| it.verdict(fail_on)));
    let mut worst_first = [Verdict::Bug, Verdict::NothingChecked, Verdict::Incomplete].into_iter();
    worst_first
        .find(|it| verdicts.contains(it))
        .unwrap_or(Verdict::Pass)
}
