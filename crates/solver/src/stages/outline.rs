//! Refutes a goal on very many bytes from its outermost parts alone. Each deeper part stands for any
//! value within its known bounds: a checksum of a long packet is then just a number.
//!
//! Invariant: every solution of the query gives one of the outline, so a refutation carries over. A
//! solution of the outline says nothing.

use std::collections::VecDeque;

use klee_basic::CompareOp::{Uge, Ule};
use klee_expr::{Kind, Part, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::detached::Detached;
use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

/// A goal on fewer bytes is searched whole.
const FEWEST_BYTES: u64 = 512;
/// How many large parts are kept, each with the effort from which on that is tried.
const SIZES: [(usize, Effort); 2] = [(48, Effort::Brief), (400, Effort::Moderate)];
/// How many of the path's newest constraints are outlined with the goal.
const MOST_CONSTRAINTS: usize = 8;
/// The work that is counted for each part that is kept.
const PART_WORK: u64 = 2000;

pub struct Outline {
    search: Detached,
    work: u64,
}

/// Up to `most` large parts of the conditions, those nearest to the top.
fn outermost<'a>(conditions: &[&'a Term], most: usize) -> FxHashSet<&'a Term> {
    let (mut kept, mut pending) = (FxHashSet::default(), VecDeque::from(conditions.to_vec()));
    while let Some(term) = pending.pop_front().filter(|_| kept.len() < most) {
        let has_writes =
            matches!(term.kind(), Kind::Read { array, .. } if array.newest_write().is_some());
        if !term.is_small() && !has_writes && kept.insert(term) {
            Part::Term(term).for_each_operand(|operand| {
                if let Part::Term(operand) = operand {
                    pending.push_back(operand);
                }
            });
        }
    }
    kept
}

/// The conditions with a new input for each large part that is not `kept`, and those inputs' bounds.
fn outline(query: &Query, conditions: &[&Term], kept: &FxHashSet<&Term>) -> Vec<Term> {
    let (terms, mut stand_ins, mut bounds) = (query.terms, FxHashMap::default(), Vec::new());
    let mut outlined = terms.substitute_all(conditions, |part| {
        (!part.is_small() && !kept.contains(part)).then_some(())?;
        // No input of a program has a null character in its name.
        let (name, width) = (format!("\0part {}", stand_ins.len()), part.width());
        let stand_in = stand_ins.entry(part.clone()).or_insert_with(|| {
            let value = terms.read_whole(&terms.input(&name, width.div_ceil(8)), width);
            if width <= 64 {
                let (least, most) = part.unsigned_bounds();
                let ends = [(Uge, least), (Ule, most)];
                bounds.extend(
                    ends.map(|(op, end)| terms.compare(op, &value, &terms.word(width, end))),
                );
            }
            value
        });
        Some(stand_in.clone())
    });
    outlined.append(&mut bounds);
    outlined
}

impl Outline {
    pub fn new(conflict_budget: u32) -> Self {
        let search = Detached::new(conflict_budget);
        Self { search, work: 0 }
    }
}

impl Stage for Outline {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.goal.is_small() || query.goal_inputs.byte_count() < FEWEST_BYTES {
            return Ok(None);
        }
        let newest = query.constraints.iter().take(MOST_CONSTRAINTS);
        let conditions = Vec::from_iter([query.goal].into_iter().chain(newest.map(|it| &it.term)));
        for (size, _) in SIZES.iter().filter(|(_, least)| query.effort >= *least) {
            self.work += *size as u64 * PART_WORK;
            let outlined = outline(query, &conditions, &outermost(&conditions, *size));
            if self.search.refutes(query, &outlined)? {
                return Ok(Some(Verdict::Unsat(None)));
            }
        }
        Ok(None)
    }

    fn work(&self) -> u64 {
        self.work + self.search.work()
    }
}
