//! What tells runs apart: each edge that a run takes, with the magnitude of how often.

/// The magnitudes are 1, 2, 3, up to 7, 15, 31, 127, and more.
const MAGNITUDES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Feature {
    index: u32,
    /// Whether no earlier run has taken the edge at all.
    pub is_new_edge: bool,
}

/// Counters are looked at in groups of this many, as vector code.
const GROUP: usize = 16;
/// One run in this many is counted, which tells well enough how rare a feature is.
const SAMPLING: u32 = 16;

#[derive(Default)]
pub(super) struct Features {
    /// For each counter, a bit for each magnitude that some run has had.
    seen: Vec<u8>,
    /// About how many runs have had each feature.
    runs_with: Vec<u32>,
    runs: u32,
}

/// The bit of a count's magnitude, or 0 for 0.
#[inline(always)]
fn magnitude_bit(count: u8) -> u8 {
    // Each step moves the bit up by one place.
    let steps = [
        (1, 1),
        (2, 1),
        (3, 2),
        (4, 4),
        (8, 8),
        (16, 16),
        (32, 32),
        (128, 64),
    ];
    (steps.iter()).fold(0, |bit, (least, step)| {
        bit + u8::from(count >= *least) * step
    })
}

impl Feature {
    pub fn counter(self) -> usize {
        self.index as usize / MAGNITUDES
    }

    pub fn is_among(self, counters: &[u8]) -> bool {
        magnitude_bit(counters[self.counter()]) == 1 << (self.index as usize % MAGNITUDES)
    }
}

impl Features {
    /// Counts the features of a run. Gives those that are new, and how many groups of counters it used.
    pub fn count(&mut self, counters: &[u8]) -> (Vec<Feature>, u64) {
        self.seen.resize(counters.len().next_multiple_of(GROUP), 0);
        self.runs_with.resize(self.seen.len() * MAGNITUDES, 0);
        self.runs = self.runs.wrapping_add(1);
        let weight = SAMPLING * u32::from(self.runs.is_multiple_of(SAMPLING));
        let (mut new, mut used_groups) = (Vec::new(), 0);
        let ((groups, rest), mut last) = (counters.as_chunks::<GROUP>(), [0; GROUP]);
        last[..rest.len()].copy_from_slice(rest);
        let seen = self.seen.as_chunks_mut::<GROUP>().0;
        for (number, (group, seen)) in groups.iter().chain([&last]).zip(seen).enumerate() {
            if u128::from_ne_bytes(*group) == 0 {
                continue;
            }
            used_groups += 1;
            let bits = magnitude_bits(group);
            if weight == 0 && u128::from_ne_bytes(bits) & !u128::from_ne_bytes(*seen) == 0 {
                continue;
            }
            for at in (0..GROUP).filter(|at| bits[*at] != 0) {
                let index = (number * GROUP + at) * MAGNITUDES + bits[at].ilog2() as usize;
                let is_new = seen[at] & bits[at] == 0;
                let runs = &mut self.runs_with[index];
                *runs = runs.saturating_add(if is_new { 1 } else { weight });
                new.extend(is_new.then_some(Feature {
                    index: index as u32,
                    is_new_edge: seen[at] == 0,
                }));
                seen[at] |= bits[at];
            }
        }
        (new, used_groups)
    }

    pub fn runs_with(&self, feature: Feature) -> u32 {
        self.runs_with[feature.index as usize]
    }
}

/// Inlined, this is not made into vector code.
#[inline(never)]
fn magnitude_bits(counts: &[u8; GROUP]) -> [u8; GROUP] {
    let mut bits = [0; GROUP];
    for at in 0..GROUP {
        bits[at] = magnitude_bit(counts[at]);
    }
    bits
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
