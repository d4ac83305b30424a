//! The query logs.

use std::fs::{self, File};
use std::io;

use flate2::read::MultiGzDecoder;
use klee_basic::CompareOp;
use klee_expr::Terms;
use klee_solver::{Interrupt, Solver};
use tempfile::TempDir;

use crate::{Path, compare_with, has_factors, options, variable};

/// Two solvers of one configuration each take a trivial query and one that needs a search.
fn logged_run(words: &[&str]) -> TempDir {
    let directory = TempDir::new().unwrap();
    let mut config = options(words).to_config();
    config.logs.directory = directory.path().into();
    let terms = &Terms::new();
    for mut path in [Path::new(terms, &config), Path::new(terms, &config.clone())] {
        path.solver.set_instruction_count(12);
        path.assume(&compare_with(
            terms,
            &variable(terms, "x", 1),
            CompareOp::Eq,
            3,
        ));
        path.try_solve(&has_factors(terms, 251, 2)).ok();
    }
    directory
}

fn read(directory: &TempDir, name: &str) -> String {
    fs::read_to_string(directory.path().join(name)).unwrap()
}

/// The comments, without the times in them.
fn comments(log: &str) -> Vec<&str> {
    let comments = log.lines().filter_map(|line| line.strip_prefix(['#', ';']));
    comments
        .map(|line| line.split(" -- Elapsed").next().unwrap().trim())
        .collect()
}

#[test]
fn records_are_numbered_across_solvers() {
    for early in [
        "--log-partial-queries-early=0",
        "--log-partial-queries-early",
    ] {
        let directory = logged_run(&[
            "--use-query-log=all:kquery,solver:kquery,solver:smt2",
            early,
        ]);
        let all = read(&directory, "all-queries.kquery");
        let start = "# Query 0 -- Type: Truth, Instructions: 12\narray x[1] : w32 -> w8 = symbolic\n(query []";
        assert!(all.starts_with(start), "{all}");
        assert_eq!(comments(&all)[1..3], ["OK", "Is Valid: false"]);
        assert_eq!(
            comments(&all)[9],
            "Query 3 -- Type: Truth, Instructions: 12"
        );
        for name in ["solver-queries.kquery", "solver-queries.smt2"] {
            let core = read(&directory, name);
            assert_eq!(
                comments(&core)[3..],
                [
                    "Query 1 -- Type: Truth, Instructions: 12",
                    "OK",
                    "Is Valid: true"
                ]
            );
            assert!(
                core.contains("left") && !core.contains(" x"),
                "only the group: {core}"
            );
        }
    }
}

#[test]
fn a_compressed_log_holds_the_same() {
    let plain = logged_run(&["--use-query-log=all:smt2"]);
    let compressed = logged_run(&["--use-query-log=all:smt2", "--compress-query-log"]);
    let file = File::open(compressed.path().join("all-queries.smt2.gz")).unwrap();
    let text = io::read_to_string(MultiGzDecoder::new(file)).unwrap();
    assert_eq!(comments(&text), comments(&read(&plain, "all-queries.smt2")));
    assert_eq!(text.matches("(check-sat)").count(), 4);
}

#[test]
fn a_minimum_time_leaves_only_timeouts() {
    let words = [
        "--use-query-log=all:kquery",
        "--min-query-time-to-log=1h",
        "--max-solver-time=1ns",
    ];
    let log = read(&logged_run(&words), "all-queries.kquery");
    assert_eq!(
        comments(&log)[1..3],
        ["FAIL", "Failure reason: SOLVER TIMEOUT"]
    );
    assert_eq!(comments(&log).len(), 6);
    let without_timeouts = logged_run(&[&words[..], &["--log-timed-out-queries=0"]].concat());
    assert_eq!(read(&without_timeouts, "all-queries.kquery"), "");
}

#[test]
fn scripts_for_a_process_can_be_dumped() {
    let directory = TempDir::new().unwrap();
    let dump = format!(
        "--debug-z3-dump-queries={}",
        directory.path().join("dump").display()
    );
    logged_run(&["--solver-backend=z3", &dump]);
    assert_eq!(read(&directory, "dump").matches("(check-sat)").count(), 2);
}

#[test]
fn the_options_choose_the_logs_and_their_style() {
    let words = [
        "--use-query-log=all:kquery,solver:smt2",
        "--pc-all-widths",
        "--smtlib-display-constants=hex",
    ];
    let directory = logged_run(&words);
    assert!(read(&directory, "all-queries.kquery").contains("(Eq w1 3"));
    assert!(read(&directory, "solver-queries.smt2").contains("#x00000000"));
    let mut logs = options(&words).to_config().logs;
    logs.directory = "out".into();
    let expected = [
        "Logging all queries in .kquery format to out/all-queries.kquery",
        "Logging queries that reach solver in .smt2 format to out/solver-queries.smt2",
    ];
    assert_eq!(logs.announcements(), expected);
}

#[test]
fn an_unwritable_log_is_reported() {
    let directory = TempDir::new().unwrap();
    let mut config = options(&["--use-query-log=all:kquery"]).to_config();
    config.logs.directory = directory.path().join("missing");
    let error = Solver::new(&config, Terms::new(), Interrupt::default())
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .contains("missing/all-queries.kquery: No such file"),
        "{error}"
    );
}
