//! Variables that all differ and have only as many values as they are many, as in a row of a sudoku.
//! Each value must then be taken, which no constraint on two of them shows.
//!
//! Invariant: in every solution, each place of a permutation's values belongs to exactly one variable.

use std::collections::BTreeSet;

use super::puzzle::Values;

/// Arcs alone do as well on fewer.
const FEWEST_VARIABLES: usize = 4;

pub struct Permutation {
    pub variables: Vec<usize>,
    values: Values,
}

impl Permutation {
    /// `rivals` has, for each variable, those that can never have the value at the same place.
    pub fn all_among(rivals: &[BTreeSet<usize>], domains: &[Values]) -> Vec<Self> {
        let (mut untried, mut found) = (rivals.to_vec(), Vec::new());
        for first in 0..rivals.len() {
            while let Some(second) = untried[first].pop_first() {
                let mut variables = vec![first, second];
                for other in rivals[first].intersection(&rivals[second]) {
                    if variables.iter().all(|it| rivals[*other].contains(it)) {
                        variables.push(*other);
                    }
                }
                for member in &variables {
                    untried[*member].retain(|other| !variables.contains(other));
                }
                let values = variables.iter().fold(0, |all, it| all | domains[*it]);
                if variables.len() >= FEWEST_VARIABLES.max(values.count_ones() as usize) {
                    found.push(Self { variables, values });
                }
            }
        }
        found
    }

    /// The values that only one variable can still take, or `None` if they cannot all be taken.
    pub fn forced_values(&self, domains: &[Values]) -> Option<Values> {
        let (mut once, mut twice) = (0, 0);
        for variable in &self.variables {
            twice |= once & domains[*variable];
            once |= domains[*variable];
        }
        let are_enough = once.count_ones() as usize >= self.variables.len();
        (are_enough && once == self.values).then_some(once & !twice)
    }
}
