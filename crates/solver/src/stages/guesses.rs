//! Tries likely solutions: those of recent queries, the path's model with one byte changed, and
//! that model repaired step by step.
//!
//! The last two need only the constraints on the bytes they change, so they keep a query cheap when a chain of
//! constraints ties a whole input into one group.

use klee_expr::{Array, Term};

use super::repair;
use crate::bounded_map::BoundedMap;
use crate::byte_set::ByteSet;
use crate::lanes::{Candidates, Column, EVERY_VALUE, LANES};
use crate::query::Query;
use crate::stage::{Feedback, Solution, Stage, Verdict};
use crate::{Effort, Unknown};

const RECENT_SOLUTIONS: usize = 16;
const MAX_REMEMBERED_BYTES: usize = 1 << 12;
/// How many of the goal's bytes are changed in turn.
const MAX_CHANGED_BYTES: usize = 16;
/// The most work, in steps of one lane, for each byte changed and for the recent solutions.
const WORK_BUDGET: usize = 1 << 20;
/// The most work for all changes together.
const CHANGING_BUDGET: usize = 1 << 27;
/// A hit saves about as much time as this many misses cost.
const MISSES_PER_HIT: u32 = 3;
const DEBT_PER_SKIP: u32 = 8;
const MAX_DEBT: u32 = 128;

pub struct Guesses {
    /// Each byte's value in each recent solution. Where one left it out, an older value remains.
    recent: BoundedMap<(Array, u32), [u8; RECENT_SOLUTIONS]>,
    solutions: usize,
    /// Grows with each miss and shrinks with each hit. The higher it is, the rarer a guess.
    debt: u32,
    skipped: u32,
}

impl Default for Guesses {
    fn default() -> Self {
        Self {
            recent: BoundedMap::new(MAX_REMEMBERED_BYTES),
            solutions: 0,
            debt: 0,
            skipped: 0,
        }
    }
}

/// The first of the `alive` lanes in which the goal and the ties hold, as a solution.
fn first_survivor<'a>(
    query: &Query<'a>,
    ties: impl Iterator<Item = &'a Term>,
    candidates: &Candidates,
    mut alive: ByteSet,
) -> Option<Solution> {
    let mut lanes = query.lanes();
    let mut work = 0;
    for condition in std::iter::once(query.goal).chain(ties) {
        alive.first()?;
        let tape = lanes.tape(condition)?;
        work += tape.steps.len() * candidates.count;
        if work > WORK_BUDGET {
            return None;
        }
        alive &= lanes.run(&tape, candidates);
    }
    let lane = usize::from(alive.first()?);
    let columns = candidates.columns.iter();
    Some(
        columns
            .map(|column| (column.array, column.index, column.values[lane]))
            .collect(),
    )
}

impl Guesses {
    fn try_recent_solutions(&mut self, query: &Query) -> Option<Solution> {
        let group = query.small_group()?;
        let mut remembered = Vec::new();
        for byte in &group.bytes {
            if let Some(values) = self.recent.get(&(byte.array.clone(), byte.index)) {
                let current = query.model.byte(byte.array, byte.index);
                let allowed = |value| {
                    if byte.values.contains(value) {
                        value
                    } else {
                        current
                    }
                };
                remembered.push((byte, values.map(allowed)));
            }
        }
        let columns: Vec<Column> = (remembered.iter())
            .map(|(byte, values)| Column {
                array: byte.array,
                index: byte.index,
                values,
            })
            .collect();
        let candidates = Candidates {
            model: query.model,
            columns: Some(&columns).filter(|columns| !columns.is_empty())?,
            count: RECENT_SOLUTIONS,
        };
        first_survivor(
            query,
            group.ties.iter().copied(),
            &candidates,
            ByteSet::FULL,
        )
    }
}

fn try_changing<'a>(query: &Query<'a>, array: &'a Array, index: u32) -> Option<Solution> {
    let facts = Some(query.byte_facts(array, index)).filter(|facts| !facts.domain.is_pinned())?;
    let values = &EVERY_VALUE;
    let candidates = Candidates {
        model: query.model,
        columns: &[Column {
            array,
            index,
            values,
        }],
        count: LANES,
    };
    let ties = facts.ties.iter().map(|tie| &tie.term);
    first_survivor(query, ties, &candidates, facts.domain.values)
}

impl Stage for Guesses {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        // For a large group the search costs so much more that a guess is always worth making.
        if self.skipped < self.debt / DEBT_PER_SKIP
            && query.effort > Effort::Minimal
            && query.small_group().is_some()
        {
            self.skipped += 1;
            return Ok(None);
        }
        self.skipped = 0;
        let most_work = query.lanes().work + query.effort.share_of(CHANGING_BUDGET);
        let solution = self
            .try_recent_solutions(query)
            .or_else(|| repair::attempt(query, most_work))
            .or_else(|| {
                // The last bytes first: they are the newest input, or a word's most significant.
                let ranges = query.goal_inputs.ranges().iter().rev();
                ranges
                    .flat_map(|range| (range.start..range.end).rev().map(|at| (&range.array, at)))
                    .take(MAX_CHANGED_BYTES)
                    .take_while(|_| query.lanes().work < most_work)
                    .find_map(|(array, index)| try_changing(query, array, index))
            });

        self.debt = match solution {
            Some(_) => self.debt.saturating_sub(MISSES_PER_HIT),
            None => MAX_DEBT.min(self.debt + 1),
        };
        Ok(solution.map(Verdict::Sat))
    }

    fn learn(&mut self, query: &Query, feedback: &Feedback) {
        let (Feedback::Sat(model), Some(group)) = (feedback, query.small_group()) else {
            return;
        };
        self.solutions += 1;
        for byte in &group.bytes {
            let key = (byte.array.clone(), byte.index);
            let value = model.byte(byte.array, byte.index);
            let mut values = self
                .recent
                .remove(&key)
                .unwrap_or([value; RECENT_SOLUTIONS]);
            values[self.solutions % RECENT_SOLUTIONS] = value;
            self.recent.insert(key, values, 1);
        }
    }
}
