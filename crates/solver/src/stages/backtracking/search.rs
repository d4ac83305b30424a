//! Backtracking that maintains arc consistency. It branches on the variable with the fewest values
//! for the failures that it has had a part in, and restarts ever more rarely in another manner.
//!
//! Invariant: a value is removed only if no solution of the open choices has it. Once a constraint's
//! other variables have one value each, every value that is left goes with those.

use std::collections::{BTreeSet, VecDeque};

use super::arcs::Arcs;
use super::permutations::Permutation;
use super::puzzle::{Puzzle, Values, places};
use crate::Unknown;
use crate::query::Query;
use crate::stage::Solution;

/// A thorough search uses a constraint once its two other variables, or its more, have at most so many
/// combinations of values. A hasty one waits until all but one of them have a single value.
const MOST_PAIRS: u64 = 1024;
const MOST_COMBINATIONS: u64 = 64;
/// The work before the first restart. Each later one comes after a sixth more.
const FIRST_PATIENCE: u64 = 4_000_000;
/// The work that is counted for looking at an arc.
const LOOK_WORK: u64 = 6;

pub enum Outcome {
    Solved(Solution),
    Refuted,
    Open,
}

pub struct Search {
    arcs: Arcs,
    /// For each variable, the arcs that depend on it. Each can remove a value only once the variable
    /// has at most so many, and the highest such number comes first. Empty before the first run.
    watchers: Vec<Vec<(u32, usize)>>,
    permutations: Vec<Permutation>,
    domains: Vec<Values>,
    /// For each open choice, the domains that are left if it fails, and its variable.
    alternatives: Vec<(Vec<Values>, usize)>,
    /// What is known without any choice.
    root: Vec<Values>,
    changed: Changed,
    failures: Vec<u64>,
    restarts: u64,
    patience: u64,
    work_at_restart: u64,
}

/// The variables that have lost values since their arcs were last used.
struct Changed {
    queue: VecDeque<usize>,
    is_queued: Vec<bool>,
}

impl Changed {
    fn all(count: usize) -> Self {
        Self {
            queue: (0..count).collect(),
            is_queued: vec![true; count],
        }
    }

    fn add(&mut self, variable: usize) {
        if !std::mem::replace(&mut self.is_queued[variable], true) {
            self.queue.push_back(variable);
        }
    }

    fn take(&mut self) -> Option<usize> {
        let variable = self.queue.pop_front()?;
        self.is_queued[variable] = false;
        Some(variable)
    }
}

impl Search {
    pub fn new(puzzle: Puzzle) -> Self {
        let domains = puzzle.domains();
        Self {
            arcs: Arcs::new(puzzle),
            watchers: Vec::new(),
            permutations: Vec::new(),
            alternatives: Vec::new(),
            root: domains.clone(),
            changed: Changed::all(domains.len()),
            failures: vec![1; domains.len()],
            restarts: 0,
            patience: FIRST_PATIENCE,
            work_at_restart: 0,
            domains,
        }
    }

    pub fn work(&self) -> u64 {
        self.arcs.puzzle.work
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
                while self.changed.take().is_some() {}
                self.domains = domains;
                self.changed.add(variable);
                continue;
            }
            if self.alternatives.is_empty() {
                self.root.clone_from(&self.domains);
            }
            let Some(variable) = self.next_variable() else {
                return Ok(Outcome::Solved(self.arcs.puzzle.solution(&self.domains)));
            };
            match self.work() - self.work_at_restart > self.patience {
                true => self.restart(),
                false => self.choose(variable),
            }
        }
        Ok(Outcome::Open)
    }

    /// Applies the constraints on one variable and files the other arcs. False if no value is left.
    fn prepare(&mut self, query: &Query) -> bool {
        let all = 0..self.arcs.all.len();
        let (unary, others): (Vec<_>, Vec<_>) =
            all.partition(|arc| self.arcs.all[*arc].others.is_empty());
        if !unary.into_iter().all(|arc| self.revise(query, arc)) {
            return false;
        }
        self.watchers = vec![Vec::new(); self.domains.len()];
        let mut rivals = vec![BTreeSet::new(); self.domains.len()];
        for arc in others {
            let (target, mut threshold) = (self.arcs.all[arc].target, Values::BITS);
            if let [other] = self.arcs.all[arc].others[..] {
                let are_rivals;
                (threshold, are_rivals) = self.conflicts(query, arc, other);
                rivals[target].extend(are_rivals.then_some(other));
            }
            for other in &self.arcs.all[arc].others {
                self.watchers[*other].push((threshold, arc));
            }
        }
        (self.watchers.iter_mut()).for_each(|arcs| arcs.sort_by(|one, other| other.cmp(one)));
        self.permutations = Permutation::all_among(&rivals, &self.domains);
        true
    }

    /// The most values of `other` that one value of the arc's target does not go with, and whether
    /// the two can never have the values at the same place.
    fn conflicts(&mut self, query: &Query, arc: usize, other: usize) -> (u32, bool) {
        let (mut conflicts, mut are_rivals) = ([0; Values::BITS as usize], true);
        let values = self.domains[self.arcs.all[arc].target];
        for place in places(self.domains[other]) {
            let allowed = values & self.arcs.allowed_beside(query, arc, place);
            places(values & !allowed).for_each(|value| conflicts[value as usize] += 1);
            are_rivals &= allowed >> place & 1 == 0;
        }
        (conflicts.into_iter().max().unwrap_or(0), are_rivals)
    }

    /// Whether the arc's other variables have so few values left that it pays to go through them.
    fn is_worth_revising(&self, arc: usize) -> bool {
        let others = &self.arcs.all[arc].others;
        let counts = (others.iter()).map(|it| u64::from(self.domains[*it].count_ones()));
        match (self.restarts.is_multiple_of(2), others.len()) {
            (true, ..=2) => counts.product::<u64>() <= MOST_PAIRS,
            (true, _) => counts.product::<u64>() <= MOST_COMBINATIONS,
            (false, _) => counts.filter(|count| *count > 1).count() <= 1,
        }
    }

    /// Removes the values of the arc's target that go with nothing. False if none is left.
    fn revise(&mut self, query: &Query, arc: usize) -> bool {
        self.arcs.puzzle.work += LOOK_WORK;
        if !self.is_worth_revising(arc) {
            return true;
        }
        let target = self.arcs.all[arc].target;
        let unsupported = self.arcs.unsupported(query, arc, &self.domains);
        if unsupported != 0 {
            self.domains[target] &= !unsupported;
            self.changed.add(target);
        }
        self.domains[target] != 0
    }

    /// False if there is no solution with these domains.
    fn propagate(&mut self, query: &Query) -> bool {
        while !self.changed.queue.is_empty() {
            if !self.revise_all_due(query) || !self.place_forced_values() {
                return false;
            }
        }
        true
    }

    fn revise_all_due(&mut self, query: &Query) -> bool {
        while let Some(variable) = self.changed.take() {
            let count = self.domains[variable].count_ones();
            for position in 0..self.watchers[variable].len() {
                let (threshold, arc) = self.watchers[variable][position];
                if count > threshold {
                    break;
                }
                if !self.revise(query, arc) {
                    let constraint = &self.arcs.puzzle.constraints[self.arcs.all[arc].constraint];
                    (constraint.variables.iter()).for_each(|it| self.failures[*it] += 1);
                    return false;
                }
            }
        }
        true
    }

    /// Gives a variable of a permutation the value that no other one can take.
    fn place_forced_values(&mut self) -> bool {
        for permutation in &self.permutations {
            self.arcs.puzzle.work += 2 * permutation.variables.len() as u64;
            let Some(forced) = permutation.forced_values(&self.domains) else {
                return false;
            };
            for &variable in &permutation.variables {
                let own = self.domains[variable] & forced;
                if own.count_ones() > 1 {
                    return false;
                } else if own != 0 && own != self.domains[variable] {
                    self.domains[variable] = own;
                    self.changed.add(variable);
                }
            }
        }
        true
    }

    /// Thorough and hasty searches take turns.
    fn restart(&mut self) {
        self.domains.clone_from(&self.root);
        self.alternatives.clear();
        (self.restarts, self.work_at_restart) = (self.restarts + 1, self.work());
        self.patience += self.patience / 6;
    }

    fn next_variable(&mut self) -> Option<usize> {
        self.arcs.puzzle.work += self.domains.len() as u64 * 4;
        let count = |variable: &usize| u64::from(self.domains[*variable].count_ones());
        let open = (0..self.domains.len()).filter(|variable| count(variable) > 1);
        open.min_by(|one, other| {
            (count(one) * self.failures[*other]).cmp(&(count(other) * self.failures[*one]))
        })
    }

    /// Takes the lowest value, the highest, or one by chance, with a restart between the three.
    fn choose(&mut self, variable: usize) {
        let values = self.domains[variable];
        let chance = (self.work().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        let rank = match self.restarts % 3 {
            0 => 0,
            1 => values.count_ones() - 1,
            _ => chance % values.count_ones(),
        };
        let place = places(values).nth(rank as usize);
        let value = 1 << place.expect("the rank is below the count");
        let mut alternative = self.domains.clone();
        alternative[variable] &= !value;
        self.alternatives.push((alternative, variable));
        self.domains[variable] = value;
        self.changed.add(variable);
    }
}
