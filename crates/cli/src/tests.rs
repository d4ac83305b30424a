//! Each convention, shown on a small tool.

use std::fs;
use std::time::Duration;

use clap::{Parser, ValueEnum};

use super::*;

/// Explores.
#[derive(Debug, PartialEq, Parser)]
#[command(name = "tool", args = no_effect(&[NoEffect::Flag("old"), NoEffect::Number("size")]))]
struct Tool {
    #[arg(value_name = "FILE")]
    file: Option<String>,
    #[arg(trailing_var_arg = true)]
    arguments: Vec<String>,
    #[arg(long)]
    fast: bool,
    /// Checks.
    #[arg(long, default_value_t = true, help_heading = FIRST_TOPIC)]
    check: bool,
    #[arg(long, hide = true)]
    strict: Option<bool>,
    #[arg(long, default_value_t = 0)]
    depth: u32,
    #[arg(long)]
    offset: Option<i64>,
    #[arg(long, default_value = "0")]
    time: TimeSpan,
    #[arg(long)]
    search: Vec<Search>,
}

#[derive(Clone, Debug, PartialEq, ValueEnum)]
enum Search {
    Dfs,
    Bfs,
}

#[derive(Debug, Parser)]
#[command(name = "tool")]
struct OneFile {
    file: Option<String>,
    #[arg(long)]
    fast: bool,
}

fn parse_line<Options: Parser>(line: &str) -> Result<Parsed<Options>, EarlyExit> {
    try_parse_from(["tool"].into_iter().chain(line.split_whitespace()))
}

fn tool(line: &str) -> Tool {
    parse_line(line).expect(line).options
}

#[test]
fn spellings_agree() {
    let cases = [
        ("-fast", "--fast=TRUE"),
        ("--fast=0 --check", ""),
        ("--fast --fast=false", ""),
        ("-depth 0x1f", "--depth=31"),
        ("--depth=0b11", "--depth=3"),
        ("--depth=017", "--depth=0o17"),
        ("--depth=017", "--depth=15"),
        ("--depth=1 --depth=2", "--depth=2"),
        ("--offset -0x10", "--offset=-16"),
        ("--time=1min30s", "--time 90"),
        ("--time=", ""),
        ("-- a", "a"),
    ];
    for (line, same) in cases {
        assert_eq!(tool(line), tool(same), "{line}");
    }
}

#[test]
fn values_arrive() {
    let given = tool("--fast --check=0 --strict --time=.5 --search=dfs -search bfs");
    assert!(given.fast && !given.check);
    assert_eq!(given.strict, Some(true));
    assert_eq!(given.time.limit(), Some(Duration::from_millis(500)));
    assert_eq!(given.search, [Search::Dfs, Search::Bfs]);
    let unset = tool("");
    assert!(!unset.fast && unset.check);
    assert_eq!((unset.strict, unset.time.limit()), (None, None));
}

#[test]
fn words_after_the_file_belong_to_the_program() {
    let given = tool("--fast false --help -- --depth=1");
    assert_eq!(given.file.as_deref(), Some("false"));
    assert_eq!(given.arguments, ["--help", "--", "--depth=1"]);
    assert_eq!(tool("- -- x").arguments, ["--", "x"]);
    assert_eq!(tool("-- --fast").file.as_deref(), Some("--fast"));
}

#[test]
fn options_may_follow_the_file_of_a_tool_without_arguments() {
    assert!(parse_line::<OneFile>("a --fast").unwrap().options.fast);
    let expected = "tool: Too many positional arguments specified! 'b' is one too many.\n";
    assert_eq!(
        parse_line::<OneFile>("a b").unwrap_err(),
        EarlyExit::BadUsage(expected.to_owned())
    );
}

#[test]
fn mistakes_are_named() {
    let cases = [
        (
            "--x",
            "tool: Unknown command line argument '--x'.  Try: 'tool --help'",
        ),
        ("-serch=dfs", "tool: Did you mean '--search'?"),
        ("--depth", "tool: for the --depth option: requires a value!"),
        (
            "--depth=-1",
            "--depth option: '-1' value invalid for uint argument!",
        ),
        ("--depth=0x100000000", "value invalid for uint argument!"),
        (
            "--size=x",
            "--size option: 'x' value invalid for uint argument!",
        ),
        (
            "--search=dfs,bfs",
            "--search option: Cannot find option named 'dfs,bfs'!",
        ),
        (
            "--fast=yes",
            "'yes' is invalid value for boolean argument! Try 0 or 1",
        ),
        ("--time=5m", "KLEE: ERROR: Illegal number format: 5m"),
    ];
    for (line, expected) in cases {
        match parse_line::<Tool>(line) {
            Err(EarlyExit::BadUsage(text)) => {
                assert!(text.trim_end().ends_with(expected), "{text}")
            }
            other => panic!("{line}: {other:?}"),
        }
    }
}

#[test]
fn an_option_without_effect_is_noted_once() {
    let parsed = parse_line::<Tool>("--old --old=0 file").unwrap();
    assert_eq!(parsed.notes, ["--old has no effect in this engine"]);
}

#[test]
fn response_files_are_expanded() {
    let directory = tempfile::tempdir().unwrap();
    let word = |name| format!("@{}", directory.path().join(name).display());
    let write = |name, content: String| fs::write(directory.path().join(name), content).unwrap();
    write("outer", format!("\u{feff}--fast\r\n{}\r\n", word("inner")));
    write("inner", "file 'two words'".to_owned());
    write("loop", word("loop"));
    let given = tool(&format!("{} @absent", word("outer")));
    assert!(given.fast);
    assert_eq!(given.arguments, ["two words", "@absent"]);
    assert!(matches!(
        parse_line::<Tool>(&word("loop")),
        Err(EarlyExit::BadUsage(text)) if text.ends_with("it includes itself\n")
    ));
}

#[test]
fn help_starts_with_the_first_topic_and_hides_the_rare() {
    let text = |line| match parse_line::<Tool>(line) {
        Err(EarlyExit::Information(text)) => text,
        other => panic!("{line}: {other:?}"),
    };
    let help = text("-h");
    assert!(help.find("Checks. On by default.").unwrap() < help.find("--fast").unwrap());
    assert!(!help.contains("--strict"));
    assert!(text("--help-hidden").contains("--strict"));
    assert!(text("--help-list").contains("--size=N"));
    assert!(text("-version").starts_with("KLEE 3.2 "));
}

#[test]
fn a_time_span_is_written_as_it_is_read() {
    for text in ["0", "2h", "90min", "61s", "1500ms", "7us", "1001ns"] {
        assert_eq!(text.parse::<TimeSpan>().unwrap().to_string(), text);
    }
}
