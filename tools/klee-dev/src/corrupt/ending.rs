//! Runs the engine once, and judges how it ended.

use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use klee_test_suite::process;
use klee_test_suite::toolchain::tool_directory;

use crate::campaign::TOOL_LIMIT;

/// The memory limit for the engine or any of its children.
const MOST_MEGABYTES: u64 = 1500;
/// Keeps an engine that breaks that bound from harming the machine.
const ADDRESS_SPACE: &str = "--as=8000000000";
/// A damaged program may loop for ever, or call anything.
const ENGINE_LIMITS: [&str; 4] = [
    "--max-time=5s",
    "--max-instructions=100000",
    "--max-memory=500",
    "--external-calls=none",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Ran,
    Refused,
    RefusedAfterCrash,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Ran => "ran",
            Self::Refused => "were refused with a cause",
            Self::RefusedAfterCrash => "were refused because they crash LLVM",
        })
    }
}

pub fn of_engine(directory: &Path, arguments: &[String]) -> Result<Ending> {
    let mut command = Command::new("prlimit");
    command
        .args([ADDRESS_SPACE, "time", "--quiet", "-f%M", "-okilobytes"])
        .arg(tool_directory().join("klee"))
        .args(ENGINE_LIMITS)
        .args(arguments)
        .current_dir(directory);
    let finished = process::run(&command, TOOL_LIMIT)?;
    let peak = fs::read_to_string(directory.join("kilobytes"))?;
    let megabytes = peak.trim().parse::<u64>().context("GNU time's output")? / 1000;
    ensure!(megabytes <= MOST_MEGABYTES, "{megabytes} MB\n{finished}");
    let said = |text| finished.stderr.contains(text);
    ensure!(
        !said("panicked") && !said("internal error"),
        "a panic\n{finished}"
    );
    let last_line = finished.stderr.lines().last().unwrap_or_default();
    Ok(match finished.status.code() {
        Some(0) if said("KLEE: done: ") => Ending::Ran,
        Some(1) if last_line.starts_with("KLEE: ERROR: ") => match said("LLVM crashed") {
            true => Ending::RefusedAfterCrash,
            false => Ending::Refused,
        },
        _ => bail!("neither a run nor a message\n{finished}"),
    })
}
