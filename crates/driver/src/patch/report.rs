//! What a run has shown of each changed line: `diff.json`, and the console.
//!
//! Invariant: a line is called unreachable only if no path that was lost or ended at a fault could
//! still have got there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use klee_core::{Finding, Summary};
use klee_support::records::coverage::{Reason, SourceCoverage};
use klee_support::say;
use klee_support::text::printable;
use serde_json::json;

use super::Patch;
use crate::error::Result;
use crate::files;

/// The first test that ran each line, by the name that debug information gives its file.
fn first_tests(top: &Path, runs: &[PathBuf]) -> BTreeMap<(String, u32), String> {
    let entries = runs
        .iter()
        .flat_map(|run| fs::read_dir(run).into_iter().flatten().flatten());
    let mut lists = Vec::from_iter(
        entries
            .map(|it| it.path())
            .filter(|it| it.extension().is_some_and(|it| it == "cov")),
    );
    lists.sort();
    let mut tests = BTreeMap::new();
    for list in lists {
        let test = list
            .strip_prefix(top)
            .unwrap_or(&list)
            .with_extension("ktest")
            .display()
            .to_string();
        for entry in fs::read_to_string(&list).unwrap_or_default().lines() {
            if let Some((file, Ok(line))) = entry
                .rsplit_once(':')
                .map(|(file, line)| (file, line.parse()))
            {
                tests
                    .entry((file.to_owned(), line))
                    .or_insert_with(|| test.clone());
            }
        }
    }
    tests
}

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

    /// `runs` are the directories that hold the tests.
    pub fn report(&self, summary: &Summary, runs: &[PathBuf]) -> Result {
        let directory = &summary.output_directory;
        let (coverage, tests) = (
            SourceCoverage::read(directory)?,
            first_tests(directory, runs),
        );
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
                let (verdict, detail) = match line.reason() {
                    None => (
                        "covered",
                        test.map_or("by a path that left no test".into(), |it| {
                            format!("by {it}")
                        }),
                    ),
                    Some(_) if has_unrun_function => {
                        ("open", "(not every function was checked)".into())
                    }
                    Some(Reason::Infeasible) => (
                        "unreachable",
                        "(no input within the bounds gets there)".into(),
                    ),
                    Some(Reason::NeverReached) => {
                        ("unreachable", "(nothing calls it from this entry)".into())
                    }
                    Some(Reason::OutOfTime) => ("open", "(out of time)".into()),
                    Some(Reason::BehindFinding) => ("open", "(behind a finding)".into()),
                    Some(Reason::Concretized | Reason::Dropped) => {
                        ("open", "(behind what was left unexplored)".into())
                    }
                };
                say(printable(&format!(
                    "{shown}:{}: {verdict} {detail}",
                    line.line
                )));
                *counts.entry(verdict).or_default() += 1;
                entries.push(json!({"file": shown.to_string(), "line": line.line, "verdict": verdict, "test": test}));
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
        files::write(
            &directory.join("diff.json"),
            format!("{:#}\n", json!({"version": 1, "lines": entries})),
        )
    }
}
