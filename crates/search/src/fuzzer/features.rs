//! What tells runs apart: each edge that a run takes, with the magnitude of how often.

/// The magnitudes are 1, 2, 3, up to 7, 15, 31, 127, and more.
const MAGNITUDES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Feature {
    index: u32,
    /// Whether no earlier run has taken the edge at all.
    pub is_new_edge: bool,
}

/// How many runs have had each feature.
#[derive(Default)]
pub(super) struct Features(Vec<u32>);

const MAGNITUDE_OF: [u8; 256] = {
    let (mut table, mut count) = ([0; 256], 1);
    while count < 256 {
        table[count] = match count {
            1..=3 => count as u8 - 1,
            4..=7 => 3,
            8..=15 => 4,
            16..=31 => 5,
            32..=127 => 6,
            _ => 7,
        };
        count += 1;
    }
    table
};

impl Feature {
    pub fn counter(self) -> usize {
        self.index as usize / MAGNITUDES
    }

    pub fn is_among(self, counters: &[u8]) -> bool {
        let count = counters[self.counter()];
        count != 0
            && usize::from(MAGNITUDE_OF[usize::from(count)]) == self.index as usize % MAGNITUDES
    }
}

impl Features {
    /// Counts the features of a run. Gives those that are new, and the number of its edges.
    pub fn count(&mut self, counters: &[u8]) -> (Vec<Feature>, u64) {
        self.0.resize(counters.len() * MAGNITUDES, 0);
        let (mut new, mut edges) = (Vec::new(), 0);
        let mut count_word = |first: usize, mut word: u64| {
            while word != 0 {
                let shift = word.trailing_zeros() & !7;
                let (counter, count) = (first + shift as usize / 8, (word >> shift) as u8);
                word &= !(0xff << shift);
                let index = counter * MAGNITUDES + usize::from(MAGNITUDE_OF[usize::from(count)]);
                if self.0[index] == 0 {
                    let is_new_edge =
                        self.0[counter * MAGNITUDES..][..MAGNITUDES] == [0; MAGNITUDES];
                    let index = index as u32;
                    new.push(Feature { index, is_new_edge });
                }
                self.0[index] = self.0[index].saturating_add(1);
                edges += 1;
            }
        };
        let (words, rest) = counters.as_chunks::<8>();
        for (number, word) in words.iter().enumerate() {
            count_word(8 * number, u64::from_le_bytes(*word));
        }
        for (counter, count) in (8 * words.len()..).zip(rest) {
            count_word(counter, (*count).into());
        }
        (new, edges)
    }

    pub fn runs_with(&self, feature: Feature) -> u32 {
        self.0[feature.index as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::Features;

    #[test]
    fn a_count_is_new_only_in_a_new_magnitude() {
        let mut features = Features::default();
        let mut news_of = |counter: usize, count| {
            let mut counters = [0; 11];
            counters[counter] = count;
            let (new, _) = features.count(&counters);
            assert!(
                new.iter()
                    .all(|it| it.counter() == counter && it.is_among(&counters))
            );
            new.first().map(|feature| feature.is_new_edge)
        };
        for counter in [3, 10] {
            assert_eq!(news_of(counter, 4), Some(true));
            assert_eq!(news_of(counter, 7), None);
            assert_eq!(news_of(counter, 8), Some(false));
        }
    }
}
