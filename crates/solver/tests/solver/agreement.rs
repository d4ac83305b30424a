//! Seeded random queries, on which every stage must agree with plain evaluation and with Boolector.

use klee_basic::{BinaryOp, BitVec, CompareOp, word};
use klee_expr::testing::Generator;
use klee_expr::{Array, Model, Term, Terms};
use klee_solver::{SolverConfig, StageKind};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{Path, compare_with, only, variable};

/// Odd seeds keep every operator as it was drawn.
fn builder(seed: u64) -> Terms {
    if seed.is_multiple_of(2) {
        Terms::new()
    } else {
        Terms::new().verbatim()
    }
}

/// Fixes all inputs in a way that no stage can see through without solving.
fn fix_inputs(path: &mut Path, generator: &Generator, model: &Model) {
    let terms = path.terms.verbatim();
    for input in generator.inputs() {
        let word = crate::word_at(&terms, input, 0, input.size());
        let inverse = terms.constant(model.evaluate(&word).not());
        let is_fixed = terms.compare(CompareOp::Eq, &terms.not(&word), &inverse);
        path.constraints.add(&terms, is_fixed);
    }
    path.model = model.clone();
}

#[test]
fn encodings_compute_what_evaluation_does() {
    let cases = [
        (StageKind::Sat, 1500, &[1, 3, 8, 16, 32, 33, 64][..]),
        (StageKind::Sat, 100, &[7, 65, 128, 130]),
        (StageKind::Backend, 600, &[1, 3, 8, 16, 32, 33, 64]),
        (StageKind::Backend, 100, &[7, 65, 128, 130]),
    ];
    for (stage, seeds, widths) in cases {
        let mut hits = 0;
        for seed in 0..seeds {
            let terms = builder(seed);
            let mut generator = Generator::new(&terms, seed, &[3, 5]).with_widths(widths);
            let (width, model) = (generator.width(), generator.model());
            let term = generator.term(width, 3);
            let mut path = Path::new(&terms, &only(&[stage]));
            fix_inputs(&mut path, &generator, &model);
            let differs =
                terms.compare(CompareOp::Ne, &term, &terms.constant(model.evaluate(&term)));
            assert!(
                !path.is_feasible(&differs),
                "{stage:?}, seed {seed}: {term}"
            );
            hits += path.hits(stage);
        }
        assert!(hits > seeds / 3, "{stage:?} answered only {hits}");
    }
}

#[test]
fn diagrams_allow_the_value_that_evaluation_gives_and_no_other() {
    let mut hits = 0;
    for seed in 0..600 {
        let terms = builder(seed);
        let mut generator = Generator::new(&terms, seed, &[1, 1]).with_widths(&[1, 3, 8, 32]);
        let (width, model) = (generator.width(), generator.model());
        let term = generator.term(width, 3);
        let is_as_in_model =
            |term: &Term| terms.compare(CompareOp::Eq, term, &terms.constant(model.evaluate(term)));
        let bytes = generator.inputs().iter().map(|it| terms.read_at(it, 0));
        let is_model = bytes.fold(terms.boolean(true), |all, it| {
            terms.and(&all, &is_as_in_model(&it))
        });
        let mut path = Path::new(&terms, &only(&[StageKind::Diagrams]));
        let agrees = is_as_in_model(&term);
        for (outcome, expected) in [(terms.not(&agrees), false), (agrees, true)] {
            let goal = terms.and(&is_model, &outcome);
            assert_eq!(path.is_feasible(&goal), expected, "seed {seed}: {term}");
        }
        hits += path.hits(StageKind::Diagrams);
    }
    assert!(hits > 600, "{hits}");
}

#[test]
fn every_operator_is_right_on_every_small_operand() {
    let terms = Terms::new().verbatim();
    let byte = variable(&terms, "x", 1);
    for stage in [
        StageKind::ByteSets,
        StageKind::Enumeration,
        StageKind::Sat,
        StageKind::Diagrams,
        StageKind::Backend,
    ] {
        let mut path = Path::new(&terms, &only(&[stage]));
        for (op, width) in BinaryOp::ALL
            .into_iter()
            .flat_map(|op| [(op, 1), (op, 3), (op, 4)])
        {
            let left = terms.extract(&byte, 0, width);
            let constants = (0..1 << width).map(|value| terms.word(width, value));
            for right in constants.chain([terms.extract(&byte, 4, width)]) {
                let result = terms.binary(op, &left, &right);
                let table = terms.constant_array(&tabulate(&terms, &result));
                let expected = terms.read(&table, &terms.resize(&byte, 32, false));
                let differs =
                    terms.compare(CompareOp::Ne, &terms.resize(&result, 8, false), &expected);
                assert!(!path.is_feasible(&differs), "{stage:?}: {result}");
            }
        }
        assert!(path.hits(stage) > 300, "{stage:?}");
    }
}

/// A term's value for each value of the input `x`.
fn tabulate(terms: &Terms, term: &Term) -> Vec<u8> {
    let mut model = Model::default();
    let value_at = |value| {
        model.set_byte(&terms.input("x", 1), 0, value);
        model.evaluate(term).low_u64() as u8
    };
    (0..=u8::MAX).map(value_at).collect()
}

#[test]
fn one_byte_queries_and_bounds_match_brute_force() {
    let chains = [
        &StageKind::ALL[..],
        &[StageKind::Enumeration],
        &[StageKind::Sat],
    ];
    for seed in 0..300 {
        let terms = builder(seed);
        let mut generator = Generator::new(&terms, seed, &[1]);
        let mut path = Path::new(&terms, &only(chains[seed as usize % chains.len()]));
        let model_with = |value| {
            let mut model = Model::default();
            model.set_byte(&generator.inputs()[0], 0, value);
            model
        };
        let mut models: Vec<Model> = (0..=u8::MAX).map(model_with).collect();
        for _ in 0..4 {
            let goal = generator.condition(3);
            let expected = models.iter().any(|model| model.holds(&goal));
            assert_eq!(path.is_feasible(&goal), expected, "seed {seed}: {goal}");
            if expected {
                path.assume(&goal);
                models.retain(|model| model.holds(&goal));
            }
        }
        let term = generator.term(16, 2);
        let values = || models.iter().map(|model| model.evaluate(&term).low_u64());
        let expected =
            [values().min(), values().max()].map(|value| BitVec::new(16, value.unwrap()));
        let bounds = path.solver.bounds(&path.constraints, &path.model, &term);
        assert_eq!(bounds, Ok(expected.into()), "seed {seed}: {term}");
    }
}

#[test]
fn conditions_joined_over_three_bytes_match_brute_force() {
    let mut fixed_terms = 0;
    for seed in 0..400 {
        let (terms, mut random) = (Terms::new(), SmallRng::seed_from_u64(seed));
        let input = terms.input("text", 3);
        let mut path = Path::new(&terms, &SolverConfig::default());
        // The conditions cannot tell the values from 3 up apart.
        let model_with = |code: u8| {
            let mut model = Model::default();
            model.set_bytes(&input, &[code & 3, code >> 2 & 3, code >> 4]);
            model
        };
        let mut models: Vec<Model> = (0..64).map(model_with).collect();
        for _ in 0..8 {
            let mut goal = terms.boolean(true);
            for _ in 0..random.random_range(1..5) {
                let byte = terms.read_at(&input, random.random_range(0..3));
                let op = [CompareOp::Eq, CompareOp::Ne, CompareOp::Ugt][random.random_range(0..3)];
                goal = terms.and(
                    &goal,
                    &compare_with(&terms, &byte, op, random.random_range(0..3)),
                );
                if random.random_ratio(1, 3) {
                    goal = terms.not(&goal);
                }
            }
            let meeting = models.iter().filter(|model| model.holds(&goal)).count();
            if path.solver.is_fixed(&path.constraints, &path.model, &goal) {
                assert!(
                    meeting == 0 || meeting == models.len(),
                    "seed {seed}: {goal}"
                );
                fixed_terms += 1;
            }
            assert_eq!(path.is_feasible(&goal), meeting > 0, "seed {seed}: {goal}");
            if meeting > 0 {
                path.assume(&goal);
                models.retain(|model| model.holds(&goal));
            }
        }
    }
    assert!(fixed_terms > 400, "only {fixed_terms}");
}

/// Conditions like those of programs: a few bytes or words, compared with each other and with constants.
fn simple_condition(terms: &Terms, generator: &Generator, random: &mut SmallRng) -> Term {
    let count = [1, 1, 1, 2][random.random_range(0..4)];
    let operand = |random: &mut SmallRng| {
        let input = &generator.inputs()[random.random_range(0..generator.inputs().len())];
        let count = count.min(input.size());
        let word = crate::word_at(
            terms,
            input,
            random.random_range(0..input.size() / count) * count,
            count,
        );
        terms.resize(&word, 16, false)
    };
    let (left, right) = (operand(random), operand(random));
    let op = CompareOp::ALL[random.random_range(0..CompareOp::ALL.len())];
    match random.random_range(0..4) {
        0 => terms.compare(op, &left, &right),
        1 => compare_with(
            terms,
            &terms.binary(BinaryOp::Add, &left, &right),
            op,
            random.random_range(0..40),
        ),
        _ => compare_with(terms, &left, op, random.random_range(0..20)),
    }
}

/// A large constraint that ties all bytes of `input` to one more.
fn has_checksum(terms: &Terms, input: &Array) -> Term {
    let step = |sum, round| {
        let op = [BinaryOp::Add, BinaryOp::Xor, BinaryOp::Sub][round as usize % 3];
        terms.binary(op, &sum, &terms.read_at(input, round % input.size()))
    };
    let sum = (0..200).fold(terms.word(8, 1), step);
    terms.compare(CompareOp::Eq, &sum, &variable(terms, "checksum", 1))
}

#[test]
fn every_stage_agrees_with_boolector_while_exploring() {
    let mut hits = [0; StageKind::ALL.len()];
    for seed in 0..120 {
        let terms = builder(seed / 4);
        let mut random = SmallRng::seed_from_u64(seed);
        let sizes = [&[2][..], &[2, 1], &[4, 2], &[8, 70]][seed as usize % 4];
        let mut generator = Generator::new(&terms, seed, sizes).with_widths(&[1, 5, 8, 12]);
        let mut config = SolverConfig {
            check_stages: true,
            independence: seed % 11 != 0,
            ..SolverConfig::default()
        };
        config
            .stages
            .remove(StageKind::ALL[seed as usize % StageKind::ALL.len()]);
        // Either of these would leave nothing to the back end.
        if seed % 5 == 3 {
            config.stages.remove(StageKind::Sat);
            config.stages.remove(StageKind::Diagrams);
        }
        let mut path = Path::new(&terms, &config);
        let mut draw = |random: &mut SmallRng| match random.random_range(0..3) {
            0 => generator.condition(2),
            _ => simple_condition(&terms, &generator, random),
        };
        let conditions: Vec<Term> = (0..24).map(|_| draw(&mut random)).collect();
        for _ in 0..3 {
            (path.constraints, path.model) = Default::default();
            if seed % 3 == 0 {
                path.assume(&has_checksum(&terms, &generator.inputs()[0]));
            }
            for condition in &conditions {
                let sides = [condition.clone(), terms.not(condition)];
                let feasible: Vec<&Term> =
                    sides.iter().filter(|side| path.is_feasible(side)).collect();
                path.assume(feasible[random.random_range(0..feasible.len())]);
            }
        }
        for (total, stage) in hits.iter_mut().zip(StageKind::ALL) {
            *total += path.hits(stage);
        }
    }
    // These need larger queries, which `large.rs` has.
    use StageKind::{Algebra, Backtracking, Diagrams, Outline, Parity, Scan, Sums, Tables, Window};
    let is_exempt = |stage| {
        [
            Algebra,
            Backtracking,
            Diagrams,
            Outline,
            Parity,
            Scan,
            Sums,
            Tables,
            Window,
        ]
        .contains(&stage)
    };
    assert!(
        (hits.iter().zip(StageKind::ALL)).all(|(count, stage)| *count >= 50 || is_exempt(stage)),
        "hits by stage: {hits:?}"
    );
}

#[test]
fn tightening_one_word_loses_no_constraint() {
    for seed in 0..200 {
        let terms = Terms::new();
        let mut random = SmallRng::seed_from_u64(seed);
        let word = variable(&terms, "x", 2);
        let mut path = Path::new(&terms, &SolverConfig::default());
        // Values on both sides of a byte's carry, or of the unsigned or the signed wrap-round.
        let base: u16 = [240, 0xfff0, 0x7ff0][seed as usize % 3];
        let position = terms.binary(BinaryOp::Sub, &word, &terms.word(16, base.into()));
        path.assume(&compare_with(&terms, &position, CompareOp::Ult, 32));
        let mut left: Vec<u16> = (0..32).map(|step| base.wrapping_add(step)).collect();
        for _ in 0..40 {
            let (op, constant) = match random.random_range(0..8) {
                0 => (
                    CompareOp::ALL[random.random_range(0..CompareOp::ALL.len())],
                    base.wrapping_add(random.random_range(0..32)),
                ),
                1..4 => (CompareOp::Ne, left[0]),
                _ => (CompareOp::Ne, left[left.len() - 1]),
            };
            let holds = |value: &u16| word::compare(op, 16, (*value).into(), constant.into());
            let goal = compare_with(&terms, &word, op, constant.into());
            let truths = [false, true].map(|truth| left.iter().any(|value| holds(value) == truth));
            assert_eq!(
                [path.is_feasible(&terms.not(&goal)), path.is_feasible(&goal)],
                truths,
                "seed {seed}: {goal}"
            );
            let quick = path.constraints.implies_syntactically(&goal);
            assert!(
                quick.is_none_or(|truth| !truths[usize::from(!truth)]),
                "seed {seed}: {goal}"
            );
            if truths[1] {
                path.assume(&goal);
                left.retain(holds);
            }
            let low_byte = compare_with(
                &terms,
                &terms.extract(&word, 0, 8),
                CompareOp::Eq,
                (constant & 0xff).into(),
            );
            assert_eq!(
                path.is_feasible(&low_byte),
                left.contains(&constant),
                "seed {seed}: {low_byte}"
            );
        }
    }
}

#[test]
fn deep_terms_need_no_stack() {
    let terms = Terms::new();
    for (bytes, depth, stage) in [
        (1, 20_000, StageKind::ByteSets),
        (1, 100_000, StageKind::Sat),
        (3, 20_000, StageKind::Backend),
    ] {
        let input = variable(&terms, "x", bytes);
        let mut term = terms.extract(&input, 0, 1);
        for level in 0..depth {
            let bit = terms.extract(&input, (level * 5 + 1) % input.width(), 1);
            term = terms.binary(
                [BinaryOp::Xor, BinaryOp::Or][level as usize % 2],
                &term,
                &bit,
            );
        }
        let mut path = Path::new(&terms, &only(&[stage]));
        assert!(path.is_feasible(&term));
        assert_eq!(path.hits(stage), 1, "{stage:?}");
    }
}
