//! What each constraint allows to each of its variables, for the values that the others have left.
//!
//! Invariant: a value is called unsupported only if it goes with no combination of the others' values.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::puzzle::{Puzzle, Values, places};
use crate::query::Query;

const MOST_KEPT_ROWS: usize = 1 << 22;
/// In a table, a row that has not been computed. One that really has all 64 values is computed anew.
const UNKNOWN_ROW: Values = Values::MAX;
/// The work that is counted for looking at a row of a table, and at one of a hash map.
const TABLE_WORK: u64 = 2;
const HASHING_WORK: u64 = 12;

/// What one constraint allows to one of its variables.
pub struct Arc {
    pub constraint: usize,
    pub target: usize,
    pub others: SmallVec<[usize; 3]>,
    /// The allowed values for each combination of the values of up to two others.
    table: Vec<Values>,
    /// The same for more others, as far as their combinations have come up.
    rows: FxHashMap<u64, Values>,
}

pub struct Arcs {
    pub puzzle: Puzzle,
    pub all: Vec<Arc>,
    kept_rows: usize,
}

impl Arcs {
    pub fn new(puzzle: Puzzle) -> Self {
        let constraints = puzzle.constraints.iter().enumerate();
        let arcs = constraints.flat_map(|(position, constraint)| {
            let variables = constraint.variables.iter().copied();
            variables.clone().map(move |target| Arc {
                constraint: position,
                target,
                others: variables.clone().filter(|other| *other != target).collect(),
                table: Vec::new(),
                rows: FxHashMap::default(),
            })
        });
        Self {
            all: arcs.collect(),
            kept_rows: 0,
            puzzle,
        }
    }

    /// The values of the arc's target that go with nothing in the other `domains`.
    pub fn unsupported(&mut self, query: &Query, arc: usize, domains: &[Values]) -> Values {
        let mut unsupported = domains[self.all[arc].target];
        match self.all[arc].others[..] {
            [other] => {
                for place in places(domains[other]) {
                    unsupported &= !self.row_of_table(query, arc, place as usize, &[place]);
                    if unsupported == 0 {
                        break;
                    }
                }
            }
            [first, second] => {
                let length = self.puzzle.value_count(second);
                for one in places(domains[first]) {
                    for other in places(domains[second]) {
                        let position = one as usize * length + other as usize;
                        unsupported &= !self.row_of_table(query, arc, position, &[one, other]);
                    }
                    if unsupported == 0 {
                        break;
                    }
                }
            }
            _ => return self.unsupported_by_many(query, arc, domains),
        }
        unsupported
    }

    /// The values that an arc with one other variable allows, if that has the value at `place`.
    pub fn allowed_beside(&mut self, query: &Query, arc: usize, place: u32) -> Values {
        self.row_of_table(query, arc, place as usize, &[place])
    }

    fn unsupported_by_many(&mut self, query: &Query, arc: usize, domains: &[Values]) -> Values {
        let Arc { target, others, .. } = &self.all[arc];
        let choices = SmallVec::<[_; 5]>::from_iter(others.iter().map(|it| domains[*it]));
        let (mut unsupported, mut left) = (domains[*target], choices.clone());
        while unsupported != 0 {
            let places = SmallVec::<[_; 5]>::from_iter(left.iter().map(|it| it.trailing_zeros()));
            unsupported &= !self.hashed_row(query, arc, &places);
            // The next combination, counted as an odometer does.
            let Some(turning) = left.iter().position(|values| values.count_ones() > 1) else {
                break;
            };
            left[turning] &= left[turning] - 1;
            left[..turning].copy_from_slice(&choices[..turning]);
        }
        unsupported
    }

    #[inline]
    fn row_of_table(&mut self, query: &Query, arc: usize, position: usize, at: &[u32]) -> Values {
        self.puzzle.work += TABLE_WORK;
        match self.all[arc].table.get(position) {
            Some(&row) if row != UNKNOWN_ROW => row,
            _ => self.fill_in(query, arc, position, at),
        }
    }

    #[cold]
    fn fill_in(&mut self, query: &Query, arc: usize, position: usize, at: &[u32]) -> Values {
        self.make_room();
        let (arc, puzzle) = (&mut self.all[arc], &mut self.puzzle);
        if arc.table.is_empty() {
            let counts = arc.others.iter().map(|other| puzzle.value_count(*other));
            arc.table = vec![UNKNOWN_ROW; counts.product()];
            self.kept_rows += arc.table.len();
            puzzle.work += arc.table.len() as u64;
        }
        arc.table[position] = puzzle.allowed(query, (arc.constraint, arc.target), &arc.others, at);
        arc.table[position]
    }

    fn hashed_row(&mut self, query: &Query, arc: usize, at: &[u32]) -> Values {
        self.make_room();
        let arc = &mut self.all[arc];
        let key = (at.iter()).fold(0, |key, place| key << 6 | u64::from(*place));
        self.puzzle.work += HASHING_WORK;
        *arc.rows.entry(key).or_insert_with(|| {
            self.kept_rows += 2;
            (self.puzzle).allowed(query, (arc.constraint, arc.target), &arc.others, at)
        })
    }

    fn make_room(&mut self) {
        if self.kept_rows > MOST_KEPT_ROWS {
            (self.all.iter_mut()).for_each(|arc| (arc.table, arc.rows) = Default::default());
            self.kept_rows = 0;
        }
    }
}
