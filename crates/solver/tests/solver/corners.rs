//! Operands at the ends of their ranges, which random queries seldom have.

use klee_basic::CompareOp::{Eq, Ne, Slt, Ugt, Ult};
use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Term, Terms};
use klee_solver::{SolverConfig, StageKind};

use crate::{Path, compare_with, only, variable};

const EVALUATING: [StageKind; 3] = [StageKind::ByteSets, StageKind::Sat, StageKind::Backend];

/// Requires that the stage gives `term` the value that evaluation does, for each value of the input `x`.
fn check_every_value(path: &mut Path, term: &Term) {
    let terms = path.terms.clone();
    let low_byte = terms.resize(term, 8, false);
    let mut model = path.model.clone();
    let value_at = |value| {
        model.set_byte(&terms.input("x", 1), 0, value);
        model.evaluate(&low_byte).low_u64() as u8
    };
    let table = terms.constant_array(&(0..=u8::MAX).map(value_at).collect::<Vec<_>>());
    let expected = terms.read(&table, &terms.resize(&variable(&terms, "x", 1), 32, false));
    assert!(
        !path.is_feasible(&terms.compare(Ne, &low_byte, &expected)),
        "{term}"
    );
}

#[test]
fn comparisons_are_right_at_every_width() {
    let terms = &Terms::new().verbatim();
    let byte = variable(terms, "x", 1);
    for stage in EVALUATING {
        let mut path = Path::new(terms, &only(&[stage]));
        for width in [4, 63, 64] {
            let [left, right] = [0, 4].map(|at| {
                let nibble = terms.resize(&terms.extract(&byte, at, 4), width, false);
                terms.binary(
                    BinaryOp::Shl,
                    &nibble,
                    &terms.word(width, (width - 4).into()),
                )
            });
            for op in CompareOp::ALL {
                check_every_value(&mut path, &terms.compare(op, &left, &right));
            }
        }
        assert_eq!(path.hits(stage), 30, "{stage:?}");
    }
}

#[test]
fn division_by_a_constant_is_right_for_large_and_negative_operands() {
    let terms = &Terms::new().verbatim();
    let mut path = Path::new(terms, &only(&[StageKind::ByteSets]));
    for width in [32, 64] {
        let small = terms.resize(&variable(terms, "x", 1), width, false);
        let large = terms.binary(
            BinaryOp::Shl,
            &small,
            &terms.word(width, (width - 9).into()),
        );
        let even = terms.binary(BinaryOp::Shl, &terms.not(&small), &terms.word(width, 1));
        for dividend in [terms.not(&small), even, large, small] {
            for op in [
                BinaryOp::UDiv,
                BinaryOp::URem,
                BinaryOp::SDiv,
                BinaryOp::SRem,
            ] {
                for divisor in [6, 7, (1 << (width - 1)) + 3] {
                    let result = terms.binary(op, &dividend, &terms.word(width, divisor));
                    check_every_value(&mut path, &result);
                }
            }
        }
    }
    assert_eq!(path.solver.statistics().core_queries, 0);
}

#[test]
fn a_write_past_the_end_of_an_array_is_never_read() {
    let terms = &Terms::new().verbatim();
    let index = terms.resize(&variable(terms, "x", 1), 32, false);
    let table = terms.constant_array(&[3, 1, 4, 1, 5]);
    let written = [4, 5].iter().fold(table, |array, at| {
        terms.write(&array, &terms.word(32, *at), &terms.word(8, 9))
    });
    for stage in EVALUATING {
        let mut path = Path::new(terms, &only(&[stage]));
        for count in [5, 6, 200] {
            let index = terms.binary(BinaryOp::URem, &index, &terms.word(32, count));
            check_every_value(&mut path, &terms.read(&written, &index));
        }
    }
}

#[test]
fn a_symbolic_index_sees_the_bytes_that_a_guess_leaves_alone() {
    let terms = &Terms::new();
    let (input, index) = (terms.input("text", 3), variable(terms, "x", 1));
    let mut path = Path::new(terms, &only(&[StageKind::Guesses]));
    path.model.set_bytes(&input, &[7, 8, 9]);
    let read = terms.read(&input, &terms.resize(&index, 32, false));
    let is_later = compare_with(terms, &index, Ugt, 0);
    for value in [0, 9] {
        assert!(path.is_feasible(&terms.and(&is_later, &compare_with(terms, &read, Eq, value))));
    }
    assert_eq!(path.hits(StageKind::Guesses), 2);
}

#[test]
fn no_value_lies_beyond_the_end_of_a_type_or_between_two_copies_of_a_byte() {
    let terms = &Terms::new().verbatim();
    let (number, byte) = (variable(terms, "n", 2), variable(terms, "x", 1));
    let constant = |value| terms.word(16, value);
    let goals = [
        terms.compare(Ult, &constant(0xffff), &number),
        terms.compare(Ult, &number, &constant(0)),
        terms.compare(Slt, &constant(0x7fff), &number),
        terms.compare(Slt, &number, &constant(0x8000)),
        terms.compare(Eq, &constant(0x0102), &terms.concat(&byte, &byte)),
    ];
    let mut path = Path::new(terms, &only(&[StageKind::Ranges]));
    for goal in goals {
        assert!(!path.is_feasible(&goal), "{goal}");
    }
}

#[test]
fn long_ranges_bring_all_their_constraints() {
    let terms = &Terms::new();
    let arrays = ["first", "second"].map(|name| terms.input(name, 900));
    let read = |array: usize, base, name| {
        let offset = terms.resize(&variable(terms, name, 1), 32, false);
        terms.read(
            &arrays[array],
            &terms.binary(BinaryOp::Add, &terms.word(32, base), &offset),
        )
    };
    for (other, array, base) in [
        (0, 0, 0),
        (0, 0, 500),
        (0, 0, 600),
        (0, 1, 300),
        (1, 0, 300),
    ] {
        let mut path = Path::new(terms, &only(&[StageKind::Sat]));
        for index in base as u32..base as u32 + 256 {
            path.assume(&compare_with(
                terms,
                &terms.read_at(&arrays[array], index),
                Ult,
                9,
            ));
        }
        let [free, bounded] = [read(other, 300, "i"), read(array, base, "j")];
        let is_large = |term| compare_with(terms, term, Ugt, 9);
        assert!(!path.is_feasible(&terms.and(&is_large(&free), &is_large(&bounded))));
        assert!(path.is_feasible(&terms.and(&is_large(&free), &terms.not(&is_large(&bounded)))));
    }
}

#[test]
fn a_term_is_fixed_only_if_all_that_it_depends_on_is() {
    let terms = &Terms::new();
    let [fixed, free] = ["fixed", "free"].map(|name| variable(terms, name, 1));
    let mut path = Path::new(terms, &SolverConfig::default());
    path.assume(&compare_with(terms, &fixed, Eq, 1));
    let [table, input] = [terms.constant_array(&[3, 1, 4]), terms.input("text", 3)];
    let read = |array, index| terms.read(array, &terms.resize(index, 32, false));
    let cases = [
        (read(&table, &fixed), true),
        (read(&table, &free), false),
        (read(&input, &fixed), false),
        (terms.binary(BinaryOp::Or, &fixed, &free), false),
        (terms.binary(BinaryOp::And, &fixed, &free), false),
    ];
    for (term, expected) in cases {
        assert_eq!(
            path.solver.is_fixed(&path.constraints, &path.model, &term),
            expected,
            "{term}"
        );
    }
}

#[test]
fn enumeration_finds_each_assignment_of_four_bytes_with_few_values() {
    let terms = &Terms::new();
    let bytes = ["a", "b", "c", "d"].map(|name| variable(terms, name, 1));
    let mut path = Path::new(terms, &only(&[StageKind::Enumeration]));
    let mut number = terms.word(8, 0);
    for (byte, count) in bytes.iter().zip([2, 3, 4, 5]) {
        path.assume(&compare_with(terms, byte, Ult, count));
        let shifted = terms.binary(BinaryOp::Mul, &number, &terms.word(8, count));
        number = terms.binary(BinaryOp::Add, &shifted, byte);
    }
    for value in 1..=120 {
        assert_eq!(
            path.is_feasible(&compare_with(terms, &number, Eq, value)),
            value < 120
        );
    }
    assert_eq!(path.hits(StageKind::Enumeration), 120);
}
