//! SMT-LIB and CVC text. Z3 is the judge of what the SMT-LIB means.

use std::fs;
use std::process::Command;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::smtlib::{self, Abbreviation, Constants, Style};
use klee_expr::{Query, Terms, cvc};

use crate::properties::for_random_terms;
use crate::rewrites::parse;

fn run_z3(script: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), script).unwrap();
    let output = Command::new("z3")
        .arg("-smt2")
        .arg(file.path())
        .output()
        .expect("z3 is installed");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn z3_agrees_on_the_value_of_random_terms() {
    let (mut script, mut expected) = (String::new(), Vec::new());
    for_random_terms(25, |terms, generator, term| {
        let (terms, model, number) = (terms.verbatim(), generator.model(), expected.len());
        let is_fixed = |(array, index)| {
            terms.compare(
                CompareOp::Eq,
                &terms.read_at(array, index),
                &terms.word(8, model.byte(array, index).into()),
            )
        };
        // Every other query claims a wrong value, which a script that asserts too much would not refute.
        let is_right = number % 4 < 2;
        let value = if is_right {
            model.evaluate(term)
        } else {
            model.evaluate(term).not()
        };
        let claim = terms.compare(CompareOp::Eq, term, &terms.constant(value));
        let style = Style {
            abbreviation: [Abbreviation::Let, Abbreviation::Named, Abbreviation::None][number % 3],
            constants: [
                Constants::Binary,
                Constants::Hexadecimal,
                Constants::Decimal,
            ][number / 3 % 3],
            human_readable: number % 5 == 0,
            ..Style::default()
        };
        let query = Query::new(term.inputs().bytes().map(is_fixed).collect(), claim);
        script += &smtlib::query(&query, &style).replace("(exit)", "(reset)");
        expected.push(if is_right { "unsat" } else { "sat" });
    });
    assert_eq!(run_z3(&script).lines().collect::<Vec<_>>(), expected);
}

#[test]
fn z3_gives_the_wanted_values_whatever_the_names() {
    let terms = Terms::new();
    let inputs = [terms.input("select", 1), terms.input("|a b)", 1)];
    let [first, second] = [0, 1].map(|number| terms.read_at(&inputs[number], 0));
    let constraints = [(&first, 0x11), (&second, 0x22)]
        .map(|(byte, value)| terms.compare(CompareOp::Eq, byte, &terms.word(8, value)));
    let query = Query {
        wanted_terms: vec![terms.binary(BinaryOp::Add, &first, &second)],
        wanted_arrays: inputs.to_vec(),
        ..Query::new(constraints.to_vec(), terms.boolean(false))
    };
    let output = run_z3(&smtlib::query(&query, &Style::default()));
    let values: Vec<&str> = output
        .lines()
        .filter_map(|line| line.rsplit(' ').next())
        .collect();
    assert_eq!(values, ["sat", "#x33))", "#x11))", "#x22))"], "{output}");
}

#[test]
fn cvc_names_what_repeats() {
    let terms = Terms::new();
    let byte = terms.read_at(&terms.input("IF", 1), 0);
    let entry = terms.read(
        &terms.constant_array(&[4, 9]),
        &terms.resize(&byte, 32, true),
    );
    let expected = "\
_IF : ARRAY BITVECTOR(32) OF BITVECTOR(8);
const_arr1 : ARRAY BITVECTOR(32) OF BITVECTOR(8);
ASSERT( const_arr1[0x00000000] = 0x04 );
ASSERT( const_arr1[0x00000001] = 0x09 );
ASSERT( (LET let_1 = _IF[0x00000000],
  let_2 = BVSX(let_1, 32)
  IN (BVLT(let_1, (IF BVLT(let_2, 0x00000002) THEN const_arr1[let_2] ELSE 0x00 ENDIF)))) );
QUERY( FALSE );
";
    assert_eq!(
        cvc::path_condition(&[terms.compare(CompareOp::Ult, &byte, &entry)]),
        expected
    );
}

/// KQuery, and what it asserts in CVC, with `a` and `b` for the first two bytes.
#[rustfmt::skip]
const CVC_ROWS: &[(&str, &str)] = &[
    ("(And (Ult a 7) true)", "(BVLT(a, 0x07) AND TRUE)"),
    ("(Or (Not (Ult a 7)) false)", "((NOT BVLT(a, 0x07)) OR FALSE)"),
    ("(Xor (Ult a 7) (Slt b 7))", "(BVLT(a, 0x07) XOR SBVLT(b, 0x07))"),
    ("(Eq (Ult a 7) (Slt b 7))", "(BVLT(a, 0x07) <=> SBVLT(b, 0x07))"),
    ("(Eq 1 (And w8 (Not w8 a) (Or w8 2 (Xor w8 3 b))))", "(0x01 = ((~a) & (0x02 | BVXOR(0x03, b))))"),
    ("(Eq 2 (Extract w3 1 a))", "(0b010 = (a)[3:1])"),
    ("(Eq 2 (Select w8 (Ult a 7) b 0))", "(0x02 = (IF BVLT(a, 0x07) THEN b ELSE 0x00 ENDIF))"),
    ("(Eq 2 (Read w8 (ZExt w32 (Extract w2 0 a)) [5=b] @ in))",
     "(0x02 = (in WITH [0x00000005] := b)[(0b000000000000000000000000000000 @ (a)[1:0])])"),
    ("(Eq a (AShr w8 9 12))",
     "(a = (IF BVLT(0x0c, 0x08) THEN (IF (0x09)[7:7] = 0b1 THEN ~((~0x09) >> 0x0c) ELSE (0x09 >> 0x0c) ENDIF) ELSE 0x00 ENDIF))"),
];

#[test]
fn cvc_spells_conditions_and_bits_differently() {
    for (kquery, expected) in CVC_ROWS {
        let text = cvc::path_condition(&[parse(&Terms::new().verbatim(), kquery)]);
        let text = (text.replace("in[0x00000000]", "a")).replace("in[0x00000001]", "b");
        assert_eq!(
            text.lines().nth(1),
            Some(&*format!("ASSERT( ({expected}) );"))
        );
    }
}

#[test]
fn only_a_shift_that_gives_zero_past_its_width_is_printed_as_one() {
    let terms = Terms::new().verbatim();
    let [a, b] = ["a", "b"].map(|name| parse(&terms, name));
    let shifted = terms.binary(BinaryOp::AShr, &a, &b);
    let cases = [
        (&b, 8, 0, true),
        (&a, 8, 0, false),
        (&b, 7, 0, false),
        (&b, 8, 1, false),
    ];
    for (tested, limit, otherwise, is_shift) in cases {
        let guard = terms.compare(CompareOp::Ult, tested, &terms.word(8, limit));
        let choice = terms.select(&guard, &shifted, &terms.word(8, otherwise));
        let path = [terms.compare(CompareOp::Eq, &a, &choice)];
        let text = smtlib::path_condition(&path, &Style::default());
        assert_eq!(text.contains("bvuge"), is_shift, "{text}");
    }
}

#[test]
fn smtlib_follows_the_style() {
    let terms = Terms::new().verbatim();
    let sum = parse(&terms, "(Add w8 N:(Add w8 17 (Read w8 za table)) N)");
    let query = Query {
        wanted_terms: vec![sum.clone()],
        ..Query::new(
            vec![terms.compare(CompareOp::Ult, &sum, &terms.word(8, 9))],
            terms.boolean(false),
        )
    };
    let cases = [
        (
            Abbreviation::Let,
            Constants::Decimal,
            false,
            [2, 0, 2, 0, 2],
        ),
        (
            Abbreviation::Named,
            Constants::Hexadecimal,
            false,
            [1, 1, 0, 2, 2],
        ),
        (Abbreviation::None, Constants::Binary, true, [0; 5]),
    ];
    for (abbreviation, constants, literal_reads, expected) in cases {
        let style = Style {
            abbreviation,
            constants,
            literal_reads,
            ..Style::default()
        };
        let text = smtlib::query(&query, &style);
        let count = |pattern| text.lines().filter(|line| line.contains(pattern)).count();
        assert_eq!(
            ["(let", ":named", "bv17", "#x11", "(ite"].map(count),
            expected,
            "{text}"
        );
        assert_eq!(count(":produce-models"), 1);
        let output = run_z3(&text);
        assert!(output.starts_with("sat\n") == literal_reads, "{output}");
        assert!(output.starts_with("unsat\n") != literal_reads, "{output}");
    }
    assert!(!smtlib::path_condition(&query.constraints, &Style::default()).contains(":produce"));
}

#[test]
fn a_read_is_guarded_if_its_index_can_reach_the_end() {
    for (count, is_guarded) in [(8, false), (9, true)] {
        let text = format!("(Eq a (Read w8 (URem w32 x {count}) table))");
        let script = smtlib::path_condition(&[parse(&Terms::new(), &text)], &Style::default());
        assert_eq!(script.contains("(ite"), is_guarded, "{script}");
    }
}
