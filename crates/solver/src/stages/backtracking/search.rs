//! Backtracking that maintains arc consistency. It branches on the variable with the fewest values
//! for the failures that it has had a part in, and restarts ever more rarely with another order of values.
//!
//! Invariant: a value is removed only if no values of a constraint's other variables go with it. Once
//! those have one value each, every value that is left does.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::puzzle::{Puzzle, Values};
use crate::Unknown;
use crate::query::Query;
use crate::stage::Solution;

/// A constraint is not used while its other variables have more combinations of values than this.
const MOST_COMBINATIONS: u64 = 64;
/// The failures before the first restart. Each later one comes after an eighth more.
const FIRST_PATIENCE: u64 = 16;
const MOST_KEPT_ROWS: usize = 1 << 21;
/// The work that is counted for looking at an arc or a row.
const LOOK_WORK: u64 = 6;

pub enum Outcome {
    Solved(Solution),
    Refuted,
    Open,
}

/// What one constraint allows to one of its variables.
struct Arc {
    constraint: usize,
    target: usize,
    others: SmallVec<[usize; 3]>,
    /// The allowed values for each combination of the others' that has come up.
    rows: FxHashMap<u64, Values>,
}

pub struct Search {
    puzzle: Puzzle,
    arcs: Vec<Arc>,
    /// For each variable, the arcs that depend on it. Each can remove a value only once the variable
    /// has at most so many, and the highest such number comes first. Empty before the first run.
    watchers: Vec<Vec<(u32, usize)>>,
    domains: Vec<Values>,
    /// For each open choice, the domains that are left if it fails, and its variable.
    alternatives: Vec<(Vec<Values>, usize)>,
    /// What is known without any choice.
    root: Vec<Values>,
    /// The variables that have lost values since their arcs were last used.
    changed: VecDeque<usize>,
    failures: Vec<u64>,
    restarts: u64,
    patience: u64,
    failures_since_restart: u64,
    kept_rows: usize,
    work: u64,
}

fn places(mut values: Values) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let place = (values != 0).then(|| values.trailing_zeros());
        values &= values.wrapping_sub(1);
        place
    })
}

impl Search {
    pub fn new(puzzle: Puzzle) -> Self {
        let constraints = puzzle.constraints.iter().enumerate();
        let arcs = constraints.flat_map(|(position, constraint)| {
            let variables = constraint.variables.iter().copied();
            variables.clone().map(move |target| Arc {
                constraint: position,
                target,
                others: variables.clone().filter(|other| *other != target).collect(),
                rows: FxHashMap::default(),
            })
        });
        let domains = puzzle.domains();
        Self {
            arcs: arcs.collect(),
            watchers: Vec::new(),
            alternatives: Vec::new(),
            root: domains.clone(),
            changed: (0..domains.len()).collect(),
            failures: vec![1; domains.len()],
            restarts: 0,
            patience: FIRST_PATIENCE,
            failures_since_restart: 0,
            kept_rows: 0,
            work: 0,
            domains,
            puzzle,
        }
    }

    pub fn work(&self) -> u64 {
        self.work + self.puzzle.work
    }

    /// Goes on for about `budget` more work.
    pub fn run(&mut self, query: &Query, budget: u64) -> Result<Outcome, Unknown> {
        let limit = self.work() + budget;
        if self.watchers.is_empty() && !self.prepare(query) {
            return Ok(Outcome::Refuted);
        }
        while self.work() < limit {
            query.deadline.check()?;
            if !self.propagate(query) {
                let Some((domains, variable)) = self.alternatives.pop() else {
                    return Ok(Outcome::Refuted);
                };
                (self.domains, self.changed) = (domains, [variable].into());
                self.failures_since_restart += 1;
                continue;
            }
            if self.alternatives.is_empty() {
                self.root.clone_from(&self.domains);
            }
            if self.failures_since_restart > self.patience {
                self.restart();
            }
            match self.next_variable() {
                Some(variable) => self.choose(variable),
                None => return Ok(Outcome::Solved(self.puzzle.solution(&self.domains))),
            }
        }
        Ok(Outcome::Open)
    }

    /// Applies the constraints on one variable and files the other arcs. False if no value is left.
    fn prepare(&mut self, query: &Query) -> bool {
        self.watchers = vec![Vec::new(); self.domains.len()];
        for arc in 0..self.arcs.len() {
            let threshold = match self.arcs[arc].others.clone()[..] {
                [] if self.revise(query, arc) => continue,
                [] => return false,
                [other] => self.most_conflicts(query, arc, other),
                _ => Values::BITS,
            };
            for other in &self.arcs[arc].others {
                self.watchers[*other].push((threshold, arc));
            }
        }
        (self.watchers.iter_mut()).for_each(|arcs| arcs.sort_by(|one, other| other.cmp(one)));
        true
    }

    /// The most values of `other` that one value of the arc's target does not go with.
    fn most_conflicts(&mut self, query: &Query, arc: usize, other: usize) -> u32 {
        let (mut conflicts, target) = ([0; Values::BITS as usize], self.arcs[arc].target);
        for place in places(self.domains[other]) {
            let refused = self.domains[target] & !self.row(query, arc, &[place]);
            places(refused).for_each(|value| conflicts[value as usize] += 1);
        }
        conflicts.into_iter().max().unwrap_or(0)
    }

    fn row(&mut self, query: &Query, arc: usize, places: &[u32]) -> Values {
        if self.kept_rows > MOST_KEPT_ROWS {
            (self.arcs.iter_mut()).for_each(|arc| arc.rows = FxHashMap::default());
            self.kept_rows = 0;
        }
        let arc = &mut self.arcs[arc];
        let key = (places.iter()).fold(0, |key, place| key << 6 | u64::from(*place));
        self.work += LOOK_WORK;
        *arc.rows.entry(key).or_insert_with(|| {
            self.kept_rows += 1;
            (self.puzzle).allowed(query, (arc.constraint, arc.target), &arc.others, places)
        })
    }

    /// Removes the values of the arc's target that go with nothing. False if none is left.
    fn revise(&mut self, query: &Query, arc: usize) -> bool {
        let (target, others) = (self.arcs[arc].target, &self.arcs[arc].others);
        let choices = SmallVec::<[_; 5]>::from_iter(others.iter().map(|it| self.domains[*it]));
        let counts = choices.iter().map(|values| u64::from(values.count_ones()));
        self.work += LOOK_WORK;
        if counts.product::<u64>() > MOST_COMBINATIONS {
            return true;
        }
        let (mut unsupported, mut left) = (self.domains[target], choices.clone());
        while unsupported != 0 {
            let places = SmallVec::<[_; 5]>::from_iter(left.iter().map(|it| it.trailing_zeros()));
            unsupported &= !self.row(query, arc, &places);
            // The next combination, counted as an odometer does.
            let Some(turning) = left.iter().position(|values| values.count_ones() > 1) else {
                break;
            };
            left[turning] &= left[turning] - 1;
            left[..turning].copy_from_slice(&choices[..turning]);
        }
        self.domains[target] &= !unsupported;
        if unsupported != 0 && !self.changed.contains(&target) {
            self.changed.push_back(target);
        }
        self.domains[target] != 0
    }

    /// False if some variable has no value left.
    fn propagate(&mut self, query: &Query) -> bool {
        while let Some(variable) = self.changed.pop_front() {
            for position in 0..self.watchers[variable].len() {
                let (threshold, arc) = self.watchers[variable][position];
                if self.domains[variable].count_ones() > threshold {
                    break;
                }
                if !self.revise(query, arc) {
                    let constraint = &self.puzzle.constraints[self.arcs[arc].constraint];
                    (constraint.variables.iter()).for_each(|it| self.failures[*it] += 1);
                    return false;
                }
            }
        }
        true
    }

    fn restart(&mut self) {
        self.domains.clone_from(&self.root);
        self.alternatives.clear();
        (self.restarts, self.failures_since_restart) = (self.restarts + 1, 0);
        self.patience += self.patience / 8;
    }

    fn next_variable(&mut self) -> Option<usize> {
        self.work += self.domains.len() as u64 * 4;
        let count = |variable: &usize| u64::from(self.domains[*variable].count_ones());
        let open = (0..self.domains.len()).filter(|variable| count(variable) > 1);
        open.min_by(|one, other| {
            (count(one) * self.failures[*other]).cmp(&(count(other) * self.failures[*one]))
        })
    }

    /// Takes the lowest value, the highest, or one by chance, with a restart between the three.
    fn choose(&mut self, variable: usize) {
        let values = self.domains[variable];
        let rank = match self.restarts % 3 {
            0 => 0,
            1 => values.count_ones() - 1,
            _ => (self.work.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32 % values.count_ones(),
        };
        let place = places(values).nth(rank as usize);
        let value = 1 << place.expect("the rank is below the count");
        let mut alternative = self.domains.clone();
        alternative[variable] &= !value;
        self.alternatives.push((alternative, variable));
        self.domains[variable] = value;
        self.changed.push_back(variable);
    }
}
