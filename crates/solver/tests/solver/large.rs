//! Long sums, large tables, polynomials and puzzles, with answers that are known by construction.

use std::collections::BTreeSet;

use klee_basic::BinaryOp::{Add, And, LShr, Mul, Sub, Xor};
use klee_basic::CompareOp::{Eq, Ne, Sgt, Slt, Ugt, Ult};
use klee_expr::{Term, Terms};
use klee_solver::StageKind::{Algebra, Backtracking, Outline, Parity, Scan, Sums, Tables, Window};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::{Path, compare_with, only, variable};

/// Adds `if_digit` for each of `count` bytes that is a digit, and `if_not` for each other one.
fn score(terms: &Terms, count: u32, [if_digit, if_not]: [i32; 2]) -> Term {
    let text = terms.input("text", count);
    let number = |value: i32| terms.word(32, value.cast_unsigned().into());
    (0..count).fold(number(0), |sum, at| {
        let value = terms.binary(Sub, &terms.read_at(&text, at), &terms.word(8, 48));
        let is_digit = compare_with(terms, &value, Ult, 10);
        let [one, other] = [if_digit, if_not].map(|it| terms.binary(Add, &sum, &number(it)));
        terms.select_as_sum(&is_digit, &one, &other)
    })
}

#[test]
fn a_long_sum_reaches_both_its_ends_and_nothing_beyond() {
    let terms = &Terms::new();
    for (steps, least, most) in [([1, 0], 0, 300), ([2, -1], -300, 600), ([-3, 1], -900, 300)] {
        let (sum, mut path) = (score(terms, 300, steps), Path::new(terms, &only(&[Sums])));
        let is = |op, value: i32| compare_with(terms, &sum, op, value.cast_unsigned().into());
        for (goal, expected) in [
            (is(Eq, least), true),
            (is(Eq, most), true),
            (is(Eq, (least + most) / 2), true),
            (is(Sgt, most - 1), true),
            (is(Slt, least + 1), true),
            (is(Eq, most + 1), false),
            (is(Eq, least - 1), false),
            (is(Sgt, most), false),
            (is(Slt, least), false),
        ] {
            assert_eq!(path.is_feasible(&goal), expected, "{steps:?}");
        }
        assert!(path.hits(Sums) >= 3, "{steps:?}");
        assert_eq!(path.hits(klee_solver::StageKind::Backend), 0, "{steps:?}");
    }
}

#[test]
fn a_sum_that_wraps_is_not_refuted_by_its_ends() {
    let terms = &Terms::new();
    let bytes = terms.input("bytes", 30);
    let addend = |at| {
        let low_bit = terms.extract(&terms.read_at(&bytes, at), 0, 1);
        terms.select(&low_bit, &terms.word(8, 10), &terms.word(8, 0))
    };
    let sum = (1..30).fold(addend(0), |sum, at| terms.binary(Add, &sum, &addend(at)));
    let mut path = Path::new(terms, &only(&[Sums]));
    for value in [0, 4, 10, 14, 44, 45, 54, 250, 255] {
        let expected = (0..=30).any(|count| count * 10 % 256 == value);
        let goal = compare_with(terms, &sum, Eq, value);
        assert_eq!(path.is_feasible(&goal), expected, "{value}");
    }
}

#[test]
fn a_sum_with_the_low_half_of_a_wide_value_is_not_refuted() {
    let terms = &Terms::new();
    let [left, right] = ["left", "right"].map(|name| variable(terms, name, 16));
    let wide = terms.binary(LShr, &left, &right);
    let count = terms.resize(&terms.extract(&score(terms, 40, [1, 0]), 0, 8), 64, false);
    let bytes = terms.input("bytes", 40);
    let sum = (0..40).fold(count, |sum, at| {
        terms.binary(
            Add,
            &sum,
            &terms.resize(&terms.read_at(&bytes, at), 64, false),
        )
    });
    let sum = terms.binary(Add, &sum, &terms.extract(&wide, 0, 64));
    let mut path = Path::new(terms, &only(&[Sums]));
    assert!(path.is_feasible(&compare_with(terms, &sum, Eq, 0x1234_5678_9abc)));
}

#[test]
fn a_long_checksum_is_set_by_its_last_bytes() {
    let terms = &Terms::new();
    let packet = terms.input("packet", 5000);
    let checksum = (0..5000).fold(terms.word(16, 7), |sum, at| {
        let byte = terms.resize(&terms.read_at(&packet, at), 16, false);
        terms.binary(Xor, &terms.binary(Mul, &sum, &terms.word(16, 33)), &byte)
    });
    let mut path = Path::new(terms, &only(&[Window]));
    path.assume(&compare_with(terms, &terms.read_at(&packet, 4999), Ugt, 99));
    let before = path.hits(Window);
    assert!(path.is_feasible(&compare_with(terms, &checksum, Eq, 0x1234)));
    assert_eq!(path.hits(Window), before + 1);
}

#[test]
fn a_long_sum_is_reached_without_breaking_another_checksum() {
    let terms = &Terms::new();
    let packet = terms.input("packet", 3000);
    let [sum, parity] = [Add, Xor].map(|op| {
        let bytes = (0..3000).map(|at| terms.resize(&terms.read_at(&packet, at), 32, false));
        bytes.fold(terms.word(32, 0), |all, byte| terms.binary(op, &all, &byte))
    });
    let mut path = Path::new(terms, &only(&[Sums, Window]));
    path.assume(&compare_with(terms, &parity, Eq, 0x54));
    let before = path.hits(Window);
    assert!(path.is_feasible(&compare_with(terms, &sum, Eq, 300_000)));
    assert_eq!(path.hits(Window), before + 1);
}

#[test]
fn two_counts_are_reached_together() {
    let terms = &Terms::new();
    let text = terms.input("text", 300);
    let [spaces, low] = [(Eq, 32), (Ult, 64)].map(|(op, value)| {
        (0..300).fold(terms.word(32, 0), |count, at| {
            let is_counted = compare_with(terms, &terms.read_at(&text, at), op, value);
            terms.binary(Add, &count, &terms.resize(&is_counted, 32, false))
        })
    });
    let mut path = Path::new(terms, &only(&[Sums]));
    path.assume(&compare_with(terms, &low, Eq, 200));
    assert!(path.is_feasible(&compare_with(terms, &spaces, Eq, 120)));
    assert_eq!(path.hits(Sums), 2);
}

#[test]
fn a_long_checksum_is_folded_twice_but_not_thrice() {
    let terms = &Terms::new();
    let packet = terms.input("packet", 600);
    let words =
        (0..300).map(|at| terms.resize(&crate::word_at(terms, &packet, 2 * at, 2), 32, false));
    let carry = |sum: &Term| terms.binary(LShr, sum, &terms.word(32, 16));
    let fold = |sum: &Term| {
        let low = terms.binary(And, sum, &terms.word(32, 0xffff));
        terms.binary(Add, &low, &carry(sum))
    };
    let once = fold(&words.fold(terms.word(32, 0), |sum, word| {
        terms.binary(Add, &sum, &word)
    }));
    let mut path = Path::new(terms, &only(&[Outline, Window]));
    assert!(!path.is_feasible(&compare_with(terms, &carry(&fold(&once)), Ne, 0)));
    assert_eq!(path.hits(Outline), 1);
    assert!(path.is_feasible(&compare_with(terms, &carry(&once), Ne, 0)));
}

#[test]
fn a_crc_takes_any_value_on_letters_alone() {
    let terms = &Terms::new();
    let (text, mut path) = (terms.input("text", 100), Path::new(terms, &only(&[Parity])));
    let mut crc = terms.word(32, u32::MAX.into());
    for byte in (0..100).map(|at| terms.read_at(&text, at)) {
        path.assume(&compare_with(terms, &byte, Ugt, 96));
        path.assume(&compare_with(terms, &byte, Ult, 123));
        crc = terms.binary(Xor, &crc, &terms.resize(&byte, 32, false));
        for _ in 0..8 {
            let shifted = terms.binary(LShr, &crc, &terms.word(32, 1));
            let reduced = terms.binary(Xor, &shifted, &terms.word(32, 0xedb8_8320));
            crc = terms.select(&terms.extract(&crc, 0, 1), &reduced, &shifted);
        }
    }
    // The second half must keep the first.
    for (offset, value) in [(0, 0xbeef), (16, 0xdead)] {
        path.assume(&compare_with(
            terms,
            &terms.extract(&crc, offset, 16),
            Eq,
            value,
        ));
    }
    assert_eq!(path.model.evaluate(&crc).low_u64(), 0xdead_beef);
    assert!(path.model.bytes(&text).iter().all(u8::is_ascii_lowercase));
    assert_eq!(path.hits(Parity), 2);
}

#[test]
fn a_large_table_has_exactly_its_entries() {
    let (terms, mut random) = (&Terms::new(), SmallRng::seed_from_u64(1));
    let entries = Vec::from_iter((0..20_000).map(|_| random.random_range(0..40_000_u16)));
    let bytes = Vec::from_iter(entries.iter().flat_map(|entry| entry.to_le_bytes()));
    let index = terms.resize(&variable(terms, "index", 2), 32, false);
    let offset = terms.binary(Mul, &index, &terms.word(32, 2));
    let table = terms.constant_array(&bytes);
    let next = terms.binary(Add, &offset, &terms.word(32, 1));
    let entry = terms.concat(&terms.read(&table, &next), &terms.read(&table, &offset));
    let mut path = Path::new(terms, &only(&[Tables]));
    path.assume(&compare_with(terms, &index, Ugt, 999));
    path.assume(&compare_with(terms, &index, Ult, 19_000));
    let present = BTreeSet::from_iter(&entries[1000..19_000]);
    let edges = [999, 1000, 18_999, 19_000].map(|at| entries[at]);
    for value in (100..120).chain(edges) {
        let goal = compare_with(terms, &entry, Eq, value.into());
        assert_eq!(path.is_feasible(&goal), present.contains(&value), "{value}");
    }
    assert!(path.hits(Tables) >= 20);
}

#[test]
fn equal_polynomials_never_differ_and_nearly_equal_ones_do() {
    let terms = &Terms::new();
    let [a, b, c] = &["a", "b", "c"].map(|name| variable(terms, name, 4));
    let plus = |left: &Term, right: &Term| terms.binary(Add, left, right);
    let times = |left: &Term, right: &Term| terms.binary(Mul, left, right);
    let square = times(&plus(a, b), &plus(a, b));
    let expanded = |factor| {
        let mixed = times(&times(a, b), &terms.word(32, factor));
        plus(&plus(&times(a, a), &mixed), &times(b, b))
    };
    let mut path = Path::new(terms, &only(&[Algebra]));
    assert!(!path.is_feasible(&terms.compare(Ne, &square, &expanded(2))));
    assert_eq!(path.hits(Algebra), 1);
    assert!(path.is_feasible(&terms.compare(Ne, &square, &expanded(2 + (1 << 31)))));

    // An equation of the path counts, but an even factor does not cancel.
    let doubled = |term: &Term| times(term, &terms.word(32, 2));
    path.assume(&terms.compare(Eq, &doubled(c), &doubled(&times(a, b))));
    assert!(path.is_feasible(&terms.compare(Ne, c, &times(a, b))));
    path.assume(&terms.compare(Eq, c, &times(a, b)));
    let before = path.hits(Algebra);
    let through_c = plus(&plus(&times(a, a), &doubled(c)), &times(b, b));
    assert!(!path.is_feasible(&terms.compare(Ne, &square, &through_c)));
    assert_eq!(path.hits(Algebra), before + 1);
}

#[test]
fn a_narrow_sum_is_multiplied_out_only_if_it_cannot_wrap() {
    let terms = &Terms::new();
    let (x, z) = (&variable(terms, "x", 2), &variable(terms, "z", 1));
    let times_x = |narrow: &Term| terms.binary(Mul, x, &terms.resize(narrow, 16, true));
    let by_one_less = times_x(&terms.binary(Sub, z, &terms.word(8, 1)));
    let differs = terms.compare(Ne, &by_one_less, &terms.binary(Sub, &times_x(z), x));
    let mut path = Path::new(terms, &only(&[Algebra]));
    assert!(path.is_feasible(&differs));
    path.assume(&compare_with(terms, z, Sgt, 0));
    assert!(!path.is_feasible(&differs));
    assert_eq!(path.hits(Algebra), 1);
}

/// Signed variables of `bytes` bytes, each from `least` to `most`, and the condition that they are.
fn bounded(terms: &Terms, count: usize, bytes: u32, [least, most]: [i64; 2]) -> (Vec<Term>, Term) {
    let variables = Vec::from_iter((0..count).map(|at| variable(terms, &format!("v{at}"), bytes)));
    let bits = |value: i64| value.cast_unsigned() & klee_basic::word::mask(8 * bytes);
    let bounds = variables.iter().flat_map(|variable| {
        [(Sgt, least - 1), (Slt, most + 1)]
            .map(|(op, end)| compare_with(terms, variable, op, bits(end)))
    });
    let all = bounds.reduce(|all, next| terms.and(&all, &next)).unwrap();
    (variables, all)
}

#[test]
fn pigeons_fit_only_into_enough_holes() {
    let terms = &Terms::new();
    for (holes, expected) in [(7, false), (8, true)] {
        let (pigeons, mut goal) = bounded(terms, 8, 4, [-3, holes - 4]);
        for (at, one) in pigeons.iter().enumerate() {
            for other in &pigeons[..at] {
                goal = terms.and(&goal, &terms.compare(Ne, one, other));
            }
        }
        let mut path = Path::new(terms, &only(&[Backtracking]));
        assert_eq!(path.is_feasible(&goal), expected);
        assert_eq!(path.hits(Backtracking), 1);
    }
}

#[test]
fn random_permutations_have_the_answers_of_boolector() {
    let (mut random, mut counts) = (SmallRng::seed_from_u64(4), [0; 2]);
    for round in 0..120 {
        let terms = &Terms::new();
        // With a spare value, none has to be taken.
        let (variables, mut goal) = bounded(terms, 6, 1, [0, 5 + round % 2]);
        for (at, one) in variables.iter().enumerate() {
            for other in &variables[..at] {
                goal = terms.and(&goal, &terms.compare(Ne, one, other));
            }
        }
        for _ in 0..random.random_range(2..7) {
            let [a, b, c] = [(); 3].map(|()| &variables[random.random_range(0..6)]);
            let op = [Add, Sub, Xor][random.random_range(0..3)];
            let order = [Eq, Slt, Ugt][random.random_range(0..3)];
            goal = terms.and(&goal, &terms.compare(order, &terms.binary(op, a, b), c));
        }
        let expected = Path::new(terms, &only(&[])).is_feasible(&goal);
        let mut path = Path::new(terms, &only(&[Backtracking]));
        assert_eq!(path.is_feasible(&goal), expected, "{goal}");
        counts[usize::from(expected)] += path.hits(Backtracking);
    }
    assert!(counts.iter().all(|count| *count >= 15), "{counts:?}");
}

#[test]
fn random_puzzles_have_the_answers_of_boolector() {
    let (mut random, mut counts) = (SmallRng::seed_from_u64(2), [0; 2]);
    for round in 0..150 {
        let terms = &Terms::new();
        let (variables, mut goal) = bounded(terms, 7, [1, 2, 4][round % 3], [-2, 3]);
        for _ in 0..random.random_range(4..14) {
            let [a, b, c, d] = [(); 4].map(|()| &variables[random.random_range(0..7)]);
            let op = [Add, Sub, Mul, Xor][random.random_range(0..4)];
            let right = match random.random_bool(0.5) {
                true => c.clone(),
                false => terms.binary(Sub, c, d),
            };
            let order = [Eq, Ne, Slt, Ult][random.random_range(0..4)];
            goal = terms.and(
                &goal,
                &terms.compare(order, &terms.binary(op, a, b), &right),
            );
        }
        let expected = Path::new(terms, &only(&[])).is_feasible(&goal);
        let mut path = Path::new(terms, &only(&[Backtracking]));
        assert_eq!(path.is_feasible(&goal), expected, "{goal}");
        counts[usize::from(expected)] += path.hits(Backtracking);
    }
    assert!(counts.iter().all(|count| *count >= 20), "{counts:?}");
}

#[test]
fn brackets_get_as_deep_as_the_text_allows_and_no_deeper() {
    let terms = &Terms::new();
    let (text, one) = (terms.input("text", 120), terms.word(32, 1));
    let (mut depth, mut closed) = (terms.word(32, 0), terms.word(32, 0));
    for at in 0..120 {
        let is = |letter: u8| compare_with(terms, &terms.read_at(&text, at), Eq, letter.into());
        let closes = terms.and(&is(b')'), &compare_with(terms, &depth, Sgt, 0));
        closed = terms.select(&closes, &terms.binary(Add, &closed, &one), &closed);
        let lower = terms.select(&closes, &terms.binary(Sub, &depth, &one), &depth);
        depth = terms.select(&is(b'('), &terms.binary(Add, &depth, &one), &lower);
    }
    for (pairs, expected) in [(35, true), (36, false)] {
        let mut path = Path::new(terms, &only(&[Scan]));
        let goal = terms.and(
            &compare_with(terms, &depth, Eq, 50),
            &compare_with(terms, &closed, Eq, pairs),
        );
        assert_eq!(path.is_feasible(&goal), expected);
        assert_eq!(path.hits(Scan), 1);
    }
}

#[test]
fn random_scans_have_the_answers_of_boolector() {
    let (mut random, mut counts) = (SmallRng::seed_from_u64(3), [0; 2]);
    for round in 0..200 {
        let terms = &Terms::new();
        let table = terms.constant_array(&Vec::from_iter((0..200).map(|it| it % 5)));
        let (text, mut goal) = (terms.input("text", 18), terms.boolean(true));
        let mut state = [0, 1].map(|start| terms.word(4, start));
        for at in 0..18 {
            let byte = terms.read_at(&text, if round % 2 == 0 { at } else { 17 - at });
            let entry = terms.read(&table, &terms.resize(&byte, 32, false));
            let operands = [
                terms.extract(&entry, 0, 4),
                terms.word(4, 1),
                state[0].clone(),
            ];
            let (which, op) = (random.random_range(0..2), random.random_range(0..4));
            let operand = &operands[random.random_range(0..3)];
            let changed = terms.binary([Add, Sub, Mul, Xor][op], &state[which], operand);
            let applies =
                compare_with(terms, &byte, [Eq, Ult][op % 2], random.random_range(0..256));
            state[which] = terms.select(&applies, &changed, &state[which]);
            if random.random_bool(0.25) || at == 17 {
                let order = [Eq, Ne, Slt, Ugt][random.random_range(0..4)];
                let subject = terms.binary(Add, &state[0], &state[1]);
                let demand = compare_with(terms, &subject, order, random.random_range(0..8));
                goal = terms.and(&goal, &demand);
            }
        }
        let expected = Path::new(terms, &only(&[])).is_feasible(&goal);
        let mut path = Path::new(terms, &only(&[Scan]));
        assert_eq!(path.is_feasible(&goal), expected, "{goal}");
        counts[usize::from(expected)] += path.hits(Scan);
    }
    assert!(counts.iter().all(|count| *count >= 10), "{counts:?}");
}
