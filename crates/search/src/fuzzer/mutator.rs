//! The changes that make a mutant of an input.

use klee_concrete::Streams;
use memchr::memmem;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::dictionary::Dictionary;
use super::replacements::Replacement;

/// The numbers at which programs most often change their behaviour.
const EDGE_VALUES: [i64; 18] = [
    0,
    1,
    -1,
    2,
    8,
    16,
    32,
    64,
    100,
    127,
    128,
    255,
    256,
    1024,
    0x7fff,
    0x8000,
    0x7fff_ffff,
    0x8000_0000,
];
/// A stream that the program takes at its own pace may grow by this many bytes at a time.
const MOST_GROWTH: usize = 256;
const LONG_INPUT: usize = 1024;

pub(super) struct Mutator<'a> {
    pub random: &'a mut SmallRng,
    pub dictionary: &'a Dictionary,
    pub replacements: &'a [Replacement],
    /// Another input of the corpus, whose pieces have passed some of the program's checks.
    pub donor: &'a Streams,
    /// How many finds differed from their parent in each stream.
    pub finds_by_stream: &'a [u32],
    /// The most bytes of the first stream, if the program is a harness.
    pub longest_input: Option<usize>,
}

impl Mutator<'_> {
    pub fn mutate(&mut self, input: &mut Streams) {
        if input.is_empty() {
            return;
        }
        let changes = [1, 1, 1, 2, 2, 3, 4, 8][self.below(8)];
        for _ in 0..changes {
            if self.random.random_ratio(1, 6) && self.replace(input).is_some() {
                continue;
            }
            let stream = self.stream_of(input);
            let longest = match (stream, self.longest_input) {
                (0, Some(longest)) => longest,
                _ => input[stream].len() + MOST_GROWTH,
            };
            let donor = self.donor.get(stream).map_or(&[][..], Vec::as_slice);
            if self.change(&mut input[stream], donor, longest).is_none() {
                let byte = self.byte();
                self.insert(&mut input[stream], &[byte]);
            }
        }
        if let Some(longest) = self.longest_input {
            input[0].truncate(longest);
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.random.random_range(0..limit)
    }

    /// Chooses among the streams that the parent has used, by the finds that each has led to.
    fn stream_of(&mut self, input: &Streams) -> usize {
        let weight = |stream: usize| match input[stream].is_empty() && stream > 0 {
            true => 0,
            false => {
                1 + self
                    .finds_by_stream
                    .get(stream)
                    .map_or(0, |finds| finds.isqrt())
            }
        };
        let mut rest = self
            .random
            .random_range(0..(0..input.len()).map(weight).sum());
        let is_drawn = |stream: &usize| {
            rest.checked_sub(weight(*stream))
                .map(|less| rest = less)
                .is_none()
        };
        (0..input.len()).find(is_drawn).unwrap_or(0)
    }

    /// Gives a length of at most `most`, which is at least 1. Short ones are the most likely.
    fn length(&mut self, most: usize) -> usize {
        let limit = [2, 4, 8, 16, 32, usize::MAX][self.below(6)];
        1 + self.below(most.min(limit))
    }

    fn piece_of<'b>(&mut self, bytes: &'b [u8]) -> Option<&'b [u8]> {
        let length = (!bytes.is_empty()).then(|| self.length(bytes.len()))?;
        Some(&bytes[self.below(bytes.len() - length + 1)..][..length])
    }

    /// The first bytes of a long input are most often its sizes and modes, so they are favoured.
    fn place_in<'b>(&mut self, bytes: &'b mut [u8], length: usize) -> Option<&'b mut [u8]> {
        let mut places = bytes.len().checked_sub(length)? + 1;
        if places > LONG_INPUT && self.random.random() {
            places = [1, 8, 64, 512][self.below(4)];
        }
        let at = self.below(places);
        Some(&mut bytes[at..at + length])
    }

    fn byte(&mut self) -> u8 {
        match self.random.random() {
            true => self.random.random(),
            false => self.random.random_range(b' '..=b'~'),
        }
    }

    /// A parser has most often stopped at the end, so that place is favoured.
    fn insert(&mut self, bytes: &mut Vec<u8>, piece: &[u8]) {
        let at = if self.random.random_ratio(1, 5) {
            bytes.len()
        } else {
            self.below(bytes.len() + 1)
        };
        bytes.splice(at..at, piece.iter().copied());
    }

    fn insert_or_overwrite(&mut self, bytes: &mut Vec<u8>, piece: &[u8]) {
        let overwrites = self.random.random();
        match self.place_in(bytes, piece.len()).filter(|_| overwrites) {
            Some(place) => place.copy_from_slice(piece),
            None => self.insert(bytes, piece),
        }
    }

    /// Gives `None` if the change that it has drawn does not apply.
    fn change(&mut self, bytes: &mut Vec<u8>, donor: &[u8], longest: usize) -> Option<()> {
        match self.below(20) {
            0 | 1 => self.place_in(bytes, 1)?[0] ^= 1 << self.below(8),
            2 | 3 => self.place_in(bytes, 1)?[0] = self.byte(),
            4 => return None,
            5 | 6 => self.change_number(bytes)?,
            7 | 8 => {
                let length = self.piece_of(bytes)?.len();
                let at = self.below(bytes.len() - length + 1);
                bytes.drain(at..at + length);
            }
            9 | 10 => {
                let piece = self.piece_of(bytes)?.to_vec();
                self.insert_or_overwrite(bytes, &piece);
            }
            11 => {
                // Repeating a piece where it stands nests it, or makes a list longer.
                let length = self.piece_of(bytes)?.len();
                let (at, times) = (
                    self.below(bytes.len() - length + 1),
                    self.length(longest / length + 1),
                );
                bytes.splice(at..at, bytes[at..at + length].repeat(times));
            }
            12 | 13 => {
                let piece = self.piece_of(donor)?;
                self.insert_or_overwrite(bytes, piece);
            }
            14 => {
                bytes.truncate(self.below(bytes.len() + 1));
                let from = if self.random.random() {
                    bytes.len().min(donor.len())
                } else {
                    self.below(donor.len() + 1)
                };
                bytes.extend(&donor[from..]);
            }
            15 => {
                let (length, byte) = (self.length(longest.max(1)), self.byte());
                let piece = match self.below(4) {
                    0 => vec![0; length],
                    1 => vec![byte; length],
                    _ => (0..length).map(|_| self.random.random()).collect(),
                };
                self.insert_or_overwrite(bytes, &piece);
            }
            _ => {
                let word = self.dictionary.word(self.random)?;
                // A keyword is mostly one only between separators.
                match self.random.random_ratio(1, 3) && word.len() > 1 {
                    true => self.insert(bytes, &[b" ", word, b" "].concat()),
                    false => self.insert_or_overwrite(bytes, word),
                }
            }
        }
        Some(())
    }

    fn change_number(&mut self, bytes: &mut [u8]) -> Option<()> {
        let (size, total) = ([1, 1, 2, 2, 4, 4, 8][self.below(7)], bytes.len());
        let (place, is_big_endian) = (self.place_in(bytes, size)?, self.random.random());
        let mut word = [0; 8];
        word[..size].copy_from_slice(place);
        if is_big_endian {
            word[..size].reverse();
        }
        let value = match self.below(5) {
            0 | 1 => i64::from_le_bytes(word).wrapping_add(self.random.random_range(-16..=16)),
            2 | 3 => *EDGE_VALUES.choose(self.random)?,
            // It may be a length or an offset.
            _ => self.below(total + 1) as i64,
        };
        place.copy_from_slice(&value.to_le_bytes()[..size]);
        if is_big_endian {
            place.reverse();
        }
        Some(())
    }

    fn replace(&mut self, input: &mut Streams) -> Option<()> {
        match self.replacements.choose(self.random)? {
            Replacement::Length(length) => {
                let length = length + self.below(2) * self.length(64);
                input[0].resize_with(length.min(self.longest_input?), || self.random.random());
            }
            Replacement::Bytes { stream, old, new } => {
                let bytes = input.get_mut(*stream)?;
                let from = self.below(bytes.len() + 1);
                let later = memmem::find(&bytes[from..], old).map(|at| from + at);
                let at = later.or_else(|| memmem::find(bytes, old))?;
                bytes.splice(at..at + old.len(), new.iter().copied());
                // An order is turned by a neighbour of the value, at whichever end its low byte is.
                if old.len() == new.len() && self.random.random_ratio(1, 4) {
                    let low = &mut bytes[at + self.below(2) * (new.len() - 1)];
                    *low = low.wrapping_add_signed([-1, 1][self.below(2)]);
                }
            }
        }
        Some(())
    }
}
