//! The forms that an invariant of a loop can have.
//!
//! Invariant: no two guesses are each stronger than the other, so the proof of one can stand for both.

use klee_basic::BinaryOp::{Add, And, Mul, Sub};
use klee_basic::CompareOp::{self, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use klee_basic::{Width, word};
use klee_expr::{Term, Terms};

use super::obligations::any_of;
use super::transition::Transition;

/// A guess about the variables, by their numbers. Its comparisons are orders, and never equalities.
pub(super) enum Guess {
    Compares(CompareOp, usize, Term),
    Relates(CompareOp, usize, usize),
    /// The bits under the mask never change.
    KeepsBits(usize, u64),
    IsAmong(usize, Vec<Term>),
    /// The variable has moved this way by at least and at most so much for each round, unless there
    /// have been enough rounds for it to wrap round.
    Paces {
        variable: usize,
        is_rising: bool,
        paces: [u64; 2],
    },
    /// The sum of the variables with these weights never changes.
    Balances(Width, Vec<(usize, u64)>),
}

impl Guess {
    /// Whether this guess evidently implies `other`, and is not implied by it.
    pub fn is_stronger_than(&self, other: &Self) -> bool {
        let is_stricter = |pair| matches!(pair, (Ult, Ule) | (Ugt, Uge) | (Slt, Sle) | (Sgt, Sge));
        match (self, other) {
            (Self::Compares(op, variable, limit), Self::Compares(weaker, same, its_limit))
                if variable == same && (op == weaker || is_stricter((*op, *weaker))) =>
            {
                match limit.as_constant().zip(its_limit.as_constant()) {
                    _ if limit == its_limit => op != weaker,
                    Some((limit, its_limit)) => limit.compare(*op, its_limit),
                    None => false,
                }
            }
            (Self::Relates(op, left, right), Self::Relates(weaker, its_left, its_right)) => {
                (left, right) == (its_left, its_right) && is_stricter((*op, *weaker))
            }
            (Self::KeepsBits(variable, mask), Self::KeepsBits(same, its_mask)) => {
                variable == same && mask != its_mask && its_mask & !mask == 0
            }
            _ => false,
        }
    }

    pub fn on(&self, terms: &Terms, transition: &Transition, values: &[Term]) -> Term {
        let moved =
            |variable: usize| terms.binary(Sub, &values[variable], &transition.first[variable]);
        match self {
            Self::Compares(op, variable, limit) => terms.compare(*op, &values[*variable], limit),
            Self::Relates(op, left, right) => terms.compare(*op, &values[*left], &values[*right]),
            Self::KeepsBits(variable, mask) => {
                let mask = terms.word(values[*variable].width(), *mask);
                let [now, first] = [values, &transition.first]
                    .map(|all| terms.binary(And, &mask, &all[*variable]));
                terms.compare(Eq, &now, &first)
            }
            Self::IsAmong(variable, listed) => {
                let is_one = listed
                    .iter()
                    .map(|one| terms.compare(Eq, &values[*variable], one));
                any_of(terms, &Vec::from_iter(is_one))
            }
            Self::Paces {
                variable,
                is_rising,
                paces,
            } => {
                let (width, rounds) = (values[*variable].width(), &values[transition.rounds()]);
                let distance = match is_rising {
                    true => moved(*variable),
                    false => terms.binary(Sub, &terms.word(width, 0), &moved(*variable)),
                };
                let [least, most] = paces.map(|pace| {
                    terms.binary(
                        Mul,
                        &terms.word(width, pace),
                        &terms.resize(rounds, width, false),
                    )
                });
                let is_between = terms.and(
                    &terms.compare(Uge, &distance, &least),
                    &terms.compare(Ule, &distance, &most),
                );
                let may_wrap =
                    terms.compare(Ugt, rounds, &terms.word(64, word::mask(width) / paces[1]));
                terms.or(&may_wrap, &is_between)
            }
            Self::Balances(width, weights) => {
                let sum = |values: &[Term]| {
                    weighted_sum(terms, *width, weights, |variable| values[variable].clone())
                };
                terms.compare(Eq, &sum(values), &sum(&transition.first))
            }
        }
    }
}

pub(super) fn weighted_sum(
    terms: &Terms,
    width: Width,
    weights: &[(usize, u64)],
    value: impl Fn(usize) -> Term,
) -> Term {
    weights
        .iter()
        .fold(terms.word(width, 0), |sum, (variable, weight)| {
            let value = terms.resize(&value(*variable), width, false);
            // A subtraction is a far smaller circuit than a product with a negative number.
            let (op, weight) = match word::sign_extend(*weight, width) {
                negative @ ..0 => (Sub, negative.unsigned_abs()),
                _ => (Add, *weight),
            };
            terms.binary(
                op,
                &sum,
                &terms.binary(Mul, &terms.word(width, weight), &value),
            )
        })
}
