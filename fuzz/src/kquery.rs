//! KQuery. A query has the same values however it is read, and again after it has been printed.

use std::collections::HashSet;

use klee_checkpoint::digest;
use klee_expr::kquery::{self, Parser, Statement, Style};
use klee_expr::testing::Generator;
use klee_expr::{Evaluator, Model, Part, PostOrder, Query, Term, Terms, cvc, smtlib};

use crate::Target;

pub const TARGET: Target = Target {
    name: "kquery",
    check,
    seeds,
};

fn seeds() -> Vec<Vec<u8>> {
    let seed = |number| {
        let mut generator = Generator::new(&Terms::new().verbatim(), number, &[4, 2]);
        let mut query = Query::new(vec![generator.condition(2)], generator.condition(2));
        query.wanted_terms = vec![generator.term(32, 1)];
        query.wanted_arrays = generator.inputs().to_vec();
        let text = kquery::query(&query, &Style::default());
        text.repeat(1 + number as usize % 2).into_bytes()
    };
    (0..24).map(seed).collect()
}

fn check(input: &[u8]) -> bool {
    if has_vast_width(input) {
        return false;
    }
    kquery::dump_tokens(input, &mut std::io::sink()).unwrap();
    let terms = Terms::new();
    let as_written = queries(&terms.verbatim(), input);
    let expected = Vec::from_iter(as_written.iter().map(values));
    let agrees = |others: Vec<Query>| others.iter().map(values).eq(expected.iter().cloned());
    assert!(agrees(queries(&terms, input)), "rewriting changes a value");
    assert!(
        agrees(queries(&terms.verbatim(), &without_repeats(input))),
        "a repeated text is misread"
    );
    for (query, expected) in as_written.iter().zip(&expected) {
        let text = kquery::query(query, &Style::default());
        let again = queries(&terms.verbatim(), text.as_bytes());
        assert!(again.iter().map(values).eq([expected.clone()]), "{text}");
        for script in [
            smtlib::path_condition(&query.constraints, &smtlib::Style::default()),
            cvc::path_condition(&query.constraints),
        ] {
            assert_eq!(script.matches('(').count(), script.matches(')').count());
        }
    }
    !as_written.is_empty()
}

/// Whether the input names a huge width. Such terms are legal, and so slow that the search would
/// get nowhere.
fn has_vast_width(input: &[u8]) -> bool {
    let is_vast = |word: &[u8]| word[0] == b'w' && word[1..].iter().all(u8::is_ascii_digit);
    input.windows("w1000".len()).any(is_vast)
}

fn queries(terms: &Terms, text: &[u8]) -> Vec<Query> {
    let query = |statement| match statement {
        Ok(Statement::Query(query)) => Some(query),
        _ => None,
    };
    Parser::new(terms, text).filter_map(query).collect()
}

/// The parser remembers no form that holds a comment.
fn without_repeats(input: &[u8]) -> Vec<u8> {
    let line = |line: &[u8]| {
        let code = line.split(|byte| *byte == b'#').next().unwrap_or_default();
        let parts = Vec::from_iter(code.split(|byte| *byte == b'('));
        parts.join(b"(#\n".as_slice())
    };
    Vec::from_iter(input.split(|byte| *byte == b'\n').map(line)).join(&b'\n')
}

/// The values of each term of the query, on a few inputs.
fn values(query: &Query) -> Vec<String> {
    let terms = || -> Vec<&Term> {
        let conditions = query.constraints.iter().chain([&query.expression]);
        conditions.chain(&query.wanted_terms).collect()
    };
    let inputs: HashSet<_> = (PostOrder::new(terms()).parts())
        .filter_map(|part| match part {
            Part::Array(array) => Some((array.root(), array.name()?)),
            _ => None,
        })
        .collect();
    let mut values = Vec::new();
    for mask in [0, 3, 0xff] {
        let mut model = Model::default();
        for (array, name) in &inputs {
            // Printing puts an underscore before a name that is reserved.
            let bytes = digest(name.trim_start_matches('_').as_bytes()).to_le_bytes();
            model.set_bytes(array, &bytes.map(|byte| byte & mask));
        }
        let mut evaluator = Evaluator::new(&model);
        values.extend((terms().into_iter()).map(|term| evaluator.evaluate(term).to_string()));
    }
    values
}
