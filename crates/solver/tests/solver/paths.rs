//! `Constraints`, on short paths and on very long ones.

use klee_basic::CompareOp::{Eq, Ne, Ugt, Ule, Ult};
use klee_expr::{Model, Terms};
use klee_solver::{Constraints, SolverConfig};

use crate::{Path, compare_with, variable};

#[test]
fn conjunctions_are_split_and_repeats_dropped() {
    let terms = &Terms::new();
    let [first, second, third, other] =
        ["a", "b", "c", "d"].map(|name| compare_with(terms, &variable(terms, name, 4), Ult, 10));
    let mut constraints = Constraints::default();
    constraints.add(
        terms,
        terms.and(&first, &terms.not(&terms.or(&second, &third))),
    );
    constraints.add(terms, first.clone());
    constraints.add(terms, terms.boolean(true));
    let mut added = constraints.to_vec();
    added.retain(|term| *term != first);
    assert_eq!((constraints.len(), added.len()), (3, 2));
    let answers = [first, second, terms.not(&third), other]
        .map(|term| constraints.implies_syntactically(&term));
    assert_eq!(answers, [Some(true), Some(false), Some(true), None]);
}

#[test]
fn a_clone_keeps_its_own_constraints_in_order() {
    let terms = &Terms::new();
    let input = terms.input("x", 5000);
    let condition =
        |number: u32| compare_with(terms, &terms.read_at(&input, number * 37 % 5000), Eq, 1);
    let mut constraints = Constraints::default();
    let mut clones = Vec::new();
    for number in 0..200 {
        clones.push(constraints.clone());
        constraints.add(terms, condition(number));
    }
    for (length, clone) in (0..).zip(clones) {
        assert_eq!(
            clone.to_vec(),
            (0..length).map(condition).collect::<Vec<_>>()
        );
        for number in 0..200 {
            assert_eq!(
                clone.implies_syntactically(&condition(number)),
                (number < length).then_some(true)
            );
        }
    }
}

#[test]
fn a_changed_model_is_checked_against_filed_and_recent_constraints() {
    let terms = &Terms::new();
    let input = terms.input("x", 101);
    let byte = |index| terms.read_at(&input, index);
    let mut constraints = Constraints::default();
    for index in 0..100 {
        constraints.add(terms, compare_with(terms, &byte(index), Ult, 10));
    }
    constraints.add(terms, terms.compare(Ule, &byte(0), &byte(100)));
    let base = Model::default();
    let holds_with = |changes: &[(u32, u8)]| {
        let mut model = base.clone();
        for (index, value) in changes {
            model.set_byte(&input, *index, *value);
        }
        constraints.still_hold(&base, &model)
    };
    for index in 1..100 {
        assert!(holds_with(&[(index, 9)]) && !holds_with(&[(index, 10)]));
    }
    assert!(!holds_with(&[(0, 5)]));
    assert!(holds_with(&[(0, 5), (100, 200)]));
}

/// Anything quadratic would take hours here, and a recursive drop would overflow the stack.
#[test]
fn long_paths_never_reach_the_core() {
    const LENGTH: u32 = 100_000;
    let terms = &Terms::new();
    let input = terms.input("x", LENGTH + 1);
    let byte = |index| terms.read_at(&input, index);
    let bound = variable(terms, "n", 4);
    let shapes: [&dyn Fn(u32) -> _; 4] = [
        &|step| compare_with(terms, &byte(step), Ugt, 100),
        &|step| compare_with(terms, &bound, Ugt, step.into()),
        &|step| compare_with(terms, &bound, Ne, step.into()),
        &|step| terms.compare(Ne, &byte(step), &byte(step + 1)),
    ];
    for shape in shapes {
        let mut path = Path::new(terms, &SolverConfig::default());
        for step in 0..LENGTH {
            path.assume(&shape(step));
        }
        assert!(path.model.holds_all(&path.constraints.to_vec()));
        assert!(!path.is_feasible(&terms.not(&shape(17))));
        assert_eq!(path.solver.statistics().core_queries, 0);
    }
}

#[test]
fn a_symbolic_index_connects_the_bytes_that_it_can_reach() {
    let terms = &Terms::new();
    let input = terms.input("x", 300);
    let mut path = Path::new(terms, &SolverConfig::default());
    for index in 0..300 {
        path.assume(&compare_with(
            terms,
            &terms.read_at(&input, index),
            Ule,
            (index / 2).into(),
        ));
    }
    let read = terms.read(&input, &terms.resize(&variable(terms, "i", 1), 32, false));
    assert!(!path.is_feasible(&compare_with(terms, &read, Ugt, 127)));
    path.assume(&compare_with(terms, &read, Eq, 127));
    path.assume(&compare_with(terms, &terms.read_at(&input, 254), Eq, 0));
    assert!(!path.is_feasible(&compare_with(terms, &terms.read_at(&input, 255), Eq, 0)));
}
