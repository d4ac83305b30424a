//! SMT-LIB and CVC text. Z3 is the judge of what the SMT-LIB means.

use std::fs;
use std::process::Command;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::smtlib::{self, Abbreviation, Constants, Style};
use klee_expr::{Query, Terms, cvc};

use crate::properties::for_random_terms;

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
