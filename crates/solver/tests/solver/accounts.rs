//! What a solver counts, and what it remembers from one query to the next.

use std::time::Duration;

use klee_basic::CompareOp::{Eq, Ugt, Ult};
use klee_expr::Terms;
use klee_solver::{Answer, Backend, Effort, SolverConfig, SolverStatistics, StageKind};

use crate::{Path, compare_with, has_factors, only, variable};

fn counts(statistics: &SolverStatistics) -> [u64; 7] {
    let SolverStatistics {
        queries,
        unknown,
        core_queries,
        core_sat,
        core_unsat,
        ..
    } = *statistics;
    let sets = statistics.stage(StageKind::ByteSets);
    [
        queries,
        unknown,
        core_queries,
        core_sat,
        core_unsat,
        sets.hits,
        sets.misses,
    ]
}

#[test]
fn each_query_is_counted_by_its_outcome_and_workers_add_up() {
    let terms = &Terms::new();
    let z3 = SolverConfig {
        backend: Backend::z3(),
        ..only(&[StageKind::ByteSets])
    };
    for config in [
        only(&[StageKind::ByteSets, StageKind::Sat]),
        only(&[StageKind::ByteSets]),
        z3,
    ] {
        let mut path = Path::new(terms, &config);
        assert!(path.is_feasible(&compare_with(terms, &variable(terms, "x", 1), Eq, 1)));
        let answers =
            [15, 21, 251].map(|product| path.is_feasible(&has_factors(terms, product, 1)));
        assert_eq!(answers, [true, true, false]);
        let own = path.solver.statistics();
        assert_eq!(counts(&own), [4, 0, 3, 2, 1, 1, 3]);
        assert!((10..100).contains(&own.core_constructs), "{own:?}");

        let mut total = SolverStatistics {
            unknown: 5,
            ..SolverStatistics::default()
        };
        (0..3).for_each(|_| {
            total += &SolverStatistics {
                unknown: 1,
                ..own.clone()
            }
        });
        assert_eq!(counts(&total), [12, 8, 9, 6, 3, 3, 9]);
        assert_eq!(total.core_constructs, 3 * own.core_constructs);
        let times =
            |it: &SolverStatistics| [it.time, it.core_time, it.stage(StageKind::ByteSets).time];
        assert_eq!(times(&total), times(&own).map(|time: Duration| 3 * time));
    }
}

#[test]
fn a_postponed_query_is_answered_with_more_effort_and_costs_more_work() {
    let terms = &Terms::new();
    let config = SolverConfig {
        conflict_budget: 64,
        ..only(&[StageKind::Sat])
    };
    let mut path = Path::new(terms, &config);
    let prime = has_factors(terms, 1_000_003, 2);
    let (mut effort, mut works) = (Effort::Minimal, Vec::new());
    while (path
        .solver
        .satisfy_within(&path.constraints, &path.model, &prime, effort))
    .is_none()
    {
        assert!(effort.next() > effort);
        effort = effort.next();
        works.push(path.solver.work());
    }
    assert_eq!(effort, Effort::Full);
    assert!(
        works.len() == 4 && works.is_sorted_by(|a, b| a < b),
        "{works:?}"
    );
    let statistics = path.solver.statistics();
    assert_eq!((statistics.queries, statistics.core_queries), (1, 4));
}

#[test]
fn lists_of_constraints_that_start_alike_are_solved_once_until_a_restart() {
    let terms = &Terms::new();
    let config = only(&[]);
    let mut solver = Path::new(terms, &config).solver;
    let [first, second] = ["a", "b"].map(|name| variable(terms, name, 4));
    let constraints = [
        compare_with(terms, &first, Ugt, 5),
        compare_with(terms, &second, Ugt, 5),
        compare_with(terms, &variable(terms, "c", 4), Eq, 7),
    ];
    let possible = compare_with(terms, &first, Ugt, 0);
    let impossible = compare_with(terms, &second, Ult, 3);
    // The length of the list, the goal, and the queries that it takes.
    let steps = [
        (1, &possible, 1),
        (2, &impossible, 2),
        (3, &possible, 1),
        (3, &possible, 0),
    ];
    for _ in 0..2 {
        for (length, goal, queries) in steps {
            let before = solver.statistics().queries;
            match solver.satisfy_all(&constraints[..length], goal) {
                Answer::Sat(model) => {
                    assert!(model.holds_all(constraints[..length].iter().chain([goal])))
                }
                answer => assert!(matches!(answer, Answer::Unsat) && *goal == impossible),
            }
            assert_eq!(
                solver.statistics().queries - before,
                queries,
                "{length}: {goal}"
            );
        }
        solver.restart(&config).unwrap();
    }
}

#[test]
fn a_restart_empties_the_cache() {
    let (terms, config) = (&Terms::new(), only(&[StageKind::Cache]));
    let mut path = Path::new(terms, &config);
    for round in 1..=2 {
        (0..2).for_each(|_| assert!(path.is_feasible(&has_factors(terms, 15, 1))));
        assert_eq!(path.hits(StageKind::Cache), round);
        path.solver.restart(&config).unwrap();
    }
}
