//! Bounds and known bits: that they hold, and that they are as sharp as the engine relies on.

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Model, Term, Terms};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::rewrites::parse;

/// KQuery, its bounds, and its lowest eight bits with `.` for an unknown one.
#[rustfmt::skip]
const ROWS: &[(&str, (u64, u64), &str)] = &[
    ("(Add w8 32 (URem w8 a 10))", (32, 41), "0010...."),
    ("(Add w8 37 (URem w8 a 2))", (37, 38), "001001.."),
    ("(Not w8 (Add w8 32 (URem w8 a 10)))", (214, 223), "1101...."),
    ("(UDiv w8 a 10)", (0, 25), "000....."),
    ("(UDiv w8 (Or w8 128 a) (Or w8 64 b))", (0, 3), "000000.."),
    ("(UDiv w8 (Or w8 128 a) 10)", (12, 25), "000....."),
    ("(And w8 (And w8 0xf7 a) (And w8 0xfd b))", (0, 245), "....0.0."),
    ("(Or w8 (Or w8 3 a) (Or w8 6 b))", (7, 255), ".....111"),
    ("(Xor w8 0x05 (Or w8 3 (And w8 0xf3 a)))", (6, 246), "....0110"),
    ("(Mul w8 (Or w8 2 (Shl w8 a 2)) (Or w8 2 (Shl w8 b 2)))", (4, 252), ".....100"),
    ("(Shl w8 (Or w8 1 a) 2)", (4, 252), ".....100"),
    ("(Shl w8 (Add w8 3 (URem w8 a 3)) 2)", (12, 20), "000...00"),
    ("(Shl w8 3 (Add w8 1 (URem w8 a 3)))", (6, 24), "000....."),
    ("(Shl w8 1 (And w8 7 a))", (1, 128), "........"),
    ("(LShr w8 (Or w8 0x10 (And w8 0xdf a)) 4)", (1, 13), "0000..01"),
    ("(LShr w8 (URem w8 a 100) 2)", (0, 24), "000....."),
    ("(Concat w8 (Or w4 1 (And w4 13 (Extract w4 0 a))) (Or w4 4 (And w4 13 (Extract w4 0 b))))", (20, 221), "..01.10."),
    ("(Concat w16 (Add w8 3 (URem w8 a 3)) (Add w8 3 (URem w8 b 3)))", (0x303, 0x505), "00000..."),
    ("(Extract w8 1 (URem w64 p 100))", (0, 49), "00......"),
    ("(Read w8 (And w32 5 x) table)", (0, 7), "00000..."),
    ("(Read w8 (Add w32 6 (Shl w32 (URem w32 x 2) 1)) table)", (0, 9), "0000.00."),
    ("(Read w8 (Add w32 4 (Shl w32 (URem w32 x 2) 1)) table)", (7, 9), "0000...1"),
    ("(Read w8 (Or w32 2 (Shl w32 (Add w32 1 (URem w32 x 3)) 2)) table)", (0, 9), "0000.00."),
    ("(Not w8 (Add w8 33 (URem w8 a 10)))", (213, 222), "1101...."),
    ("(ZExt w8 (Slt (Or w8 128 a) (And w8 127 b)))", (1, 1), "00000001"),
    ("(ZExt w8 (Slt (Or w8 192 a) (Or w8 128 (And w8 63 b))))", (0, 0), "00000000"),
    ("(ZExt w8 (Ult (URem w64 p 9) 9))", (1, 1), "00000001"),
    ("(ZExt w8 (Ult (ReadLSB w128 0 in) 5))", (0, 1), "0000000."),
];

#[test]
fn the_shape_of_a_term_tells_its_bounds_and_bits() {
    for (text, bounds, bits) in ROWS {
        let term = parse(&Terms::new().verbatim(), text);
        let (zeros, ones) = term.known_bits();
        let digit =
            |bit: u32| ['.', '0', '1'][((zeros >> bit & 1) + 2 * (ones >> bit & 1)) as usize];
        let known: String = (0..8).rev().map(digit).collect();
        assert_eq!(
            (term.unsigned_bounds(), &*known),
            (*bounds, *bits),
            "{text}"
        );
    }
}

/// A term with a few values, which lie near zero, the width, or the change of sign.
fn narrow_operand(terms: &Terms, random: &mut SmallRng, byte: &Term) -> Term {
    let mut apply = |op, operand: &Term, constants: &[u64]| {
        let constant = constants[random.random_range(0..constants.len())];
        terms.binary(op, operand, &terms.word(8, constant))
    };
    let few = apply(BinaryOp::URem, byte, &[1, 2, 3, 4]);
    let spread = apply(BinaryOp::Mul, &few, &[1, 1, 2, 3, 16]);
    apply(
        BinaryOp::Add,
        &spread,
        &[0, 1, 3, 5, 7, 8, 126, 128, 250, 254],
    )
}

#[test]
fn operands_with_few_values_give_true_facts_and_rewrites() {
    use BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
    let (simplifying, mut random) = (Terms::new(), SmallRng::seed_from_u64(1));
    let (terms, input) = (simplifying.verbatim(), simplifying.input("x", 2));
    let table = terms.constant_array(&[7, 5, 3, 13, 9, 1, 11, 15]);
    let model_of = |number: u8| {
        let mut model = Model::default();
        model.set_bytes(&input, &[number / 4, number % 4]);
        model
    };
    let models: Vec<_> = (0..16).map(model_of).collect();
    for _ in 0..600 {
        let [left, right] =
            [0, 1].map(|at| narrow_operand(&terms, &mut random, &terms.read_at(&input, at)));
        let operators = [
            Add, Sub, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr,
        ];
        let mut results = operators.map(|op| terms.binary(op, &left, &right)).to_vec();
        let comparisons = [CompareOp::Eq, CompareOp::Ult, CompareOp::Slt];
        results.extend(comparisons.map(|op| terms.compare(op, &left, &right)));
        results.push(terms.compare(CompareOp::Eq, &terms.word(8, 1), &results[1]));
        results.push(terms.read(&table, &terms.resize(&left, 32, false)));
        results.push(terms.concat(&left, &right));
        for term in &results {
            let simplified = simplifying.substitute(term, |_| None);
            let ((min, max), (zeros, ones)) = (term.unsigned_bounds(), term.known_bits());
            for model in &models {
                let value = model.evaluate(term);
                assert_eq!(model.evaluate(&simplified), value, "{term}");
                let bits = value.low_u64();
                assert!((min..=max).contains(&bits), "{bits}: {term}");
                assert_eq!((bits & zeros, bits & ones), (0, ones), "{term}");
            }
        }
    }
}
