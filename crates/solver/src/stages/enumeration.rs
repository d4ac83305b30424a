//! Tries every assignment of a group that has few left.
//!
//! The assignments form a table: a column for each value of one byte, and a row for each
//! combination of the others. A condition is evaluated only in cells that are still alive, and what
//! it gave there is kept, so along a path each query pays for little more than its own goal.

use std::ops::Range;
use std::rc::Rc;

use klee_expr::{Array, Term};
use smallvec::SmallVec;

use crate::Unknown;
use crate::bounded_map::BoundedMap;
use crate::byte_set::ByteSet;
use crate::lanes::{Candidates, Column, LANES, Tape};
use crate::literal::atom;
use crate::query::{Domain, Group, Query};
use crate::stage::{Solution, Stage, Verdict};

/// The largest tables that are quicker to fill than their queries are to search.
const LINEAR_LIMIT: Size = Size {
    assignments: 1 << 16,
    rows: 1 << 10,
};
const NONLINEAR_LIMIT: Size = Size {
    assignments: 1 << 22,
    rows: 1 << 14,
};
/// The most work for one query, in steps of one lane, each about a nanosecond.
const WORK_BUDGET: usize = 1 << 28;
/// The work that is counted for looking at what is known of a condition in a row.
const ROW_WORK: usize = 10;
const MAX_CACHED_ROWS: usize = 1 << 18;

#[derive(Clone, Copy)]
struct Size {
    assignments: usize,
    rows: usize,
}

impl Size {
    fn of(group: &Group) -> Option<Self> {
        let assignments = group.assignments()?;
        let rows = assignments / group.bytes.iter().map(|byte| byte.values.len()).max()?;
        Some(Self { assignments, rows })
    }

    fn is_within(self, limit: Self) -> bool {
        self.assignments <= limit.assignments && self.rows <= limit.rows
    }
}

pub struct Enumeration {
    truths: BoundedMap<(Term, Rc<Table>), Vec<Truth>>,
}

impl Default for Enumeration {
    fn default() -> Self {
        Self {
            truths: BoundedMap::new(MAX_CACHED_ROWS),
        }
    }
}

/// What is known of a condition in one row.
#[derive(Clone, Copy, Default)]
struct Truth {
    known: ByteSet,
    holds: ByteSet,
}

#[derive(PartialEq, Eq, Hash)]
struct Axis {
    array: Array,
    index: u32,
    values: Vec<u8>,
}

/// The columns' byte, then those of the rows, the fastest first.
#[derive(PartialEq, Eq, Hash)]
struct Table {
    axes: Vec<Axis>,
    /// Part of the table's identity, since conditions depend on them.
    pinned: Vec<Axis>,
}

struct Condition<'a> {
    atom: &'a Term,
    positive: bool,
    tape: Rc<Tape>,
    rows: Vec<Truth>,
}

impl Table {
    /// The table and the cells of it that the domains allow.
    fn of(group: &Group) -> (Self, Vec<ByteSet>) {
        let (mut pinned, mut free): (Vec<&Domain>, Vec<&Domain>) =
            group.bytes.iter().partition(|byte| byte.is_pinned());
        for bytes in [&mut pinned, &mut free] {
            bytes.sort_by_key(|byte| (byte.array.structural_hash(), byte.index));
        }
        // Two bytes keep all their values, so that the table outlasts changes of their domains.
        let is_complete = free.len() <= 2;
        if !is_complete {
            free.sort_by_key(|byte| std::cmp::Reverse(byte.values.len()));
        }
        let axis = |byte: &Domain, values: ByteSet| Axis {
            array: byte.array.clone(),
            index: byte.index,
            values: values.values().collect(),
        };
        let mut axes = vec![axis(free[0], ByteSet::FULL)];
        let mut alive = vec![free[0].values];
        for byte in &free[1..] {
            let values = if is_complete {
                ByteSet::FULL
            } else {
                byte.values
            };
            let rows_for = |value| {
                let is_allowed = byte.values.contains(value);
                (alive.iter()).map(move |row| if is_allowed { *row } else { ByteSet::EMPTY })
            };
            alive = values.values().flat_map(rows_for).collect();
            axes.push(axis(byte, values));
        }
        let pinned = pinned.iter().map(|byte| axis(byte, byte.values)).collect();
        (Self { axes, pinned }, alive)
    }

    /// The values of all bytes but the columns' in a row.
    fn row_values(&self, mut row: usize) -> impl Iterator<Item = u8> {
        self.axes[1..].iter().map(move |axis| {
            let value = axis.values[row % axis.values.len()];
            row /= axis.values.len();
            value
        })
    }

    fn solution(&self, row: usize, column: u8) -> Solution {
        let values = std::iter::once(column).chain(self.row_values(row));
        (self.axes.iter().zip(values))
            .map(|(axis, value)| (&axis.array, axis.index, value))
            .collect()
    }
}

impl Stage for Enumeration {
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown> {
        let Some(group) = query.small_group() else {
            return Ok(None);
        };
        let Some(size) = Size::of(group).filter(|size| size.is_within(NONLINEAR_LIMIT)) else {
            return Ok(None);
        };
        if size.assignments == 1 {
            return Ok(Some(Verdict::Unsat(None)));
        }
        let compile = |condition| {
            let (atom, positive) = atom(condition);
            let tape = query.lanes().tape(atom)?;
            let rows = Vec::new();
            Some(Condition {
                atom,
                positive,
                tape,
                rows,
            })
        };
        let conditions = group.ties.iter().copied().chain([query.goal]);
        let Some(mut conditions) = conditions.map(compile).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        if !size.is_within(LINEAR_LIMIT) && !conditions.iter().any(|each| each.tape.is_nonlinear())
        {
            return Ok(None);
        }

        let (table, alive) = Table::of(group);
        let table = Rc::new(table);
        let key = |condition: &Condition| (condition.atom.clone(), table.clone());
        for condition in &mut conditions {
            condition.rows = (self.truths.remove(&key(condition)))
                .unwrap_or_else(|| vec![Truth::default(); alive.len()]);
        }
        let mut search = Search {
            query,
            table: &table,
            alive,
            columns: vec![Vec::with_capacity(LANES); table.axes.len()],
            work: 0,
        };
        let verdict = search.run(&mut conditions);
        query.lanes().overhead += conditions.len() * search.alive.len() * ROW_WORK;
        for condition in conditions {
            let weight = 2 + condition.rows.len();
            self.truths.insert(key(&condition), condition.rows, weight);
        }
        verdict
    }
}

struct Search<'a, 'path> {
    query: &'a Query<'path>,
    table: &'a Table,
    alive: Vec<ByteSet>,
    /// For each axis, its value in each lane of the batch being gathered.
    columns: Vec<Vec<u8>>,
    work: usize,
}

impl Condition<'_> {
    fn may_hold(&self, row: usize) -> ByteSet {
        let Truth { known, holds } = self.rows[row];
        !known | if self.positive { holds } else { !holds }
    }
}

impl Search<'_, '_> {
    fn run(&mut self, conditions: &mut [Condition]) -> Result<Option<Verdict>, Unknown> {
        for condition in &*conditions {
            for (row, alive) in self.alive.iter_mut().enumerate() {
                *alive &= condition.may_hold(row);
            }
        }
        let mut next_row = 0;
        while next_row < self.alive.len() {
            self.query.deadline.check()?;
            let batch = self.batch_from(next_row);
            next_row = batch.end;
            for condition in &mut *conditions {
                if self.work > self.query.effort.share_of(WORK_BUDGET) {
                    return Ok(None);
                }
                self.evaluate(condition, batch.clone());
            }
            let survivor = { batch }.find_map(|row| Some((row, self.alive[row].first()?)));
            if let Some((row, column)) = survivor {
                return Ok(Some(Verdict::Sat(self.table.solution(row, column))));
            }
        }
        Ok(Some(Verdict::Unsat(None)))
    }

    /// The next batch: as many rows as have live cells that fit the lanes.
    fn batch_from(&self, first_row: usize) -> Range<usize> {
        let mut cells = 0;
        let fitting = self.alive[first_row..].iter().take_while(|row| {
            cells += row.len();
            cells <= LANES
        });
        first_row..first_row + fitting.count()
    }

    /// Finds out where the condition holds in the live cells of a batch, and kills the others.
    fn evaluate(&mut self, condition: &mut Condition, batch: Range<usize>) {
        self.columns.iter_mut().for_each(Vec::clear);
        let (first, others) = self.columns.split_first_mut().expect("a table has an axis");
        for row in batch.clone() {
            let unknown = self.alive[row] & !condition.rows[row].known;
            if !unknown.is_empty() {
                unknown.append_to(first);
                for (column, value) in others.iter_mut().zip(self.table.row_values(row)) {
                    column.resize(first.len(), value);
                }
            }
        }
        let count = first.len();
        if count == 0 {
            return;
        }
        let columns: SmallVec<[Column; 4]> = (self.table.axes.iter().zip(&self.columns))
            .map(|(axis, values)| Column {
                array: &axis.array,
                index: axis.index,
                values,
            })
            .collect();
        let candidates = Candidates {
            model: self.query.model,
            columns: &columns,
            count,
        };
        let lanes_that_hold = self.query.lanes().run(&condition.tape, &candidates);
        self.work += count * condition.tape.steps.len();

        let mut true_lanes = lanes_that_hold.values().map(usize::from).peekable();
        let mut end_of_row = 0;
        for row in batch {
            let truth = &mut condition.rows[row];
            let evaluated = self.alive[row] & !truth.known;
            end_of_row += evaluated.len();
            if evaluated == ByteSet::FULL {
                truth.holds = lanes_that_hold;
                true_lanes = ByteSet::EMPTY.values().map(usize::from).peekable();
            }
            while let Some(lane) = true_lanes.next_if(|lane| *lane < end_of_row) {
                truth.holds.insert(self.columns[0][lane]);
            }
            truth.known = truth.known | evaluated;
            self.alive[row] &= condition.may_hold(row);
        }
    }
}
