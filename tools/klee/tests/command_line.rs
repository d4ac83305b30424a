//! What `klee` answers before it loads a program. `test-suite/programs/command-line/` has the rest.

use std::process::Command;

/// The exit status, standard output and standard error.
fn klee(line: &str) -> (Option<i32>, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_klee"))
        .args(line.split_whitespace())
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code(),
        text(output.stdout),
        text(output.stderr),
    )
}

#[test]
fn help_opens_with_a_few_options_for_newcomers() {
    let (status, help, _) = klee("--help");
    let first_topic = help
        .split("\n\n")
        .find(|part| part.contains("\n  --"))
        .unwrap();
    assert_eq!(status, Some(0));
    assert!(first_topic.starts_with("Start here:"), "{first_topic}");
    assert!(first_topic.contains("--max-time=TIME"), "{first_topic}");
    assert!(first_topic.matches("\n  --").count() < 10, "{first_topic}");
}

#[test]
fn bad_usage_gets_one_line_and_status_one() {
    #[rustfmt::skip]
    let cases = [
        ("--x", "klee: Unknown command line argument '--x'.  Try: 'klee --help'"),
        ("--libc=x", "klee: for the --libc option: Cannot find option named 'x'!"),
        ("--max-forks=-1", "klee: for the --max-forks option: '-1' value invalid for uint argument!"),
        ("--kdalloc-heap-start-address=1", "klee: for the --kdalloc-heap-start-address option: '1' is not page aligned!"),
        ("--max-time=5m", "KLEE: ERROR: Illegal number format: 5m"),
        ("--watchdog", "KLEE: ERROR: --watchdog used without --max-time"),
        ("--entry-point=", "KLEE: ERROR: entry-point cannot be empty"),
        ("--env-file=absent", "KLEE: ERROR: Error opening --env-file: absent: No such file or directory"),
        ("--stats-write-after-instructions=1", "KLEE: ERROR: --stats-write-after-instructions needs --stats-write-interval=0"),
    ];
    for (line, message) in cases {
        let expected = (Some(1), String::new(), format!("{message}\n"));
        assert_eq!(klee(line), expected, "{line}");
    }
}
