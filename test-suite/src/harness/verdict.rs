//! Pins verdicts: that of a test which gives the engine the source itself, and those of the runs
//! that `RUN:` lines make.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use klee_support::records::finding::{Finding, Verdict};
use klee_support::records::summary::RunSummary;

use super::exploration::{OUTPUT_DIRECTORY, check_output, check_summary};
use super::spec::Exploration;
use super::{Case, SELF_CHECK_FLAG};
use crate::{process, toolchain};

pub fn check(case: &Case, expected: &Exploration) -> Result<()> {
    let mut klee = Command::new(toolchain::tool_directory().join("klee"));
    klee.current_dir(case.scratch)
        .arg(case.source)
        .args([SELF_CHECK_FLAG, "--output-dir", OUTPUT_DIRECTORY])
        .args([
            &format!("--clang=clang-{}", case.variant.clang),
            "--fail-on=error,incomplete",
        ])
        .args((!expected.skip_replay).then_some("--confirm"))
        .args(case.spec.cflags.iter().chain(&case.variant.cflags))
        .args(case.variant.klee_flags.iter().chain(&expected.klee_flags));
    let run = process::run(&klee, case.spec.limit)?;
    let check = || {
        let status = run
            .status
            .code()
            .filter(|code| expected.statuses.contains(code));
        ensure!(
            status.is_some(),
            "expected one of the statuses {:?}",
            expected.statuses
        );
        if status != Some(1) {
            let summary = RunSummary::read(&case.scratch.join(OUTPUT_DIRECTORY))?;
            check_bugs(expected, &summary.findings)?;
        }
        if status == Some(0) || expected.complete.is_some() || !expected.counts.is_empty() {
            check_summary(expected, &run)?;
        }
        check_output(expected, &run)
    };
    check().map_err(|error| anyhow!("{error:#}\n{run}"))
}

/// Each mark stands for exactly one finding, which a native run confirms.
fn check_bugs(expected: &Exploration, findings: &[Finding]) -> Result<()> {
    let bugs = Vec::from_iter(findings.iter().filter(|finding| finding.is_bug));
    let place = |bug: &&Finding| {
        let line = bug.source.as_ref().map_or(0, |source| source.place.line);
        (line as usize, bug.kind.clone())
    };
    let places = Vec::from_iter(bugs.iter().map(place));
    ensure!(
        BTreeSet::from_iter(places.clone()) == expected.error_marks
            && places.len() == expected.error_marks.len(),
        "expected bugs at the lines {:?}, found them at {places:?}",
        expected.error_marks
    );
    for bug in bugs.iter().filter(|_| !expected.skip_replay) {
        let verdict = bug.confirmation.as_ref().map(|it| it.verdict);
        ensure!(
            verdict == Some(Verdict::Confirmed),
            "{} is not confirmed",
            bug.position
        );
    }
    Ok(())
}

/// Compares the runs in the scratch directory with the header's `complete-runs`.
pub fn check_runs(case: &Case) -> Result<()> {
    let Some(expected) = case.spec.complete_runs else {
        return Ok(());
    };
    let mut verdicts = Vec::new();
    collect_verdicts(case.scratch, &mut verdicts)?;
    let found = (
        verdicts.iter().filter(|is_complete| **is_complete).count(),
        verdicts.len(),
    );
    ensure!(
        found == expected,
        "expected {} of {} runs to be complete, found {} of {}",
        expected.0,
        expected.1,
        found.0,
        found.1
    );
    Ok(())
}

/// Collects the verdicts of the runs below `directory`. It follows no link, so `klee-last` is not
/// counted again.
fn collect_verdicts(directory: &Path, verdicts: &mut Vec<bool>) -> Result<()> {
    if let Ok(summary) = RunSummary::read(directory) {
        verdicts.push(summary.complete);
        return Ok(());
    }
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            collect_verdicts(&entry.path(), verdicts)?;
        }
    }
    Ok(())
}
