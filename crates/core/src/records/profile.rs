//! What each instruction and each call has cost one worker.
//!
//! Invariant: a cost goes to each call on the stack once, however often recursion repeats it.

use std::ops::{AddAssign, Index, IndexMut};

use klee_ir::{FunctionId, Pc};
use klee_memory::Frame;
use rustc_hash::FxHashMap;

use crate::coverage::Counters;

/// The columns of `run.istats`, in order. Times are counted in nanoseconds.
#[derive(Clone, Copy)]
pub(super) enum Metric {
    Covered,
    Forks,
    RealTime,
    ProcessorTime,
    Instructions,
    DistanceToUncovered,
    ResolveTime,
    States,
    Uncovered,
    Queries,
    InvalidQueries,
    ValidQueries,
    QueryTime,
}

pub(super) const METRIC_COUNT: usize = Metric::QueryTime as usize + 1;

/// The few events that one charge is made of.
pub(super) type Counts = [(Metric, u64)];

#[derive(Clone, Copy, Default)]
pub(super) struct Cost(pub [u64; METRIC_COUNT]);

impl Cost {
    pub fn add_counts(&mut self, counts: &Counts) {
        for &(event, count) in counts {
            self[event] += count;
        }
    }
}

impl Index<Metric> for Cost {
    type Output = u64;

    fn index(&self, event: Metric) -> &u64 {
        &self.0[event as usize]
    }
}

impl IndexMut<Metric> for Cost {
    fn index_mut(&mut self, event: Metric) -> &mut u64 {
        &mut self.0[event as usize]
    }
}

impl AddAssign<&Self> for Cost {
    fn add_assign(&mut self, other: &Self) {
        for (total, count) in self.0.iter_mut().zip(other.0) {
            *total += count;
        }
    }
}

/// A call instruction, and a function that it has entered.
pub(super) type CallPair = (Pc, FunctionId);

#[derive(Clone, Copy, Default)]
pub(super) struct CallCost {
    pub indirect_calls: u64,
    pub inclusive: Cost,
    last_charge: u64,
}

pub(super) struct Profile {
    own: FxHashMap<Pc, Cost>,
    calls: FxHashMap<CallPair, CallCost>,
    user_lines: FxHashMap<Pc, Cost>,
    faults: FxHashMap<Pc, u64>,
    follows_calls: bool,
    charges: u64,
}

#[derive(Default)]
pub(super) struct ProfileSnapshot {
    /// How often each edge was taken.
    pub edges: Vec<u64>,
    pub own: FxHashMap<Pc, Cost>,
    pub calls: FxHashMap<CallPair, CallCost>,
    /// Forks and queries, by the innermost instruction of the user's own code.
    pub user_lines: FxHashMap<Pc, Cost>,
    /// How many paths ended with a fault at each instruction.
    pub faults: FxHashMap<Pc, u64>,
}

impl Profile {
    pub fn new(follows_calls: bool) -> Self {
        Self {
            own: FxHashMap::default(),
            calls: FxHashMap::default(),
            user_lines: FxHashMap::default(),
            faults: FxHashMap::default(),
            follows_calls,
            charges: 0,
        }
    }

    pub fn charge(&mut self, pc: Pc, frames: &[Frame], counts: &Counts) {
        self.own.entry(pc).or_default().add_counts(counts);
        self.charge_calls(frames, counts);
    }

    pub fn charge_user_line(&mut self, pc: Pc, counts: &Counts) {
        self.user_lines.entry(pc).or_default().add_counts(counts);
    }

    pub fn count_fault(&mut self, pc: Pc) {
        *self.faults.entry(pc).or_default() += 1;
    }

    pub fn charge_calls(&mut self, frames: &[Frame], counts: &Counts) {
        if !self.follows_calls {
            return;
        }
        self.charges += 1;
        let mut previous = None;
        for frame in frames.iter().skip(1) {
            let pair = (frame.call, frame.function);
            if previous.replace(pair) == Some(pair) {
                continue;
            }
            let call = self.calls.entry(pair).or_default();
            if call.last_charge != self.charges {
                call.last_charge = self.charges;
                call.inclusive.add_counts(counts);
            }
        }
    }

    pub fn snapshot(&self, counters: &Counters) -> ProfileSnapshot {
        let mut calls = self.calls.clone();
        for (pair, count) in counters.indirect_calls.iter() {
            calls.entry(*pair).or_default().indirect_calls = *count;
        }
        ProfileSnapshot {
            edges: counters.edges.iter().map(|edge| edge.taken).collect(),
            own: self.own.clone(),
            calls,
            user_lines: self.user_lines.clone(),
            faults: self.faults.clone(),
        }
    }
}

impl ProfileSnapshot {
    pub fn add(&mut self, other: &Self) {
        for (total, taken) in self.edges.iter_mut().zip(&other.edges) {
            *total += taken;
        }
        for (pc, cost) in &other.own {
            *self.own.entry(*pc).or_default() += cost;
        }
        for (pc, cost) in &other.user_lines {
            *self.user_lines.entry(*pc).or_default() += cost;
        }
        for (pair, cost) in &other.calls {
            let total = self.calls.entry(*pair).or_default();
            total.indirect_calls += cost.indirect_calls;
            total.inclusive += &cost.inclusive;
        }
        for (pc, faults) in &other.faults {
            *self.faults.entry(*pc).or_default() += faults;
        }
    }

    /// Counts a path that waits at `pc`. Only the first there is asked for its `distance` from
    /// uncovered code.
    pub fn add_waiting_path(&mut self, pc: Pc, distance: impl FnOnce() -> Option<u32>) {
        let cost = self.own.entry(pc).or_default();
        if cost[Metric::States] == 0 {
            cost[Metric::DistanceToUncovered] = distance().unwrap_or(0).into();
        }
        cost[Metric::States] += 1;
    }
}
