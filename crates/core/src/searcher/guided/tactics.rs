//! The ways to choose where a trip starts, and whose turn it is.
//!
//! Invariant: each gets its share of the work, not of the turns, so one that leads to costly
//! paths cannot crowd out the rest. A find earns it a little more.

use super::trail::DETAILS;

/// A trip that covers new code earns its tactic the work of this many average trips.
const REWARD: u64 = 8;
/// So many may be saved up.
const MOST_SAVED: u64 = 64;

/// Each of the others has one share.
const MUTATION_SHARE: u64 = 2;

#[derive(Clone, Copy)]
pub(super) enum Tactic {
    /// Any path at a turning that is rare in this detail.
    Rare(usize),
    /// The one that got there soonest, and so has met the fewest errors and has the most input left.
    RareAndShort(usize),
    Mutation,
}

const COUNT: usize = 2 * DETAILS + 1;

#[derive(Default)]
pub(super) struct Tactics {
    /// The work of each, divided by its share.
    spent: [u64; COUNT],
    current: usize,
}

impl Tactics {
    pub fn next(&mut self) -> Tactic {
        self.current = (0..COUNT).min_by_key(|at| self.spent[*at]).unwrap_or(0);
        match self.current {
            detail @ 0..DETAILS => Tactic::Rare(detail),
            at if at < 2 * DETAILS => Tactic::RareAndShort(at - DETAILS),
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

    pub fn reward(&mut self, average_trip: u64) {
        let others = (0..COUNT).filter(|at| *at != self.current);
        let next = others.map(|at| self.spent[at]).min().unwrap_or(0);
        let spent = &mut self.spent[self.current];
        *spent = (spent.saturating_sub(REWARD * average_trip))
            .max(next.saturating_sub(MOST_SAVED * average_trip).min(*spent));
    }
}
