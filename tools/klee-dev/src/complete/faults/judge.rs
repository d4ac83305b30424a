//! Gives the engine a program's source under default flags, and compares what it says with the faults
//! of the native runs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use klee_support::ktest::KTest;
use klee_support::records::finding::{Confirmation, Finding, Verdict};
use klee_support::records::summary::RunSummary;
use klee_test_suite::{process, toolchain};

use super::oracle::Faults;
use super::program::{Entry, Program};
use crate::campaign::TOOL_LIMIT;
use crate::complete::compiler::sources;

/// The kinds that the engine may give to a fault that a sanitizer has this name for.
fn engine_kinds(native: &str) -> &'static [&'static str] {
    match native {
        "double-free" | "bad-free" | "alloc-dealloc-mismatch" => &["free", "ptr"],
        "null-deref" | "wild-addr-read" | "wild-addr-write" | "SEGV" => &["ptr", "read_only"],
        "integer-divide-by-zero" => &["div"],
        "invalid-shift-exponent" => &["overshift"],
        "signed-integer-overflow" | "float-cast-overflow" => &["overflow"],
        "invalid-builtin-use" => &["invalid_builtin_use"],
        "use-of-uninitialized-value" => &["uninit"],
        "assertion" => &["assert"],
        "leak" => &["leak"],
        "endless-loop" => &["hang"],
        "input-written" => &["input_written"],
        "exit" => &["exit"],
        "allocation-limit" => &["allocation"],
        _ => &["ptr"],
    }
}

/// The faults after which a native program goes on, so that the engine has to find what comes later
/// too.
const SURVIVED: [&str; 4] = [
    "signed-integer-overflow",
    "float-cast-overflow",
    "invalid-builtin-use",
    "leak",
];
/// The faults that show only when the program or the harness ends. One may hide another.
const SEEN_AT_END: [&str; 2] = ["leak", "input-written"];

pub fn check(
    program: &Program,
    faults: &Faults,
    directory: &Path,
    options: &[String],
) -> Result<()> {
    let mut engine = Command::new(toolchain::tool_directory().join("klee"));
    engine.current_dir(directory).arg(program.file_name());
    engine.args([
        "--fail-on=error,incomplete",
        "--output-dir=out",
        "--max-instructions=5000000",
        "-w",
        "-I",
    ]);
    engine
        .arg(sources())
        .args(options)
        .args(match program.entry {
            Entry::Main => &[][..],
            Entry::Harness => &["--max-len=1"],
            Entry::Argument => &["--sym-arg", "1"],
        });
    let mut finished = process::run(&engine, TOOL_LIMIT)?;
    finished.stdout.clear();
    let compare = || {
        let output = directory.join("out");
        let summary = RunSummary::read(&output)?;
        let found =
            (summary.findings.iter()).map(|finding| piece_with(finding, program, faults, &output));
        let found = found.collect::<Result<Vec<_>>>()?;
        for (piece, input, kind) in due(program, faults) {
            let is_found = |(at, finding): (&usize, &Finding)| {
                *at == piece && engine_kinds(kind).contains(&&*finding.kind)
            };
            ensure!(
                found.iter().zip(&summary.findings).any(is_found),
                "the engine misses {kind} in {} on input {input}",
                program.pieces[piece].name
            );
        }
        // After reporting a branch on uninitialised memory, the engine follows one side and says so.
        let uninit = Vec::from_iter(summary.findings.iter().filter(|it| it.kind == "uninit"));
        for loss in &summary.losses {
            let is_reported = uninit.iter().any(|it| it.position == loss.position);
            ensure!(
                is_reported,
                "the run is incomplete at {}: {}",
                loss.position,
                loss.description
            );
        }
        let expected = if faults.kinds().is_empty() { 0 } else { 2 };
        ensure!(
            finished.status.code() == Some(expected),
            "the status is not {expected}"
        );
        Ok(())
    };
    compare().or_else(|difference| bail!("{difference:#}\n{finished}"))
}

/// The piece that a finding is in, which natively must have a fault on the finding's own input.
fn piece_with(
    finding: &Finding,
    program: &Program,
    faults: &Faults,
    output: &Path,
) -> Result<usize> {
    let claim = format!("{}: {}", finding.position, finding.message);
    ensure!(finding.is_bug, "the engine gives up at {claim}");
    if let Some(Confirmation { verdict, detail }) = &finding.confirmation {
        ensure!(
            *verdict == Verdict::Confirmed,
            "{claim} is {verdict}: {detail}"
        );
    }
    let test = finding
        .test_file()
        .with_context(|| format!("{claim} has no test"))?;
    let objects = KTest::read(&output.join(test))?.objects;
    let input = objects
        .iter()
        .find(|object| object.name == b"data" || object.name == b"arg00");
    let input = *input
        .and_then(|it| it.bytes.first())
        .with_context(|| format!("{claim} has no input"))?;
    let place = finding.source.as_ref().map(|source| &source.place);
    let line = place
        .filter(|place| place.file == program.file_name())
        .map_or(0, |place| place.line);
    let holder = program
        .pieces
        .iter()
        .position(|piece| piece.lines.contains(&line));
    // Natively too, only the end of the harness shows that its input has changed.
    let writer =
        || (0..program.pieces.len()).find(|&at| faults.of(at, input) == Some("input-written"));
    let piece = holder
        .or_else(writer)
        .with_context(|| format!("{claim} is in no piece"))?;
    ensure!(
        faults.of(piece, input).is_some(),
        "no sanitizer confirms {claim} on input {input}"
    );
    Ok(piece)
}

/// The faults that some run of the whole program gets to, each with its piece and that input.
fn due<'a>(program: &Program, faults: &'a Faults) -> Vec<(usize, u8, &'a str)> {
    let mut due = Vec::new();
    for input in 0..=u8::MAX {
        let met =
            (0..program.pieces.len()).filter_map(|piece| Some((piece, faults.of(piece, input)?)));
        let met = Vec::from_iter(met);
        let is_survived = |(_, kind): &(usize, &str)| SURVIVED.contains(kind);
        for (index, &(piece, kind)) in met.iter().enumerate() {
            let is_reached = match SEEN_AT_END.contains(&kind) {
                true => (met.iter()).all(|other| {
                    other.0 == piece || is_survived(other) && !SEEN_AT_END.contains(&other.1)
                }),
                false => met[..index].iter().all(is_survived),
            };
            due.extend(is_reached.then_some((piece, input, kind)));
        }
    }
    due
}
