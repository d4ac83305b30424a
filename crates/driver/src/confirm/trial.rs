//! One native run of a finding's test.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;

use klee_core::Finding;
use klee_support::records::finding::{Confirmation, Verdict};

use super::panics::compare_panics;
use super::symptom::Evidence;
use crate::error::{OrCannot, Result};
use crate::native::Replayer;

/// How much of a sanitizer's log is read. A fault in a loop is reported in every round.
const LONGEST_LOG: u64 = 4 << 20;

/// Sets the sanitizers up for `bug`. Without a `log` they write to standard error, for a debugger.
pub(super) fn set_options(command: &mut Command, bug: &Finding, log: Option<&Path>) {
    let mut common = String::from(match bug.kind.as_str() {
        "allocation" => "allocator_may_return_null=0:max_allocation_size_mb=2047",
        _ => "allocator_may_return_null=1",
    });
    common.extend(log.map(|log| format!(":log_path=\"{}\"", log.display())));
    // Each of these would only slow down or mislead a run that is about something else. The leak
    // check cannot work under a debugger.
    let for_address = format!(
        "detect_leaks={}:alloc_dealloc_mismatch={}:handle_abort={}",
        bug.kind == "leak" && log.is_some(),
        bug.kind == "free",
        bug.kind == "assert"
    );
    command
        .env(
            "ASAN_OPTIONS",
            format!("{common}:halt_on_error=0:{for_address}"),
        )
        .env("UBSAN_OPTIONS", format!("{common}:print_stacktrace=1"))
        .env("MSAN_OPTIONS", &common)
        .env("TSAN_OPTIONS", &common)
        .env_remove("LSAN_OPTIONS");
}

/// Also gives what the program and the sanitizers printed. `others` are the run's other bugs.
pub(crate) fn run(
    replayer: &Replayer,
    executable: &Path,
    test: &Path,
    bug: &Finding,
    others: &[&Finding],
) -> Result<(Confirmation, String)> {
    let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
    let scratch = scratch.or_cannot("create a directory in", std::env::temp_dir())?;
    let (logs, started) = (scratch.path(), scratch.path().join("started"));
    let mut command = replayer.command();
    command
        .arg("--writable")
        .arg(logs)
        .env("KLEE_STARTED", &started);
    set_options(&mut command, bug, Some(&logs.join("log")));
    let run = replayer.run(command, executable, &[test])?.remove(0);
    let log = read_logs(logs).or_cannot("read", logs)?;
    let mark = fs::read_to_string(started).ok();
    let evidence = Evidence {
        end: run.end,
        stderr: &run.stderr,
        log: &log,
        has_started: mark.is_some(),
        undefined_callee: mark.as_deref().filter(|name| !name.is_empty()),
    };
    let (confirmation, printed) = (evidence.judge(bug, others), run.stderr + &log);
    Ok(
        match bug.kind == "panic"
            && confirmation.verdict == Verdict::Confirmed
            && bug.message.starts_with("panicked: ")
        {
            true => (compare_panics(bug, &printed), printed),
            false => (confirmation, printed),
        },
    )
}

/// Each process of the run has a file of its own.
fn read_logs(directory: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_type()?.is_file() && entry.file_name() != "started" {
            File::open(entry.path())?
                .take(LONGEST_LOG)
                .read_to_end(&mut bytes)?;
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
