//! The inputs that come closest to the lines that a run is aimed at.
//!
//! An *approach* is an edge that some input has taken, and from which untaken edges alone lead to such a
//! line. It keeps the inputs that take it and differ in what else they take, since the branch after it
//! may depend on what ran before.
//!
//! Invariant: approaches get at most every second batch. Without one, nothing here changes the search.

use std::collections::BTreeMap;

use klee_concrete::{Runner, Streams};
use klee_ir::Pc;
use rustc_hash::FxHashMap;

use super::corpus::{Corpus, size_of};
use crate::{Distances, View};

/// Only so many of the nearest approaches are kept, each with so many inputs and bytes.
const MOST_APPROACHES: usize = 128;
const MOST_INPUTS: usize = 256;
const MOST_BYTES: usize = 256 << 10;
/// An approach that is this many instructions from the aim gets half the batches of one next to it.
const HALF_DISTANCE: u64 = 32;
/// The solver is given an approach after each so many of its batches.
const BATCHES_UNTIL_STUCK: u64 = 4;
/// The work that is counted for each edge and instruction that a refresh looks at.
const REFRESH_WORK: u64 = 60;

#[derive(Default)]
pub(super) struct Aim {
    distances: Distances,
    /// By the counter of their edge.
    approaches: BTreeMap<usize, Approach>,
    /// The version of the coverage, and the number of taken edges, at the last refresh.
    known: Option<(u64, usize)>,
    /// The approach that the running batch is for.
    current: Option<usize>,
    stuck: Option<Streams>,
}

#[derive(Default)]
struct Approach {
    distance: u32,
    batches: u64,
    parents: Vec<Parent>,
    bytes: usize,
    /// For each counter, all ones if one of `parents` has taken its edge.
    seen: Vec<u8>,
}

struct Parent {
    input: Streams,
    work: u64,
    batches: u32,
}

impl Aim {
    /// Finds the approaches anew, if the coverage has grown. Gives the work that it took.
    pub fn refresh(&mut self, view: &View, runner: &Runner, corpus: &Corpus) -> u64 {
        let known = Some((view.coverage.version(), corpus.pioneers().count()));
        if std::mem::replace(&mut self.known, known) == known {
            return 0;
        }
        let mut taken = FxHashMap::<Pc, Vec<_>>::default();
        for (counter, entry) in corpus.pioneers() {
            if let Some(edge) = runner.counted()[counter].edge() {
                let target = view.program.edges[edge].target;
                taken.entry(target).or_default().push((counter, entry));
            }
        }
        let (mut earlier, mut steps) = (std::mem::take(&mut self.approaches), taken.len() as u64);
        self.distances.walk_back_from_aim(view, |pc, distance| {
            steps += 1;
            for (counter, entry) in taken.get(&pc).into_iter().flatten() {
                if self.approaches.len() < MOST_APPROACHES && !self.approaches.contains_key(counter)
                {
                    let mut approach = earlier.remove(counter).unwrap_or_default();
                    if approach.parents.is_empty() {
                        approach.add(&entry.input, entry.work);
                    }
                    approach.distance = distance;
                    self.approaches.insert(*counter, approach);
                }
            }
            !taken.contains_key(&pc)
        });
        steps * REFRESH_WORK
    }

    /// The parent of the next batch and the work of its run, if that batch is for an approach.
    pub fn start_batch(&mut self) -> Option<(Streams, u64)> {
        if self.current.take().is_some() {
            return None;
        }
        let cost = |it: &Approach| (1 + it.batches) * (HALF_DISTANCE + u64::from(it.distance));
        let (counter, approach) = self.approaches.iter_mut().min_by_key(|(_, it)| cost(it))?;
        self.current = Some(*counter);
        approach.batches += 1;
        // The newest of equals comes first, since it builds on the others.
        let parents = approach.parents.iter_mut().rev();
        let parent = parents.min_by_key(|it| u64::from(1 + it.batches).pow(2) * (1 + it.work))?;
        parent.batches = parent.batches.saturating_add(1).min(1 << 12);
        if approach.batches.is_multiple_of(BATCHES_UNTIL_STUCK) {
            self.stuck = Some(parent.input.clone());
        }
        Some((parent.input.clone(), parent.work))
    }

    /// Takes in a run. One that `is_new` to the whole search is offered to every approach, and any other
    /// to that of its batch. Gives the work that it took.
    pub fn note_run(&mut self, input: &Streams, counters: &[u8], work: u64, is_new: bool) -> u64 {
        let offered = match (is_new, self.current) {
            (true, _) => 0..=usize::MAX,
            (false, Some(counter)) => counter..=counter,
            (false, None) => return 0,
        };
        let mut looks = 0;
        for (counter, approach) in self.approaches.range_mut(offered) {
            if counters[*counter] != 0 {
                looks += 1;
                if approach.note_edges(counters) {
                    approach.add(input, work);
                }
            }
        }
        looks * counters.len() as u64 / 8
    }

    /// An input whose approach has had several batches in vain.
    pub fn next_stuck(&mut self) -> Option<Streams> {
        self.stuck.take()
    }
}

impl Approach {
    /// Gives whether one of the run's edges is new here.
    fn note_edges(&mut self, counters: &[u8]) -> bool {
        self.seen.resize(counters.len(), 0);
        let pairs = counters.iter().zip(&self.seen);
        let has_news = pairs.fold(0, |news, (count, seen)| news | count & !seen) != 0;
        if has_news {
            let taken = counters
                .iter()
                .zip(&mut self.seen)
                .filter(|(count, _)| **count != 0);
            taken.for_each(|(_, seen)| *seen = u8::MAX);
        }
        has_news
    }

    /// Where there is no room, the parents that have had the most batches make way.
    fn add(&mut self, input: &Streams, work: u64) {
        self.bytes += size_of(input);
        while (self.parents.len() >= MOST_INPUTS || self.bytes > MOST_BYTES)
            && let Some(most_used) =
                (0..self.parents.len()).max_by_key(|at| self.parents[*at].batches)
        {
            self.bytes -= size_of(&self.parents.remove(most_used).input);
        }
        self.parents.push(Parent {
            input: input.clone(),
            work,
            batches: 0,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::{Aim, Approach};

    fn aim_with(distances: [u32; 2]) -> Aim {
        let mut aim = Aim::default();
        for (counter, distance) in distances.into_iter().enumerate() {
            let mut approach = Approach {
                distance,
                ..Approach::default()
            };
            approach.add(&vec![vec![counter as u8]], 1);
            aim.approaches.insert(counter, approach);
        }
        aim
    }

    #[test]
    fn half_of_the_batches_are_aimed_and_the_nearer_approach_gets_more() {
        let (mut aim, mut batches) = (aim_with([96, 0]), [0; 2]);
        for (parent, _) in (0..100).filter_map(|_| aim.start_batch()) {
            batches[usize::from(parent[0][0])] += 1;
        }
        assert_eq!(batches, [10, 40]);
    }

    #[test]
    fn an_approach_keeps_the_inputs_that_take_it_beside_a_new_edge() {
        let mut aim = aim_with([0, 96]);
        aim.start_batch();
        let runs = [
            ([1, 0, 0], 2),
            ([0, 0, 1], 2),
            ([3, 0, 0], 2),
            ([1, 0, 1], 3),
        ];
        for (counters, parents) in runs {
            aim.note_run(&vec![vec![9]], &counters, 1, false);
            assert_eq!(aim.approaches[&0].parents.len(), parents, "{counters:?}");
        }
    }
}
