//! Replays each bug in a native build with the sanitizer that should see it.
//!
//! Invariant: the native program is the one that the engine explored, down to what its source finds
//! with `__has_feature`. It goes on after each report, as a path does after a fault that it survives.

mod binary;
mod panics;
mod report;
mod reproduce;
mod symptom;
pub(crate) mod trial;

use std::collections::BTreeMap;
use std::path::Path;

use klee_core::Finding;
use klee_support::records::finding::{Confirmation, Verdict};
use klee_support::records::summary::RunSummary;
use klee_support::text::printable;

pub use self::reproduce::Reproduction;
use self::symptom::symptom;
use crate::error::Result;
use crate::native::Natives;
use crate::{files, parallel, say};

/// Marks each new bug among `findings`, on the terminal and in the `summary.json` of `run`.
pub(crate) fn confirm(natives: &Natives, findings: &mut [Finding], run: &Path) -> Result {
    let bugs = Vec::from_iter(findings.iter().filter(|finding| finding.is_new_bug()));
    if bugs.is_empty() {
        return Ok(());
    }
    let mut builds = BTreeMap::new();
    for bug in &bugs {
        let sanitizers = symptom(&bug.kind).sanitizers;
        (builds.entry(sanitizers)).or_insert_with(|| binary::build(natives, sanitizers, run));
    }
    let confirmations = parallel::map(&bugs, |_, bug| {
        if bug
            .inputs
            .iter()
            .any(|input| input.name.starts_with("register "))
        {
            return not_checked(
                "no native build is possible, since the path reads a memory-mapped register".into(),
            );
        }
        let checked = match &builds[symptom(&bug.kind).sanitizers] {
            Ok(executable) => {
                replay(natives, executable, bug, findings, run).map_err(|e| e.to_string())
            }
            Err(error) => Err(error.to_string()),
        };
        checked.unwrap_or_else(not_checked)
    });
    let mut summary = RunSummary::read(run)?;
    let (mut confirmed, total) = (0, bugs.len());
    let bugs = findings.iter_mut().filter(|finding| finding.is_new_bug());
    for (bug, confirmation) in bugs.zip(confirmations) {
        announce(bug, &confirmation);
        confirmed += usize::from(confirmation.verdict == Verdict::Confirmed);
        let is_same = |other: &&mut Finding| other.test == bug.test && other.is_same_fault(bug);
        for recorded in summary.findings.iter_mut().filter(is_same) {
            recorded.confirmation = Some(confirmation.clone());
        }
        bug.confirmation = Some(confirmation);
    }
    say(format_args!(
        "done: confirmed bugs = {confirmed} of {total}"
    ));
    Ok(summary.write(run)?)
}

pub(crate) fn announce(bug: &Finding, Confirmation { verdict, detail }: &Confirmation) {
    say(format_args!(
        "{verdict}: {}\n    {}",
        bug.headline(),
        printable(detail)
    ));
}

pub(crate) fn not_checked(detail: String) -> Confirmation {
    Confirmation {
        verdict: Verdict::NotChecked,
        detail,
    }
}

pub(crate) fn other_bugs<'a>(bug: &Finding, findings: &'a [Finding]) -> Vec<&'a Finding> {
    let is_other = |other: &&Finding| other.is_bug && other.test != bug.test;
    findings.iter().filter(is_other).collect()
}

/// Keeps what the program and the sanitizers printed beside the test, as `.native`.
fn replay(
    natives: &Natives,
    executable: &Path,
    bug: &Finding,
    findings: &[Finding],
    run: &Path,
) -> Result<Confirmation> {
    let Some(test) = bug.test_file().map(|name| run.join(name)) else {
        return Ok(not_checked("it has no test".into()));
    };
    let others = other_bugs(bug, findings);
    let (confirmation, printed) = trial::run(&natives.replayer, executable, &test, bug, &others)?;
    files::write(&test.with_extension("native"), printed)?;
    Ok(confirmation)
}
