//! Solvers in other processes, the cross-check, and the options that choose them.

use klee_basic::CompareOp;
use klee_expr::Terms;
use klee_expr::testing::Generator;
use klee_solver::{Backend, Interrupt, Solver, StageKind, Unknown};

use crate::{Path, compare_with, has_factors, only, options, variable};

#[test]
fn z3_and_cvc5_agree_with_boolector() {
    for backend in [Backend::z3(), Backend::cvc5()] {
        let terms = Terms::new();
        let mut config = only(&[]);
        (config.backend, config.crosscheck) = (backend, Some(Backend::Boolector));
        let mut path = Path::new(&terms, &config);
        let mut generator = Generator::new(&terms, 1, &[2, 3]).with_widths(&[1, 5, 8, 12]);
        for _ in 0..40 {
            let condition = generator.condition(2);
            if path.is_feasible(&condition) && path.is_feasible(&terms.not(&condition)) {
                path.assume(&condition);
            }
        }
        let statistics = path.solver.statistics();
        assert!(
            statistics.core_sat > 3 && statistics.core_unsat > 3,
            "{statistics:?}"
        );
    }
}

#[test]
fn a_faulty_solver_costs_one_query() {
    let cases = [
        (
            "--solver-backend=dummy",
            "the dummy solver fails every query",
        ),
        (
            "--solver-backend=smtlib:false",
            "the solver 'false' ended without an answer",
        ),
        (
            "--solver-backend=smtlib:echo unknown",
            "the solver 'echo' said: unknown",
        ),
        (
            "--solver-backend=smtlib:sh -c 'echo out of memory >&2'",
            "the solver 'sh' said: out of memory",
        ),
        (
            "--solver-backend=smtlib:echo sat",
            "the solver 'echo' gave no model that satisfies the query",
        ),
        (
            "--debug-crosscheck-core-solver=smtlib:echo unsat",
            "solver stage 'sat' says sat, and echo does not:\narray left[2]",
        ),
    ];
    let terms = &Terms::new();
    for (option, expected) in cases {
        let mut path = Path::new(terms, &options(&[option]).to_config());
        let Err(Unknown::Failed(reason)) = path.try_solve(&has_factors(terms, 251 * 65_521, 2))
        else {
            panic!("{option} should fail");
        };
        assert!(reason.starts_with(expected), "{option}: {reason}");
        let easy = path.try_solve(&compare_with(
            terms,
            &variable(terms, "x", 1),
            CompareOp::Eq,
            3,
        ));
        assert_eq!(easy.is_ok(), !option.ends_with("dummy"), "{option}");
    }
}

#[test]
fn the_check_catches_a_wrong_answer() {
    let terms = &Terms::new();
    let config = options(&[
        "--solver-backend=smtlib:echo unsat",
        "--debug-validate-solver",
    ])
    .to_config();
    let failure = Path::new(terms, &config).try_solve(&has_factors(terms, 251 * 65_521, 2));
    let reason = failure.unwrap_err().to_string();
    assert!(
        reason.starts_with("solver stage 'back end' says unsat, and Boolector does not"),
        "{reason}"
    );
}

#[test]
fn a_missing_solver_is_named_at_once() {
    let config = options(&["--solver-backend=smtlib:no-such-solver -in"]).to_config();
    let error = Solver::new(&config, Terms::new(), Interrupt::default())
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .starts_with("cannot find the solver program 'no-such-solver'")
    );
}

#[test]
fn options_choose_stages_and_back_end() {
    use StageKind::{
        Algebra, Backtracking, Cache, Diagrams, Enumeration, Guesses, Outline, Ranges, Relaxation,
        Sat, Scan, Tables, Window,
    };
    let cases = [
        ("--solver-backend=boolector", &[][..], "Boolector", 0),
        ("--solver-backend=stp", &[], "Boolector", 1),
        (
            "--debug-crosscheck-core-solver=metasmt",
            &[],
            "Boolector",
            1,
        ),
        (
            "--solver-backend=z3",
            &[
                Algebra,
                Relaxation,
                Outline,
                Window,
                Tables,
                Sat,
                Scan,
                Backtracking,
                Diagrams,
            ],
            "Z3",
            0,
        ),
        ("--use-cex-cache=false", &[Guesses], "Boolector", 0),
        ("--use-branch-cache=0", &[Cache], "Boolector", 0),
        (
            "--disable-solver-stage=enumeration,ranges",
            &[Ranges, Enumeration],
            "Boolector",
            0,
        ),
    ];
    for (option, left_out, backend, notes) in cases {
        let options = options(&[option]);
        let mut missing = StageKind::ALL.to_vec();
        missing.retain(|stage| !options.to_config().stages.contains(*stage));
        assert_eq!(missing, left_out, "{option}");
        assert_eq!(options.to_config().backend.to_string(), backend);
        assert_eq!(options.notes().len(), notes, "{option}");
    }
}
