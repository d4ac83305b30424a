//! Answers a comparison of a long sum whose addends depend on different bytes, such as a checksum
//! or a count of the characters of some class. The work is linear in the number of addends.
//!
//! Invariant: a refutation rests on the least and the greatest value of each byte's part of the sum.
//! A solution is a guess that the goal and the constraints on the changed bytes have passed.

use klee_basic::{CompareOp, Width, word};
use klee_expr::{Array, Evaluator, Kind, Model, Term};
use rustc_hash::FxHashMap;

use crate::lanes::{Candidates, Column, EVERY_VALUE, LANES, Tape};
use crate::linear::LinearForm;
use crate::literal::{Literal, conjuncts};
use crate::query::Query;
use crate::stage::{Solution, Stage, Verdict};
use crate::{Effort, Unknown};

/// A sum of fewer bytes is left to the searches.
const FEWEST_BYTES: u64 = 24;
/// How many comparisons of one goal are tried.
const MOST_COMPARISONS: usize = 3;
/// The work that is counted for taking an addend out of a sum, and for tabulating it.
const ADDEND_WORK: u64 = 300;
const TABLE_WORK: u64 = 3000;

#[derive(Default)]
pub struct Sums {
    work: u64,
}

/// A comparison, as the values that the difference of its sides may have.
struct Demand<'a> {
    difference: LinearForm<'a>,
    wanted: Wanted,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Zero,
    Nonzero,
    /// These two are only for sides whose difference does not wrap.
    Negative,
    NotNegative,
}

/// The addends that depend on one input byte alone, each with its factor.
struct Part<'a> {
    array: &'a Array,
    index: u32,
    addends: Vec<(&'a Term, u64)>,
}

impl Stage for Sums {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort == Effort::Minimal || query.goal_inputs.byte_count() < FEWEST_BYTES {
            return Ok(None);
        }
        let is_unmet = |(condition, wanted): &Literal| query.model.holds(condition) != *wanted;
        let literals = conjuncts((query.goal, true)).into_iter();
        let large = literals.filter(|(condition, _)| !condition.is_small());
        for literal in large.take(MOST_COMPARISONS).filter(is_unmet) {
            query.deadline.check()?;
            let verdict = Demand::of(literal).and_then(|demand| self.answer(query, &demand));
            if verdict.is_some() {
                return Ok(verdict);
            }
        }
        Ok(None)
    }

    fn work(&self) -> u64 {
        self.work
    }
}

impl<'a> Demand<'a> {
    fn of((condition, is_wanted): Literal<'a>) -> Option<Self> {
        let Kind::Compare(op, left, right) = condition.kind() else {
            return None;
        };
        let wanted = match (op, is_wanted) {
            _ if left.width() > 64 => return None,
            (CompareOp::Eq, true) => Wanted::Zero,
            (CompareOp::Eq, false) => Wanted::Nonzero,
            _ if !is_ordered_by_difference(*op, left, right) => return None,
            (_, true) => Wanted::Negative,
            (_, false) => Wanted::NotNegative,
        };
        let difference = LinearForm::of_difference(left, right);
        Some(Self { difference, wanted })
    }

    /// Whether some value from `least` to `most` is a wanted one, taken modulo the width.
    fn is_met_within(&self, least: i128, most: i128) -> bool {
        let size = 1_i128 << self.difference.width;
        let (start, length) = match self.wanted {
            Wanted::Zero => (0, 1),
            Wanted::Nonzero => (1, size - 1),
            Wanted::Negative => (size / 2, size / 2),
            Wanted::NotNegative => (0, size / 2),
        };
        let position = (least - start).rem_euclid(size);
        position < length || position + (most - least) >= size
    }

    /// The changes of a difference of `now` that would just meet the demand, the smaller first.
    fn changes_from(&self, now: i128) -> [i128; 2] {
        let size = 1_i128 << self.difference.width;
        let nearest = match self.wanted {
            Wanted::Nonzero => return [1, -1],
            Wanted::Zero | Wanted::NotNegative => -now,
            Wanted::Negative => -now - 1,
        };
        [nearest, nearest - nearest.signum() * size]
    }
}

/// Whether `left` is less than `right` exactly if their difference is negative.
fn is_ordered_by_difference(op: CompareOp, left: &Term, right: &Term) -> bool {
    let [left_ends, right_ends] =
        [left, right].map(|side| <[i64; 2]>::from(side.signed_bounds()).map(i128::from));
    let limit = 1 << (left.width() - 1);
    let fits = -limit <= left_ends[0] - right_ends[1] && left_ends[1] - right_ends[0] < limit;
    match op {
        CompareOp::Slt => fits,
        CompareOp::Ult => left_ends[0] >= 0 && right_ends[0] >= 0,
        _ => false,
    }
}

impl Sums {
    fn answer(&mut self, query: &Query, demand: &Demand) -> Option<Verdict> {
        let form = &demand.difference;
        self.work += form.addends.len() as u64 * ADDEND_WORK;
        let (parts, others) = parts_of(form);
        if parts.len() < FEWEST_BYTES as usize / 2 {
            return None;
        }
        let mut evaluator = Evaluator::new(query.model);
        let values = (form.addends.iter())
            .map(|(addend, factor)| factor.wrapping_mul(evaluator.evaluate(addend).low_u64()));
        let now = signed(values.fold(form.constant, u64::wrapping_add), form.width);
        let mut solutions = demand.changes_from(now).into_iter();
        let solution = solutions.find_map(|change| self.steer(query, demand, &parts, now, change));
        match solution {
            Some(solution) => Some(Verdict::Sat(solution)),
            None => {
                (self.is_refuted(query, demand, &parts, &others)?).then_some(Verdict::Unsat(None))
            }
        }
    }

    /// Gives each byte in turn the value that leaves least of `change` still to be made.
    fn steer(
        &mut self,
        query: &Query,
        demand: &Demand,
        parts: &[Part],
        mut now: i128,
        mut change: i128,
    ) -> Option<Solution> {
        let (mut solution, mut ties) = (Solution::default(), vec![query.goal]);
        for part in parts {
            let facts = query.byte_facts(part.array, part.index);
            let table = self.table(query, part, demand.difference.width)?;
            let current = query.model.byte(part.array, part.index);
            let gain = |value: u8| table[usize::from(value)] - table[usize::from(current)];
            let values = [current].into_iter().chain(facts.domain.values.values());
            let meets = |value: u8| demand.is_met_within(now + gain(value), now + gain(value));
            let best =
                values.min_by_key(|value| (!meets(*value), (change - gain(*value)).abs()))?;
            if best == current {
                continue;
            }
            solution.set(part.array, part.index, best);
            ties.extend(facts.ties.iter().map(|tie| &tie.term));
            (now, change) = (now + gain(best), change - gain(best));
            if demand.is_met_within(now, now) {
                return solution
                    .over(query.model)
                    .holds_all(ties)
                    .then_some(solution);
            }
        }
        None
    }

    fn is_refuted(
        &mut self,
        query: &Query,
        demand: &Demand,
        parts: &[Part],
        others: &[(&Term, u64)],
    ) -> Option<bool> {
        let width = demand.difference.width;
        let mut least = signed(demand.difference.constant, width);
        let mut most = least;
        for (addend, factor) in others {
            let ends = <[i64; 2]>::from(addend.signed_bounds());
            let [one, other] = ends.map(|end| i128::from(end).checked_mul(signed(*factor, width)));
            least = least.checked_add(one?.min(other?))?;
            most = most.checked_add(one?.max(other?))?;
        }
        most.checked_sub(least).filter(|span| *span >> width == 0)?;
        for part in parts {
            let table = self.table(query, part, width)?;
            let allowed = query.byte_facts(part.array, part.index).domain.values;
            let values = || allowed.values().map(|value| table[usize::from(value)]);
            (least, most) = (least + values().min()?, most + values().max()?);
        }
        Some(!demand.is_met_within(least, most))
    }

    /// The part's share of the sum for each value of its byte.
    fn table(&mut self, query: &Query, part: &Part, width: Width) -> Option<[i128; LANES]> {
        let candidates = Candidates {
            model: &Model::default(),
            columns: &[Column {
                array: part.array,
                index: part.index,
                values: &EVERY_VALUE,
            }],
            count: LANES,
        };
        let (mut shares, mut lanes) = ([0_u64; LANES], query.lanes());
        for (addend, factor) in &part.addends {
            self.work += TABLE_WORK;
            let values = lanes.values(&Tape::compile(addend)?, &candidates);
            for (share, value) in shares.iter_mut().zip(values) {
                *share = share.wrapping_add(factor.wrapping_mul(*value));
            }
        }
        Some(shares.map(|share| signed(share, width)))
    }
}

fn signed(bits: u64, width: Width) -> i128 {
    word::sign_extend(bits & word::mask(width), width).into()
}

/// Sorts the addends by their bytes. Those of several bytes come second.
fn parts_of<'a>(form: &LinearForm<'a>) -> (Vec<Part<'a>>, Vec<(&'a Term, u64)>) {
    let (mut parts, mut others) = (Vec::new(), Vec::new());
    let mut positions = FxHashMap::default();
    for &(addend, factor) in &form.addends {
        let Some((array, index)) = crate::implied::only_byte(addend) else {
            others.push((addend, factor));
            continue;
        };
        let position = *positions.entry((array, index)).or_insert_with(|| {
            let addends = Vec::new();
            parts.push(Part {
                array,
                index,
                addends,
            });
            parts.len() - 1
        });
        parts[position].addends.push((addend, factor));
    }
    (parts, others)
}
