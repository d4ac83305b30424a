//! libFuzzer harnesses: the lengths to try, and raw inputs as seeds and as results.
//!
//! Invariant: a test has the objects `size` and `data` that `runtime/harness/fuzzer.c` makes, and
//! a raw input is its `data`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use klee_core::config::{Config, SeedConfig};
use klee_support::ktest::{KTest, KTestObject};

use crate::corpus::directory::{inputs_in, read_input};
use crate::error::{OrCannot, Result};
use crate::results::Test;
use crate::{files, note};

/// What libFuzzer reads of a seed at most, unless it is told otherwise.
const LONGEST_GUESS: u32 = 1 << 20;
/// The most lengths that are explored one by one. Each is a path from the start, so more would only
/// fill the memory.
const MOST_EXACT_LENGTHS: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Lengths {
    /// The longest input. If it is not given, [`Self::DEFAULT_MAX`] or the longest seed decides.
    pub max: Option<u32>,
    /// Each length up to this one is a path of its own. Longer ones stay symbolic.
    pub max_exact: u32,
}

impl Default for Lengths {
    fn default() -> Self {
        Self {
            max: None,
            max_exact: 64,
        }
    }
}

impl Lengths {
    pub const DEFAULT_MAX: u32 = 32;

    /// Seeds are cut to this length.
    pub(crate) fn longest_seed(self) -> u32 {
        self.max.unwrap_or(LONGEST_GUESS)
    }
}

/// The raw inputs that a run starts from, in the order in which they are to be followed.
#[derive(Default)]
pub(crate) struct Start {
    pub inputs: Vec<Vec<u8>>,
    /// Whether the run is to do nothing else.
    pub is_all: bool,
}

/// Makes a test in `scratch` of each input and seed, and gives the definition of the bands of
/// lengths that the harness forks into.
pub(super) fn prepare(
    lengths: Lengths,
    start: Start,
    config: &mut Config,
    scratch: &Path,
) -> Result<String> {
    let inputs = [start.inputs, take_seeds(lengths, &mut config.seeding)?].concat();
    let seed_lengths: BTreeSet<_> = inputs.iter().map(|input| input.len() as u32).collect();
    let arguments = config.process.arguments.iter();
    let arguments: Vec<_> = arguments.map(|word| word.as_bytes().to_vec()).collect();
    for (number, input) in inputs.into_iter().enumerate() {
        let path = scratch.join(format!("seeds/{number}.ktest"));
        files::write(&path, test_of(input, &arguments).to_bytes())?;
        match start.is_all {
            true => config.replay.ktest_files.push(path),
            false => config.seeding.files.push(path),
        }
    }
    // A raw input says nothing of what a harness takes through `klee.h` besides.
    config.seeding.allow_extension = true;
    let longest_seed = seed_lengths.last().copied().unwrap_or(0);
    if start.is_all {
        config.replay.keeps_objects = true;
        note("calling LLVMFuzzerTestOneInput on the given inputs, and exploring no others");
        return Ok(one_band(longest_seed));
    }
    let max = lengths
        .max
        .unwrap_or(longest_seed.max(Lengths::DEFAULT_MAX));
    note(format_args!(
        "calling LLVMFuzzerTestOneInput on inputs of up to {max} bytes (--max-len)"
    ));
    let bands = bands(max, lengths.max_exact, &seed_lengths);
    let bands: Vec<_> = bands.iter().map(u32::to_string).collect();
    Ok(format!("-DKLEE_LENGTH_BANDS={}", bands.join(",")))
}

/// The definition of the bands for a harness that gets only concrete inputs.
pub(crate) fn one_band(max: u32) -> String {
    format!("-DKLEE_LENGTH_BANDS={max}")
}

/// The distinct inputs of the seeds, raw or not, shortest first.
fn take_seeds(lengths: Lengths, seeding: &mut SeedConfig) -> Result<Vec<Vec<u8>>> {
    let mut paths = std::mem::take(&mut seeding.files);
    for directory in std::mem::take(&mut seeding.directories) {
        let found = inputs_in(&directory)?;
        if found.is_empty() {
            note(format_args!("there is no seed in {}", directory.display()));
        }
        paths.extend(found);
    }
    let (mut inputs, mut cut, limit) = (BTreeSet::new(), 0, lengths.longest_seed());
    for path in paths {
        let (input, is_cut) = read_input(&path, limit)?;
        cut += usize::from(is_cut);
        inputs.insert((input.len(), input));
    }
    if cut > 0 {
        note(format_args!("cutting {cut} seeds to {limit} bytes"));
    }
    Ok(inputs.into_iter().map(|(_, input)| input).collect())
}

/// The upper end of each band. Short lengths and those of seeds are alone in theirs, and the
/// others double in width, so a large limit adds few paths.
fn bands(max: u32, max_exact: u32, seed_lengths: &BTreeSet<u32>) -> BTreeSet<u32> {
    let doubling = (0..u32::BITS).map(|exponent| 1 << exponent);
    let seeds = (seed_lengths.iter()).flat_map(|&length| [length.saturating_sub(1), length]);
    let ends = (0..=max.min(max_exact).min(MOST_EXACT_LENGTHS))
        .chain(doubling)
        .chain(seeds);
    ends.filter(|&end| end < max).chain([max]).collect()
}

pub(crate) fn test_of(input: Vec<u8>, arguments: &[Vec<u8>]) -> KTest {
    let length = input.len() as u32;
    let objects = [("size", length.to_le_bytes().to_vec()), ("data", input)];
    let objects = objects.map(|(name, bytes)| KTestObject {
        name: name.into(),
        bytes,
    });
    KTest {
        args: arguments.to_vec(),
        objects: objects.into(),
    }
}

/// `None` if the path ended before it had an input.
pub(crate) fn raw_input(test: KTest) -> Option<Vec<u8>> {
    let mut objects = test.objects.into_iter();
    objects.find(|object| object.name == b"size")?;
    Some(objects.next().filter(|next| next.name == b"data")?.bytes)
}

/// Writes the inputs of bugs to `crashes/`, and the others to `corpus/`.
pub(crate) fn export(tests: &[Test], directory: &Path) -> Result {
    let (corpus, crashes) = (directory.join("corpus"), directory.join("crashes"));
    for home in [&corpus, &crashes] {
        files::make_room_for_tests(home)?;
    }
    for test in tests {
        let is_bug = test.bug().is_some();
        // Any input shows a bug that comes before the input is read.
        let Some(input) = raw_input(test.read()?).or(is_bug.then(Vec::new)) else {
            continue;
        };
        let path = if is_bug { &crashes } else { &corpus }.join(&test.name);
        fs::write(&path, input).or_cannot("write", &path)?;
    }
    crate::say(format_args!(
        "raw inputs are in {} and, for bugs, in {}",
        corpus.display(),
        crashes.display()
    ));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_end_at_the_limit_and_single_out_short_lengths_and_seeds() {
        let cases: [(u32, u32, &[u32], &[u32]); 4] = [
            (0, 64, &[], &[0]),
            (3, 64, &[2], &[0, 1, 2, 3]),
            (20, 2, &[], &[0, 1, 2, 4, 8, 16, 20]),
            (20, 0, &[12, 20], &[0, 1, 2, 4, 8, 11, 12, 16, 19, 20]),
        ];
        for (max, exact, seeds, expected) in cases {
            let bands = bands(max, exact, &seeds.iter().copied().collect());
            assert_eq!(Vec::from_iter(bands), expected, "{max} {exact} {seeds:?}");
        }
    }
}
