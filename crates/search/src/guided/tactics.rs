//! The ways to choose where a descent starts, and whose turn it is.
//!
//! Invariant: each gets its share of the work, not of the turns, so one that leads to costly
//! paths cannot crowd out the rest. A find earns it a little more.

use super::history::GROUPINGS;

/// A descent that covers new code earns its tactic the work of this many average descents.
const REWARD: u64 = 8;
/// A tactic's rewards can put it ahead of the others by the work of at most this many descents.
const MOST_SAVED: u64 = 64;

/// Mutation gets this many shares of the work, and every other tactic one.
const MUTATION_SHARE: u64 = 2;

#[derive(Clone, Copy)]
pub(super) enum Tactic {
    /// Takes any path at a branch that is rare in this grouping.
    Rare(usize),
    /// The path that got to such a branch soonest, and so has met the fewest errors and has the most input left.
    RareAndShort(usize),
    Mutation,
}

const COUNT: usize = 2 * GROUPINGS + 1;

#[derive(Default)]
pub(super) struct Tactics {
    /// The work of each tactic, divided by its share.
    spent: [u64; COUNT],
    current: usize,
}

impl Tactics {
    pub fn next(&mut self) -> Tactic {
        self.current = (0..COUNT).min_by_key(|at| self.spent[*at]).unwrap_or(0);
        match self.current {
            grouping @ 0..GROUPINGS => Tactic::Rare(grouping),
            at if at < 2 * GROUPINGS => Tactic::RareAndShort(at - GROUPINGS),
            _ => Tactic::Mutation,
        }
    }

    /// Charges the last tactic that was given out.
    pub fn charge(&mut self, work: u64) {
        let share = if self.current == COUNT - 1 {
            MUTATION_SHARE
        } else {
            1
        };
        self.spent[self.current] += (work / share).max(1);
    }

    pub fn reward(&mut self, average_descent: u64) {
        let others = (0..COUNT).filter(|at| *at != self.current);
        let next = others.map(|at| self.spent[at]).min().unwrap_or(0);
        let spent = &mut self.spent[self.current];
        *spent = (spent.saturating_sub(REWARD * average_descent)).max(
            next.saturating_sub(MOST_SAVED * average_descent)
                .min(*spent),
        );
    }
}
