//! `klee-dev kani`: runs Kani's own tests, and compares each verdict with the test's header.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::{process, toolchain};

/// A test with one of these needs a flag or an unstable feature.
const NOT_PLAIN: [&str; 3] = ["kani-flags", "compile-flags", "#![feature"];
/// Kani does not run a test with one of these in its path.
const NOT_RUN: [&str; 2] = ["fixme", "ignore"];
const LEAST_PERCENT: usize = 95;
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// Compares the verdicts on Kani's plain tests with their headers
#[derive(clap::Args)]
pub struct Options {
    /// The directory tests/kani of Kani's repository
    directory: PathBuf,
    /// Run only the tests whose paths contain one of these
    filters: Vec<String>,
    /// The time for each harness
    #[arg(long, default_value_t = 10)]
    seconds: u32,
}

pub fn run(options: Options) -> Result<()> {
    let mut files = Vec::new();
    collect(&options.directory, &mut files)?;
    files.sort();
    let (mut total, mut agreed, mut wrongly_green) = (0, 0, 0);
    for file in files {
        let name = file.strip_prefix(&options.directory)?.to_string_lossy();
        let is_chosen =
            options.filters.is_empty() || options.filters.iter().any(|it| name.contains(it));
        let text = fs::read_to_string(&file)?;
        let Some(expected) = expected_status(&name, &text).filter(|_| is_chosen) else {
            continue;
        };
        let scratch = tempfile::tempdir()?;
        let mut klee = Command::new(toolchain::tool_directory().join("klee"));
        klee.arg(&file)
            .args(["--fail-on=error,incomplete", "--rustc-flag=-Awarnings"]);
        klee.arg(format!("--max-time={}s", options.seconds));
        klee.arg("--output-dir").arg(scratch.path().join("out"));
        let finished = process::run(&klee, TIME_LIMIT)?;
        let status = finished.status.code().unwrap_or(-1);
        total += 1;
        if status == expected {
            agreed += 1;
            continue;
        }
        wrongly_green += usize::from(status == 0);
        let printed = finished.stdout + &finished.stderr;
        let details = printed
            .lines()
            .skip_while(|line| !line.starts_with("---- "))
            .nth(1);
        let cause = details.or_else(|| printed.lines().find(|line| line.starts_with("error")));
        println!(
            "{name}: status {status}, not {expected}: {}",
            cause.unwrap_or_default()
        );
    }
    println!(
        "{agreed} of {total} have the expected verdict; {wrongly_green} that must fail are green"
    );
    ensure!(
        total > 0,
        "there is no plain test in {}",
        options.directory.display()
    );
    ensure!(
        100 * agreed >= LEAST_PERCENT * total,
        "that is under {LEAST_PERCENT}%"
    );
    Ok(())
}

/// Gives `None` for a file that is no plain test.
fn expected_status(name: &str, text: &str) -> Option<i32> {
    let is_plain = !NOT_PLAIN.iter().any(|mark| text.contains(mark))
        && !NOT_RUN.iter().any(|mark| name.contains(mark));
    match () {
        _ if !is_plain => None,
        _ if text.contains("kani-check-fail") => Some(1),
        _ if !text.contains("kani::proof") => None,
        _ if text.contains("kani-verify-fail") => Some(2),
        _ => Some(0),
    }
}

fn collect(directory: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(directory);
    for entry in entries.with_context(|| format!("cannot read {}", directory.display()))? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, files)?;
        } else if path.extension().is_some_and(|suffix| suffix == "rs") {
            files.push(path);
        }
    }
    Ok(())
}
