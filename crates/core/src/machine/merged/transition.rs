//! What one round of a loop does to its variables.
//!
//! Invariant: a variable has a step only if every round adds the same value to it. It is then its first
//! value plus the step times the number of rounds.

use klee_basic::BinaryOp::{Add, Mul, Sub};
use klee_basic::CompareOp::Ne;
use klee_basic::word;
use klee_expr::{Kind, PostOrder, Term, Terms};
use klee_solver::Effort;

use super::attempt::{Attempt, Progress};
use super::cells::Cells;
use super::obligations::any_of;
use super::strand::Strand;
use crate::oracle::PathCondition;

/// How many parts of a round's conditions are searched for limits.
const MOST_SEARCHED: usize = 4096;
const MOST_CASES: u32 = 16;

/// What one round does, from any state of the cells. The last variable is the number of rounds.
pub(super) struct Transition {
    pub first: Vec<Term>,
    pub before: Vec<Term>,
    pub after: Vec<Term>,
    /// What each round adds to each variable, if that is always the same.
    pub steps: Vec<Option<Term>>,
    pub start: PathCondition,
    pub back: Strand,
    /// Holds if some variable starts or ends the round as poison.
    pub is_poison: Term,
    /// How many symbols there were before the round.
    old_symbols: usize,
}

impl Transition {
    /// `before` are the variables at the start of the round from which `back` has come.
    pub fn new(
        attempt: &mut Attempt,
        cells: &Cells,
        start: &Strand,
        mut before: Vec<Term>,
        back: Strand,
        old_symbols: usize,
    ) -> Progress<Self> {
        let (image, terms, mut poison) = (attempt.setting.image, attempt.terms(), Vec::new());
        let [mut first, mut after] = [start, &back].map(|strand| {
            let bits = cells.variables.iter().map(|cell| {
                let value = cell.place.read(image, &strand.state.process);
                poison.extend(
                    value
                        .marks()
                        .poison
                        .into_iter()
                        .map(|poison| poison.condition),
                );
                value.term(terms, cell.place.width())
            });
            Vec::from_iter(bits)
        });
        let rounds = attempt.symbols.new_term(terms, 64);
        first.push(terms.word(64, 0));
        after.push(terms.binary(Add, &rounds, &terms.word(64, 1)));
        before.push(rounds);
        let steps = before
            .iter()
            .zip(&after)
            .map(|(old, new)| step_of(attempt, old, new, old_symbols));
        Ok(Self {
            steps: steps.collect::<Progress<_>>()?,
            start: start.state.condition.clone(),
            is_poison: any_of(terms, &poison),
            first,
            before,
            after,
            back,
            old_symbols,
        })
    }

    /// The variable after so many rounds, if each changes it by the same step.
    pub fn value_after(&self, terms: &Terms, variable: usize, rounds: &Term) -> Option<Term> {
        let step = self.steps[variable].as_ref()?;
        let distance = terms.binary(Mul, step, &terms.resize(rounds, step.width(), false));
        Some(terms.binary(Add, &self.first[variable], &distance))
    }

    pub fn rounds(&self) -> usize {
        self.before.len() - 1
    }

    /// The variables that invariants can speak of.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.rounds()).filter(|variable| self.before[*variable].width() <= 64)
    }

    pub fn constant_step(&self, variable: usize) -> Option<i64> {
        let step = self.steps[variable].as_ref()?;
        Some(word::sign_extend(step.as_u64()?, step.width()))
    }

    pub fn change(&self, terms: &Terms, variable: usize) -> Term {
        let change = || terms.binary(Sub, &self.after[variable], &self.before[variable]);
        self.steps[variable].clone().unwrap_or_else(change)
    }

    /// The values from before the loop that a round compares anything with.
    pub fn compared_values(&self, attempt: &Attempt) -> Vec<Term> {
        let route = self.back.state.condition.route();
        let own_steps = (route.depth() - self.start.route().depth()) as usize;
        let mut conditions = Vec::from_iter(route.conditions().take(own_steps));
        conditions.reverse();
        let parts = PostOrder::new(conditions.into_iter().chain(&self.after)).take(MOST_SEARCHED);
        let is_old = |side: &Term| {
            side.width() <= 64 && attempt.symbols.is_older_than(self.old_symbols, side)
        };
        let compared = parts.filter_map(|part| match part.kind() {
            Kind::Compare(_, left, right) if is_old(left) != is_old(right) => {
                Some(if is_old(left) { left } else { right })
            }
            _ => None,
        });
        compared.cloned().collect()
    }
}

fn step_of(
    attempt: &mut Attempt,
    before: &Term,
    after: &Term,
    old_symbols: usize,
) -> Progress<Option<Term>> {
    let (terms, own) = (attempt.terms(), before.inputs());
    let as_zero = |term: &Term| match term.kind() {
        Kind::Input { array, index } if own.contains(array, *index) => Some(terms.word(8, 0)),
        _ => None,
    };
    let is_own_or_old = |step: &Term| attempt.symbols.is_older_than(old_symbols, step);
    if before.width() > 64 {
        return Ok(None);
    }
    let change = change_by_cases(terms, before, after, &mut { MOST_CASES });
    if is_own_or_old(&change) {
        return Ok(Some(change));
    }
    let step = terms.substitute(after, as_zero);
    let differs = terms.compare(Ne, after, &terms.binary(Add, before, &step));
    let is_step = is_own_or_old(&step)
        && attempt.is_refuted(&PathCondition::default(), &differs, Effort::Brief)?;
    Ok(is_step.then_some(step))
}

/// `after - before`, taken apart at up to so many `choices`, so that `before` cancels in each case.
fn change_by_cases(terms: &Terms, before: &Term, after: &Term, choices: &mut u32) -> Term {
    match after.as_select().filter(|_| *choices > 0) {
        Some((condition, if_true, if_false)) => {
            *choices -= 1;
            let [if_true, if_false] =
                [if_true, if_false].map(|side| change_by_cases(terms, before, side, choices));
            terms.select(condition, &if_true, &if_false)
        }
        None => terms.binary(Sub, after, before),
    }
}
