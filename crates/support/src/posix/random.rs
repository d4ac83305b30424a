//! Random values for the inputs that a [`Request`] asks for.
//!
//! Invariant: the numbers are those of glibc's `random`, which KLEE's ktest-randgen draws, so a seed
//! means the same in both.

use std::collections::VecDeque;

use super::{Content, FileStatus, InputsError, ObjectSpec, Request};
use crate::ktest::KTestObject;

/// Each word of the generator is the sum of the two words that lie these distances back.
const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;
/// The first words show too much of the seed.
const DISCARDED_WORDS: usize = 10 * LONG_LAG;
/// The multiplicative generator that spreads the seed over the first words.
const MULTIPLIER: i64 = 16_807;
const MODULUS: i64 = (1 << 31) - 1;

impl Request {
    pub fn random_objects(&self, seed: u64) -> Result<Vec<KTestObject>, InputsError> {
        // The seed is folded to 32 bits, so that its high bits still count.
        let mut random = Random::new((seed ^ seed >> 32) as u32);
        self.objects(|spec| random_bytes(spec, &mut random))
    }
}

/// Random contents for an object, which the caller pads with zeros to its size.
fn random_bytes(spec: &ObjectSpec, random: &mut Random) -> Vec<u8> {
    let length = match spec.content {
        Content::Count { least, most } => {
            return (least + random.below(most - least + 1))
                .to_le_bytes()
                .into();
        }
        Content::Status { size } => return FileStatus::default().encode(size),
        Content::FailingCall => 0,
        Content::Text => random.below(spec.size),
        Content::Data => spec.size,
    };
    (0..length).map(|_| 1 + random.below(255) as u8).collect()
}

struct Random {
    /// The latest words, oldest first.
    words: VecDeque<u32>,
}

impl Random {
    fn new(seed: u32) -> Self {
        let spread = |word: &u32| {
            Some((MULTIPLIER * i64::from(word.cast_signed())).rem_euclid(MODULUS) as u32)
        };
        let mut words: VecDeque<_> = std::iter::successors(Some(seed.max(1)), spread)
            .take(LONG_LAG)
            .collect();
        words.rotate_left(SHORT_LAG);
        let mut random = Self { words };
        for _ in 0..DISCARDED_WORDS {
            random.next_word();
        }
        random
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next_word() >> 1) as usize % limit
    }

    fn next_word(&mut self) -> u32 {
        let word = self.words[0].wrapping_add(self.words[LONG_LAG - SHORT_LAG]);
        self.words.pop_front();
        self.words.push_back(word);
        word
    }
}
