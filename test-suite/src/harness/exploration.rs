//! The header form of a test: compile, explore, compare with the header, replay natively.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

use super::spec::Exploration;
use super::{Case, SELF_CHECK_FLAG};
use crate::process::{self, Finished};
use crate::replay::NativeBuild;
use crate::results::{self, Ending, Test};
use crate::toolchain::{self, Language};

pub(super) const OUTPUT_DIRECTORY: &str = "out";
const COMPLETE: &str = "KLEE: exploration complete";

pub fn check(case: &Case, expected: &Exploration) -> Result<()> {
    let cflags = [&case.spec.cflags[..], &case.variant.cflags].concat();
    let input = prepare_input(case, &cflags)?;
    let mut klee = Command::new(toolchain::tool_directory().join("klee"));
    klee.current_dir(case.scratch)
        .args([SELF_CHECK_FLAG, "--output-dir", OUTPUT_DIRECTORY])
        .args(&expected.klee_flags)
        .args(&case.variant.klee_flags)
        .arg(input)
        .args(&expected.arguments);
    let run = process::succeed(&klee, case.spec.limit)?;
    fs::write(case.scratch.join("stdout"), &run.stdout)?;
    fs::write(case.scratch.join("stderr"), &run.stderr)?;

    let tests = results::tests_in(&case.scratch.join(OUTPUT_DIRECTORY))?;
    check_errors(case, expected, &tests)
        .and_then(|()| check_summary(expected, &run))
        .and_then(|()| check_output(expected, &run))
        .map_err(|error| anyhow!("{error:#}\n{run}"))?;

    if !expected.skip_replay {
        let executable = case.scratch.join("native");
        let native = NativeBuild::new(case.source, &cflags, &tests, executable, case.spec.limit)?;
        for test in &tests {
            native.confirm(test)?;
        }
    }
    Ok(())
}

/// Puts the engine's input into the scratch directory and returns its name.
fn prepare_input(case: &Case, cflags: &[String]) -> Result<&'static str> {
    let language = Language::of(case.source).context("a header needs C, C++ or IR")?;
    if language == Language::Ir {
        fs::copy(case.source, case.scratch.join("program.ll"))?;
        return Ok("program.ll");
    }
    let mut compiler = toolchain::bitcode_compiler(language, case.variant.clang);
    compiler.args(cflags).arg(case.source);
    compiler
        .args(["-o", "program.bc"])
        .current_dir(case.scratch);
    process::succeed(&compiler, case.spec.limit)?;
    Ok("program.bc")
}

fn check_errors(case: &Case, expected: &Exploration, tests: &[Test]) -> Result<()> {
    let kinds = results::error_kinds(tests);
    ensure!(
        kinds == expected.error_kinds,
        "expected the errors {:?}, found {kinds:?}",
        expected.error_kinds
    );
    let source_name = case
        .source
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let is_marked = |kind: &String| expected.error_marks.iter().any(|mark| mark.1 == *kind);
    let mut places = BTreeSet::new();
    for test in tests {
        if let Ending::Error { kind, report } = &test.ending
            && is_marked(kind)
        {
            let text = klee_support::text::read_to_string(report)?;
            let line = results::reported_line(&text, &source_name)
                .with_context(|| format!("no frame lies in {source_name}:\n{text}"))?;
            places.insert((line, kind.clone()));
        }
    }
    ensure!(
        places == expected.error_marks,
        "expected errors at the lines {:?}, found them at {places:?}",
        expected.error_marks
    );
    Ok(())
}

pub(super) fn check_summary(expected: &Exploration, run: &Finished) -> Result<()> {
    for &(name, count) in &expected.counts {
        let found = results::summary_count(&run.stderr, name)?;
        ensure!(found == count, "expected {count} {name}, found {found}");
    }
    if expected.error_kinds.is_empty() && expected.counts.is_empty() {
        let completed = results::summary_count(&run.stderr, "completed paths")?;
        ensure!(completed > 0, "no path completed");
    }
    if let Some(complete) = expected.complete {
        let wanted = if complete { "complete" } else { "incomplete" };
        ensure!(
            run.stderr.contains(COMPLETE) == complete,
            "expected the summary to call the exploration {wanted}"
        );
    }
    Ok(())
}

pub(super) fn check_output(expected: &Exploration, run: &Finished) -> Result<()> {
    let streams = [
        ("stdout", &run.stdout, &expected.stdout),
        ("stderr", &run.stderr, &expected.stderr),
    ];
    for (name, printed, texts) in streams {
        for text in texts {
            ensure!(printed.contains(text), "{name} lacks '{text}'");
        }
    }
    for text in &expected.absent_from_stderr {
        ensure!(!run.stderr.contains(text), "stderr has '{text}'");
    }
    Ok(())
}
