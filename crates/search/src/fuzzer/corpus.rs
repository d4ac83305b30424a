//! The inputs that were first to have some feature, and the choice of the next to mutate.
//!
//! An entry is worth mutating while few runs have had its features. Its own mutants mostly have them
//! too, so its worth falls as it is used.

use klee_concrete::Streams;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::features::{Feature, Features};

/// The entry that is worth the most among this many random ones is chosen.
const CANDIDATES: usize = 12;
/// A feature that was a new edge counts as this many that were only a new count.
const EDGE_WORTH: f32 = 8.0;
/// The worth of an entry whose features are all in runtime libraries, beside any other.
const LIBRARY_WORTH: f32 = 1.0 / 16.0;
/// The inputs of all entries together may have this many bytes.
const MOST_BYTES: usize = 64 << 20;

pub(super) struct Corpus {
    entries: Vec<Entry>,
    /// The bytes that further inputs may take.
    room: usize,
}

pub(super) struct Entry {
    pub input: Streams,
    /// The work of its run.
    pub work: u64,
    /// The features that it was first to have, and the table that they are in.
    features: Vec<Feature>,
    class: usize,
    batches: u32,
    worth: f32,
}

pub(super) fn size_of(input: &Streams) -> usize {
    input.iter().map(Vec::len).sum()
}

impl Corpus {
    pub fn new(memory_budget: usize) -> Self {
        Self {
            entries: Vec::new(),
            room: MOST_BYTES.min(memory_budget / 4),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn entry(&self, position: usize) -> &Entry {
        &self.entries[position]
    }

    /// Each entry that was first to take an edge, with that edge's counter.
    pub fn pioneers(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.entries.iter().flat_map(|entry| {
            let edges = entry.features.iter().filter(|it| it.is_new_edge);
            edges.map(move |it| (it.counter(), entry))
        })
    }

    pub fn any(&self, random: &mut SmallRng) -> &Entry {
        self.entries
            .choose(random)
            .expect("the corpus has an entry")
    }

    pub fn add(
        &mut self,
        input: &Streams,
        class: usize,
        features: &[Feature],
        work: u64,
        is_in_own_code: bool,
    ) {
        if self.room > 0 || self.is_empty() {
            self.room = self.room.saturating_sub(size_of(input));
            self.entries.push(Entry {
                input: input.clone(),
                work,
                features: features.to_vec(),
                class,
                batches: 0,
                worth: if is_in_own_code { 1.0 } else { LIBRARY_WORTH },
            });
        }
    }

    /// Gives the search something to start from, even if the first input was not worth keeping.
    pub fn ensure_an_entry(&mut self, input: &Streams) {
        if self.is_empty() {
            self.add(input, 0, &[], 0, false);
        }
    }

    /// Puts `mutant` in the place of its parent, if it is shorter and has all the parent's features.
    pub fn shorten(
        &mut self,
        parent: usize,
        mutant: &Streams,
        class: usize,
        counters: &[u8],
        work: u64,
    ) {
        let entry = &mut self.entries[parent];
        if size_of(mutant) < size_of(&entry.input)
            && class == entry.class
            && entry
                .features
                .iter()
                .all(|feature| feature.is_among(counters))
        {
            entry.input.clone_from(mutant);
            entry.work = work;
        }
    }

    pub fn choose(&mut self, tables: &[Features], random: &mut SmallRng) -> usize {
        let worth = |position: &usize| {
            let entry = &self.entries[*position];
            let rarity = |feature: &Feature| {
                let worth = if feature.is_new_edge { EDGE_WORTH } else { 1.0 };
                worth / (tables[entry.class].runs_with(*feature) as f32).sqrt()
            };
            let rarest = entry.features.iter().map(rarity).fold(0.0, f32::max);
            entry.worth * rarest / (1.0 + entry.batches as f32) / (1.0 + entry.work as f32).sqrt()
        };
        let candidates = [(); CANDIDATES].map(|()| random.random_range(0..self.entries.len()));
        let best = candidates
            .into_iter()
            .max_by(|one, other| worth(one).total_cmp(&worth(other)));
        let best = best.expect("there are candidates");
        self.entries[best].batches += 1;
        best
    }
}
