//! Ways to damage a file. Most are slight, since a reader notices anything else at once.

use std::ops::Range;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

/// Numbers at which a count, a width or an index stops fitting somewhere.
pub const EDGES: [u64; 12] = [
    0,
    1,
    7,
    129,
    65_535,
    65_536,
    1 << 23,
    (1 << 31) - 1,
    (1 << 32) - 1,
    1 << 32,
    1 << 62,
    u64::MAX,
];

/// Flips bits, overwrites a stretch, cuts the end off, or splices a stretch of `donor` in.
pub fn bytes(random: &mut SmallRng, content: &mut Vec<u8>, donor: &[u8]) {
    if content.is_empty() || donor.is_empty() {
        return content.push(random.random());
    }
    let place = random_range(random, content);
    let graft = &donor[random_range(random, donor)];
    match random.random_range(0..16) {
        0 => content.truncate(place.start),
        1 => _ = content.splice(place, graft.iter().copied()),
        2 | 3 => (content[place.start..].iter_mut().zip(graft)).for_each(|(old, new)| *old = *new),
        4 => content[place].fill(if random.random() { 0xff } else { 0 }),
        5 | 6 => (0..4).for_each(|_| flip(random, content)),
        _ => flip(random, content),
    }
}

/// Changes textual IR so that it often still parses.
pub fn text(random: &mut SmallRng, content: &mut Vec<u8>, donor: &[u8]) {
    let numbers = runs(content, u8::is_ascii_digit);
    let words = runs(content, |byte| !b" \n,()[]{}<>".contains(byte));
    let lines = runs(content, |byte| *byte != b'\n');
    let mut pick = |places: &[Range<usize>]| places.choose(random).cloned().unwrap_or_default();
    let (number, word, line) = (pick(&numbers), pick(&words), pick(&lines));
    let is_alike = |other: &&Range<usize>| content[other.start] == content[word.start];
    let alike = Vec::from_iter(words.iter().filter(is_alike).cloned());
    let (other_word, other_line) = (pick(&alike), pick(&lines));
    let edge = EDGES[random.random_range(0..EDGES.len())].to_string();
    let (place, replacement) = match random.random_range(0..8) {
        0 => return bytes(random, content, donor),
        1 => (line, Vec::new()),
        2 => (line, content[other_line].to_vec()),
        3..=5 => (word, content[other_word].to_vec()),
        _ => (number, edge.into_bytes()),
    };
    content.splice(place, replacement);
}

fn flip(random: &mut SmallRng, content: &mut [u8]) {
    content[random.random_range(0..content.len())] ^= 1 << random.random_range(0..8);
}

fn random_range(random: &mut SmallRng, content: &[u8]) -> Range<usize> {
    let start = random.random_range(0..content.len());
    start..content.len().min(start + (1 << random.random_range(0..7)))
}

/// The longest stretches of bytes that all belong.
fn runs(content: &[u8], belongs: impl Fn(&u8) -> bool) -> Vec<Range<usize>> {
    let mut end = 0;
    let chunks = content.chunk_by(|left, right| belongs(left) == belongs(right));
    let places = chunks.map(|chunk| {
        end += chunk.len();
        end - chunk.len()..end
    });
    Vec::from_iter(places.filter(|place| belongs(&content[place.start])))
}
