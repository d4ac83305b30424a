//! The audit of a log: what it checks, and what it calls a fault.

use klee_basic::CompareOp::{Eq, Ugt, Ult};
use klee_expr::Terms;
use klee_solver::{Audit, Quotas, SolverConfig, StageKind};

use crate::{compare_with, variable};

#[test]
fn every_stage_is_asked_and_a_wrong_record_or_an_empty_path_is_a_fault() {
    let terms = &Terms::new();
    let quotas = Quotas {
        boolector: 100,
        second: 0,
    };
    let mut audit = Audit::new(&SolverConfig::default(), terms.clone(), quotas).unwrap();
    let [number, other] = ["a", "b"].map(|name| variable(terms, name, 4));
    let is = |op, value| compare_with(terms, &number, op, value);
    let unconnected = compare_with(terms, &other, Ugt, 1);
    let queries = [
        (vec![is(Ult, 5)], is(Eq, 9), false, 0),
        (vec![is(Ult, 5), unconnected], is(Eq, 9), false, 0),
        (vec![is(Ult, 5)], is(Eq, 3), false, 1),
        (vec![is(Ult, 5), is(Ugt, 9)], is(Eq, 3), false, 1),
        (vec![is(Ult, 5)], is(Ult, 7), true, 0),
        (vec![], terms.boolean(false), false, 0),
    ];
    for (constraints, goal, recorded, faults) in queries {
        let found = audit.check(&constraints, &goal, Some(recorded));
        assert_eq!(found.len(), faults, "{goal}: {found:?}");
    }
    let coverage = audit.coverage();
    assert_eq!(
        [
            coverage.queries,
            coverage.checked_queries,
            coverage.staged_queries
        ],
        [6, 6, 3]
    );
    assert_eq!([coverage.questions, coverage.checked_questions], [5, 5]);
    for stage in &StageKind::ALL[..StageKind::ALL.len() - 1] {
        let score = audit
            .scores()
            .find(|score| score.name == stage.name())
            .unwrap();
        assert_eq!(score.sat + score.unsat + score.passed, 3, "{score:?}");
    }
}
