//! Solves equations in which each bit is the exclusive or of some input bits, as those of a CRC or a
//! shift register are. A SAT solver has to try such bits one by one; Gaussian elimination does not.
//!
//! It never looks at how the sides are computed. It flips each of some input bits, sees which bits of
//! the equations follow, and picks the flips that together mend all wrong bits.
//!
//! Invariant: it finds solutions, which it checks, and refutes nothing.

use std::collections::VecDeque;

use klee_basic::{BinaryOp, CompareOp};
use klee_expr::{Array, Kind, Part, Term};

use super::narrowing::{BYTE_WORK, conditions_on, last_bytes, narrowed, set_of};
use crate::byte_set::ByteSet;
use crate::lanes::{Candidates, Column, LANES, Tape};
use crate::literal::{Literal, conjuncts};
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};
use crate::{Effort, Unknown};

/// Fewer bytes are tried in full by an earlier stage.
const FEWEST_BYTES: u64 = 3;
/// The bits that are flipped lie in this many of the goal's last bytes.
const MOST_BYTES: usize = 64;
/// This many more bits are flipped than twice those of the equations, so that they hardly ever lack one.
const SPARE_BITS: usize = 16;
/// An exclusive or is looked for among this many of the outermost parts of an equation.
const MOST_SEARCHED: usize = 64;
/// The work that is counted for compiling a step.
const STEP_WORK: u64 = 128;

/// One bit for each bit of the equations.
type Bits = u128;

#[derive(Default)]
pub struct Parity {
    /// The last goal that was passed on. A greater effort would find no more.
    passed: Option<Term>,
    work: u64,
}

/// A bit of the input, as its byte and its mask.
type Flip<'a> = (&'a Array, u32, u8);

/// The sides of a wanted equality of up to 64 bits.
fn equation((condition, is_wanted): Literal<'_>) -> Option<[&Term; 2]> {
    match condition.kind() {
        Kind::Compare(CompareOp::Eq, left, right) if is_wanted && left.width() <= 64 => {
            Some([left, right])
        }
        _ => None,
    }
}

fn has_exclusive_or(sides: [&Term; 2]) -> bool {
    let mut parts = VecDeque::from(sides.map(Part::Term));
    for _ in 0..MOST_SEARCHED {
        match parts.pop_front() {
            Some(Part::Term(term)) if matches!(term.kind(), Kind::Binary(BinaryOp::Xor, ..)) => {
                return true;
            }
            Some(part) => part.for_each_operand(|operand| parts.push_back(operand)),
            None => break,
        }
    }
    false
}

/// Bits of `value` that can be flipped in any combination without leaving `domain`.
fn free_bits(value: u8, domain: ByteSet) -> impl Iterator<Item = u8> {
    let mut reached = vec![value];
    (0..8).map(|bit| 1 << bit).filter(move |mask| {
        let flipped = Vec::from_iter(reached.iter().map(|it| it ^ mask));
        let is_free = flipped.iter().all(|it| domain.contains(*it));
        reached.extend(flipped.into_iter().filter(|_| is_free));
        is_free
    })
}

/// The positions of some `effects` whose exclusive or is `wanted`.
fn combination(effects: &[Bits], wanted: Bits) -> Option<ByteSet> {
    // Each row has a highest bit that no later row has, and the effects that it is made of.
    let mut rows = Vec::<(Bits, ByteSet)>::new();
    let reduce = |rows: &[(Bits, ByteSet)], start: (Bits, ByteSet)| {
        rows.iter()
            .fold(start, |(bits, parts), (row, own)| match bits ^ row < bits {
                true => (bits ^ row, (parts | *own) & !(parts & *own)),
                false => (bits, parts),
            })
    };
    for (position, effect) in (0..=u8::MAX).zip(effects) {
        let mut itself = ByteSet::EMPTY;
        itself.insert(position);
        let row = reduce(&rows, (*effect, itself));
        rows.extend((row.0 != 0).then_some(row));
    }
    let (rest, parts) = reduce(&rows, (wanted, ByteSet::EMPTY));
    (rest == 0).then_some(parts)
}

impl Parity {
    fn search(&mut self, query: &Query) -> Option<Solution> {
        let bytes = Vec::from_iter(last_bytes(query).take(MOST_BYTES));
        let conditions = conditions_on(query, &set_of(bytes.iter().copied()));
        let (mut differences, mut width) = (Vec::new(), 0);
        let literals = conditions.iter().flat_map(|it| conjuncts((it, true)));
        for [left, right] in literals.filter_map(equation) {
            let difference = query.terms.binary(BinaryOp::Xor, left, right);
            // An equation on one byte has already left that byte no bit to flip.
            if difference.borrow_inputs().byte_count() > 1 && width + left.width() <= Bits::BITS {
                width += left.width();
                differences.push(difference);
            }
        }
        let flips = bytes.into_iter().flat_map(|(array, index)| {
            let bits = free_bits(query.model.byte(array, index), query.domain(array, index));
            bits.map(move |mask| (array, index, mask))
        });
        let count = (2 * width as usize + SPARE_BITS).min(LANES - 1);
        let flips = Vec::from_iter(flips.take(count));
        let mut outcomes = self.outcomes(query, &differences, &flips)?;
        let wrong = outcomes.pop()?;
        let effects = Vec::from_iter(outcomes.iter().map(|outcome| outcome ^ wrong));

        let (mut model, mut solution) = (query.model.clone(), Solution::default());
        for position in combination(&effects, wrong)?.values() {
            let (array, index, mask) = flips[usize::from(position)];
            model.set_byte(array, index, model.byte(array, index) ^ mask);
            solution.set(array, index, model.byte(array, index));
        }
        model.holds_all(conditions).then_some(solution)
    }

    /// All bits of the differences after each of the flips, and last of all after none.
    fn outcomes(
        &mut self,
        query: &Query,
        differences: &[Term],
        flips: &[Flip],
    ) -> Option<Vec<Bits>> {
        let free = set_of(flips.iter().map(|(array, index, _)| (*array, *index)));
        self.work += query.goal_inputs.byte_count() * BYTE_WORK;
        let differences = narrowed(query, &Vec::from_iter(differences), &free, query.model)?;
        let contents = Vec::from_iter(free.bytes().map(|(array, index)| {
            let value = query.model.byte(array, index);
            let flipped = flips
                .iter()
                .map(|flip| match (flip.0, flip.1) == (array, index) {
                    true => value ^ flip.2,
                    false => value,
                });
            Vec::from_iter(flipped.chain([value]))
        }));
        let columns = free.bytes().zip(&contents);
        let columns = columns.map(|((array, index), values)| Column {
            array,
            index,
            values,
        });
        let candidates = Candidates {
            model: query.model,
            columns: &Vec::from_iter(columns),
            count: flips.len() + 1,
        };
        let mut outcomes = vec![0; candidates.count];
        for difference in &differences {
            let tape = Tape::compile(difference)?;
            self.work += tape.steps.len() as u64 * STEP_WORK;
            for (all, bits) in (outcomes.iter_mut()).zip(query.lanes().values(&tape, &candidates)) {
                *all = *all << difference.width() | Bits::from(*bits);
            }
        }
        Some(outcomes)
    }
}

impl Stage for Parity {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort == Effort::Minimal
            || query.goal_inputs.byte_count() < FEWEST_BYTES
            || self.passed.as_ref() == Some(query.goal)
        {
            return Ok(None);
        }
        let is_promising = |literal: Literal| {
            equation(literal).is_some_and(has_exclusive_or) && !query.model.holds(literal.0)
        };
        if !conjuncts((query.goal, true)).into_iter().any(is_promising) {
            return Ok(None);
        }
        let solution = self.search(query);
        self.passed = solution.is_none().then(|| query.goal.clone());
        Ok(solution.map(Verdict::Sat))
    }

    fn work(&self) -> u64 {
        self.work
    }
}
