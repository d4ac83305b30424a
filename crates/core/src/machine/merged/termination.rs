//! Shows that a loop ends.

use klee_basic::BinaryOp::{Add, Sub};
use klee_basic::CompareOp::{Sge, Sle, Uge, Ule};
use klee_expr::Term;
use klee_solver::{Answer, Effort};

use super::attempt::{Attempt, Progress};
use super::invariants::{Invariants, MOST_PAIRED};
use super::transition::Transition;

/// Whether some variable, or the distance between two, moves the same way in every round. It has
/// only so many values, so the loop then ends.
pub(super) fn makes_progress(
    attempt: &mut Attempt,
    transition: &Transition,
    invariants: &Invariants,
) -> Progress<bool> {
    let (terms, variables) = (attempt.terms(), Vec::from_iter(transition.numbers()));
    let measures_of = |values: &[Term]| {
        let mut measures =
            Vec::from_iter(variables.iter().map(|variable| values[*variable].clone()));
        for (position, &left) in variables
            .iter()
            .enumerate()
            .filter(|_| variables.len() <= MOST_PAIRED)
        {
            let partners = variables[..position]
                .iter()
                .filter(|right| values[**right].width() == values[left].width());
            measures.extend(partners.flat_map(|right| {
                [Sub, Add].map(|op| terms.binary(op, &values[left], &values[*right]))
            }));
        }
        measures
    };
    let pairs = measures_of(&transition.before)
        .into_iter()
        .zip(measures_of(&transition.after));
    let stalls = pairs.flat_map(|(before, after)| {
        [Ule, Uge, Sle, Sge].map(|op| terms.compare(op, &after, &before))
    });
    let (mut stalls, known) = (Vec::from_iter(stalls), invariants.before(terms, transition));
    stalls.reverse();
    while let Some(stall) = stalls.pop() {
        match attempt.solve(
            &transition.back.state.condition,
            &terms.and(&known, &stall),
            Effort::Moderate,
        )? {
            Answer::Unsat => return Ok(true),
            Answer::Sat(model) => stalls.retain(|other| !model.holds(other)),
            Answer::Unknown(_) => {}
        }
    }
    Ok(false)
}
