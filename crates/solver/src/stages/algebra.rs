//! Refutes a goal by multiplying out: `(a + b) * c != a * c + b * c` is at once seen to be false, and
//! would take a search over bits for ever. The equations of the path and the goal are used as well.
//!
//! Invariant: it finds no solution. What it hands to a search follows from the query.

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Kind, PostOrder, Term, Terms};
use rustc_hash::FxHashMap;

use super::detached::Detached;
use crate::linear::summands;
use crate::literal::{Literal, conjuncts};
use crate::polynomial::{Polynomial, Ring};
use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

/// How many equations are used, the newest first.
const MOST_EQUATIONS: usize = 8;
/// A product of values that depend on a condition is taken by cases, up to this many in a row.
const MOST_SPLITS: u32 = 8;
const SPLIT_WORK: u64 = 100_000;
/// Up to so many narrow sums are widened, among so many parts of an equation.
const MOST_WIDENED: usize = 4;
const MOST_SEARCHED: usize = 512;
/// The work that is counted for each monomial.
const MONOMIAL_WORK: u64 = 150;

pub struct Algebra {
    search: Detached,
    work: u64,
}

/// The sides of an equality of up to 64 bits with some arithmetic in it.
fn sides(condition: &Term) -> Option<(&Term, &Term)> {
    let Kind::Compare(CompareOp::Eq, left, right) = condition.kind() else {
        return None;
    };
    let is_arithmetic = |side: &Term| {
        summands(side, side.width()).is_some()
            || matches!(side.kind(), Kind::Binary(BinaryOp::Mul, ..))
    };
    (left.width() <= 64 && (is_arithmetic(left) || is_arithmetic(right))).then_some((left, right))
}

/// For a small term that widens the sum of a constant and a value, the sum of those two widened.
fn as_wide_sum(terms: &Terms, term: &Term) -> Option<Term> {
    let (sum, is_signed) = match term.kind() {
        Kind::SignExtend(sum) if term.is_small() => (sum, true),
        Kind::ZeroExtend(sum) if term.is_small() => (sum, false),
        _ => return None,
    };
    let Kind::Binary(BinaryOp::Add, constant, value) = sum.kind() else {
        return None;
    };
    constant.as_constant()?;
    let constant = terms.resize(constant, term.width(), true);
    Some(terms.binary(
        BinaryOp::Add,
        &constant,
        &terms.resize(value, term.width(), is_signed),
    ))
}

impl Algebra {
    pub fn new(conflict_budget: u32) -> Self {
        let search = Detached::new(conflict_budget);
        Self { search, work: 0 }
    }

    fn refutes(
        &mut self,
        query: &Query,
        (condition, wanted): Literal,
        given: &[Literal],
        splits: u32,
    ) -> Result<bool, Unknown> {
        let Some((left, right)) = sides(condition) else {
            return Ok(condition.as_u64() == Some((!wanted).into()));
        };
        let mut ring = Ring::new(left.width());
        let difference = ring.difference(left, right);
        let equations = given
            .iter()
            .filter(|(other, holds)| *holds && *other != condition);
        let equations = equations.filter_map(|(other, _)| sides(other));
        let zeros: Vec<Polynomial> = (equations.filter(|(side, _)| side.width() == left.width()))
            .take(MOST_EQUATIONS)
            .filter_map(|(left, right)| ring.difference(left, right))
            .collect();
        let rests = difference.iter().flat_map(|difference| {
            // One equation alone often does it, where a division by several goes astray.
            let mut choices = Vec::from_iter(zeros.chunks(1));
            choices.extend([&[][..], &zeros]);
            Vec::from_iter(
                choices
                    .into_iter()
                    .map(|zeros| ring.reduce(difference.clone(), zeros)),
            )
        });
        let rest = rests.min_by_key(|rest| (rest.as_constant().is_none(), rest.len()));
        self.work += ring.work * MONOMIAL_WORK;
        let Some((rest, difference)) = rest.zip(difference) else {
            return Ok(false);
        };
        if let Some(constant) = rest.as_constant() {
            return Ok((constant == 0) != wanted);
        }
        if let Some(choice) = ring.choice_in_product(&rest).filter(|_| splits > 0) {
            return self.refutes_either_way(query, (condition, wanted), given, choice, splits - 1);
        }
        if rest.len() >= difference.len() {
            return Ok(false);
        }
        let (terms, rest) = (query.terms, ring.term_of(query.terms, &rest));
        let op = if wanted { CompareOp::Eq } else { CompareOp::Ne };
        let simpler = terms.compare(op, &rest, &terms.word(rest.width(), 0));
        self.search.refutes(query, &[simpler])
    }

    /// The condition with each `widen(x + c)` written as `widen(x) + c`, if the small ones of the
    /// `given` literals show that the sum does not wrap. A polynomial can then see into it.
    fn with_sums_widened(
        &mut self,
        query: &Query,
        condition: &Term,
        given: &[Literal],
    ) -> Result<Term, Unknown> {
        let (terms, mut widened) = (query.terms, FxHashMap::default());
        let parts = PostOrder::new([condition]).take(MOST_SEARCHED);
        let sums = parts.filter_map(|part| Some((part, as_wide_sum(terms, part)?)));
        for (part, sum) in sums.take(MOST_WIDENED) {
            let is_related =
                |it: &Term| it.is_small() && it.borrow_inputs().is_subset(&part.borrow_inputs());
            let known = given.iter().filter(|(it, _)| is_related(it));
            let mut wraps = Vec::from_iter(known.map(|(it, holds)| match holds {
                true => (*it).clone(),
                false => terms.not(it),
            }));
            wraps.push(terms.compare(CompareOp::Ne, part, &sum));
            if self.search.refutes(query, &wraps)? {
                widened.insert(part, sum);
            }
        }
        Ok(match widened.is_empty() {
            true => condition.clone(),
            false => terms.substitute(condition, |part| widened.get(part).cloned()),
        })
    }

    /// Whether the literal is refuted both where `choice` holds and where it does not.
    fn refutes_either_way(
        &mut self,
        query: &Query,
        (condition, wanted): Literal,
        given: &[Literal],
        choice: &Term,
        splits: u32,
    ) -> Result<bool, Unknown> {
        let equations = given
            .iter()
            .filter(|(other, holds)| *holds && *other != condition && sides(other).is_some());
        let all = Vec::from_iter(
            [condition]
                .into_iter()
                .chain(equations.map(|(it, _)| *it).take(MOST_EQUATIONS)),
        );
        for outcome in [true, false] {
            self.work += SPLIT_WORK;
            let decided = |term: &Term| (term == choice).then(|| query.terms.boolean(outcome));
            let case = query.terms.substitute_all(&all, decided);
            let equations = (case[1..].iter()).chain(outcome.then_some(choice));
            let given = Vec::from_iter(equations.map(|equation| (equation, true)));
            if !self.refutes(query, (&case[0], wanted), &given, splits)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Stage for Algebra {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort == Effort::Minimal {
            return Ok(None);
        }
        let literals = conjuncts((query.goal, true));
        let mut comparisons = literals
            .iter()
            .filter(|(condition, _)| sides(condition).is_some())
            .peekable();
        if comparisons.peek().is_none() {
            return Ok(None);
        }
        let constraints = query.constraints.iter().take(8 * MOST_EQUATIONS);
        let constraints = constraints.map(|constraint| (&constraint.term, true));
        let given = Vec::from_iter(literals.iter().copied().chain(constraints));
        // An inequation is what an assertion leaves to refute.
        let mut comparisons = Vec::from_iter(comparisons);
        comparisons.sort_by_key(|(_, wanted)| *wanted);
        for literal in comparisons.into_iter().take(MOST_EQUATIONS) {
            let (condition, wanted) = *literal;
            let widened = match query.effort >= Effort::Moderate && !wanted {
                true => self.with_sums_widened(query, condition, &given)?,
                false => condition.clone(),
            };
            if self.refutes(query, (&widened, wanted), &given, MOST_SPLITS)? {
                return Ok(Some(Verdict::Unsat(None)));
            }
        }
        Ok(None)
    }

    fn work(&self) -> u64 {
        self.work + self.search.work()
    }
}
