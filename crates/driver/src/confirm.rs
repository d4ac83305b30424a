//! Replays each bug in a native build with the sanitizer that should see it.
//!
//! Invariant: a bug is confirmed only by a symptom of its own kind. Any crash will not do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use klee_core::Finding;
use klee_replay::Ending;
use klee_support::records::finding::{Confirmation, Verdict};
use klee_support::records::summary::RunSummary;
use klee_support::text::printable;
use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

use crate::error::Result;
use crate::harness::Harness;
use crate::native::{Instruments, Natives, Run};
use crate::{files, parallel, say};

/// One build serves every check that the engine makes by default.
const USUAL: &str = "-fsanitize=address,integer-divide-by-zero,shift-exponent,unreachable,return";
const ADDRESS: &str = "AddressSanitizer: ";
const UNDEFINED: &str = ": runtime error: ";
const ASSERTION: &str = ": Assertion `";
const REPORTED: &str = "KLEE-RUNTIME: ERROR: ";
const MISFIT: &str = "KLEE_RUN_TEST_ERROR: ";
/// Lines by which a run says why it stopped, the most telling first.
const EXPLANATIONS: [&str; 6] = [
    MISFIT,
    UNDEFINED,
    "SUMMARY: ",
    "Sanitizer: ",
    ASSERTION,
    REPORTED,
];

/// How a kind of bug shows: by one of the texts, or by one of the ends with no other explanation.
struct Symptom {
    sanitizers: &'static str,
    texts: &'static [&'static str],
    ends: &'static [Ending],
}

#[rustfmt::skip]
fn symptom(kind: &str) -> Symptom {
    use Ending::{Signal, TimedOut};
    let (sanitizers, texts, ends): (_, &[_], &[_]) = match kind {
        "ptr" | "free" | "bad_vector_access" => (USUAL, &[ADDRESS], &[Signal(SIGSEGV), Signal(SIGBUS)]),
        "read_only" => (USUAL, &["AddressSanitizer: SEGV"], &[Signal(SIGSEGV)]),
        "assert" => (USUAL, &[ASSERTION], &[]),
        "abort" => (USUAL, &["AddressSanitizer: ILL"], &[Signal(SIGABRT), Signal(SIGILL), Signal(SIGTRAP)]),
        "div" => (USUAL, &["division by zero", "AddressSanitizer: FPE"], &[Signal(SIGFPE)]),
        "overshift" => (USUAL, &["shift exponent"], &[]),
        "exec" => (USUAL, &["execution reached", "AddressSanitizer: SEGV"], &[Signal(SIGSEGV), Signal(SIGILL)]),
        "signal" => (USUAL, &["AddressSanitizer:DEADLYSIGNAL"], &[]),
        "leak" => (USUAL, &["LeakSanitizer: detected"], &[]),
        "deadlock" | "hang" => (USUAL, &[], &[TimedOut]),
        "overflow" => ("-fsanitize=signed-integer-overflow", &[UNDEFINED], &[Signal(SIGFPE)]),
        "uninit" => ("-fsanitize=memory", &["MemorySanitizer: use-of-uninit"], &[]),
        "race" => ("-fsanitize=thread", &["ThreadSanitizer: data race"], &[]),
        // The rest come from the checks that the user compiled in, which every build has.
        _ => (USUAL, &[UNDEFINED], &[]),
    };
    Symptom { sanitizers, texts, ends }
}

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
    let confirmations = parallel::map(&bugs, |_, bug| {
        let checked = match &builds[symptom(&bug.kind).sanitizers] {
            Ok(executable) => {
                replay(natives, executable, bug, directory).map_err(|e| e.to_string())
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
    let is_task = natives.harness == Some(Harness::Task);
    natives.build(&Instruments {
        everywhere: &[sanitizers, "-fno-sanitize-recover=all"],
        program: if is_task {
            &["-finstrument-functions"]
        } else {
            &[]
        },
        support: &["-DKLEE_WATCH_CALLS"],
        extra_file: None,
    })
}

/// Keeps what the program printed beside the test, as `.native`.
fn replay(natives: &Natives, executable: &Path, bug: &Finding, run: &Path) -> Result<Confirmation> {
    let Some(test) = bug.test_file().map(|name| run.join(name)) else {
        return Ok(not_checked("it has no test".into()));
    };
    let mut command = natives.replayer.command();
    // Both checks would stop runs that are about something else.
    let options = format!(
        "allocator_may_return_null=1:detect_leaks={}:alloc_dealloc_mismatch={}",
        bug.kind == "leak",
        bug.kind == "free"
    );
    command.env("ASAN_OPTIONS", options);
    command.env("UBSAN_OPTIONS", "print_stacktrace=1");
    command.env("TSAN_OPTIONS", "halt_on_error=1");
    let run = natives
        .replayer
        .run(command, executable, &[&test])?
        .remove(0);
    files::write(&test.with_extension("native"), &run.stderr)?;
    Ok(judge(&bug.kind, &run))
}

fn judge(kind: &str, Run { end, stderr }: &Run) -> Confirmation {
    let line_with = |text: &&str| stderr.lines().find(|line| line.contains(text));
    let explanation = EXPLANATIONS.iter().find_map(line_with);
    let symptom = symptom(kind);
    let is_reported_as = |line: &str, suffix: &str| line.ends_with(&format!("({kind}{suffix})"));
    let is_shown = match explanation {
        Some(line) if line.contains(MISFIT) => return not_checked(line.to_owned()),
        Some(line) if line.contains(REPORTED) => {
            is_reported_as(line, "") || is_reported_as(line, ".err")
        }
        Some(_) => symptom.texts.iter().any(|text| stderr.contains(text)),
        // The engine reports whichever signal is fatal.
        None => symptom.ends.contains(end) || kind == "signal" && matches!(end, Ending::Signal(_)),
    };
    let detail = match (explanation, end) {
        (Some(line), _) => line.trim_start_matches("SUMMARY: ").to_owned(),
        (None, Ending::Exit(status)) => format!("the program exited with status {status}"),
        (None, Ending::Signal(signal)) => format!("the program died of signal {signal}"),
        (None, Ending::TimedOut) => "the program ran until --replay-time-limit".to_owned(),
    };
    let verdict = if is_shown {
        Verdict::Confirmed
    } else {
        Verdict::NotConfirmed
    };
    Confirmation { verdict, detail }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_symptom_confirms() {
        use Verdict::*;
        let overflow = "SUMMARY: AddressSanitizer: heap-buffer-overflow a.c:3 in f\n";
        let assertion = "program: a.c:3: main: Assertion `x' failed.\n";
        let reported = "KLEE-RUNTIME: ERROR: a.c:1: text (mine.err)\n";
        let aborted = Ending::Signal(SIGABRT);
        let cases = [
            ("ptr", Ending::Exit(1), overflow, Confirmed),
            (
                "ptr",
                Ending::Exit(1),
                "usage: program FILE\n",
                NotConfirmed,
            ),
            ("ptr", aborted, assertion, NotConfirmed),
            ("ptr", Ending::TimedOut, "", NotConfirmed),
            ("div", Ending::Exit(1), overflow, NotConfirmed),
            ("abort", aborted, "", Confirmed),
            ("abort", aborted, assertion, NotConfirmed),
            ("abort", aborted, reported, NotConfirmed),
            ("mine", aborted, reported, Confirmed),
            ("deadlock", Ending::TimedOut, "", Confirmed),
            (
                "ptr",
                Ending::Exit(1),
                "KLEE_RUN_TEST_ERROR: out of inputs\n",
                NotChecked,
            ),
        ];
        for (kind, end, stderr, expected) in cases {
            let stderr = stderr.to_owned();
            let run = Run { end, stderr };
            assert_eq!(judge(kind, &run).verdict, expected, "{kind} {run:?}");
        }
    }
}
