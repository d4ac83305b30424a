//! The number of rounds after which a loop is left, as a term of the values that it starts from.
//!
//! Invariant: a count is given only once the solver has refuted every way out after another number.

use klee_basic::BinaryOp::{Add, Sub};
use klee_basic::{CompareOp, word};
use klee_expr::{Model, Term, Terms};
use klee_solver::{Answer, Effort};

use super::attempt::{Attempt, Progress};
use super::strand::Strand;
use super::transition::Transition;

/// A count differs from a counter's distance to its limit by the rounds that are run apart, which are few.
const LARGEST_OFFSET: u64 = 16;
const MOST_WAYS_OUT: usize = 2;
const MOST_GUESSES: usize = 3;

/// The one value that `rounds` can have in the `leaving` strands, if a counter's limit gives it.
pub(super) fn only_count(
    attempt: &mut Attempt,
    transition: &Transition,
    rounds: &Term,
    leaving: &[Strand],
) -> Progress<Option<Term>> {
    let (terms, distances) = (attempt.terms(), distances(attempt, transition));
    if distances.is_empty() || !(1..=MOST_WAYS_OUT).contains(&leaving.len()) {
        return Ok(None);
    }
    let (first, anything) = (&leaving[0].state.condition, terms.boolean(true));
    let Answer::Sat(model) = attempt.solve(first, &anything, Effort::Brief)? else {
        return Ok(None);
    };
    let guesses =
        (distances.iter()).filter_map(|distance| count_from(terms, distance, rounds, &model));
    'guesses: for count in guesses.take(MOST_GUESSES) {
        let differs = terms.compare(CompareOp::Ne, rounds, &count);
        for strand in leaving {
            if !attempt.is_refuted(&strand.state.condition, &differs, attempt.spare_effort())? {
                continue 'guesses;
            }
        }
        return Ok(Some(count));
    }
    Ok(None)
}

/// How far each variable that counts by one starts from each value that a round compares with.
fn distances(attempt: &Attempt, transition: &Transition) -> Vec<Term> {
    let (terms, limits) = (attempt.terms(), transition.compared_values(attempt));
    let mut distances = Vec::new();
    for variable in transition.numbers() {
        let first = &transition.first[variable];
        for limit in limits.iter().filter(|it| it.width() == first.width()) {
            distances.extend(match transition.constant_step(variable) {
                Some(1) => Some(terms.binary(Sub, limit, first)),
                Some(-1) => Some(terms.binary(Sub, first, limit)),
                _ => None,
            });
        }
    }
    distances
}

/// The distance with the offset that makes it the number of `rounds` in `model`, if that is small.
fn count_from(terms: &Terms, distance: &Term, rounds: &Term, model: &Model) -> Option<Term> {
    let [count, length] = [rounds, distance].map(|term| model.evaluate(term).low_u64());
    let (width, offset) = (
        distance.width(),
        count.wrapping_sub(length) & word::mask(distance.width()),
    );
    let count = terms.binary(Add, distance, &terms.word(width, offset));
    (word::sign_extend(offset, width).unsigned_abs() <= LARGEST_OFFSET)
        .then(|| terms.resize(&count, rounds.width(), false))
}
