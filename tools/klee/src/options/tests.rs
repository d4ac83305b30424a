//! From command lines to configurations.

use std::fs;
use std::path::Path;
use std::time::Duration;

use klee_core::config::{Cadence, Libc, ProgressStyle, Semantics, TraceDetail};

use super::misplaced::KLEE_OPTIONS;
use super::*;

/// In `docs/options.md`, what follows this line is generated.
const GENERATED_MARK: &str = "<!-- `just docs` writes the rest of this page. -->\n";

fn try_config(line: &str, environment: &[(&str, &str)]) -> Result<Config, OptionError> {
    let words = ["klee"].into_iter().chain(line.split_whitespace());
    let parsed = cli::try_parse_from::<Options>(words).expect(line);
    let environment: Vec<_> = environment
        .iter()
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    parsed.options.to_config(&[], &environment)
}

fn config(line: &str) -> Config {
    try_config(line, &[]).expect(line)
}

/// Configurations have no `==`, but print all that they hold.
fn shown(value: &impl std::fmt::Debug) -> String {
    format!("{value:#?}")
}

#[test]
fn no_options_give_the_default_configuration() {
    let mut expected = Config::default();
    expected.process.arguments = vec!["-".into()];
    // Only the tool has a command line to save and a terminal to show progress on.
    expected.checkpoints.command = vec!["--compat=false".into()];
    expected.output.progress = ProgressStyle::Auto;
    assert_eq!(shown(&config("")), shown(&expected));
}

#[test]
fn no_options_give_the_default_request() {
    let options = cli::try_parse_from::<Options>(["klee"]).unwrap().options;
    let mut expected = Request::default();
    expected.sources.are_sanitized = true;
    assert_eq!(shown(&options.to_request(&[]).unwrap()), shown(&expected));
}

#[test]
fn every_option_of_klee_acts_or_says_that_it_does_not() {
    let options: Vec<_> = KLEE_OPTIONS.split_whitespace().collect();
    assert_eq!(options.len(), 165);
    // Some options act only together with one of these.
    let base = "--use-batching-search --write-xml-tests";
    let companions = ["", base, "--compat", "--solver-backend=dummy"];
    for option in options {
        let parsed = cli::try_parse_from::<Options>(["klee", option]).expect(option);
        let outcome = |line: &str| shown(&try_config(line, &[]));
        let acts = companions
            .iter()
            .any(|line| outcome(line) != outcome(&format!("{line} {option}")));
        assert_eq!(acts, parsed.notes.is_empty(), "{option}");
    }
}

#[test]
fn compat_comes_from_the_option_or_the_environment() {
    let cases = [
        ("--compat", "", true),
        ("", "1", true),
        ("", "0", false),
        ("", "", false),
        ("--compat=false", "1", false),
    ];
    for (line, variable, compat) in cases {
        let config = try_config(line, &[("KLEE_COMPAT", variable)]).unwrap();
        let (semantics, libc) = match compat {
            true => (Semantics::compatible(), Libc::None),
            false => (Semantics::default(), Libc::OnDemand),
        };
        assert_eq!(shown(&config.semantics), shown(&semantics), "{line}");
        assert_eq!(config.libraries.libc, libc, "{line}");
    }
    assert!(try_config("", &[("KLEE_COMPAT", "maybe")]).is_err());
}

#[test]
fn a_difference_can_be_chosen_against_compat() {
    assert!(
        config("--symbolic-floats --compat")
            .semantics
            .symbolic_floats
    );
    assert!(!config("--symbolic-floats=0").semantics.symbolic_floats);
}

#[test]
fn zero_turns_every_limit_off_but_that_on_forks() {
    let limits = config("--max-stack-frames=0 --max-memory=0 --max-forks=0").limits;
    assert_eq!((limits.stack_frames, limits.memory_megabytes), (None, None));
    assert_eq!(limits.forks, Some(0));
    let limits = config("--max-time=1min --watchdog").limits;
    assert_eq!(limits.time, Some(Duration::from_secs(60)));
}

#[test]
fn options_combine() {
    let config = config(
        "--stats-write-interval=0 --stats-write-after-instructions=7 \
        --debug-print-instructions=all:file,src:stderr --debug-print-instructions=compact:file",
    );
    assert_eq!(config.statistics.stats, Some(Cadence::Instructions(7)));
    assert_eq!(config.debug.trace_to_file, Some(TraceDetail::All));
    assert_eq!(config.debug.trace_to_stderr, Some(TraceDetail::Source));
}

#[test]
fn the_program_gets_its_arguments_and_environment() {
    let process = try_config("a.bc --help x", &[("A", "1")]).unwrap().process;
    assert_eq!(process.arguments, ["a.bc", "--help", "x"]);
    assert_eq!(process.environment, ["A=1"]);

    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "\u{feff}B=2\r\n\r\n  C=3 4 ").unwrap();
    let line = format!("--env-file={}", file.path().display());
    let process = try_config(&line, &[("A", "1")]).unwrap().process;
    assert_eq!(process.environment, ["B=2", "C=3 4"]);
}

#[test]
fn the_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/options.md");
    let page = fs::read_to_string(&path).unwrap();
    let (introduction, _) = page.split_once(GENERATED_MARK).unwrap();
    let reference = cli::reference(&cli::command::<Options>());
    let current = format!("{introduction}{GENERATED_MARK}{reference}");
    if std::env::var_os("KLEE_UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(page == current, "docs/options.md is stale: run `just docs`");
    }
}
