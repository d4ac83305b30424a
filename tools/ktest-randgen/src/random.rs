//! The numbers of glibc's `random`, which KLEE's tool draws, so that a seed means the same in both.

use std::collections::VecDeque;

/// Each word is the sum of those this far back.
const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;
/// The first words show too much of the seed.
const DISCARDED_WORDS: usize = 10 * LONG_LAG;
/// The multiplicative generator that spreads the seed over the first words.
const MULTIPLIER: i64 = 16_807;
const MODULUS: i64 = (1 << 31) - 1;

pub struct Random {
    /// The latest words, oldest first.
    words: VecDeque<u32>,
}

impl Random {
    pub fn new(seed: u32) -> Self {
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

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next_word() >> 1) as usize % limit
    }

    fn next_word(&mut self) -> u32 {
        let word = self.words[0].wrapping_add(self.words[LONG_LAG - SHORT_LAG]);
        self.words.pop_front();
        self.words.push_back(word);
        word
    }
}
