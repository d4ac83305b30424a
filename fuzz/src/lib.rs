//! What must hold of each of our parsers on any input. `cargo fuzz` searches for inputs on which it
//! does not, and a test repeats those that it has found.
//!
//! Invariant: a check reaches no file outside its scratch directory.

mod archive;
mod checkpoint;
mod execution_tree;
mod kquery;
mod ktest;
mod records;
mod scratch;
mod small;
mod work_units;

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// Panics on a fault. Says whether the parser accepted the input.
    pub check: fn(&[u8]) -> bool,
    /// Inputs that the parser accepts.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 12] = [
    archive::TARGET,
    checkpoint::MANIFEST,
    checkpoint::SEGMENT,
    execution_tree::TARGET,
    kquery::TARGET,
    ktest::BINARY,
    ktest::JSON,
    records::TARGET,
    small::PATH_FILE,
    small::SOLVER_REPLY,
    small::TIME_SPAN,
    work_units::TARGET,
];

impl Target {
    pub fn named(name: &str) -> Self {
        let target = TARGETS.into_iter().find(|target| target.name == name);
        target.unwrap_or_else(|| panic!("no target is called {name}"))
    }

    /// Puts the seeds where `cargo fuzz run` looks for them.
    pub fn write_seeds(self) {
        let corpus = package_directory().join("corpus").join(self.name);
        for (number, seed) in (self.seeds)().iter().enumerate() {
            scratch::write(&corpus.join(format!("seed-{number}")), seed);
        }
    }
}

/// The whole of a file in `fuzz_targets/`, which runs the target of its name.
#[macro_export]
macro_rules! target {
    () => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::Target::named(env!("CARGO_BIN_NAME")).write_seeds(),
            |input: &[u8]| {
                ($crate::Target::named(env!("CARGO_BIN_NAME")).check)(input);
            }
        );
    };
}

pub fn package_directory() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A halted run with two work units, as the first release wrote it.
fn sample_run() -> PathBuf {
    package_directory().join("../test-suite/programs/formats/inputs/release-0.1")
}

fn sample_file(name: &str) -> Vec<u8> {
    fs::read(sample_run().join(name)).expect(name)
}

/// Runs `parse`, which may hold `factor` bytes for each of the input's, and a little more.
fn in_bounded_memory<T>(input: &[u8], factor: u64, parse: impl FnOnce() -> T) -> T {
    let mut result = None;
    let peak = allocation_counter::measure(|| result = Some(parse())).bytes_max;
    let bound = (64 << 10) + factor * input.len() as u64;
    assert!(peak <= bound, "{peak} bytes to read {}", input.len());
    result.expect("it has run")
}

/// A refusal is one line that cannot steer a terminal.
fn refused(error: impl ToString) -> bool {
    let message = error.to_string();
    let is_plain = !message.is_empty() && !message.contains(char::is_control);
    assert!(is_plain, "{message:?}");
    false
}
