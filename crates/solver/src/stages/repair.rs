//! A guess that follows its consequences: change bytes until the goal holds, then mend each
//! constraint that this broke. It gets past magic numbers and checksums without any search.
//!
//! Invariant: every condition that a changed byte appears in is evaluated again afterwards, and a
//! byte keeps the value that one step has given it.

use klee_basic::CompareOp;
use klee_expr::{Array, Kind, Model, Term};

use crate::lanes::{Candidates, Column, EVERY_VALUE, LANES};
use crate::query::{ByteFacts, Domain, Query};
use crate::stage::Solution;

const MAX_STEPS: usize = 8;
const MAX_EVALUATIONS: usize = 128;
/// The most bytes of a term that is given a value.
const MAX_FIELD_BYTES: u64 = 8;
/// A second pass settles bytes that affect each other, as through a carry.
const PASSES: usize = 2;

struct Repair<'a, 'path> {
    query: &'a Query<'path>,
    most_work: usize,
    model: Model,
    changed: Vec<(Array, u32)>,
    unchecked: Vec<&'path Term>,
}

/// Gives up once the lanes have done `most_work` in all.
pub fn attempt(query: &Query, most_work: usize) -> Option<Solution> {
    complete(query, &Solution::default(), most_work)
}

/// Repairs the model after the changes of `start`, which keep each byte among its own values.
pub fn complete(query: &Query, start: &Solution, most_work: usize) -> Option<Solution> {
    let mut repair = Repair {
        query,
        most_work,
        model: query.model.clone(),
        changed: Vec::new(),
        unchecked: vec![query.goal],
    };
    let facts: Vec<_> = (start.bytes())
        .map(|(array, index)| query.byte_facts(array, index))
        .collect();
    repair.adopt(start.over(query.model), &facts);
    let mut steps = 0;
    for _ in 0..MAX_EVALUATIONS {
        let Some(condition) = repair.unchecked.pop() else {
            let bytes = repair.changed.iter();
            return Some(
                bytes
                    .map(|(array, index)| (array, *index, repair.model.byte(array, *index)))
                    .collect(),
            );
        };
        if !repair.model.holds(condition) {
            steps += 1;
            if steps > MAX_STEPS || !repair.repair(condition) {
                break;
            }
        }
    }
    None
}

impl<'path> Repair<'_, 'path> {
    fn repair(&mut self, condition: &Term) -> bool {
        let Kind::Compare(CompareOp::Eq, left, right) = condition.kind() else {
            return self.assign(condition, 1);
        };
        let mut sides = [(left, right), (right, left)];
        sides.sort_by_key(|(field, _)| field.borrow_inputs().byte_count());
        sides.into_iter().any(|(field, other)| {
            let is_separate =
                field.width() <= 64 && !field.borrow_inputs().intersects(&other.borrow_inputs());
            is_separate && self.assign(field, self.model.evaluate(other).low_u64())
        }) || self.assign(condition, 1)
    }

    /// Gives `field` the value `target`, if choosing each byte to get the most bits right does it.
    fn assign(&mut self, field: &Term, target: u64) -> bool {
        let inputs = field.borrow_inputs();
        if inputs.byte_count() > MAX_FIELD_BYTES {
            return false;
        }
        let Some(tape) = self.query.lanes().tape(field) else {
            return false;
        };
        let bytes: Vec<ByteFacts> = (inputs.bytes())
            .filter(|(array, index)| !self.changed.contains(&((*array).clone(), *index)))
            .map(|(array, index)| self.query.byte_facts(array, index))
            .collect();
        let mut model = self.model.clone();
        for _ in 0..PASSES {
            let mut has_moved = false;
            for Domain {
                array,
                index,
                values,
            } in bytes.iter().map(|facts| facts.domain)
            {
                let candidates = Candidates {
                    model: &model,
                    columns: &[Column {
                        array,
                        index,
                        values: &EVERY_VALUE,
                    }],
                    count: LANES,
                };
                let mut lanes = self.query.lanes();
                if lanes.work > self.most_work {
                    return false;
                }
                let results = lanes.values(&tape, &candidates);
                let wrong_bits = |value: &u8| (results[usize::from(*value)] ^ target).count_ones();
                let current = model.byte(array, index);
                let mut choices = [current].into_iter().chain(values.values());
                let best = match field.width() {
                    // Counting bits is slow, and one bit is either right or wrong.
                    1 => choices.find(|value| results[usize::from(*value)] == target),
                    _ => choices.min_by_key(wrong_bits),
                };
                let best = best.unwrap_or(current);
                let is_done = wrong_bits(&best) == 0;
                has_moved |= best != current;
                model.set_byte(array, index, best);
                if is_done {
                    self.adopt(model, &bytes);
                    return true;
                }
            }
            if !has_moved {
                break;
            }
        }
        false
    }

    fn adopt(&mut self, model: Model, bytes: &[ByteFacts<'path, '_>]) {
        for facts in bytes {
            let Domain { array, index, .. } = facts.domain;
            if model.byte(array, index) != self.model.byte(array, index) {
                self.changed.push((array.clone(), index));
                for condition in facts
                    .ties
                    .iter()
                    .map(|tie| &tie.term)
                    .chain([self.query.goal])
                {
                    if self.unchecked.len() > MAX_EVALUATIONS
                        || !self.unchecked.contains(&condition)
                    {
                        self.unchecked.push(condition);
                    }
                }
            }
        }
        self.model = model;
    }
}
