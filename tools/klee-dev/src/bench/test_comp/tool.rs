//! Runs this engine or upstream KLEE on a task, and reads the tests that it has written.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use klee_support::ktest::{KTest, KTestObject};
use klee_test_suite::results::{self, Ending};
use klee_test_suite::{process, toolchain};

use super::native::{Case, support_file};
use super::task::{Category, Task};

/// How long after its limit a run is killed. Upstream can be deep in a query.
const GRACE: Duration = Duration::from_secs(2);
/// The newest clang whose bitcode upstream fully supports.
const UPSTREAM_CLANG: &str = "clang-16";

#[derive(Default)]
pub struct Run {
    /// For a task with an error, only the tests that are said to reach it.
    pub cases: Vec<Case>,
    pub is_complete: bool,
    /// Compiling is included. On one core it is at least the processor time.
    pub time: Duration,
}

/// `directory` is empty.
pub fn run_ours(
    task: &Task,
    category: Category,
    flags: &[String],
    directory: &Path,
) -> Result<Run> {
    let (property, output) = (directory.join("property.prp"), directory.join("output"));
    fs::write(&property, category.property())?;
    let mut engine = Command::new(toolchain::tool_directory().join("klee"));
    // No earlier run may have compiled the task.
    engine
        .env("XDG_CACHE_HOME", directory)
        .arg(&task.definition)
        .arg("--property-file")
        .arg(property)
        .arg("--output-dir")
        .arg(&output);
    // The limit counts from the start of the exploration, and the suite has to be written after it.
    engine
        .arg(format!("--max-time={}ms", category.seconds() * 1000 - 300))
        .args(flags);
    let started = Instant::now();
    let finished = process::run(&engine, Duration::from_secs(category.seconds()) + GRACE);
    let (time, mut cases) = (started.elapsed(), Vec::new());
    for file in fs::read_dir(output.join("test-suite"))
        .into_iter()
        .flatten()
    {
        let text = fs::read_to_string(file?.path())?;
        let inputs = text
            .lines()
            .filter_map(|line| line.trim().strip_suffix("</input>")?.split_once('>'));
        cases.extend(
            text.contains("<testcase")
                .then(|| inputs.map(|(_, value)| value.to_owned()).collect()),
        );
    }
    let is_complete =
        finished.is_ok_and(|finished| finished.stderr.contains("KLEE: exploration complete"));
    Ok(Run {
        cases,
        is_complete,
        time,
    })
}

/// Upstream gets 64-bit code, as it runs no other.
pub fn run_upstream(
    executable: &Path,
    task: &Task,
    category: Category,
    directory: &Path,
) -> Result<Run> {
    let (limit, started) = (Duration::from_secs(category.seconds()), Instant::now());
    let compile = |source: PathBuf, name: &str| {
        let mut clang = Command::new(UPSTREAM_CLANG);
        clang.args([
            "-w",
            "-std=gnu11",
            "-Wno-int-conversion",
            "-c",
            "-emit-llvm",
            "-g",
            "-Xclang",
            "-disable-O0-optnone",
        ]);
        process::succeed(clang.arg(source).arg("-o").arg(directory.join(name)), limit).is_ok()
    };
    if !compile(task.source.clone(), "task.bc") || !compile(support_file("upstream.c"), "inputs.bc")
    {
        return Ok(Run::default());
    }
    let (mut engine, output) = (Command::new(executable), directory.join("output"));
    engine
        .current_dir(directory)
        .arg("--output-dir")
        .arg(&output);
    engine.arg(format!(
        "--max-time={}ms",
        limit.saturating_sub(started.elapsed()).as_millis().max(1)
    ));
    engine.args([
        "--link-llvm-lib=inputs.bc",
        "--external-calls=none",
        "--only-output-states-covering-new",
    ]);
    if category != Category::CoverBranches {
        engine.args(["--exit-on-error-type=Assert", "--dump-states-on-halt=false"]);
    }
    let finished = process::run(engine.arg("task.bc"), limit + GRACE);
    let (time, mut cases) = (started.elapsed(), Vec::new());
    let tests = results::tests_in(&output).unwrap_or_default();
    let has_failed = tests
        .iter()
        .any(|test| matches!(&test.ending, Ending::Error { kind, .. } if kind != "abort"));
    for test in tests {
        let is_error = matches!(&test.ending, Ending::Error { kind, .. } if kind == "assert");
        // A run that is killed may leave its last test half written.
        if let (true, Ok(test)) = (
            is_error || category == Category::CoverBranches,
            KTest::read(&test.inputs),
        ) {
            cases.push(test.objects.iter().map(value_of).collect::<Result<_>>()?);
        }
    }
    let is_complete = !has_failed
        && finished.is_ok_and(|it| it.status.success() && !it.stderr.contains("HaltTimer"));
    Ok(Run {
        cases,
        is_complete,
        time,
    })
}

/// An object of `test-comp/upstream.c`, which names it after its type.
fn value_of(object: &KTestObject) -> Result<String> {
    let mut word = [0; 16];
    word.get_mut(..object.bytes.len())
        .context("an input is a number")?
        .copy_from_slice(&object.bytes);
    let bits = u128::from_le_bytes(word);
    Ok(match &object.name[..] {
        b"float" => format!("{:e}", f32::from_bits(bits as u32)),
        b"double" => format!("{:e}", f64::from_bits(bits as u64)),
        _ => (bits as u64).to_string(),
    })
}
