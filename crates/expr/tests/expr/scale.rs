//! Very deep terms, many inputs, many threads, and the memory that they leave behind.

use std::thread;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::kquery::{self, Parser, Statement};
use klee_expr::testing::Generator;
use klee_expr::{Array, Model, PostOrder, Term, Terms, cvc, smtlib};

const MILLION: u32 = 1_000_000;

fn only_constraint(terms: &Terms, text: &str) -> Term {
    match Parser::new(terms, text.as_bytes()).last() {
        Some(Ok(Statement::Query(mut query))) => query.constraints.remove(0),
        _ => panic!("the text does not end with a query"),
    }
}

fn checksum(terms: &Terms, bytes: impl Iterator<Item = (Array, u32)>) -> Term {
    bytes.fold(terms.word(8, 0), |sum, (input, index)| {
        terms.binary(BinaryOp::Add, &sum, &terms.read_at(&input, index))
    })
}

#[test]
fn a_term_is_one_pointer() {
    assert_eq!(
        [
            size_of::<Option<Term>>(),
            size_of::<Option<Array>>(),
            size_of::<Model>()
        ],
        [size_of::<usize>(); 3]
    );
}

#[test]
fn terms_nest_a_million_deep() {
    let terms = Terms::new();
    let input = terms.input("x", 2);
    let (first, second) = (terms.read_at(&input, 0), terms.read_at(&input, 1));
    let mut model = Model::default();
    model.set_bytes(&input, &[3, 5]);
    let (mut term, mut expected) = (first.clone(), 3u8);
    for _ in 0..MILLION / 2 {
        term = terms.binary(
            BinaryOp::Add,
            &terms.binary(BinaryOp::Mul, &term, &second),
            &first,
        );
        expected = expected.wrapping_mul(5).wrapping_add(3);
    }
    let path = [terms.compare(CompareOp::Eq, &terms.word(8, expected.into()), &term)];
    assert!(model.holds(&path[0]));
    assert_eq!(PostOrder::new([&term]).count(), MILLION as usize + 2);
    assert!(
        only_constraint(
            &terms,
            &kquery::path_condition(&path, &kquery::Style::default())
        ) == path[0]
    );
    assert_eq!(
        smtlib::path_condition(&path, &smtlib::Style::default())
            .matches("bvmul")
            .count(),
        MILLION as usize / 2
    );
    assert_eq!(
        cvc::path_condition(&path).matches("BVMULT").count(),
        MILLION as usize / 2
    );
    // The table goes first here, so that the last term frees the whole chain.
    drop(terms);
}

#[test]
fn writes_chain_a_million_deep() {
    let terms = Terms::new();
    let input = terms.input("x", 1);
    let byte = terms.read_at(&input, 0);
    let array = (0..MILLION).fold(terms.input("buffer", 300), |array, step| {
        let (index, value) = if step == 0 {
            (0, terms.word(8, 9))
        } else {
            (1 + step % 200, byte.clone())
        };
        terms.write(&array, &terms.word(32, index.into()), &value)
    });
    let path = [terms.compare(
        CompareOp::Eq,
        &terms.word(8, 9),
        &terms.read(&array, &terms.resize(&byte, 32, false)),
    )];
    assert!(Model::default().holds(&path[0]));
    assert_eq!(terms.read_at(&array, 0), terms.word(8, 9));
    assert!(
        only_constraint(
            &terms,
            &kquery::path_condition(&path, &kquery::Style::default())
        ) == path[0]
    );
    drop((array, path, byte, input));
    // The indices were built so often that they stay.
    assert_eq!(live_nodes(&terms), 200);
}

#[test]
fn long_sums_list_exactly_their_inputs() {
    let terms = Terms::new();
    let input = terms.input("file", MILLION);
    let dense = checksum(&terms, (0..MILLION).map(|index| (input.clone(), index))).inputs();
    assert_eq!(
        (dense.ranges().len(), dense.byte_count()),
        (1, MILLION.into())
    );

    let every_other = |first: u32| {
        checksum(
            &terms,
            (0..50_000).map(|step| (input.clone(), first + 2 * step)),
        )
        .inputs()
    };
    let (even, odd) = (every_other(0), every_other(1));
    assert_eq!(even.ranges().len(), 50_000);
    assert!(even.contains(&input, 4) && !even.contains(&input, 5));
    assert!(!even.intersects(&odd) && even.intersects(&dense));
    assert!(even.is_subset(&dense) && !dense.is_subset(&even));
    assert_eq!(even.union(&odd).ranges().len(), 1);

    let separate = checksum(
        &terms,
        (0..50_000).map(|number| (terms.input(&format!("x{number}"), 1), 0)),
    );
    assert_eq!(separate.inputs().byte_count(), 50_000);
}

#[test]
fn a_read_depends_on_the_bytes_its_index_can_reach() {
    let terms = Terms::new();
    let input = terms.input("x", 100);
    let small = terms.and(
        &terms.word(32, 3),
        &terms.resize(&terms.read_at(&input, 0), 32, false),
    );
    let inputs = terms
        .read(
            &input,
            &terms.binary(BinaryOp::Add, &terms.word(32, 10), &small),
        )
        .inputs();
    assert_eq!(
        inputs.bytes().map(|(_, index)| index).collect::<Vec<_>>(),
        [0, 10, 11, 12, 13]
    );
}

#[test]
fn dropped_terms_are_freed_unasked() {
    let terms = Terms::new();
    let unknown = terms.resize(&terms.read_at(&terms.input("x", 1), 0), 32, false);
    for offset in 0..300_000 {
        terms.binary(BinaryOp::Add, &terms.word(32, offset), &unknown);
    }
    assert!(terms.node_count() < 30_000, "{terms:?}");
    assert_eq!(live_nodes(&terms), 3);
}

#[test]
fn threads_agree_on_identity_while_others_sweep() {
    let terms = Terms::new();
    let draw = || -> Vec<Term> {
        let mut generator = Generator::new(&terms, 5, &[8]);
        (0..8000)
            .map(|_| generator.condition(3))
            .step_by(7)
            .collect()
    };
    let drawn = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(draw))
            .map(|worker| worker.join().unwrap())
    });
    assert!(drawn.iter().all(|kept| *kept == drawn[0]));
}

#[test]
fn a_changed_model_leaves_its_clone_alone() {
    let terms = Terms::new();
    let inputs: Vec<Array> = (0..200).map(|size| terms.input("x", size)).collect();
    let contents = |input: &Array| {
        (0..input.size())
            .map(|index| (index * 7 + input.size()) as u8)
            .collect::<Vec<_>>()
    };
    let mut original = Model::default();
    inputs
        .iter()
        .for_each(|input| original.set_bytes(input, &contents(input)));
    let mut changed = original.clone();
    for input in &inputs {
        changed.set_byte(input, 40, 1);
    }
    for input in &inputs {
        let mut expected = contents(input);
        assert_eq!(original.bytes(input), expected);
        expected
            .iter_mut()
            .skip(40)
            .take(1)
            .for_each(|byte| *byte = 1);
        assert_eq!(changed.bytes(input), expected);
    }
    let written = terms.write(
        &terms.constant_array(&[5, 6]),
        &terms.word(32, 1),
        &terms.read_at(&inputs[50], 40),
    );
    assert_eq!(changed.bytes(&written), [5, 1]);
}

fn live_nodes(terms: &Terms) -> usize {
    terms.free_unused();
    terms.node_count()
}
