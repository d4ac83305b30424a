//! The inputs of the paths that did something new, and mutations of them, as a fuzzer makes.
//!
//! Invariant: a mutant is only a suggestion. It runs as the model of the live path that it belongs
//! to, so it can neither repeat a path nor leave one out.

use std::sync::Arc;

use klee_expr::{Array, InputSet, Model};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::fork_tree::Root;
use crate::PathView;

const MOST_SAMPLES: usize = 1 << 12;
/// A longer run of input is mutated in pieces.
const LONGEST_RANGE: u32 = 64;
const MOST_RANGES: usize = 256;
const MOST_MUTATIONS: u32 = 3;

#[derive(Default)]
pub(super) struct Corpus {
    dictionary: Arc<[Vec<u8>]>,
    samples: Vec<Sample>,
    added: usize,
}

struct Sample {
    root: Root,
    model: Model,
    /// The bytes that its path looked at, and the one after each run of them.
    byte_ranges: Vec<ByteRange>,
    uses: u32,
}

struct ByteRange {
    array: Array,
    start: u32,
    bytes: Vec<u8>,
}

impl Corpus {
    pub fn new(dictionary: Arc<[Vec<u8>]>) -> Self {
        Self {
            dictionary,
            ..Self::default()
        }
    }

    pub fn add(&mut self, path: &dyn PathView, root: Root) {
        // A union for each constraint would be quadratic in a path that has many inputs.
        let inputs: InputSet = (path.constraints().iter())
            .flat_map(|constraint| constraint.inputs().ranges().to_vec())
            .collect();
        let byte_ranges = inputs.ranges().iter().flat_map(|range| {
            let end = range.array.size().min(range.end.saturating_add(1));
            let byte_range = move |start: u32| ByteRange {
                array: range.array.clone(),
                start,
                bytes: (start..end.min(start.saturating_add(LONGEST_RANGE)))
                    .map(|index| path.model().byte(&range.array, index))
                    .collect(),
            };
            ((range.start..end).step_by(LONGEST_RANGE as usize)).map(byte_range)
        });
        let sample = Sample {
            root,
            model: path.model().clone(),
            byte_ranges: byte_ranges.take(MOST_RANGES).collect(),
            uses: 0,
        };
        if sample.byte_ranges.is_empty() {
            return;
        }
        match self.samples.get_mut(self.added % MOST_SAMPLES) {
            Some(oldest) => *oldest = sample,
            None => self.samples.push(sample),
        }
        self.added += 1;
    }

    pub fn mutant(&mut self, random: &mut SmallRng) -> Option<(Root, Model)> {
        let count = Some(self.samples.len()).filter(|count| *count > 0)?;
        let candidates = [(); 3].map(|()| random.random_range(0..count));
        let chosen = (candidates.into_iter()).min_by_key(|index| self.samples[*index].uses)?;
        self.samples[chosen].uses += 1;
        let sample = &self.samples[chosen];
        if let Some(word) = self.dictionary.choose(random)
            && random.random()
        {
            return Some((sample.root, sample.with_word(word, random)?));
        }
        let byte_range = sample.byte_range(random)?;
        let mut bytes = byte_range.bytes.clone();
        for _ in 0..random.random_range(1..=MOST_MUTATIONS) {
            let donor = self.samples.choose(random)?.byte_range(random)?;
            mutate(&mut bytes, &donor.bytes, random);
        }
        let mut model = sample.model.clone();
        for (index, byte) in (byte_range.start..).zip(bytes) {
            model.set_byte(&byte_range.array, index, byte);
        }
        Some((sample.root, model))
    }
}

impl Sample {
    fn byte_range(&self, random: &mut SmallRng) -> Option<&ByteRange> {
        self.byte_ranges.choose(random)
    }

    /// Writes `word` over the input, or inserts it, at a place that the path has looked at.
    fn with_word(&self, word: &[u8], random: &mut SmallRng) -> Option<Model> {
        let byte_range = self.byte_range(random)?;
        let mut bytes = self.model.bytes(&byte_range.array);
        let at = (byte_range.start as usize + random.random_range(0..byte_range.bytes.len()))
            .min(bytes.len().checked_sub(word.len())?);
        if random.random() {
            bytes[at..].rotate_right(word.len());
        }
        bytes[at..at + word.len()].copy_from_slice(word);
        let mut model = self.model.clone();
        model.set_bytes(&byte_range.array, &bytes);
        Some(model)
    }
}

/// Keeps the length. The donor's bytes have passed the program's comparisons, so they serve as a dictionary.
fn mutate(bytes: &mut [u8], donor: &[u8], random: &mut SmallRng) {
    let at = random.random_range(0..bytes.len());
    let tail = &mut bytes[at..];
    let from = if random.random() {
        0
    } else {
        random.random_range(0..donor.len())
    };
    let length = random.random_range(1..=tail.len().min(donor.len() - from));
    let piece = &donor[from..from + length];
    match random.random_range(0..10) {
        0 => tail[0] = random.random(),
        1 | 2 => tail[0] = piece[length - 1],
        3 => tail[..length].copy_from_slice(piece),
        4 => tail.rotate_left(1),
        5 => {
            tail.rotate_right(1);
            tail[0] = piece[length - 1];
        }
        // A short range is often a count, whose low byte comes first.
        6 => bytes[0] = bytes[0].wrapping_add(1),
        7 => tail[0] = tail[0].wrapping_add_signed(random.random_range(-4..=4)),
        8 => {
            tail.rotate_right(length);
            tail[..length].copy_from_slice(piece);
        }
        _ => {
            let same_place = donor.get(at..).unwrap_or_default();
            (tail.iter_mut().zip(same_place)).for_each(|(byte, new)| *byte = *new);
        }
    }
}
