//! Terms as polynomials over their other parts, with coefficients modulo a power of two.
//!
//! Invariant: a polynomial has its term's value modulo two to the ring's width, and has no monomial
//! whose coefficient is zero. So two terms with the same polynomial are equal.

use std::collections::BTreeMap;

use klee_basic::{BinaryOp, Width, word};
use klee_expr::{Kind, PostOrder, Term, Terms};
use rustc_hash::FxHashMap;

use crate::linear::summands;

/// A term is given up once a part of it has more monomials than this, or the ring more parts.
const MOST_MONOMIALS: usize = 512;
const MOST_PARTS: usize = 1 << 12;
const MOST_REDUCTIONS: usize = 64;

/// A product of variables, as its degree and their numbers in descending order. Its order is the
/// graded lexicographic one.
type Monomial = (usize, Vec<u32>);

#[derive(Clone, Default, PartialEq)]
pub struct Polynomial(BTreeMap<Monomial, u64>);

/// The polynomials of one width, and their variables.
pub struct Ring<'a> {
    width: Width,
    variables: Vec<&'a Term>,
    known: FxHashMap<&'a Term, Polynomial>,
    /// The monomials that it has handled.
    pub work: u64,
}

impl Polynomial {
    fn monomial(variables: Vec<u32>, coefficient: u64) -> Self {
        let entry = ((variables.len(), variables), coefficient);
        Self(
            Some(entry)
                .filter(|_| coefficient != 0)
                .into_iter()
                .collect(),
        )
    }

    pub fn as_constant(&self) -> Option<u64> {
        match self.0.last_key_value() {
            None => Some(0),
            Some(((degree, _), coefficient)) => (*degree == 0).then_some(*coefficient),
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// The inverse of an odd number modulo 2^64, by Newton's method.
fn inverse(odd: u64) -> u64 {
    let refine = |guess: u64, _| guess.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(guess)));
    (0..5).fold(odd, refine)
}

/// The variables of `product` beyond those of `factor`, if it has all of those.
fn quotient(product: &[u32], factor: &[u32]) -> Option<Vec<u32>> {
    let mut rest = product.to_vec();
    for variable in factor {
        rest.remove(rest.iter().position(|each| each == variable)?);
    }
    Some(rest)
}

impl<'a> Ring<'a> {
    /// `width` is at most 64.
    pub fn new(width: Width) -> Self {
        Self {
            width,
            variables: Vec::new(),
            known: FxHashMap::default(),
            work: 0,
        }
    }

    /// The polynomial of `left - right`, unless it is too large.
    pub fn difference(&mut self, left: &'a Term, right: &'a Term) -> Option<Polynomial> {
        let (width, mut walk) = (self.width, PostOrder::new([left, right]));
        let is_arithmetic = |term: &Term| {
            summands(term, width).is_some()
                || matches!(term.kind(), Kind::Binary(BinaryOp::Mul, ..))
        };
        while let Some(term) = walk.next_unless(|term| {
            if !is_arithmetic(term) && !self.known.contains_key(term) {
                self.add_leaf(term);
            }
            self.known.contains_key(term)
        }) {
            let polynomial = self.of_arithmetic(term)?;
            self.known.insert(term, polynomial);
        }
        let (mut difference, subtrahend) = (self.known[left].clone(), self.known[right].clone());
        self.add_product(&mut difference, &subtrahend, &[], u64::MAX);
        Some(difference)
    }

    fn add_leaf(&mut self, term: &'a Term) {
        let polynomial = match term.as_constant() {
            Some(value) => {
                Polynomial::monomial(Vec::new(), value.low_u64() & word::mask(self.width))
            }
            None => {
                self.variables.push(term);
                Polynomial::monomial(vec![self.variables.len() as u32 - 1], 1)
            }
        };
        self.known.insert(term, polynomial);
    }

    /// The polynomial of a sum or product whose operands have theirs.
    fn of_arithmetic(&mut self, term: &Term) -> Option<Polynomial> {
        let mut result = Polynomial::default();
        match (summands(term, self.width), term.kind()) {
            (Some(summands), _) => {
                for (operand, factor) in summands {
                    self.add_product(&mut result, &self.known[operand].clone(), &[], factor);
                }
            }
            (None, Kind::Binary(_, left, right)) => {
                let (left, right) = (self.known[left].clone(), self.known[right].clone());
                (left.len() * right.len() <= 8 * MOST_MONOMIALS).then_some(())?;
                for ((_, variables), coefficient) in &left.0 {
                    self.add_product(&mut result, &right, variables, *coefficient);
                }
            }
            (None, _) => return None,
        }
        let degree = result
            .0
            .last_key_value()
            .map_or(0, |((degree, _), _)| *degree);
        let is_small = result.len().max(degree) <= MOST_MONOMIALS && self.known.len() <= MOST_PARTS;
        is_small.then_some(result)
    }

    /// Adds `polynomial * variables * factor` to `sum`.
    fn add_product(
        &mut self,
        sum: &mut Polynomial,
        polynomial: &Polynomial,
        variables: &[u32],
        factor: u64,
    ) {
        self.work += polynomial.len() as u64;
        for ((_, own), coefficient) in &polynomial.0 {
            let mut product = [own, variables].concat();
            product.sort_unstable_by(|left, right| right.cmp(left));
            let monomial = (product.len(), product);
            let earlier = sum.0.remove(&monomial).unwrap_or(0);
            let total =
                earlier.wrapping_add(coefficient.wrapping_mul(factor)) & word::mask(self.width);
            sum.0.extend((total != 0).then_some((monomial, total)));
        }
    }

    /// Takes multiples of `zeros` away from `polynomial`, which so keeps its value where those are zero.
    pub fn reduce(&mut self, mut polynomial: Polynomial, zeros: &[Polynomial]) -> Polynomial {
        for _ in 0..MOST_REDUCTIONS {
            let step = zeros.iter().find_map(|zero| {
                let ((_, leading), divisor) = zero.0.last_key_value()?;
                let twos = divisor.trailing_zeros();
                let mut divisible =
                    (polynomial.0.iter().rev()).filter(|(_, it)| it.trailing_zeros() >= twos);
                divisible.find_map(|((_, variables), coefficient)| {
                    let factor = (coefficient >> twos).wrapping_mul(inverse(divisor >> twos));
                    Some((zero, quotient(variables, leading)?, factor.wrapping_neg()))
                })
            });
            let Some((zero, variables, factor)) =
                step.filter(|_| polynomial.len() <= MOST_MONOMIALS)
            else {
                break;
            };
            self.add_product(&mut polynomial, zero, &variables, factor);
        }
        polynomial
    }

    /// The condition of a choice that the polynomial multiplies with another unknown.
    pub fn choice_in_product(&self, polynomial: &Polynomial) -> Option<&'a Term> {
        let products = polynomial.0.keys().filter(|(degree, _)| *degree > 1);
        let factors = products.flat_map(|(_, variables)| variables);
        let mut choices = factors.filter_map(|number| self.variables[*number as usize].as_select());
        choices.next().map(|(condition, ..)| condition)
    }

    pub fn term_of(&self, terms: &Terms, polynomial: &Polynomial) -> Term {
        let products = polynomial.0.iter().map(|((_, variables), coefficient)| {
            let factors = variables
                .iter()
                .map(|number| self.variables[*number as usize]);
            factors.fold(terms.word(self.width, *coefficient), |product, factor| {
                terms.binary(
                    BinaryOp::Mul,
                    &product,
                    &terms.resize(factor, self.width, false),
                )
            })
        });
        products.fold(terms.word(self.width, 0), |sum, product| {
            terms.binary(BinaryOp::Add, &sum, &product)
        })
    }
}
