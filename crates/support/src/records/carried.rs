//! The statistics in a checkpoint, which `run.stats`, `run.istats` and `coverage.json` go on from.
//!
//! Invariant: instructions, edges and files are numbered as by the engine that saved them, so they
//! are valid only for that engine and program. Open paths are not counted.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Work;

/// A count for each column of `run.istats`.
pub type Cost = [u64; 13];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statistics {
    pub wall_time: Duration,
    pub processor_time: Duration,
    pub work: Work,
    /// How often each edge was taken.
    pub edges: Vec<u64>,
    /// The costs by instruction.
    pub own: Vec<(u32, Cost)>,
    /// The costs by the innermost instruction of the user's own code.
    pub user_lines: Vec<(u32, Cost)>,
    /// For each call and callee, the number of indirect calls and the inclusive cost.
    pub calls: Vec<((u32, u32), (u64, Cost))>,
    /// How many paths ended with a fault at an instruction.
    pub faults: Vec<(u32, u64)>,
    /// The kinds of lost path that would have gone on from a place.
    pub marks: Vec<(u32, u8)>,
    /// How many losses of each kind have left their marks.
    pub traced: [u64; 3],
    /// The millisecond in which a line of a file first ran.
    pub first_hits: Vec<(u32, u32, u64)>,
}

impl Statistics {
    /// Adds a run that followed other paths, alongside others, from wall time `start` on.
    pub fn add_part(&mut self, part: Self, start: Duration) {
        self.wall_time = self.wall_time.max(start + part.wall_time);
        self.processor_time += part.processor_time;
        self.work += &part.work;
        self.edges.resize(self.edges.len().max(part.edges.len()), 0);
        add_each(&mut self.edges, &part.edges);
        add_each(&mut self.traced, &part.traced);
        let add_cost = |total: &mut Cost, more: Cost| add_each(total, &more);
        combine(&mut self.own, part.own, add_cost);
        combine(&mut self.user_lines, part.user_lines, add_cost);
        combine(&mut self.calls, part.calls, |total, (calls, cost)| {
            total.0 += calls;
            add_cost(&mut total.1, cost);
        });
        combine(&mut self.faults, part.faults, |total, more| *total += more);
        combine(&mut self.marks, part.marks, |all, more| *all |= more);

        let mut hits = Vec::from_iter(by_line(&self.first_hits, 0));
        let later = by_line(&part.first_hits, start.as_millis() as u64);
        combine(&mut hits, later, |first, other| *first = other.min(*first));
        let hits = hits.into_iter();
        self.first_hits = Vec::from_iter(hits.map(|((file, line), time)| (file, line, time)));
    }
}

fn by_line(hits: &[(u32, u32, u64)], delay: u64) -> impl Iterator<Item = ((u32, u32), u64)> {
    (hits.iter()).map(move |&(file, line, time)| ((file, line), time.saturating_add(delay)))
}

fn add_each(totals: &mut [u64], more: &[u64]) {
    for (total, count) in totals.iter_mut().zip(more) {
        *total += count;
    }
}

fn combine<Key: Ord, Value>(
    entries: &mut Vec<(Key, Value)>,
    more: impl IntoIterator<Item = (Key, Value)>,
    add: impl Fn(&mut Value, Value),
) {
    let mut all: BTreeMap<_, _> = entries.drain(..).collect();
    for (key, value) in more {
        match all.get_mut(&key) {
            Some(total) => add(total, value),
            None => _ = all.insert(key, value),
        }
    }
    entries.extend(all);
}
