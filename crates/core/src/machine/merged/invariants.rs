//! What holds at the head of a loop in every round.
//!
//! Many simple guesses are made, and those are kept that hold at the start and that together survive
//! any round. This is the Houdini algorithm.
//!
//! Invariant: a guess is kept only once the solver has refuted every way to break it.

use klee_basic::BinaryOp::Sub;
use klee_basic::CompareOp::{self, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
use klee_basic::word;
use klee_expr::{Evaluator, Kind, Term, Terms};
use klee_ir::{Inst, Operand, Pc};
use klee_solver::{Answer, Effort};

use super::attempt::{Attempt, Progress};
use super::equalities::Sums;
use super::guess::{Guess, weighted_sum};
use super::obligations::any_of;
use super::transition::Transition;
use crate::image::Image;
use crate::oracle::PathCondition;

/// With more variables than this, no two are compared with each other.
pub(super) const MOST_PAIRED: usize = 6;
/// All variables together are compared with about this many limits.
const MOST_LIMITS: usize = 48;
const MOST_LISTED_VALUES: usize = 48;
const ORDERS: [CompareOp; 8] = [Ule, Uge, Sle, Sge, Ult, Ugt, Slt, Sgt];

#[derive(Default)]
pub(super) struct Invariants(Vec<Guess>);

impl Invariants {
    pub fn on(&self, terms: &Terms, transition: &Transition, values: &[Term]) -> Term {
        let each = self
            .0
            .iter()
            .map(|guess| guess.on(terms, transition, values));
        each.fold(terms.boolean(true), |all, one| terms.and(&all, &one))
    }

    /// All that is known at the start of the transition's round.
    pub fn before(&self, terms: &Terms, transition: &Transition) -> Term {
        self.on(terms, transition, &transition.before)
    }
}

pub(super) fn infer(
    attempt: &mut Attempt,
    transition: &Transition,
    head: Pc,
) -> Progress<Invariants> {
    let terms = attempt.terms();
    let (balances, mut guessed) = match attempt.strategy.guesses_invariants {
        true => (
            balances(attempt, transition)?,
            Invariants(guesses(attempt, transition, head)),
        ),
        false => Default::default(),
    };
    drop_broken(
        attempt,
        &mut guessed,
        &transition.start,
        |_| terms.boolean(true),
        |guess| guess.on(terms, transition, &transition.first),
    )?;
    let known = balances.on(terms, transition, &transition.before);
    let assumed = |guessed: &Invariants| terms.and(&known, &guessed.before(terms, transition));
    drop_broken(
        attempt,
        &mut guessed,
        &transition.back.state.condition,
        assumed,
        |guess| guess.on(terms, transition, &transition.after),
    )?;
    let known = guessed.before(terms, transition);
    for variable in transition.numbers() {
        guessed.0.extend(match transition.constant_step(variable) {
            Some(step) => most_rounds(attempt, transition, &known, (variable, step))?,
            None => paces(terms, transition, variable),
        });
        guessed.0.extend(kept_bits(terms, transition, variable));
    }
    guessed.0.extend(balances.0);
    Ok(guessed)
}

/// Drops guesses until, under what is `assumed` of the rest, no input of `path` breaks a `claim`.
fn drop_broken(
    attempt: &mut Attempt,
    guessed: &mut Invariants,
    path: &PathCondition,
    assumed: impl Fn(&Invariants) -> Term,
    claim: impl Fn(&Guess) -> Term,
) -> Progress {
    let terms = attempt.terms();
    let mut breaches = Vec::from_iter(guessed.0.iter().map(|guess| terms.not(&claim(guess))));
    loop {
        let assumption = assumed(guessed);
        let mut is_broken =
            Vec::from_iter(breaches.iter().map(|breach| breach.as_u64() == Some(1)));
        if breaches.is_empty() {
            return Ok(());
        }
        if !is_broken.contains(&true) {
            let goal = terms.and(&assumption, &any_of(terms, &breaches));
            match attempt.solve(path, &goal, Effort::Moderate)? {
                Answer::Unsat => return Ok(()),
                Answer::Sat(model) => {
                    let mut evaluator = Evaluator::new(&model);
                    is_broken = breaches
                        .iter()
                        .map(|breach| evaluator.holds(breach))
                        .collect();
                }
                // Some guess is too hard, so each has to stand alone.
                Answer::Unknown(_) => {
                    is_broken = broken_alone(attempt, guessed, &breaches, path, &assumption)?;
                    if !is_broken.contains(&true) {
                        return Ok(());
                    }
                }
            }
        }
        let (mut for_guesses, mut for_breaches) = (is_broken.iter(), is_broken.iter());
        guessed.0.retain(|_| for_guesses.next() == Some(&false));
        breaches.retain(|_| for_breaches.next() == Some(&false));
    }
}

/// For each guess, whether an input of `path` may meet both the `assumption` and its breach.
fn broken_alone(
    attempt: &mut Attempt,
    guessed: &Invariants,
    breaches: &[Term],
    path: &PathCondition,
    assumption: &Term,
) -> Progress<Vec<bool>> {
    let (terms, mut is_broken) = (attempt.terms(), vec![false; breaches.len()]);
    for (position, guess) in guessed.0.iter().enumerate() {
        // If the stronger guess is dropped, this one has its turn in the next pass.
        if is_broken[position] || guessed.0.iter().any(|other| other.is_stronger_than(guess)) {
            continue;
        }
        match attempt.solve(
            path,
            &terms.and(assumption, &breaches[position]),
            Effort::Moderate,
        )? {
            Answer::Unsat => {}
            Answer::Unknown(_) => is_broken[position] = true,
            Answer::Sat(model) => {
                let mut evaluator = Evaluator::new(&model);
                for (breach, is_broken) in breaches.iter().zip(&mut is_broken) {
                    *is_broken |= evaluator.holds(breach);
                }
                is_broken[position] = true;
            }
        }
    }
    Ok(is_broken)
}

/// The sums that no round changes, among the variables of each width that have no step.
fn balances(attempt: &mut Attempt, transition: &Transition) -> Progress<Invariants> {
    let (terms, mut found) = (attempt.terms(), Vec::new());
    for width in [8, 16, 32, 64] {
        let is_wanted = |variable: &usize| {
            transition.steps[*variable].is_none() && transition.before[*variable].width() == width
        };
        let mut variables = Vec::from_iter(transition.numbers().filter(is_wanted));
        if variables.is_empty() {
            continue;
        }
        variables.push(transition.rounds());
        let change = |variable| terms.resize(&transition.change(terms, variable), width, false);
        let mut sums = Sums::all(variables.len());
        while !sums.0.is_empty() {
            let weighted = Vec::from_iter(sums.0.iter().map(|weights| {
                let all = variables
                    .iter()
                    .zip(weights)
                    .filter(|(_, weight)| **weight != 0);
                Vec::from_iter(
                    all.map(|(variable, weight)| (*variable, *weight as u64 & word::mask(width))),
                )
            }));
            let breaches = weighted.iter().map(|weights| {
                terms.compare(
                    Ne,
                    &weighted_sum(terms, width, weights, change),
                    &terms.word(width, 0),
                )
            });
            let is_broken = any_of(terms, &Vec::from_iter(breaches));
            match attempt.solve(
                &transition.back.state.condition,
                &is_broken,
                Effort::Moderate,
            )? {
                Answer::Unsat => {
                    found.extend(
                        weighted
                            .into_iter()
                            .map(|weights| Guess::Balances(width, weights)),
                    );
                    break;
                }
                Answer::Sat(model) => {
                    let changes = variables
                        .iter()
                        .map(|it| word::sign_extend(model.evaluate(&change(*it)).low_u64(), width));
                    if !sums.keep_unchanged_by(&Vec::from_iter(changes)) {
                        break;
                    }
                }
                Answer::Unknown(_) => break,
            }
        }
    }
    Ok(Invariants(found))
}

fn guesses(attempt: &Attempt, transition: &Transition, head: Pc) -> Vec<Guess> {
    let (terms, variables) = (attempt.terms(), Vec::from_iter(transition.numbers()));
    let (limits, mut guesses) = (limits(attempt, transition, head), Vec::new());
    for &variable in &variables {
        let (first, width) = (
            &transition.first[variable],
            transition.before[variable].width(),
        );
        guesses.extend(
            ORDERS[..4]
                .iter()
                .map(|op| Guess::Compares(*op, variable, first.clone())),
        );
        let fitting = limits.iter().filter_map(|limit| match limit.as_u64() {
            Some(_) => Some(terms.resize(limit, width, true)),
            None => (limit.width() == width).then(|| limit.clone()),
        });
        for limit in fitting.take((MOST_LIMITS / variables.len()).min(8)) {
            guesses.extend(ORDERS.map(|op| Guess::Compares(op, variable, limit.clone())));
        }
        if transition.constant_step(variable).is_none() {
            guesses
                .extend((1..width.min(5)).map(|bits| Guess::KeepsBits(variable, word::mask(bits))));
            guesses.extend(
                listed_values(transition, variable).map(|listed| Guess::IsAmong(variable, listed)),
            );
        }
        let partners = variables
            .iter()
            .filter(|other| **other > variable && transition.before[**other].width() == width);
        for &other in partners.filter(|_| variables.len() <= MOST_PAIRED) {
            guesses.extend(ORDERS.map(|op| Guess::Relates(op, variable, other)));
        }
    }
    guesses
}

/// The bound on the rounds that a counter sets, if it never wraps round. It needs no induction.
fn most_rounds(
    attempt: &mut Attempt,
    transition: &Transition,
    known: &Term,
    (variable, step): (usize, i64),
) -> Progress<Option<Guess>> {
    let (terms, before, after) = (
        attempt.terms(),
        &transition.before[variable],
        &transition.after[variable],
    );
    for op in if step > 0 { [Ule, Sle] } else { [Uge, Sge] } {
        let wraps = terms.and(known, &terms.compare(op, after, before));
        if attempt.is_refuted(
            &transition.back.state.condition,
            &wraps,
            attempt.spare_effort(),
        )? {
            let most = terms.word(64, word::mask(before.width()) / step.unsigned_abs().max(1));
            return Ok(Some(Guess::Compares(Ule, transition.rounds(), most)));
        }
    }
    Ok(None)
}

/// The low bits that a variable keeps because each round adds a multiple of a power of two. It needs
/// no induction.
fn kept_bits(terms: &Terms, transition: &Transition, variable: usize) -> Option<Guess> {
    let (known, low) = transition.change(terms, variable).known_low_bits();
    let zeros = known
        .min(low.trailing_zeros())
        .min(transition.before[variable].width());
    (zeros > 0 && transition.steps[variable].is_none())
        .then(|| Guess::KeepsBits(variable, word::mask(zeros)))
}

/// What follows for a variable whose change in one round has evident bounds. It needs no induction.
fn paces(terms: &Terms, transition: &Transition, variable: usize) -> Option<Guess> {
    let rise = transition.change(terms, variable);
    let fall = terms.binary(Sub, &terms.word(rise.width(), 0), &rise);
    [(true, rise), (false, fall)]
        .into_iter()
        .find_map(|(is_rising, change)| {
            let paces = <[u64; 2]>::from(change.unsigned_bounds());
            let is_short = (1..1 << (change.width() / 2)).contains(&paces[1]);
            is_short.then_some(Guess::Paces {
                variable,
                is_rising,
                paces,
            })
        })
}

/// The values of a variable that is only ever set to constants, such as the state of a machine.
fn listed_values(transition: &Transition, variable: usize) -> Option<Vec<Term>> {
    let (mut listed, mut seen) = (
        vec![transition.first[variable].clone()],
        rustc_hash::FxHashSet::default(),
    );
    let mut pending = vec![&transition.after[variable]];
    while let Some(value) = pending.pop() {
        match value.kind() {
            _ if !seen.insert(value) || *value == transition.before[variable] => {}
            Kind::Select(_, if_true, if_false) => pending.extend([if_true, if_false]),
            Kind::Constant(_) if listed.len() < MOST_LISTED_VALUES => listed.push(value.clone()),
            _ => return None,
        }
    }
    Some(listed)
}

/// What the variables may be bounded by: first what the round compares anything with, and then zero
/// and the constants of the function's other comparisons.
fn limits(attempt: &Attempt, transition: &Transition, head: Pc) -> Vec<Term> {
    let mut limits = transition.compared_values(attempt);
    limits.push(attempt.terms().word(64, 0));
    limits.extend(compared_constants(attempt.setting.image, head));
    let mut seen = rustc_hash::FxHashSet::default();
    limits.retain(|limit| {
        seen.insert(if limit.as_u64().is_some() {
            attempt.terms().resize(limit, 64, true)
        } else {
            limit.clone()
        })
    });
    limits
}

fn compared_constants(image: &Image, head: Pc) -> impl Iterator<Item = Term> {
    let program = &image.program;
    let body = program.functions[program.site_at(head).function]
        .body
        .iter();
    let code = body.flat_map(|body| &program.code[body.code.clone()]);
    code.filter_map(|inst| match inst {
        Inst::Compare {
            width: ..=64,
            rhs: Operand::Const(constant),
            ..
        } => Some(
            image
                .algebra
                .terms
                .constant(program.constants[*constant].bits.clone()),
        ),
        _ => None,
    })
}
