//! Replays each bug in a native build with the sanitizer that should see it.
//!
//! Invariant: the native program is the one that the engine explored, down to what its source finds
//! with `__has_feature`. It goes on after each report, as a path does after a fault that it survives.

mod report;
mod symptom;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use klee_core::Finding;
use klee_support::records::finding::{Confirmation, Verdict};
use klee_support::records::summary::RunSummary;
use klee_support::text::printable;

use self::symptom::{Evidence, USUAL, symptom};
use crate::error::{OrCannot, Result};
use crate::harness::Harness;
use crate::native::{Instruments, Natives};
use crate::{embedded, files, parallel, say};

/// How much of a sanitizer's log is read. A fault in a loop is reported in every round.
const LONGEST_LOG: u64 = 4 << 20;
const ALLOCATOR: [&str; 7] = [
    "malloc",
    "calloc",
    "realloc",
    "free",
    "memalign",
    "aligned_alloc",
    "posix_memalign",
];

/// Marks each bug among `findings`, on the terminal and in the `summary.json` of `directory`.
pub(crate) fn confirm(natives: &Natives, findings: &mut [Finding], directory: &Path) -> Result {
    let mut bugs: Vec<_> = findings
        .iter_mut()
        .filter(|finding| finding.is_bug)
        .collect();
    if bugs.is_empty() {
        return Ok(());
    }
    let mut builds = BTreeMap::new();
    for bug in &bugs {
        let sanitizers = symptom(&bug.kind).sanitizers;
        (builds.entry(sanitizers)).or_insert_with(|| build(natives, sanitizers));
    }
    let confirmations = parallel::map(&bugs, |index, bug| {
        let others = (0..bugs.len()).filter(|other| *other != index);
        let others: Vec<&Finding> = others.map(|other| &*bugs[other]).collect();
        let checked = match &builds[symptom(&bug.kind).sanitizers] {
            Ok(executable) => {
                replay(natives, executable, bug, &others, directory).map_err(|e| e.to_string())
            }
            Err(error) => Err(error.to_string()),
        };
        checked.unwrap_or_else(not_checked)
    });
    let mut summary = RunSummary::read(directory)?;
    let mut confirmed = 0;
    for (bug, confirmation) in bugs.iter_mut().zip(confirmations) {
        let Confirmation { verdict, detail } = &confirmation;
        let heading = printable(&format!("{}: {}", bug.position, bug.message));
        say(format_args!(
            "{verdict}: {heading}\n    {}",
            printable(detail)
        ));
        confirmed += usize::from(*verdict == Verdict::Confirmed);
        let is_same = |other: &&mut Finding| other.test == bug.test && other.is_same_fault(bug);
        for recorded in summary.findings.iter_mut().filter(is_same) {
            recorded.confirmation = Some(confirmation.clone());
        }
        bug.confirmation = Some(confirmation);
    }
    say(format_args!(
        "done: confirmed bugs = {confirmed} of {}",
        bugs.len()
    ));
    Ok(summary.write(directory)?)
}

fn not_checked(detail: String) -> Confirmation {
    Confirmation {
        verdict: Verdict::NotChecked,
        detail,
    }
}

fn build(natives: &Natives, sanitizers: &str) -> Result<PathBuf> {
    say(format_args!("building natively with {sanitizers}"));
    // A sanitizer allocates before any checked code can run, so the program's own allocator gets
    // other names and serves only the program.
    let is_own = |name: &&&str| natives.objects.iter().any(|it| it.symbols.defines(name));
    let renamed = ALLOCATOR.iter().filter(is_own);
    let renamed = Vec::from_iter(renamed.map(|name| format!("-D{name}=klee_own_{name}")));
    let mut program = Vec::from_iter(renamed.iter().map(String::as_str));
    program.extend((natives.harness == Some(Harness::Task)).then_some("-finstrument-functions"));
    natives.build(&Instruments {
        everywhere: &[sanitizers, "-fsanitize-recover=all"],
        program: &program,
        support: &["-DKLEE_WATCH_CALLS"],
        preprocessing: if sanitizers == USUAL {
            &[]
        } else {
            &["-fsanitize=address"]
        },
        linking: match sanitizers {
            USUAL => &["-Wl,--wrap=main,--wrap=LLVMFuzzerTestOneInput"],
            _ => &["-Wl,--wrap=main"],
        },
        extra_file: Some(embedded::WITNESS),
    })
}

/// Keeps what the program and the sanitizers printed beside the test, as `.native`.
fn replay(
    natives: &Natives,
    executable: &Path,
    bug: &Finding,
    others: &[&Finding],
    run: &Path,
) -> Result<Confirmation> {
    let Some(test) = bug.test_file().map(|name| run.join(name)) else {
        return Ok(not_checked("it has no test".into()));
    };
    let logs = tempfile::tempdir_in(natives.scratch).or_cannot("write in", natives.scratch)?;
    let (logs, started) = (logs.path(), logs.path().join("started"));
    let allocator = match bug.kind.as_str() {
        "allocation" => "allocator_may_return_null=0:max_allocation_size_mb=2047",
        _ => "allocator_may_return_null=1",
    };
    let common = format!("log_path=\"{}\":{allocator}", logs.join("log").display());
    // Each of these would only slow down or mislead a run that is about something else.
    let for_address = format!(
        "detect_leaks={}:alloc_dealloc_mismatch={}:handle_abort={}",
        bug.kind == "leak",
        bug.kind == "free",
        bug.kind == "assert"
    );
    let mut command = natives.replayer.command();
    command
        .arg("--writable")
        .arg(logs)
        .env("KLEE_STARTED", &started);
    command.env(
        "ASAN_OPTIONS",
        format!("{common}:halt_on_error=0:{for_address}"),
    );
    command.env("UBSAN_OPTIONS", format!("{common}:print_stacktrace=1"));
    command
        .env("MSAN_OPTIONS", &common)
        .env_remove("LSAN_OPTIONS");
    command.env("TSAN_OPTIONS", &common);
    let run = natives
        .replayer
        .run(command, executable, &[&test])?
        .remove(0);
    let log = read_logs(logs).or_cannot("read", logs)?;
    files::write(
        &test.with_extension("native"),
        [&*run.stderr, &log].concat(),
    )?;
    let evidence = Evidence {
        end: run.end,
        stderr: &run.stderr,
        log: &log,
        has_started: started.exists(),
    };
    Ok(evidence.judge(bug, others))
}

/// Each process of the run has a file of its own.
fn read_logs(directory: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            File::open(entry.path())?
                .take(LONGEST_LOG)
                .read_to_end(&mut bytes)?;
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
