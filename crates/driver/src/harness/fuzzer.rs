//! libFuzzer harnesses: the lengths to try, and raw inputs as seeds and as results.
//!
//! Invariant: a test has the objects `size` and `data` that `runtime/harness/fuzzer.c` makes, and
//! a raw input is its `data`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use klee_core::config::SeedConfig;
use klee_support::ktest::{KTest, KTestObject};

use crate::error::{DriverError, OrCannot, Result};
use crate::results::Test;
use crate::{files, note};

const DEFAULT_MAX_LENGTH: u32 = 32;
/// What libFuzzer reads of a seed at most, unless it is told otherwise.
const LONGEST_GUESS: u32 = 1 << 20;
/// Each is a path from the start, so more would only fill the memory.
const MOST_EXACT_LENGTHS: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Lengths {
    /// If not given: 32, or the length of the longest seed.
    pub max: Option<u32>,
    /// Up to here each length is a path of its own. Longer ones stay symbolic.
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

/// Makes a test in `scratch` of each seed, raw or not, and gives the definition of the bands of
/// lengths that the harness forks into.
pub(super) fn prepare(
    lengths: Lengths,
    seeding: &mut SeedConfig,
    scratch: &Path,
) -> Result<String> {
    let mut paths = std::mem::take(&mut seeding.files);
    for directory in std::mem::take(&mut seeding.directories) {
        let count = paths.len();
        add_seeds_in(&directory, &mut paths)?;
        if paths.len() == count {
            note(format_args!("there is no seed in {}", directory.display()));
        }
    }
    let (mut inputs, mut cut) = (BTreeSet::new(), 0);
    let limit = lengths.max.unwrap_or(LONGEST_GUESS);
    for path in paths {
        let mut input = read_seed(&path)?;
        cut += usize::from(input.len() > limit as usize);
        input.truncate(limit as usize);
        inputs.insert((input.len() as u32, input));
    }
    if cut > 0 {
        note(format_args!("cutting {cut} seeds to {limit} bytes"));
    }
    let seed_lengths: BTreeSet<_> = inputs.iter().map(|(length, _)| *length).collect();
    for (number, (length, input)) in inputs.into_iter().enumerate() {
        let path = scratch.join(format!("seeds/{number}.ktest"));
        files::write(&path, test_of(length, input).to_bytes())?;
        seeding.files.push(path);
    }
    // A raw input says nothing of what a harness takes through `klee.h` besides.
    seeding.allow_extension = true;
    let longest_seed = seed_lengths.last().copied().unwrap_or(0);
    let max = lengths.max.unwrap_or(longest_seed.max(DEFAULT_MAX_LENGTH));
    note(format_args!(
        "calling LLVMFuzzerTestOneInput on inputs of up to {max} bytes (--max-len)"
    ));
    let bands = bands(max, lengths.max_exact, &seed_lengths);
    let bands: Vec<_> = bands.iter().map(u32::to_string).collect();
    Ok(format!("-DKLEE_LENGTH_BANDS={}", bands.join(",")))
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

/// A run's directory gives its tests, and any other all the files under it that are not hidden.
fn add_seeds_in(directory: &Path, paths: &mut Vec<PathBuf>) -> Result {
    let entries = fs::read_dir(directory).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let entries = entries.or_cannot("read", directory)?;
    let has_tests = entries.iter().any(|entry| is_test(&entry.path()));
    for entry in entries {
        let path = entry.path();
        if entry.file_name().as_encoded_bytes().starts_with(b".") || has_tests && !is_test(&path) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            add_seeds_in(&path, paths)?;
        } else if path.is_file() {
            paths.push(path);
        }
    }
    Ok(())
}

fn is_test(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "ktest")
}

fn read_seed(path: &Path) -> Result<Vec<u8>> {
    if !is_test(path) {
        return fs::read(path).or_cannot("read", path);
    }
    let test = KTest::read(path).map_err(|source| DriverError::Test {
        path: path.to_owned(),
        source,
    })?;
    raw_input(test).ok_or_else(|| DriverError::malformed(path, "not a test of a libFuzzer harness"))
}

fn test_of(length: u32, input: Vec<u8>) -> KTest {
    let objects = [("size", length.to_le_bytes().to_vec()), ("data", input)];
    let objects = objects.map(|(name, bytes)| KTestObject {
        name: name.into(),
        bytes,
    });
    KTest {
        args: Vec::new(),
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
