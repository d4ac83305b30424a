//! A query that is stopped is unknown, and costs nothing else.

use std::fs;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Term, Terms};
use klee_solver::{Backend, Interrupt, Solver, SolverConfig, StageKind, Unknown};

use crate::{Path, compare_with, has_factors, only, options, variable};

/// A goal that takes any of the solvers hours: to factor a large prime.
fn hopeless(terms: &Terms) -> Term {
    has_factors(terms, (1 << 61) - 1, 4)
}

fn searching_chains() -> [SolverConfig; 3] {
    let sat = SolverConfig {
        conflict_budget: u32::MAX,
        ..only(&[StageKind::Sat])
    };
    let process = SolverConfig {
        backend: Backend::z3(),
        ..only(&[])
    };
    [sat, only(&[]), process]
}

#[test]
fn a_timeout_costs_one_query() {
    let terms = &Terms::new();
    for mut config in searching_chains() {
        config.max_query_time = Some(Duration::from_secs(2));
        let mut path = Path::new(terms, &config);
        assert_eq!(
            path.try_solve(&hopeless(terms)).err(),
            Some(Unknown::Timeout)
        );
        assert!(path.is_feasible(&has_factors(terms, 15, 1)));
        assert_eq!(path.solver.statistics().unknown, 1);
    }
}

#[test]
fn an_interrupt_stops_a_running_query() {
    let terms = &Terms::new();
    for config in searching_chains() {
        let interrupt = Interrupt::default();
        let mut path = Path::new(terms, &config);
        path.solver = Solver::new(&config, terms.clone(), interrupt.clone()).unwrap();
        thread::spawn(move || {
            thread::sleep(Duration::from_millis(100));
            interrupt.raise();
        });
        assert_eq!(
            path.try_solve(&hopeless(terms)).err(),
            Some(Unknown::Interrupted)
        );
    }
}

#[test]
fn enumeration_keeps_the_time_limit() {
    let terms = &Terms::new();
    let config = SolverConfig {
        max_query_time: Some(Duration::ZERO),
        ..only(&[StageKind::Enumeration])
    };
    let mut path = Path::new(terms, &config);
    assert_eq!(
        path.try_solve(&has_factors(terms, 251, 1)).err(),
        Some(Unknown::Timeout)
    );
    assert_eq!(path.solver.statistics().core_queries, 0);
}

#[test]
fn a_query_too_large_to_encode_in_time_times_out() {
    let terms = &Terms::new();
    let [left, right] = ["left", "right"].map(|name| variable(terms, name, 40));
    let remainder = terms.binary(BinaryOp::URem, &left, &right);
    let goal = compare_with(terms, &remainder, CompareOp::Eq, 12_345);
    for mut config in [only(&[StageKind::Sat]), only(&[])] {
        config.max_query_time = Some(Duration::from_millis(1));
        assert_eq!(
            Path::new(terms, &config).try_solve(&goal).err(),
            Some(Unknown::Timeout)
        );
    }
}

#[test]
fn a_circuit_that_would_pass_the_memory_cap_is_refused() {
    let terms = &Terms::new();
    let [left, right] = ["left", "right"].map(|name| variable(terms, name, 8));
    let chain = |op, length, operand: &Term| {
        let step =
            |total, _| terms.binary(op, &terms.binary(BinaryOp::Xor, &total, &left), operand);
        (0..length).fold(right.clone(), step)
    };
    let byte = terms.resize(&terms.extract(&right, 0, 8), 64, false);
    let nibble = terms.binary(BinaryOp::LShr, &right, &terms.word(64, 60));
    let choice = |total, at| terms.select(&terms.extract(&left, at, 1), &total, &right);
    // The estimate for each, in whole megabytes.
    let cases = [
        (chain(BinaryOp::Mul, 1, &right), 4),
        (chain(BinaryOp::Mul, 4, &byte), 2),
        (chain(BinaryOp::Mul, 8, &nibble), 2),
        (chain(BinaryOp::Mul, 8, &terms.word(64, 0x1111)), 2),
        (chain(BinaryOp::Add, 16, &right), 2),
        ((0..40).fold(left.clone(), choice), 1),
    ];
    for (term, megabytes) in cases {
        // Easy, so that the search that follows an admission is short.
        let goal = terms.or(
            &terms.compare(CompareOp::Eq, &term, &terms.word(64, 1)),
            &terms.extract(&left, 63, 1),
        );
        for limit in [megabytes - 1, megabytes] {
            let config = SolverConfig {
                max_query_megabytes: Some(limit),
                max_query_time: Some(Duration::from_millis(1)),
                ..only(&[])
            };
            let outcome = Path::new(terms, &config).try_solve(&goal);
            let is_refused = matches!(outcome, Err(Unknown::Failed(_)));
            assert_eq!(is_refused, limit < megabytes, "{limit} MB: {term}");
        }
    }
}

#[test]
fn a_flag_that_is_already_raised_stops_even_an_easy_query() {
    let (terms, config) = (&Terms::new(), SolverConfig::default());
    let mut path = Path::new(terms, &config);
    let interrupt = Interrupt::from_flag(Arc::new(true.into()));
    path.solver = Solver::new(&config, terms.clone(), interrupt).unwrap();
    let goal = compare_with(terms, &variable(terms, "x", 1), CompareOp::Eq, 1);
    assert_eq!(path.try_solve(&goal).err(), Some(Unknown::Interrupted));
}

#[test]
fn a_solver_process_that_times_out_is_ended() {
    let (terms, record) = (&Terms::new(), tempfile::NamedTempFile::new().unwrap());
    let script = format!("echo $$ > {}; exec sleep 600", record.path().display());
    let backend = format!("--solver-backend=smtlib:sh -c '{script}'");
    let config = options(&[&backend, "--max-solver-time=1s"]).to_config();
    let outcome = Path::new(terms, &config).try_solve(&hopeless(terms));
    assert_eq!(outcome.err(), Some(Unknown::Timeout));
    // Empty only if it was ended before it began.
    let process = fs::read_to_string(record.path()).unwrap();
    assert!(process.is_empty() || !fs::exists(format!("/proc/{}", process.trim())).unwrap());
}
