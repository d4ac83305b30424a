//! How each kind of bug shows in a native run.
//!
//! Invariant: a bug is confirmed only by a symptom of its own kind. Any crash will not do.

use klee_core::Finding;
use klee_replay::Ending;
use klee_support::records::finding::{Confirmation, Verdict};
use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

use super::report::{Report, UNDEFINED, reports_in};

/// The sanitizers of the one build that serves all but two of the engine's checks.
pub(super) const USUAL: &str = "-fsanitize=address,integer-divide-by-zero,shift-exponent,unreachable,\
    return,signed-integer-overflow,array-bounds,float-cast-overflow,builtin";
const ASSERTION: &str = ": Assertion `";
const REPORTED: &str = "KLEE-RUNTIME: ERROR: ";
const MISFIT: &str = "KLEE_RUN_TEST_ERROR: ";
const SEGV: &str = "AddressSanitizer: SEGV";
const FPE: &str = "AddressSanitizer: FPE";
const ABRT: &str = "AddressSanitizer: ABRT";
/// What a sanitizer says when it cannot go on itself.
const BREAKDOWNS: [&str; 5] = [
    "Sanitizer failed to ",
    "Sanitizer: CHECK failed",
    "Sanitizer has encountered a fatal error",
    "Sanitizer: out of memory: failed to",
    "FATAL: ",
];

/// How a kind of bug shows: by one of the texts in a report's heading, the most telling first, or by one of the ends.
pub(super) struct Symptom {
    pub sanitizers: &'static str,
    headings: &'static [&'static str],
    ends: &'static [Ending],
}

#[rustfmt::skip]
pub(super) fn symptom(kind: &str) -> Symptom {
    use Ending::{Signal, TimedOut};
    const MEMORY: &[&str] = &["AddressSanitizer: ", "out of bounds for type"];
    const ARITHMETIC: &[&str] = &["integer overflow", "cannot be represented", "outside the range", "shift ", "division by zero", FPE];
    let (sanitizers, headings, ends): (_, &[_], &[_]) = match kind {
        "ptr" | "free" | "bad_vector_access" => (USUAL, MEMORY, &[Signal(SIGSEGV), Signal(SIGBUS)]),
        "read_only" => (USUAL, &[SEGV], &[Signal(SIGSEGV)]),
        // Once standard error is closed, only the stack tells of a failed assertion.
        "assert" => (USUAL, &[ABRT], &[]),
        "abort" => (USUAL, &["AddressSanitizer: ILL"], &[Signal(SIGABRT), Signal(SIGILL), Signal(SIGTRAP)]),
        // That is the status of a Rust program after a panic, unless it cannot unwind.
        "panic" => (USUAL, &[], &[Ending::Exit(101), Signal(SIGABRT)]),
        "div" => (USUAL, &["division by zero", FPE], &[Signal(SIGFPE)]),
        "overshift" => (USUAL, &["shift exponent"], &[]),
        "exec" => (USUAL, &["execution reached", SEGV], &[Signal(SIGSEGV), Signal(SIGILL)]),
        "signal" => (USUAL, &[SEGV, FPE, "AddressSanitizer: BUS"], &[]),
        "leak" => (USUAL, &["LeakSanitizer: detected"], &[]),
        "deadlock" | "hang" => (USUAL, &[], &[TimedOut]),
        "overflow" => (USUAL, ARITHMETIC, &[Signal(SIGFPE)]),
        "invalid_builtin_use" => (USUAL, &["passing zero to", "assumption is violated"], &[]),
        "input_written" => (USUAL, &["the harness has changed its input"], &[]),
        "exit" => (USUAL, &["the harness calls exit"], &[]),
        "allocation" => (USUAL, &["AddressSanitizer: requested allocation size"], &[]),
        "uninit" => ("-fsanitize=memory", &["MemorySanitizer: use-of-uninit"], &[]),
        "race" => ("-fsanitize=thread", &["ThreadSanitizer: data race"], &[]),
        // The rest come from UndefinedBehaviorSanitizer's other checks, which every build has if
        // the user asked for them.
        _ => (USUAL, &[UNDEFINED], &[]),
    };
    Symptom { sanitizers, headings, ends }
}

/// What a native run left behind.
pub(super) struct Evidence<'a> {
    pub end: Ending,
    pub stderr: &'a str,
    /// What the sanitizers wrote, which goes to a file since the program may close its streams.
    pub log: &'a str,
    /// Whether the run got as far as the program's own code.
    pub has_started: bool,
    /// The function without a definition whose call ended the run.
    pub undefined_callee: Option<&'a str>,
}

impl Evidence<'_> {
    /// `others` are the run's other bugs.
    pub fn judge(&self, bug: &Finding, others: &[&Finding]) -> Confirmation {
        let said = |text: &str| self.stderr.lines().find(|line| line.contains(text));
        let reports = reports_in(self.log);
        let shown = self.showing(bug, others, &reports);
        let (verdict, detail) = if !self.has_started {
            let mut lines = self.log.lines().chain(self.stderr.lines());
            let cause = lines.find(|line| line.contains(char::is_alphabetic));
            let cause = cause.map_or_else(|| self.ending(), str::to_owned);
            (
                Verdict::NotChecked,
                format!("the sanitizer could not start: {cause}"),
            )
        } else if let Some(name) = self
            .undefined_callee
            .filter(|_| bug.is_survived || shown.is_none())
        {
            // The path of a fatal fault ends at its report, so a later call is no part of it.
            (
                Verdict::NotChecked,
                format!("the native run called {name}, which no file defines"),
            )
        } else if let Some(shown) = shown {
            (Verdict::Confirmed, shown)
        } else if let Some(cause) = said(MISFIT).or_else(|| self.breakdown()) {
            (Verdict::NotChecked, cause.to_owned())
        } else {
            let last_words = said(ASSERTION).or_else(|| said(REPORTED));
            let instead = last_words.or(reports.last().map(|report| report.summary()));
            (
                Verdict::NotConfirmed,
                instead.map_or_else(|| self.ending(), str::to_owned),
            )
        };
        Confirmation { verdict, detail }
    }

    fn breakdown(&self) -> Option<&str> {
        (self.log.lines()).find(|line| BREAKDOWNS.iter().any(|text| line.contains(text)))
    }

    /// The line that shows the bug, if one does.
    fn showing(&self, bug: &Finding, others: &[&Finding], reports: &[Report]) -> Option<String> {
        let (kind, symptom) = (bug.kind.as_str(), symptom(&bug.kind));
        let has_heading = |report: &Report, text: &str| match report.heading() {
            heading if BREAKDOWNS.iter().any(|it| heading.contains(it)) => false,
            // These signals are no memory errors, though AddressSanitizer reports them.
            heading if heading.contains(FPE) => text == FPE,
            heading if heading.contains(ABRT) => {
                text == ABRT && report.text().contains("__assert_fail")
            }
            heading => heading.contains(text),
        };
        let own = Vec::from_iter(reports.iter().filter(|it| !it.is_about_other(bug, others)));
        let mut headings = symptom.headings.iter();
        let report = headings.find_map(|text| own.iter().find(|report| has_heading(report, text)));
        let report = report.map(|report| report.summary().to_owned());
        let last_words = (self.stderr.lines().rev()).find(|line| {
            [ASSERTION, REPORTED, MISFIT]
                .iter()
                .any(|text| line.contains(text))
        });
        let is_own = |line: &&str| match line.contains(REPORTED) {
            true => ["", ".err"]
                .iter()
                .any(|suffix| line.ends_with(&format!("({kind}{suffix})"))),
            false => kind == "assert" && line.contains(ASSERTION),
        };
        // The engine reports whichever signal is fatal.
        let is_end = symptom.ends.contains(&self.end)
            || kind == "signal" && matches!(self.end, Ending::Signal(_));
        let is_unexplained = last_words.is_none() && self.breakdown().is_none();
        (last_words.filter(is_own).map(str::to_owned).or(report))
            .or_else(|| (is_end && is_unexplained).then(|| self.ending()))
    }

    fn ending(&self) -> String {
        match self.end {
            Ending::Exit(status) => format!("the program exited with status {status}"),
            Ending::Signal(signal) => format!("the program died of signal {signal}"),
            Ending::TimedOut => "the program ran until --replay-time-limit".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use klee_support::records::finding::{Excerpt, Place};

    use super::*;

    fn bug(kind: &str, line: u32) -> Finding {
        let place = Place {
            file: "src/a.c".into(),
            line,
            ..Place::default()
        };
        Finding {
            kind: kind.into(),
            source: Some(Excerpt {
                place,
                ..Excerpt::default()
            }),
            ..Finding::default()
        }
    }

    #[test]
    #[rustfmt::skip]
    fn only_the_right_symptom_confirms() {
        use Verdict::*;
        let overflow = "==1==ERROR: AddressSanitizer: heap-buffer-overflow\n #0 f /p/a.c:3:1\n #1 g /p/a.c:30\n";
        let other_sum = "a.c:30:9: runtime error: signed integer overflow\n #0 g a.c:30:9\n #1 f a.c:3:1\n";
        let both_sums = format!("{other_sum}a.c:3:9: runtime error: signed integer overflow\n");
        let starved = "==1==ERROR: AddressSanitizer failed to allocate 0x1000 bytes\n";
        let assertion = "program: a.c:3: main: Assertion `x' failed.\n";
        let reported = "KLEE-RUNTIME: ERROR: a.c:1: text (mine.err)\n";
        let (aborted, failed) = (Ending::Signal(SIGABRT), Ending::Exit(1));
        let cases = [
            ("ptr", failed, "", overflow, Confirmed),
            ("ptr", failed, overflow, "", NotConfirmed),
            ("ptr", failed, "usage: program FILE\n", "", NotConfirmed),
            ("ptr", aborted, assertion, "", NotConfirmed),
            ("ptr", Ending::TimedOut, "", "", NotConfirmed),
            ("div", failed, "", overflow, NotConfirmed),
            ("overflow", failed, "", overflow, NotConfirmed),
            ("overflow", failed, "", other_sum, NotConfirmed),
            ("overflow", failed, "", &both_sums, Confirmed),
            ("abort", aborted, "", "", Confirmed),
            ("abort", aborted, "", other_sum, Confirmed),
            ("abort", aborted, "", starved, NotChecked),
            ("abort", aborted, assertion, "", NotConfirmed),
            ("abort", aborted, reported, "", NotConfirmed),
            ("mine", aborted, reported, "", Confirmed),
            ("deadlock", Ending::TimedOut, "", "", Confirmed),
            ("ptr", failed, "KLEE_RUN_TEST_ERROR: out of inputs\n", "", NotChecked),
        ];
        for (kind, end, stderr, log, expected) in cases {
            let evidence = Evidence { end, stderr, log, has_started: true, undefined_callee: None };
            let judged = evidence.judge(&bug(kind, 3), &[&bug("overflow", 30)]);
            assert_eq!(judged.verdict, expected, "{kind} {end} {stderr} {log}");
        }
    }
}
