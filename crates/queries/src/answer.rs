//! Words the answer to one query.

use klee_expr::{Query, kquery};
use klee_solver::Answer;

/// `answer` is that of the search for a counterexample.
pub fn describe(query: &Query, answer: &Answer) -> String {
    let model = match answer {
        Answer::Unknown(unknown) => return format!("FAIL (reason: {})", unknown.reason()),
        Answer::Unsat if query.wanted_terms.is_empty() && query.wanted_arrays.is_empty() => {
            return "VALID".into();
        }
        Answer::Unsat => return "VALID (counterexample request ignored)".into(),
        Answer::Sat(model) => model,
    };
    let mut text = String::from("INVALID");
    for (number, term) in query.wanted_terms.iter().enumerate() {
        text += &format!("\n\tExpr {number}:\t{}", model.evaluate(term));
    }
    if !query.wanted_arrays.is_empty() {
        let names = kquery::wanted_array_names(query);
        for (number, (name, array)) in names.iter().zip(&query.wanted_arrays).enumerate() {
            text += &format!("\n\tArray {number}:\t{name}{:?}", model.bytes(array));
        }
    }
    text
}
