//! Explores every program, and holds each test against a build with AddressSanitizer.
//!
//! Invariant: a test agrees only on evidence. An error needs its native symptom, and a normal
//! exit needs the same status and the same bytes on both streams.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use klee_test_suite::results::{Ending, Test};
use klee_test_suite::{replay, toolchain};

use super::build::Build;
use super::exploration::Explorer;
use super::native::{LONGEST_OUTPUT, NativeRun};
use crate::bench::report::megabytes;
use crate::bench::selection::Selection;

/// Without native calls, nothing that the library lacks can reach the host or go unnoticed.
const FLAGS: &str = "--posix-runtime --external-calls=none --only-output-states-covering-new \
    --write-program-output --max-solver-time=5s --dump-states-on-halt=false";

/// The normal tests that need only run natively without a memory error.
const UNPREDICTABLE: &str = include_str!("../../../../../test-suite/coreutils/unpredictable");

enum Verdict {
    Agrees,
    /// An error that the native run shows too.
    Confirmed(String),
    /// The test differs for a reason that is no fault of the engine, or has no end to compare.
    Excused,
    /// A query timed out, which says nothing about the program.
    Unanswered,
    Disagrees(String),
}

pub fn run(time: Duration, selection: &Selection) -> Result<()> {
    let (build, workspace) = (Build::for_sweep()?, selection.workspace()?);
    let programs = build.programs()?;
    let explorer = Explorer {
        engine: toolchain::tool_directory().join("klee"),
        flags: (FLAGS.split(' ').map(str::to_owned))
            .chain(selection.engine_flags.iter().cloned())
            .collect(),
        time,
        has_symbolic_output: false,
    };
    let mut failed = Vec::new();
    let mut totals = [0; 4];
    for name in selection.among(&Vec::from_iter(programs.lines()))? {
        let directory = workspace.path().join(name);
        let run = match explorer.explore(name, &build.bitcode(name), &directory) {
            Ok(run) => run,
            Err(error) => {
                println!("{name}: {error:#}");
                failed.push(name);
                continue;
            }
        };
        let (mut counts, mut remarks) = ([0; 4], String::new());
        for test in &run.tests {
            let (column, remark) = match judge(&build, name, test)? {
                Verdict::Agrees => (0, None),
                Verdict::Excused => (1, None),
                Verdict::Unanswered => (1, Some("the solver gave no answer".to_owned())),
                Verdict::Confirmed(remark) => (2, Some(remark)),
                Verdict::Disagrees(remark) => (3, Some(remark)),
            };
            counts[column] += 1;
            totals[column] += 1;
            let stem = test.inputs.file_stem().unwrap_or_default().display();
            remarks.extend(remark.map(|remark| format!("\n  {stem}: {remark}")));
        }
        println!(
            "{name}: {:.1} s, {} MB, {} paths; {}{remarks}",
            run.measured.time.as_secs_f64(),
            megabytes(run.measured.peak_bytes),
            run.completed_paths,
            tally(counts),
        );
        if counts[3] > 0 {
            failed.push(name);
        }
    }
    println!("\nIn all: {}", tally(totals));
    ensure!(failed.is_empty(), "failed: {}", failed.join(" "));
    Ok(())
}

fn tally([agreeing, excused, confirmed, disagreeing]: [usize; 4]) -> String {
    format!(
        "{agreeing} tests agree, {excused} excused, {confirmed} errors confirmed, \
        {disagreeing} disagree"
    )
}

fn judge(build: &Build, name: &str, test: &Test) -> Result<Verdict> {
    let error = match &test.ending {
        Ending::Early => return Ok(Verdict::Excused),
        Ending::Error { kind, .. } if kind == "solver" => return Ok(Verdict::Unanswered),
        Ending::Exit => None,
        Ending::Error { kind, report } => Some((kind.as_str(), report)),
    };
    let kind = error.map(|(kind, _)| kind);
    let with_msan = (kind == Some("uninit")).then(|| Build::for_uninitialised(name));
    let native = NativeRun::of(
        with_msan.transpose()?.as_ref().unwrap_or(build),
        name,
        &test.inputs,
        kind,
    )?;
    let (arguments, ending) = (&native.arguments, &native.ending);
    let stderr = String::from_utf8_lossy(&native.stderr);
    let signal = ending.strip_prefix("CRASHED signal ");
    let signal = signal.and_then(|number| number.parse().ok());

    if let Some((kind, report)) = error {
        let report = String::from_utf8_lossy(&fs::read(report)?).into_owned();
        let headline = Vec::from_iter(report.lines().take(3)).join(", ");
        let remark = format!("{arguments}: {kind}.err ({headline}), natively {ending}");
        let is_confirmed = match kind {
            "leak" => stderr.contains("ERROR: LeakSanitizer"),
            "hang" => ending.starts_with("TIMED OUT"),
            "uninit" => stderr.contains("MemorySanitizer: use-of-uninitialized-value"),
            _ => replay::ends_as_predicted(Some(kind), signal, &stderr),
        };
        return Ok(match is_confirmed {
            true => Verdict::Confirmed(format!("confirmed: {remark}")),
            false => Verdict::Disagrees(remark),
        });
    }
    if !replay::ends_as_predicted(None, None, &stderr) {
        let remark = format!("{arguments}: only the native run finds an error");
        return Ok(Verdict::Disagrees(remark));
    }
    let Some(difference) = difference(&test.inputs, &native, signal)? else {
        return Ok(Verdict::Agrees);
    };
    let predicted = fs::read(test.inputs.with_extension("stderr"))?;
    let evidence = format!(
        "{arguments}\n{ending}\n{stderr}\n{}",
        String::from_utf8_lossy(&predicted)
    );
    Ok(match is_listed(UNPREDICTABLE, name, &evidence) {
        true => Verdict::Excused,
        false => Verdict::Disagrees(format!("{arguments}: {difference}")),
    })
}

fn is_listed(list: &str, name: &str, evidence: &str) -> bool {
    let mut entries = list.lines().filter(|line| !line.starts_with('#'));
    entries.any(|entry| {
        let (programs, text) = entry.split_once(": ").unwrap_or((entry, ""));
        let mut programs = programs.split_whitespace();
        programs.any(|program| program == name || program == "*") && evidence.contains(text)
    })
}

/// The first way in which the native run is not what the engine wrote beside `test`.
fn difference(test: &Path, native: &NativeRun, signal: Option<i32>) -> Result<Option<String>> {
    for (stream, actual) in [("stderr", &native.stderr), ("stdout", &native.stdout)] {
        let mut predicted = fs::read(test.with_extension(stream))?;
        predicted.truncate(LONGEST_OUTPUT as usize);
        if let Some(lines) = differing_lines(&predicted, actual) {
            return Ok(Some(format!("{stream} has {lines}")));
        }
    }
    let status = fs::read_to_string(test.with_extension("status"))?;
    let status: i32 = status.trim_end().parse()?;
    let agrees = match status {
        0 => native.ending == "NORMAL",
        _ => native.ending == format!("ABNORMAL {status}") || signal == Some(status - 128),
    };
    Ok((!agrees).then(|| format!("status {status}, natively {}", native.ending)))
}

fn differing_lines(predicted: &[u8], actual: &[u8]) -> Option<String> {
    const SHOWN_BYTES: usize = 100;
    if predicted == actual {
        return None;
    }
    let pairs = predicted.iter().zip(actual);
    let common = pairs.take_while(|(left, right)| left == right).count();
    let line_end = actual[..common].iter().rposition(|byte| *byte == b'\n');
    let start = line_end.map_or(0, |end| end + 1);
    let start = start.max(common.saturating_sub(SHOWN_BYTES / 2));
    let show = |text: &[u8]| {
        let shown = &text[start..text.len().min(start + SHOWN_BYTES)];
        shown.escape_ascii().to_string()
    };
    Some(format!(
        "`{}`, natively `{}`",
        show(predicted),
        show(actual)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_listed_is_excused() {
        let list = "# cat\n\ndate dd\ntest: \"-N\"\n*: Read-only\n";
        let cases = [
            ("dd", "", true),
            ("cat", "\"-N\"", false),
            ("test", "\"-n\"", false),
            ("test", "\"./test\" \"-N\" \".\"", true),
            ("rm", "rm: Read-only file system", true),
        ];
        for (name, evidence, expected) in cases {
            assert_eq!(
                is_listed(list, name, evidence),
                expected,
                "{name} {evidence}"
            );
        }
    }

    #[test]
    fn a_difference_is_shown_from_the_start_of_its_line() {
        let cases: [(&[u8], &[u8], _); 4] = [
            (b"a\nb", b"a\nb", None),
            (b"a\nbc", b"a\nbd", Some("`bc`, natively `bd`")),
            (b"a\n", b"a\nb", Some("``, natively `b`")),
            (b"\xfe", b"\xff", Some("`\\xfe`, natively `\\xff`")),
        ];
        for (predicted, actual, expected) in cases {
            assert_eq!(differing_lines(predicted, actual).as_deref(), expected);
        }
    }
}
