//! Pending paths whose query has proved hard, and the share of the work that they get.
//!
//! Invariant: a path that waits here is tried again at the latest when no other is left.

use std::collections::BTreeMap;

use klee_solver::Effort;

use crate::PathId;

/// Each effort gets one part of the work for this many that other paths get.
const OTHER_WORK: u64 = 8;
const EFFORTS: [Effort; 3] = [Effort::Moderate, Effort::Long, Effort::Full];

/// Orders the paths of one effort: by the tries that their branch had, then by arrival.
pub(super) type Rank = (u32, u32);

/// A side that other inputs have taken already ranks as if it had had this many more tries.
const KNOWN_EDGE_TRIES: u32 = 16;

#[derive(Default)]
pub(super) struct HardQueries {
    queues: [Queue; EFFORTS.len()],
    arrivals: u32,
}

#[derive(Default)]
struct Queue {
    paths: BTreeMap<Rank, PathId>,
    /// How much of the other work this queue has used up as its due.
    spent: u64,
}

/// About as many instructions take as long as a try that fails.
fn cost_of(effort: Effort) -> u64 {
    match effort {
        Effort::Minimal | Effort::Brief | Effort::Moderate => 10_000_000,
        Effort::Long => 100_000_000,
        Effort::Full => 2_000_000_000,
    }
}

impl HardQueries {
    pub fn takes(effort: Effort) -> bool {
        EFFORTS.contains(&effort)
    }

    pub fn insert(&mut self, id: PathId, effort: Effort, is_new_edge: bool, visits: f32) -> Rank {
        self.arrivals = self.arrivals.wrapping_add(1);
        let handicap = if is_new_edge { 0 } else { KNOWN_EDGE_TRIES };
        let rank = ((visits as u32).saturating_add(handicap), self.arrivals);
        self.queue(effort).paths.insert(rank, id);
        rank
    }

    pub fn remove(&mut self, effort: Effort, rank: Rank) {
        self.queue(effort).paths.remove(&rank);
    }

    /// A path whose effort has been earned, now that `work` has been done on others.
    pub fn due(&mut self, work: u64) -> Option<PathId> {
        (self.queues.iter_mut().zip(EFFORTS)).find_map(|(queue, effort)| {
            let price = OTHER_WORK * cost_of(effort);
            let first = queue.paths.values().next().copied();
            // No more than one try can be saved up.
            queue.spent = queue.spent.max(work.saturating_sub(price));
            first.filter(|_| queue.spent + price <= work)
        })
    }

    pub fn charge(&mut self, effort: Effort, work: u64) {
        // What the back end does is not counted.
        let least = if effort == Effort::Full {
            cost_of(effort)
        } else {
            0
        };
        self.queue(effort).spent += OTHER_WORK * work.max(least);
    }

    pub fn easiest(&self) -> Option<PathId> {
        self.all().next()
    }

    /// The easiest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = PathId> {
        (self.queues.iter()).flat_map(|queue| queue.paths.values().copied())
    }

    fn queue(&mut self, effort: Effort) -> &mut Queue {
        &mut self.queues[EFFORTS.partition_point(|lower| *lower < effort)]
    }
}
