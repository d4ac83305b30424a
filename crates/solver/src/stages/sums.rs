//! Answers a comparison of a long sum whose addends depend on different bytes, such as a checksum
//! or a count of the characters of some class. The work is linear in the number of addends.
//!
//! Invariant: a refutation rests on the least and the greatest value of each byte's part of the sum.
//! A solution is a guess that the goal and the constraints on the changed bytes have passed.

use klee_basic::{CompareOp, Width, word};
use klee_expr::{Array, Evaluator, Kind, Model, Term};
use rustc_hash::FxHashMap;

use super::narrowing::{conditions_on, set_of};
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
    comparison: &'a Term,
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

/// A term with its factor.
type Addend<'a> = (&'a Term, u64);

/// The addends that depend on one input byte alone.
struct Part<'a> {
    array: &'a Array,
    index: u32,
    addends: Vec<Addend<'a>>,
}

/// A demand's difference, with its addends sorted by their bytes.
struct Sum<'a> {
    demand: Demand<'a>,
    parts: Vec<Part<'a>>,
    /// Where each byte is among the parts.
    positions: FxHashMap<(&'a Array, u32), usize>,
    /// The addends that depend on several bytes.
    others: Vec<Addend<'a>>,
    /// Its value under the query's model.
    now: i128,
}

impl Stage for Sums {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort == Effort::Minimal || query.goal_inputs.byte_count() < FEWEST_BYTES {
            return Ok(None);
        }
        for demand in unmet_demands(query) {
            query.deadline.check()?;
            if let verdict @ Some(_) = self.answer(query, demand) {
                return Ok(verdict);
            }
        }
        Ok(None)
    }

    fn work(&self) -> u64 {
        self.work
    }
}

fn unmet_demands<'a>(query: &Query<'a>) -> impl Iterator<Item = Demand<'a>> {
    let is_unmet = |(condition, wanted): &Literal| query.model.holds(condition) != *wanted;
    let literals = conjuncts((query.goal, true)).into_iter();
    let large = literals.filter(|(condition, _)| !condition.is_small());
    (large.take(MOST_COMPARISONS).filter(is_unmet)).filter_map(Demand::of)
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
        Some(Self {
            comparison: condition,
            difference,
            wanted,
        })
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

    /// How far a difference of `now` is from meeting the demand.
    fn distance_from(&self, now: i128) -> i128 {
        match self.is_met_within(now, now) {
            true => 0,
            false => self.changes_from(now)[0].abs(),
        }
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
    /// Changes that make one of the goal's sums right, whatever becomes of its other conditions.
    pub fn steered(&mut self, query: &Query) -> Option<Solution> {
        unmet_demands(query).find_map(|demand| {
            let sum = self.take_apart(query, demand)?;
            let mut changes = sum.demand.changes_from(sum.now).into_iter();
            changes.find_map(|change| self.steer(query, &sum, change, &[]))
        })
    }

    fn answer<'a>(&mut self, query: &Query<'a>, demand: Demand<'a>) -> Option<Verdict> {
        let sum = self.take_apart(query, demand)?;
        let is_solution = |solution: &Solution| {
            let conditions = conditions_on(query, &set_of(solution.bytes()));
            solution.over(query.model).holds_all(conditions)
        };
        let changes = sum.demand.changes_from(sum.now);
        let mut has_clashed = false;
        for change in changes {
            match self.steer(query, &sum, change, &[]) {
                Some(solution) if is_solution(&solution) => return Some(Verdict::Sat(solution)),
                found => has_clashed |= found.is_some(),
            }
        }
        if !has_clashed {
            return self
                .is_refuted(query, &sum)?
                .then_some(Verdict::Unsat(None));
        }
        let others = self.sums_beside(query, &sum);
        let solution = (!others.is_empty()).then(|| self.steer(query, &sum, changes[0], &others));
        solution.flatten().filter(is_solution).map(Verdict::Sat)
    }

    /// The other long sums that the goal and the path compare, over the same bytes.
    fn sums_beside<'a>(&mut self, query: &Query<'a>, sum: &Sum<'a>) -> Vec<Sum<'a>> {
        let first = set_of(sum.parts.iter().take(1).map(|it| (it.array, it.index)));
        let conditions = conditions_on(query, &first).into_iter();
        let literals = conditions.flat_map(|condition| conjuncts((condition, true)));
        let large = literals.filter(|(it, _)| !it.is_small() && *it != sum.demand.comparison);
        let demands = large.take(MOST_COMPARISONS).filter_map(Demand::of);
        demands
            .filter_map(|demand| self.take_apart(query, demand))
            .collect()
    }

    /// Gives `None` unless the sum is a long one.
    fn take_apart<'a>(&mut self, query: &Query, demand: Demand<'a>) -> Option<Sum<'a>> {
        let form = &demand.difference;
        self.work += form.addends.len() as u64 * ADDEND_WORK;
        let mut sum = Sum::new(demand);
        if sum.parts.len() < FEWEST_BYTES as usize / 2 {
            return None;
        }
        let (form, mut evaluator) = (&sum.demand.difference, Evaluator::new(query.model));
        let values = (form.addends.iter())
            .map(|(addend, factor)| factor.wrapping_mul(evaluator.evaluate(addend).low_u64()));
        sum.now = signed(values.fold(form.constant, u64::wrapping_add), form.width);
        Some(sum)
    }

    /// Gives each byte of `sum` in turn the value that leaves least of `change` still to be made, and
    /// leaves the `others` nearest to their demands.
    fn steer(
        &mut self,
        query: &Query,
        sum: &Sum,
        change: i128,
        others: &[Sum],
    ) -> Option<Solution> {
        let (mut solution, target) = (Solution::default(), sum.now + change);
        let mut nows = Vec::from_iter([sum.now].into_iter().chain(others.iter().map(|it| it.now)));
        let shortfall = |which: usize, now: i128| match which {
            0 if !sum.demand.is_met_within(now, now) => (target - now).abs().max(1),
            0 => 0,
            _ => others[which - 1].demand.distance_from(now),
        };
        for part in &sum.parts {
            let mut tables = vec![self.table(query, part, sum.demand.difference.width)?];
            for other in others {
                tables.push(match other.positions.get(&(part.array, part.index)) {
                    Some(at) => {
                        self.table(query, &other.parts[*at], other.demand.difference.width)?
                    }
                    None => [0; LANES],
                });
            }
            let current = query.model.byte(part.array, part.index);
            let moved = |which: usize, value: u8| {
                nows[which] + tables[which][usize::from(value)]
                    - tables[which][usize::from(current)]
            };
            let total = |value| {
                (0..nows.len())
                    .map(|it| shortfall(it, moved(it, value)))
                    .sum::<i128>()
            };
            let allowed = query.byte_facts(part.array, part.index).domain.values;
            let values = [current].into_iter().chain(allowed.values());
            let (left, best) = values
                .map(|value| (total(value), value))
                .min_by_key(|it| it.0)?;
            if best != current {
                solution.set(part.array, part.index, best);
                nows = (0..nows.len()).map(|which| moved(which, best)).collect();
            }
            if left == 0 {
                return Some(solution);
            }
        }
        None
    }

    fn is_refuted(&mut self, query: &Query, sum: &Sum) -> Option<bool> {
        let Sum {
            demand,
            parts,
            others,
            ..
        } = sum;
        let width = demand.difference.width;
        let mut least = signed(demand.difference.constant, width);
        let mut most = least;
        for (addend, factor) in others {
            // An addend that is narrower than the sum counts as zero-extended.
            let ends = match addend.width() {
                65.. => return None,
                own if own < width => <[u64; 2]>::from(addend.unsigned_bounds()).map(i128::from),
                _ => <[i64; 2]>::from(addend.signed_bounds()).map(i128::from),
            };
            let [one, other] = ends.map(|end| end.checked_mul(signed(*factor, width)));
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

impl<'a> Sum<'a> {
    fn new(demand: Demand<'a>) -> Self {
        let mut addends = Vec::from_iter(demand.difference.addends.iter().rev().copied());
        let (mut parts, mut others) = (Vec::new(), Vec::new());
        let mut positions = FxHashMap::default();
        while let Some((addend, factor)) = addends.pop() {
            match (crate::implied::only_byte(addend), addend.kind()) {
                (Some((array, index)), _) => {
                    let position = *positions.entry((array, index)).or_insert(parts.len());
                    if position == parts.len() {
                        let addends = Vec::new();
                        parts.push(Part {
                            array,
                            index,
                            addends,
                        });
                    }
                    parts[position].addends.push((addend, factor));
                }
                // A word of the input is the sum of its bytes.
                (None, Kind::ZeroExtend(word)) if matches!(word.kind(), Kind::Concat(..)) => {
                    addends.push((word, factor));
                }
                (None, Kind::Concat(high, low)) if addend.is_small() => {
                    addends.extend([(low, factor), (high, factor << low.width())]);
                }
                (None, _) => others.push((addend, factor)),
            }
        }
        Self {
            demand,
            parts,
            positions,
            others,
            now: 0,
        }
    }
}
