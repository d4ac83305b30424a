//! A query as variables with lists of values, and constraints that say which values go together.
//!
//! Invariant: a variable's list has every value that a solution can give it, and every condition of
//! the query is a constraint. So the puzzle has exactly the query's solutions.

use std::rc::Rc;

use klee_expr::{Array, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::byte_set::ByteSet;
use crate::implied::only_byte;
use crate::interval::Interval;
use crate::lanes::{Candidates, Column, Tape};
use crate::literal::{Literal, all_conjuncts};
use crate::query::Query;
use crate::stage::Solution;

/// Some of a variable's values, as a bit for each place in its list.
pub type Values = u64;

const MOST_VALUES: usize = Values::BITS as usize;
/// With fewer variables than this, or fewer values for each on average, bits do as well.
const FEWEST_VARIABLES: usize = 6;
const FEWEST_MEAN_VALUES: usize = 3;
/// A constraint is on at most so many variables, and so on at most eight times as many bytes.
const MOST_VARIABLES: usize = 6;
/// The work that is counted for each step of a condition that is evaluated for all values of a variable.
const STEP_WORK: u64 = 40;

/// The places of the values in their variable's list.
pub fn places(mut values: Values) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (values != 0).then(|| values.trailing_zeros());
        values &= values.wrapping_sub(1);
        place
    })
}

type Byte<'a> = (&'a Array, u32);

/// A word or a byte of the input.
struct Variable {
    /// Each of its bytes, with what that holds for each value.
    bytes: Vec<(Array, u32, Vec<u8>)>,
}

pub struct Constraint {
    tape: Rc<Tape>,
    is_wanted: bool,
    pub variables: SmallVec<[usize; 4]>,
}

pub struct Puzzle {
    variables: Vec<Variable>,
    pub constraints: Vec<Constraint>,
    pub work: u64,
}

impl Variable {
    fn new(bytes: &[Byte], values: impl Iterator<Item = u64> + Clone) -> Self {
        let column = |(position, (array, index)): (usize, &Byte)| {
            let contents = values.clone().map(|value| (value >> (8 * position)) as u8);
            ((*array).clone(), *index, contents.collect())
        };
        let bytes = bytes.iter().enumerate().map(column).collect();
        Self { bytes }
    }

    fn value_count(&self) -> usize {
        self.bytes[0].2.len()
    }
}

/// The words of input that comparisons with constants confine to a few values, the widest first.
fn bounded_words(query: &Query, literals: &[Literal]) -> Vec<Variable> {
    let signed = |&(condition, is_wanted): &Literal| match is_wanted {
        true => condition.clone(),
        false => query.terms.not(condition),
    };
    let conditions = Vec::from_iter(literals.iter().map(signed));
    let (mut intervals, mut positions) = (Vec::<Interval>::new(), FxHashMap::default());
    for interval in conditions.iter().filter_map(Interval::of) {
        match *positions.entry(interval.subject).or_insert(intervals.len()) {
            new if new == intervals.len() => intervals.push(interval),
            // Two that share no value leave the puzzle without a solution, whichever is kept.
            known if intervals[known].decides(interval) == Some(false) => {}
            known => intervals[known] = intervals[known].narrowed_by(interval),
        }
    }
    intervals.sort_by_key(|interval| std::cmp::Reverse(interval.subject.width()));
    let variable = |interval: Interval| {
        let bytes = interval.subject_bytes().filter(|bytes| bytes.len() > 1)?;
        Some(Variable::new(&bytes, interval.values(MOST_VALUES)?))
    };
    intervals.into_iter().filter_map(variable).collect()
}

/// The values that the conditions on one byte alone leave to it.
fn byte_domains<'a>(query: &Query, literals: &[Literal<'a>]) -> FxHashMap<Byte<'a>, ByteSet> {
    let mut domains = FxHashMap::default();
    for &(condition, is_wanted) in literals {
        if let Some((array, index)) = only_byte(condition)
            && let Some(holds) = query.lanes().truth_set(condition, array, index)
        {
            let allowed = if is_wanted { holds } else { !holds };
            *domains.entry((array, index)).or_insert(ByteSet::FULL) &= allowed;
        }
    }
    domains
}

impl Puzzle {
    pub fn of(query: &Query, conditions: &[&Term]) -> Option<Self> {
        let literals = conditions.iter().flat_map(|it| all_conjuncts((it, true)));
        let is_narrow =
            |it: &Literal| it.0.borrow_inputs().byte_count() <= 8 * MOST_VARIABLES as u64;
        let literals = literals.map(|literal| Some(literal).filter(is_narrow));
        let literals: Vec<Literal> = literals.collect::<Option<_>>()?;

        let (mut variables, mut owners) = (Vec::new(), FxHashMap::default());
        for word in bounded_words(query, &literals) {
            let bytes = word
                .bytes
                .iter()
                .map(|(array, index, _)| (array.clone(), *index));
            if bytes.clone().all(|byte| !owners.contains_key(&byte)) {
                owners.extend(bytes.map(|byte| (byte, variables.len())));
                variables.push(word);
            }
        }
        let (domains, mut constraints) = (byte_domains(query, &literals), Vec::new());
        for &(condition, is_wanted) in &literals {
            let mut scope = SmallVec::new();
            for (array, index) in condition.borrow_inputs().bytes() {
                let owner = *owners
                    .entry((array.clone(), index))
                    .or_insert(variables.len());
                if owner == variables.len() {
                    let values = domains.get(&(array, index))?;
                    (1..=MOST_VALUES).contains(&values.len()).then_some(())?;
                    let values = Vec::from_iter(values.values().map(u64::from));
                    variables.push(Variable::new(&[(array, index)], values.into_iter()));
                }
                if !scope.contains(&owner) {
                    scope.push(owner);
                }
            }
            (1..=MOST_VARIABLES).contains(&scope.len()).then_some(())?;
            constraints.push(Constraint {
                tape: query.lanes().tape(condition)?,
                is_wanted,
                variables: scope,
            });
        }
        let values: usize = variables.iter().map(Variable::value_count).sum();
        let is_puzzle =
            variables.len() >= FEWEST_VARIABLES && values >= FEWEST_MEAN_VALUES * variables.len();
        is_puzzle.then_some(Self {
            variables,
            constraints,
            work: 0,
        })
    }

    pub fn value_count(&self, variable: usize) -> usize {
        self.variables[variable].value_count()
    }

    /// All the values of each variable.
    pub fn domains(&self) -> Vec<Values> {
        let all = |variable: &Variable| Values::MAX >> (MOST_VALUES - variable.value_count());
        self.variables.iter().map(all).collect()
    }

    /// The values of `target` that meet a constraint whose `others` have the values at `places`.
    pub fn allowed(
        &mut self,
        query: &Query,
        (constraint, target): (usize, usize),
        others: &[usize],
        places: &[u32],
    ) -> Values {
        let (constraint, target) = (&self.constraints[constraint], &self.variables[target]);
        let count = target.value_count();
        let fixed = others.iter().zip(places).flat_map(|(other, place)| {
            let bytes = self.variables[*other].bytes.iter();
            bytes.map(|(array, index, column)| {
                (array, *index, [column[*place as usize]; MOST_VALUES])
            })
        });
        let fixed = Vec::from_iter(fixed);
        let varied =
            (target.bytes.iter()).map(|(array, index, column)| (array, index, &column[..]));
        let fixed = (fixed.iter()).map(|(array, index, column)| (*array, index, &column[..count]));
        let columns = varied.chain(fixed).map(|(array, &index, values)| Column {
            array,
            index,
            values,
        });
        let candidates = Candidates {
            model: query.model,
            columns: &Vec::from_iter(columns),
            count,
        };
        self.work += constraint.tape.steps.len() as u64 * STEP_WORK;
        let mut lanes = query.lanes();
        let outcomes = lanes.values(&constraint.tape, &candidates)[..count].iter();
        let bit = |(place, holds): (usize, &u64)| {
            Values::from((*holds != 0) == constraint.is_wanted) << place
        };
        outcomes.enumerate().map(bit).sum()
    }

    /// Gives each variable the first of its values.
    pub fn solution(&self, domains: &[Values]) -> Solution {
        let bytes = self
            .variables
            .iter()
            .zip(domains)
            .flat_map(|(variable, values)| {
                let place = values.trailing_zeros() as usize;
                (variable.bytes.iter())
                    .map(move |(array, index, column)| (array, *index, column[place]))
            });
        bytes.collect()
    }
}
