//! Typical queries must end in the stage that is meant for them.

use klee_basic::BinaryOp::{Add, Mul, URem};
use klee_basic::BitVec;
use klee_basic::CompareOp::{Eq, Ne, Sgt, Slt, Ugt, Ule, Ult};
use klee_expr::{Term, Terms};
use klee_solver::{Answer, Effort, SolverConfig, StageKind};

use crate::{Path, compare_with, has_factors, only, variable, word_at};

fn answering_stage(path: &mut Path, goal: &Term, expected: bool) -> Option<StageKind> {
    let before = StageKind::ALL.map(|stage| path.hits(stage));
    assert_eq!(path.is_feasible(goal), expected, "{goal}");
    (StageKind::ALL.into_iter()).find(|stage| path.hits(*stage) > before[*stage as usize])
}

#[test]
fn each_stage_takes_its_own() {
    use StageKind::{Backend, ByteSets, Enumeration, Guesses, Ranges, Sat};
    let terms = &Terms::new();
    let is = |term, op, value| compare_with(terms, term, op, value);
    let less = |left, right| terms.compare(Slt, left, right);
    let [first, second, third] = &["a", "b", "c"].map(|name| variable(terms, name, 4));
    let (byte, short) = (&variable(terms, "byte", 1), &variable(terms, "short", 2));
    let remainder = &terms.binary(URem, short, &terms.word(16, 366));
    let sum = &terms.binary(Add, first, &terms.resize(byte, 32, false));
    let big = terms.input("big", 1 << 20);
    let index = terms.resize(&terms.extract(first, 0, 20), 32, false);
    let differ = terms.compare(Ne, &terms.read(&big, &index), &terms.read_at(&big, 0));
    let square = &terms.binary(Mul, first, first);
    let product = &terms.binary(Mul, first, second);
    let cases = [
        (vec![is(byte, Ugt, 47)], is(byte, Eq, 57), true, ByteSets),
        (vec![is(byte, Ugt, 47)], is(byte, Ult, 9), false, ByteSets),
        (
            vec![is(first, Sgt, 0), is(first, Slt, 99), is(second, Ult, 300)],
            is(product, Eq, 10_007),
            false,
            Enumeration,
        ),
        (
            vec![is(first, Eq, 258)],
            is(&terms.extract(first, 8, 8), Ugt, 1),
            false,
            ByteSets,
        ),
        (
            vec![is(first, Sgt, 5), is(first, Ne, 7)],
            is(first, Sgt, 6),
            true,
            Ranges,
        ),
        (vec![is(sum, Ult, 10)], is(sum, Ugt, 20), false, Ranges),
        (vec![], is(remainder, Eq, 365), true, Enumeration),
        (
            vec![is(short, Ule, 300)],
            is(remainder, Eq, 365),
            false,
            Enumeration,
        ),
        (
            vec![is(first, Eq, 1000)],
            is(sum, Eq, 1200),
            true,
            Enumeration,
        ),
        (
            vec![less(first, second)],
            less(second, third),
            true,
            Guesses,
        ),
        (
            vec![less(first, second), less(second, third)],
            less(third, first),
            false,
            Sat,
        ),
        (vec![], is(square, Eq, 0x1234_5679), true, Sat),
        (
            vec![],
            terms.and(&differ, &is(square, Eq, 0x1234_5679)),
            true,
            Backend,
        ),
    ];
    for (constraints, goal, expected, stage) in cases {
        let mut path = Path::new(terms, &SolverConfig::default());
        constraints
            .iter()
            .for_each(|constraint| path.assume(constraint));
        assert_eq!(
            answering_stage(&mut path, &goal, expected),
            Some(stage),
            "{goal}"
        );
    }
}

#[test]
fn comparing_strings_needs_no_search() {
    let terms = &Terms::new();
    let text = terms.input("text", 8);
    let byte = |index: usize| terms.read_at(&text, index as u32);
    let starts_with = |word: &str| {
        let letters = word.bytes().enumerate();
        let each = letters.map(|(at, letter)| compare_with(terms, &byte(at), Eq, letter.into()));
        each.reduce(|all, next| terms.and(&all, &next)).unwrap()
    };
    let mut path = Path::new(terms, &SolverConfig::default());
    path.assume(&terms.not(&starts_with("--help")));
    let skipped = terms.resize(&starts_with("--versio"), 32, false);
    let is_fixed = |path: &Path| {
        path.solver
            .is_fixed(&path.constraints, &path.model, &skipped)
    };
    let stage = answering_stage(&mut path, &starts_with("--versio"), true);
    assert_eq!(stage, Some(StageKind::ByteSets));
    assert!(!path.is_feasible(&starts_with("--help!")));
    assert!(!is_fixed(&path));

    path.assume(&compare_with(terms, &byte(0), Ugt, b'/'.into()));
    assert!(is_fixed(&path));
    let sum = terms.binary(Add, &byte(0), &byte(1));
    let stage = answering_stage(&mut path, &compare_with(terms, &sum, Eq, 7), true);
    assert_eq!(stage, Some(StageKind::Enumeration));
}

#[test]
fn the_cache_answers_on_other_paths() {
    let terms = &Terms::new();
    let [first, second, third, fourth] = &["a", "b", "c", "d"].map(|name| variable(terms, name, 4));
    let less = |left, right| terms.compare(Slt, left, right);
    let mut path = Path::new(terms, &SolverConfig::default());
    let factors = has_factors(terms, 251 * 65_521, 2);
    for (extra, stage) in [
        (less(fourth, first), StageKind::Sat),
        (less(first, fourth), StageKind::Cache),
    ] {
        (path.constraints, path.model) = Default::default();
        for constraint in [extra, less(first, second), less(second, third)] {
            path.assume(&constraint);
        }
        assert_eq!(
            answering_stage(&mut path, &less(third, first), false),
            Some(stage)
        );
        assert_eq!(answering_stage(&mut path, &factors, true), Some(stage));
    }
}

#[test]
fn a_query_over_the_conflict_budget_goes_to_the_back_end() {
    let terms = &Terms::new();
    let config = SolverConfig {
        conflict_budget: 5,
        ..SolverConfig::default()
    };
    let prime = has_factors(terms, 65_521, 2);
    let stage = answering_stage(&mut Path::new(terms, &config), &prime, false);
    assert_eq!(stage, Some(StageKind::Backend));
}

#[test]
fn a_model_changes_only_in_the_goals_group() {
    let terms = &Terms::new();
    let input = terms.input("x", 12);
    let mut path = Path::new(terms, &SolverConfig::default());
    path.model.set_bytes(&input, &[7; 12]);
    let middle = word_at(terms, &input, 4, 4);
    path.assume(&compare_with(
        terms,
        &terms.binary(Mul, &middle, &middle),
        Eq,
        0x1234_5679,
    ));
    let bytes = path.model.bytes(&input);
    assert_eq!([&bytes[..4], &bytes[8..]], [[7; 4]; 2]);
}

#[test]
fn bounds_of_wide_terms_are_exact() {
    let terms = &Terms::new();
    let wide = variable(terms, "x", 10);
    let [low, high] = [1 << 70, (1 << 75) + 3].map(|value| BitVec::from_u128(80, value));
    let mut path = Path::new(terms, &SolverConfig::default());
    path.assume(&terms.compare(Ule, &terms.constant(low.clone()), &wide));
    path.assume(&terms.compare(Ule, &wide, &terms.constant(high.clone())));
    assert_eq!(
        path.solver.bounds(&path.constraints, &path.model, &wide),
        Ok((low, high))
    );
}

#[test]
fn magic_numbers_and_checksums_need_no_search() {
    let terms = &Terms::new();
    let input = terms.input("packet", 104);
    let word = |index| terms.resize(&terms.read_at(&input, index), 32, false);
    let fold = |bytes: std::ops::Range<u32>, factor| {
        let step = |total, byte| {
            terms.binary(
                Add,
                &terms.binary(Mul, &total, &terms.word(32, factor)),
                &byte,
            )
        };
        bytes.map(word).reduce(step).unwrap()
    };
    let mut path = Path::new(terms, &SolverConfig::default());
    let goals = [
        compare_with(terms, &fold(0..4, 256), Eq, 0x8950_4e47),
        terms.compare(Eq, &fold(0..100, 16_777_619), &fold(100..104, 256)),
        compare_with(terms, &word(50), Eq, 7),
        compare_with(terms, &word_at(terms, &input, 8, 4), Eq, 0x0102_0304),
    ];
    for goal in goals {
        let stage = answering_stage(&mut path, &goal, true);
        assert!(
            matches!(stage, Some(StageKind::Guesses | StageKind::Sums)),
            "{stage:?}"
        );
        path.assume(&goal);
    }
}

/// A width of one to 1,024 pixels, in a header whose checksum the path has checked.
fn path_behind_a_checksum(terms: &Terms) -> (Path, Term) {
    let input = terms.input("header", 68);
    let step = |total, index| {
        let byte = terms.resize(&terms.read_at(&input, index), 32, false);
        let sum = terms.binary(Add, &total, &byte);
        terms.binary(Mul, &sum, &terms.word(32, 16_777_619))
    };
    let checksum = (0..56).fold(terms.word(32, 1), step);
    let width = word_at(terms, &input, 0, 4);
    let mut path = Path::new(terms, &SolverConfig::default());
    path.assume(&compare_with(terms, &width, Ugt, 0x0101_0101));
    path.assume(&terms.compare(Eq, &checksum, &word_at(terms, &input, 64, 4)));
    (path, width)
}

#[test]
fn a_checksum_is_left_out_and_then_repaired() {
    let terms = &Terms::new();
    for (remainder, is_feasible) in [(0x1234_5679, true), (0x1234_5677, false)] {
        let (mut path, width) = path_behind_a_checksum(terms);
        let square = terms.binary(Mul, &width, &width);
        let goal = terms.compare(
            Ult,
            &terms.binary(Add, &square, &terms.word(32, !remainder + 1)),
            &terms.word(32, 1),
        );
        assert_eq!(
            answering_stage(&mut path, &goal, is_feasible),
            Some(StageKind::Relaxation)
        );
    }
}

#[test]
fn too_little_effort_gives_no_answer_and_is_no_query() {
    let terms = &Terms::new();
    let factors = ["a", "b"].map(|name| variable(terms, name, 4));
    let product = terms.binary(Mul, &factors[0], &factors[1]);
    let is_odd = |term| compare_with(terms, &terms.extract(term, 0, 1), Eq, 1);
    let mut path = Path::new(terms, &SolverConfig::default());
    path.assume(&terms.compare(Ult, &factors[0], &factors[1]));
    let goal = terms.and(
        &is_odd(&product),
        &terms.compare(Ult, &factors[1], &factors[0]),
    );
    let queries = path.solver.statistics().queries;
    let mut ask =
        |effort| (path.solver).satisfy_within(&path.constraints, &path.model, &goal, effort);
    assert!(ask(Effort::Minimal).is_none());
    assert!(matches!(ask(Effort::Brief), Some(Answer::Unsat)));
    assert_eq!(path.solver.statistics().queries, queries + 1);
}

#[test]
fn a_guess_reuses_a_recent_solution_or_changes_one_byte() {
    let terms = &Terms::new();
    let number = variable(terms, "x", 4);
    let square = terms.binary(Mul, &number, &number);
    let mut path = Path::new(terms, &only(&[StageKind::Guesses]));
    let roots = [0x1234_5679, 0x7654_3211].map(|value| compare_with(terms, &square, Eq, value));
    for stage in [StageKind::Backend, StageKind::Guesses] {
        for goal in &roots {
            assert_eq!(answering_stage(&mut path, goal, true), Some(stage));
        }
    }
    // Too many bytes to be given a value as one field.
    let input = terms.input("text", 12);
    let bytes = (0..12).map(|index| terms.read_at(&input, index));
    let sum = bytes.reduce(|sum, byte| terms.binary(Add, &sum, &byte));
    let goal = compare_with(terms, &sum.unwrap(), Eq, 99);
    assert_eq!(
        answering_stage(&mut path, &goal, true),
        Some(StageKind::Guesses)
    );
}
