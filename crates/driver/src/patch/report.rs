//! What a run has shown of each changed line: `diff.json`, and the console.
//!
//! Invariant: a line is called unreachable only if no path that was lost or ended at a fault could
//! still have got there. Its verdict is that of the entry, whatever a direct call has covered.

use std::collections::BTreeMap;
use std::path::PathBuf;

use klee_core::{Finding, Loss, Summary};
use klee_module::SourceLines;
use klee_support::records::coverage::{Reason, SourceCoverage};
use klee_support::say;
use klee_support::text::printable;
use serde_json::json;

use super::Patch;
use super::direct::{DirectTest, DirectTests};
use super::first_tests::first_tests;
use crate::error::Result;
use crate::files;

impl Patch {
    /// Whether the fault is on a changed line, or inside a call on one.
    pub fn is_behind(&self, finding: &Finding) -> bool {
        let places = finding
            .stack
            .iter()
            .filter_map(|frame| frame.place.as_ref());
        let mut places = places.chain(finding.source.as_ref().map(|it| &it.place));
        places.any(|place| self.has(&place.path(), place.line))
    }

    /// The tests by direct calls, of the lines that the run has not covered.
    fn direct_tests(&self, summary: &Summary, coverage: &SourceCoverage) -> Result<DirectTests> {
        let Some(calls) = &self.direct_calls else {
            return Ok(DirectTests::new());
        };
        let mut missed = SourceLines::new();
        for file in &coverage.files {
            let path = files::resolve(&file.path());
            let Some(changed) = self.lines.get(&path) else {
                continue;
            };
            for line in (file.lines.iter()).filter(|it| it.hits == 0 && changed.contains(&it.line))
            {
                missed.entry(path.clone()).or_default().insert(line.line);
            }
        }
        if !summary.losses.iter().any(|it| it.loss == Loss::Halted) {
            calls.catch_up(&missed);
        }
        calls.keep(&missed, &summary.output_directory)
    }

    /// `runs` are the directories that hold the tests.
    pub fn report(&self, summary: &Summary, runs: &[PathBuf]) -> Result {
        let directory = &summary.output_directory;
        let (coverage, tests) = (
            SourceCoverage::read(directory)?,
            first_tests(directory, runs),
        );
        let direct_tests = self.direct_tests(summary, &coverage)?;
        let here = std::env::current_dir().unwrap_or_default();
        let has_unrun_function = summary
            .losses
            .iter()
            .any(|it| it.loss.to_string().starts_with("not checked"));
        let (mut entries, mut counts) = (Vec::new(), BTreeMap::<_, usize>::new());
        for (path, changed) in &self.lines {
            let shown = path.strip_prefix(&here).unwrap_or(path).display();
            let Some(file) = coverage
                .files
                .iter()
                .find(|it| files::resolve(&it.path()) == *path)
            else {
                say(printable(&format!(
                    "{shown}: no code of it is in the program"
                )));
                continue;
            };
            for line in file.lines.iter().filter(|it| changed.contains(&it.line)) {
                let test = tests.get(&(file.name.clone(), line.line));
                let (verdict, mut detail) = judge(line.reason(), test, has_unrun_function);
                let direct = direct_tests.get(&(path.clone(), line.line));
                if let Some(DirectTest { test, function }) = direct {
                    detail = format!("{detail}; covered by {test}, calling {function} directly");
                }
                say(printable(&format!(
                    "{shown}:{}: {verdict} {detail}",
                    line.line
                )));
                *counts.entry(verdict).or_default() += 1;
                let direct = direct.map(|it| json!({"function": it.function, "test": it.test}));
                entries.push(json!({"file": shown.to_string(), "line": line.line, "verdict": verdict, "test": test, "direct": direct}));
            }
        }
        let count = |verdict| counts.get(verdict).copied().unwrap_or(0);
        say(format_args!(
            "done: changed lines with code = {}: {} covered, {} unreachable, {} open",
            entries.len(),
            count("covered"),
            count("unreachable"),
            count("open")
        ));
        if !direct_tests.is_empty() {
            say(format_args!(
                "done: changed lines covered only by direct calls = {} (made-up arguments; faults are not reported)",
                direct_tests.len()
            ));
        }
        files::write(
            &directory.join("diff.json"),
            format!("{:#}\n", json!({"version": 1, "lines": entries})),
        )
    }
}

/// A line's verdict, and what it rests on.
fn judge(
    reason: Option<Reason>,
    test: Option<&String>,
    has_unrun_function: bool,
) -> (&'static str, String) {
    let (verdict, detail) = match (reason, test) {
        (None, Some(test)) => return ("covered", format!("by {test}")),
        (None, None) => ("covered", "by a path that left no test"),
        (Some(_), _) if has_unrun_function => ("open", "(not every function was checked)"),
        (Some(Reason::Infeasible), _) => ("unreachable", "(no input within the bounds gets there)"),
        (Some(Reason::NeverReached), _) => ("unreachable", "(nothing calls it from this entry)"),
        (Some(Reason::OutOfTime), _) => ("open", "(out of time)"),
        (Some(Reason::BehindFinding), _) => ("open", "(behind a finding)"),
        (Some(Reason::Concretized | Reason::Dropped), _) => {
            ("open", "(behind what was left unexplored)")
        }
    };
    (verdict, detail.into())
}
