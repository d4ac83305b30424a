//! Replays tests in a native build and checks that each ends the way the engine said.
//!
//! Invariant: a test passes only on evidence. An error needs its own symptom, and a normal exit
//! needs the absence of all of them.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_support::ktest::KTest;
use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

use crate::process;
use crate::results::{self, Ending, Test};
use crate::toolchain::{self, Language};

const ASSERTION: &str = ": Assertion `";
const ADDRESS_REPORT: &str = "ERROR: AddressSanitizer";
const UNDEFINED_REPORT: &str = ": runtime error: ";
const REPORTED_ERROR: &str = "KLEE-RUNTIME: ERROR: ";
const TEST_DOES_NOT_FIT: &str = "KLEE_RUN_TEST_ERROR";
const TEST_UNREADABLE: &str = "KLEE-RUNTIME: unable to open";

/// Kinds that blame the engine or the use of its API, and so predict nothing about a native run.
const KINDS_WITHOUT_PREDICTION: [&str; 6] =
    ["exec", "external", "model", "solver", "unsupported", "user"];

/// How one kind of error shows in a native run: by any of the texts or signals.
struct Symptom {
    kind: &'static str,
    sanitizer: Option<&'static str>,
    texts: &'static [&'static str],
    signals: &'static [i32],
}

#[rustfmt::skip]
const SYMPTOMS: &[Symptom] = &[
    Symptom { kind: "assert", sanitizer: None, texts: &[ASSERTION], signals: &[] },
    Symptom { kind: "abort", sanitizer: None, texts: &[], signals: &[SIGABRT, SIGILL, SIGTRAP] },
    Symptom { kind: "signal", sanitizer: None, texts: &["AddressSanitizer:DEADLYSIGNAL"], signals: &[SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS] },
    Symptom { kind: "ptr", sanitizer: Some("address"), texts: &[ADDRESS_REPORT, UNDEFINED_REPORT], signals: &[SIGSEGV, SIGBUS, SIGABRT] },
    Symptom { kind: "free", sanitizer: Some("address"), texts: &["attempting free"], signals: &[SIGABRT] },
    Symptom { kind: "read_only", sanitizer: None, texts: &["AddressSanitizer: SEGV"], signals: &[SIGSEGV] },
    Symptom { kind: "div", sanitizer: Some("integer-divide-by-zero"), texts: &["division by zero", "AddressSanitizer: FPE"], signals: &[SIGFPE] },
    Symptom { kind: "overshift", sanitizer: Some("shift-exponent"), texts: &["shift exponent"], signals: &[] },
    Symptom { kind: "overflow", sanitizer: Some("signed-integer-overflow"), texts: &[UNDEFINED_REPORT], signals: &[SIGFPE] },
];

/// The symptom of every other kind, which only `--ubsan-runtime` reports.
const UNDEFINED_BEHAVIOUR: Symptom = Symptom {
    kind: "",
    sanitizer: None,
    texts: &[UNDEFINED_REPORT],
    signals: &[],
};

fn symptom(kind: &str) -> &'static Symptom {
    let known = SYMPTOMS.iter().find(|symptom| symptom.kind == kind);
    known.unwrap_or(&UNDEFINED_BEHAVIOUR)
}

pub struct NativeBuild {
    executable: PathBuf,
    limit: Duration,
}

impl NativeBuild {
    /// Builds `source` as `executable`, with the sanitizers that the errors among `tests` need.
    pub fn new(
        source: &Path,
        flags: &[String],
        tests: &[Test],
        executable: PathBuf,
        limit: Duration,
    ) -> Result<Self> {
        let language = Language::of(source).context("only C, C++ and IR can be built")?;
        let mut compiler = toolchain::native_compiler(language);
        compiler.args(flags).arg(source).arg("-o").arg(&executable);
        let sanitizers: BTreeSet<_> = results::error_kinds(tests)
            .iter()
            .filter_map(|kind| symptom(kind).sanitizer)
            .collect();
        for sanitizer in sanitizers {
            // The optimiser may remove the very access that the engine reported.
            compiler.args([&format!("-fsanitize={sanitizer}"), "-O0"]);
        }
        process::succeed(compiler.arg("-fno-sanitize-recover=all"), limit)?;
        Ok(Self { executable, limit })
    }

    /// Replays `test`. Returns false if the engine predicted nothing, so nothing was run.
    pub fn confirm(&self, test: &Test) -> Result<bool> {
        let predicted_error = match &test.ending {
            Ending::Exit => None,
            Ending::Error { kind, .. }
                if !KINDS_WITHOUT_PREDICTION.contains(&kind.as_str()) && !kind.ends_with('?') =>
            {
                Some(kind.as_str())
            }
            Ending::Error { .. } | Ending::Early => return Ok(false),
        };
        let finished = process::run(&self.command(&test.inputs)?, self.limit)?;
        let signal = finished.status.signal().or_else(|| {
            let (_, rest) = finished.stderr.split_once("EXIT STATUS: CRASHED signal ")?;
            rest.split(' ').next()?.parse().ok()
        });
        ensure!(
            ends_as_predicted(predicted_error, signal, &finished.stderr),
            "the engine says that {} ends with {}, but the native run disagrees\n{finished}",
            test.inputs.display(),
            predicted_error.unwrap_or("a normal exit"),
        );
        Ok(true)
    }

    /// The command that runs the build on the test `inputs`.
    pub fn command(&self, inputs: &Path) -> Result<Command> {
        let test = KTest::read(inputs).with_context(|| inputs.display().to_string())?;
        let arguments = test.args.get(1..).unwrap_or_default();
        let is_symbolic =
            |word: &Vec<u8>| word.starts_with(b"--sym-") || word.starts_with(b"-sym-");
        let mut command;
        if arguments.iter().any(is_symbolic) {
            let replayer = toolchain::tool_directory().join("klee-replay");
            ensure!(replayer.exists(), "{} is not built", replayer.display());
            command = Command::new(replayer);
            command.arg(&self.executable).arg(inputs);
        } else {
            command = Command::new(&self.executable);
            command.args(arguments.iter().map(|word| OsStr::from_bytes(word)));
        }
        command
            .current_dir(self.executable.parent().unwrap_or(Path::new(".")))
            .env("KTEST_FILE", inputs)
            .env("UBSAN_OPTIONS", "symbolize=0")
            .env(
                "ASAN_OPTIONS",
                "symbolize=0:detect_leaks=0:allocator_may_return_null=1",
            );
        Ok(command)
    }
}

/// Whether a native run that printed `stderr` shows the kind of `error`, or none if there is none.
pub fn ends_as_predicted(error: Option<&str>, signal: Option<i32>, stderr: &str) -> bool {
    let says_any = |texts: &[&str]| texts.iter().any(|text| stderr.contains(text));
    if says_any(&[TEST_DOES_NOT_FIT, TEST_UNREADABLE, "KLEE-REPLAY: ERROR"]) {
        return false;
    }
    let explained = says_any(&[ASSERTION, ADDRESS_REPORT, UNDEFINED_REPORT, REPORTED_ERROR]);
    let Some(kind) = error else {
        return signal.is_none() && !explained;
    };
    if says_any(&[REPORTED_ERROR]) {
        return says_any(&[&format!("({kind})\n"), &format!("({kind}.err)\n")]);
    }
    let symptom = symptom(kind);
    says_any(symptom.texts)
        || !explained && signal.is_some_and(|signal| symptom.signals.contains(&signal))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_symptom_confirms() {
        let assertion = "a.out: a.c:3: main: Assertion `x' failed.\n";
        let overflow = "==1==ERROR: AddressSanitizer: heap-buffer-overflow\n";
        let reported = "KLEE-RUNTIME: ERROR: a.c:1: text (mine.err)\n";
        let cases = [
            (None, None, "output\n", true),
            (None, Some(SIGSEGV), "", false),
            (None, None, overflow, false),
            (
                None,
                None,
                "KLEE_RUN_TEST_ERROR: invalid klee_assume",
                false,
            ),
            (Some("assert"), Some(SIGABRT), assertion, true),
            (Some("assert"), Some(SIGABRT), "", false),
            (Some("abort"), Some(SIGABRT), "", true),
            (Some("abort"), Some(SIGABRT), assertion, false),
            (Some("ptr"), None, overflow, true),
            (Some("ptr"), None, "", false),
            (Some("free"), None, overflow, false),
            (Some("mine"), Some(SIGABRT), reported, true),
            (Some("abort"), Some(SIGABRT), reported, false),
        ];
        for (error, signal, stderr, expected) in cases {
            let verdict = ends_as_predicted(error, signal, stderr);
            assert_eq!(verdict, expected, "{error:?} {signal:?} {stderr}");
        }
    }
}
