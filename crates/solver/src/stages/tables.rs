//! Answers a query that reads a large table of known values at a symbolic index. A circuit for the
//! table would have millions of gates, so each comparison of an entry is replaced by the indices at
//! which it holds.
//!
//! Invariant: the rewritten conditions hold for exactly the same inputs.

use klee_basic::{BinaryOp, CompareOp, word};
use klee_expr::{Array, Kind, Model, Part, PostOrder, Term, Terms};
use rustc_hash::FxHashSet;

use super::detached::Detached;
use crate::lanes::{Candidates, Column, LANES, Tape};
use crate::query::Query;
use crate::stage::{Stage, Verdict};
use crate::{Effort, Unknown};

/// A smaller table becomes a circuit.
const FEWEST_BYTES: u32 = 1 << 14;
const MOST_COMPARISONS: usize = 16;
const MOST_WRITES: usize = 64;
/// A comparison is rewritten once for each outcome of this many tests for a hit of a write.
const MOST_HITS: usize = 4;
/// A comparison must hold at up to this many runs of indices.
const MOST_RUNS: usize = 1 << 12;
/// The entries that one comparison reads lie at most this many bytes from the first.
const MARGIN: u64 = 256;
/// How many parts of a query are searched for a table.
const MOST_PARTS: usize = 1 << 14;

pub struct Tables {
    search: Detached,
}

/// A read of a large table without writes, at `base` plus a constant.
struct Entry<'a> {
    table: &'a Array,
    base: &'a Term,
    offset: u64,
}

fn is_large_table(array: &Array) -> bool {
    array.size() >= FEWEST_BYTES && array.constant_bytes().is_some()
}

fn reads_large_table(term: &Term) -> bool {
    matches!(term.kind(), Kind::Read { array, .. } if is_large_table(array))
}

fn entry_of(term: &Term) -> Option<Entry<'_>> {
    let Kind::Read { array, index } = term.kind() else {
        return None;
    };
    let (offset, base) = match index.kind() {
        Kind::Binary(BinaryOp::Add, offset, base) if let Some(it) = offset.as_u64() => (it, base),
        _ => (0, index),
    };
    (is_large_table(array) && array.newest_write().is_none()).then_some(Entry {
        table: array,
        base,
        offset,
    })
}

impl Tables {
    pub fn new(conflict_budget: u32) -> Self {
        let search = Detached::new(conflict_budget);
        Self { search }
    }
}

impl Stage for Tables {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        if query.effort < Effort::Moderate {
            return Ok(None);
        }
        let conditions = query.conditions();
        let Some(comparisons) = comparisons_of_entries(&conditions) else {
            return Ok(None);
        };
        let mut is_stuck = false;
        let rewritten = query.terms.substitute_all(&conditions, |term| {
            is_stuck |= reads_large_table(term);
            (!is_stuck && comparisons.contains(term)).then(|| without_table(query, term))?
        });
        query.deadline.check()?;
        match is_stuck {
            true => Ok(None),
            false => self.search.solve(query, &rewritten),
        }
    }

    fn work(&self) -> u64 {
        self.search.work()
    }
}

/// The comparisons that depend on a read of a large table, unless there are none or many.
fn comparisons_of_entries<'a>(conditions: &[&'a Term]) -> Option<FxHashSet<&'a Term>> {
    let (mut dependent, mut comparisons) = (FxHashSet::default(), FxHashSet::default());
    for (count, part) in PostOrder::new(conditions.iter().copied())
        .parts()
        .enumerate()
    {
        let mut depends = matches!(part, Part::Term(term) if reads_large_table(term));
        part.for_each_operand(|operand| depends |= dependent.contains(&operand));
        if depends {
            dependent.insert(part);
            if let Part::Term(term) = part {
                comparisons.extend(matches!(term.kind(), Kind::Compare(..)).then_some(term));
            }
        }
        (count < MOST_PARTS && comparisons.len() <= MOST_COMPARISONS).then_some(())?;
    }
    (!comparisons.is_empty()).then_some(comparisons)
}

/// The comparison with no read of a large table in it.
fn without_table(query: &Query, comparison: &Term) -> Option<Term> {
    let (terms, mut hits) = (query.terms, Vec::new());
    let expanded = terms.substitute(comparison, |term| match term.kind() {
        Kind::Read { array, index } if is_large_table(array) => {
            read_past_writes(terms, array, index, &mut hits)
        }
        _ => None,
    });
    let mut seen = FxHashSet::default();
    hits.retain(|hit| hit.as_constant().is_none() && seen.insert(hit.clone()));
    (hits.len() <= MOST_HITS).then(|| by_cases(query, &expanded, &hits))?
}

/// A read as a choice among the written values and the table's own. Adds the choices' conditions to `hits`.
fn read_past_writes(
    terms: &Terms,
    array: &Array,
    index: &Term,
    hits: &mut Vec<Term>,
) -> Option<Term> {
    let writes = Vec::from_iter(array.writes().take(MOST_WRITES + 1));
    if writes.is_empty() || writes.len() > MOST_WRITES {
        return None;
    }
    let size = terms.word(32, array.size().into());
    let mut value = terms.read(array.root(), index);
    for write in writes.into_iter().rev() {
        let hit = terms.compare(CompareOp::Eq, index, &write.index);
        let is_inside = terms.compare(CompareOp::Ult, &write.index, &size);
        let written = terms.select(&is_inside, &write.value, &terms.word(8, 0));
        value = terms.select(&hit, &written, &value);
        hits.push(hit);
    }
    Some(value)
}

fn by_cases(query: &Query, comparison: &Term, hits: &[Term]) -> Option<Term> {
    let (terms, Some((hit, others))) = (query.terms, hits.split_first()) else {
        return match PostOrder::new([comparison]).any(reads_large_table) {
            true => tabulated(query, comparison),
            false => Some(comparison.clone()),
        };
    };
    let [on_hit, on_miss] = [true, false].map(|outcome| {
        let decided = |term: &Term| (term == hit).then(|| terms.boolean(outcome));
        by_cases(query, &terms.substitute(comparison, decided), others)
    });
    Some(terms.select(hit, &on_hit?, &on_miss?))
}

/// A condition on the entries at one index, as a condition on that index.
fn tabulated(query: &Query, condition: &Term) -> Option<Term> {
    let terms = query.terms;
    let entries = Vec::from_iter(PostOrder::new([condition]).filter_map(entry_of));
    let base = entries.first()?.base;
    let position = terms.input("position in a table", 4);
    let variable = terms.read_whole(&position, 32);
    let on_position = terms.substitute(condition, |term| (term == base).then(|| variable.clone()));
    let inputs = on_position.borrow_inputs();
    if inputs.ranges().iter().any(|range| range.array != position) {
        return None;
    }
    // All values of the base at which some entry is inside its table lie in a row from `first`.
    let first = entries[0].offset.wrapping_neg().wrapping_sub(MARGIN) & word::mask(32);
    let count = u64::from(entries[0].table.size()) + 2 * MARGIN;
    let is_near = |entry: &Entry| {
        let distance = entry
            .offset
            .wrapping_sub(entries[0].offset)
            .wrapping_add(MARGIN);
        entry.base == base
            && entry.table == entries[0].table
            && distance & word::mask(32) <= 2 * MARGIN
    };
    let outside = terms.substitute(condition, |term| entry_of(term).map(|_| terms.word(8, 0)));
    if !entries.iter().all(is_near) {
        return None;
    }
    let (known_bits, residue) = base.known_low_bits();
    let step = 1 << known_bits.min(16);
    let distances = (residue.wrapping_sub(first) % step..count).step_by(step as usize);
    let runs = runs_that_hold(
        query,
        &Tape::compile(&on_position)?,
        &position,
        first,
        distances,
    )?;
    let distance = terms.binary(BinaryOp::Sub, base, &terms.word(32, first));
    let is_between = |(least, most): (u64, u64)| {
        let beyond = terms.binary(BinaryOp::Sub, &distance, &terms.word(32, least));
        terms.compare(CompareOp::Ule, &beyond, &terms.word(32, most - least))
    };
    let inside = (runs.into_iter().map(is_between))
        .fold(terms.boolean(false), |any, one| terms.or(&any, &one));
    Some(terms.select(&is_between((0, count - 1)), &inside, &outside))
}

/// The first and the last distance from `first` of each run of positions at which the tape's
/// condition holds, unless the runs are too many.
fn runs_that_hold(
    query: &Query,
    tape: &Tape,
    position: &Array,
    first: u64,
    mut distances: impl Iterator<Item = u64>,
) -> Option<Vec<(u64, u64)>> {
    let (mut runs, mut is_in_run) = (Vec::<(u64, u64)>::new(), false);
    loop {
        let batch = Vec::from_iter(distances.by_ref().take(LANES));
        if batch.is_empty() {
            return Some(runs);
        }
        query.deadline.check().ok()?;
        let byte =
            |index: u32| Vec::from_iter(batch.iter().map(|it| ((first + it) >> (8 * index)) as u8));
        let values = [0, 1, 2, 3].map(byte);
        let columns = [0, 1, 2, 3].map(|index| Column {
            array: position,
            index,
            values: &values[index as usize],
        });
        let candidates = Candidates {
            model: &Model::default(),
            columns: &columns,
            count: batch.len(),
        };
        for (distance, holds) in batch.iter().zip(query.lanes().values(tape, &candidates)) {
            match (*holds != 0, runs.last_mut()) {
                (true, Some((_, last))) if is_in_run => *last = *distance,
                (true, _) => runs.push((*distance, *distance)),
                (false, _) => {}
            }
            is_in_run = *holds != 0;
        }
        if runs.len() > MOST_RUNS {
            return None;
        }
    }
}
