//! One report of the runs of all functions: `functions.json`, the usual records, and the console.

use std::path::Path;
use std::time::Duration;

use klee_core::{Finding, Loss, LossCount, Summary};
use klee_support::records::coverage::SourceCoverage;
use klee_support::records::summary::RunSummary;
use klee_support::say;
use klee_support::text::printable;
use serde_json::json;

use super::library::Check;
use crate::error::Result;
use crate::files;

pub(crate) struct Outcome {
    pub check: Check,
    /// The name of the directory of its run.
    pub directory: String,
    /// The time that its last run was given.
    pub allowed: Duration,
    /// `None` until it has run.
    pub summary: Option<std::result::Result<Summary, String>>,
}

pub(crate) struct Outcomes(pub Vec<Outcome>);

impl Outcome {
    pub(super) fn new(check: Check, number: usize) -> Self {
        let plain = check
            .name
            .chars()
            .take(100)
            .map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
        let directory = format!("{}-{}", number + 1, String::from_iter(plain));
        Self {
            check,
            directory,
            allowed: Duration::ZERO,
            summary: None,
        }
    }

    pub fn finished(&self) -> Option<&Summary> {
        self.summary.as_ref()?.as_ref().ok()
    }

    fn bugs(&self) -> impl Iterator<Item = &Finding> {
        self.finished()
            .into_iter()
            .flat_map(|it| &it.findings)
            .filter(|it| it.is_new_bug())
    }

    /// The faults that rest on a guess.
    fn doubted(&self) -> impl Iterator<Item = &Finding> {
        self.finished().into_iter().flat_map(|summary| {
            let is_doubted = |finding: &&Finding| {
                let mut losses = summary.losses.iter();
                !finding.is_bug
                    && losses
                        .any(|it| it.loss == Loss::DoubtfulFault && it.position == finding.position)
            };
            summary.findings.iter().filter(is_doubted)
        })
    }

    pub(super) fn needs_time(&self) -> bool {
        let is_halted = |summary: &Summary| summary.losses.iter().any(|it| it.loss == Loss::Halted);
        self.check.entry.is_ok()
            && (self.summary.is_none()
                || self.bugs().next().is_none() && self.finished().is_some_and(is_halted))
    }

    /// Why the function is neither proved nor known to have a bug, unless it has been explored in full.
    fn obstacle(&self) -> Option<String> {
        match (&self.check.entry, &self.summary) {
            (Err(problem), _) | (_, Some(Err(problem))) => Some(problem.clone()),
            (_, None) => Some("no time was left".into()),
            (_, Some(Ok(summary))) => {
                let failure = (self.doubted().next())
                    .or_else(|| summary.findings.iter().find(|it| !it.is_bug))
                    .map(Finding::headline);
                summary
                    .losses
                    .first()
                    .map(|it| failure.unwrap_or_else(|| format!("{} ({})", it.loss, it.position)))
            }
        }
    }

    fn verdict(&self) -> &'static str {
        match (self.bugs().next(), self.obstacle()) {
            (Some(_), _) => "bug",
            (None, Some(_)) => "open",
            (None, None) => "proved",
        }
    }
}

/// Makes a loss of each bug for which `doubt_of` has a reason that it may be none.
pub(crate) fn doubt_bugs<T: AsRef<str>>(
    summary: &mut Summary,
    doubt_of: impl Fn(&Finding) -> Option<T>,
) {
    for finding in summary.findings.iter_mut().filter(|it| it.is_bug) {
        if let Some(doubt) = doubt_of(finding) {
            finding.is_bug = false;
            finding.message += doubt.as_ref();
            summary.losses.push(LossCount {
                loss: Loss::DoubtfulFault,
                position: finding.position.clone(),
                count: 1,
            });
        }
    }
}

impl Outcomes {
    /// For functions that have no harness.
    pub fn unchecked(checks: Vec<Check>) -> Self {
        Self(Vec::from_iter(
            checks.into_iter().map(|it| Outcome::new(it, 0)),
        ))
    }

    /// Writes the records of the whole into `directory`, and gives what they say.
    pub fn conclude(mut self, directory: &Path, command_line: &str) -> Result<Summary> {
        // Bugs come last, where a reader looks first, and among them those that assume least. Just
        // before them are the open functions with a fault.
        self.0.sort_by_key(|it| {
            (
                ["proved", "open", "bug"]
                    .iter()
                    .position(|verdict| *verdict == it.verdict()),
                it.doubted().next().is_some() && it.verdict() == "open",
                it.check.doubts,
            )
        });
        let mut whole = Summary {
            output_directory: directory.to_owned(),
            ..Summary::default()
        };
        let (mut record, mut coverage) = (
            RunSummary::new("all functions".into(), command_line.into()),
            SourceCoverage::new(Vec::new()),
        );
        record.conclude(klee_support::records::summary::Status::Finished);
        for outcome in &self.0 {
            announce(outcome);
            let Some(summary) = outcome.finished() else {
                let loss = Loss::LeftOut(format!(
                    "not checked: {}",
                    outcome.obstacle().unwrap_or_default()
                ));
                let lost = LossCount {
                    loss,
                    position: outcome.check.position.clone(),
                    count: 1,
                };
                record.losses.push((&lost).into());
                whole.losses.push(lost);
                continue;
            };
            let mut lines = SourceCoverage::read(&summary.output_directory)?;
            lines
                .files
                .retain(|file| !crate::harness::is_generated(&file.path()));
            coverage.merge(lines);
            let mut own = RunSummary::read(&summary.output_directory)?;
            own.findings.clone_from(&summary.findings);
            own.losses = summary.losses.iter().map(Into::into).collect();
            // The tests are in the function's own directory.
            own.findings
                .iter_mut()
                .for_each(|finding| finding.test = None);
            record.merge(own, coverage.totals());
            whole.completed_paths += summary.completed_paths;
            whole.losses.extend(summary.losses.iter().cloned());
        }
        record.conclude(record.status);
        whole.findings.clone_from(&record.findings);
        record.write(directory)?;
        coverage.write(directory)?;
        let functions = Vec::from_iter(self.0.iter().map(describe));
        files::write(
            &directory.join("functions.json"),
            format!("{:#}\n", json!({"version": 1, "functions": functions})),
        )?;
        let count = |verdict| self.0.iter().filter(|it| it.verdict() == verdict).count();
        let lines = coverage.totals().lines;
        say(format_args!(
            "done: functions = {}: {} proved, {} with a bug, {} open",
            self.0.len(),
            count("proved"),
            count("bug"),
            count("open")
        ));
        say(format_args!(
            "done: covered lines = {} of {}",
            lines.covered, lines.total
        ));
        Ok(whole)
    }
}

fn announce(outcome: &Outcome) {
    let Check {
        name,
        position,
        doubts,
        ..
    } = &outcome.check;
    let remark = match (outcome.verdict(), doubts) {
        ("open", _) => format!(": {}", outcome.obstacle().unwrap_or_default()),
        ("bug", 1..) => format!(", made-up objects and results: {doubts}"),
        _ => String::new(),
    };
    say(printable(&format!(
        "{:<6} {name} ({position}){remark}",
        outcome.verdict()
    )));
    for bug in outcome.bugs() {
        let confirmed = bug
            .confirmation
            .as_ref()
            .map(|it| format!(", {}", it.verdict))
            .unwrap_or_default();
        say(format_args!(
            "         {} ({}/{}{confirmed})",
            bug.headline(),
            outcome.directory,
            bug.test_file().unwrap_or_default()
        ));
    }
}

fn describe(outcome: &Outcome) -> serde_json::Value {
    let fault = |it: &Finding| json!({"kind": it.kind, "position": it.position, "message": it.message, "test": it.test_file(), "inputs": it.inputs});
    json!({
        "name": outcome.check.name,
        "position": outcome.check.position,
        "verdict": outcome.verdict(),
        "made_up": outcome.check.doubts,
        "obstacle": outcome.obstacle(),
        "directory": outcome.finished().map(|_| &outcome.directory),
        "bounds": outcome.finished().map(|it| it.bounds.lines(usize::MAX)),
        "bugs": Vec::from_iter(outcome.bugs().map(fault)),
        "doubted": Vec::from_iter(outcome.doubted().map(fault)),
    })
}
