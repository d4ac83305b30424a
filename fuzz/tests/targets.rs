//! Runs each target without a fuzzer: on its seeds, on damaged copies of them, and on its findings.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use klee_fuzz::{TARGETS, Target, package_directory};

/// The number of damaged inputs for each target, spread over its seeds.
const DAMAGED_COPIES: usize = 100;

fn entries(directory: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn stem(path: &std::path::Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into_owned()
}

#[test]
fn seeds_are_accepted_and_some_damaged_copies_are_not() {
    for Target { name, check, seeds } in TARGETS {
        let (seeds, mut refusals) = (seeds(), 0);
        assert!(seeds.iter().all(|seed| check(seed)), "a seed of {name}");
        for (number, seed) in (0..DAMAGED_COPIES).zip(seeds.iter().cycle()) {
            let (mut copy, position) = (seed.clone(), number * 7919 % seed.len());
            match number % 9 {
                8 => copy.truncate(position),
                bit => copy[position] ^= 1 << bit,
            }
            refusals += usize::from(!check(&copy));
        }
        assert!(refusals > 0, "{name} accepts everything");
    }
}

/// A fuzzer seldom writes these into a text.
#[test]
fn any_number_in_a_text_may_be_extreme() {
    let extremes = [0, u32::MAX.into(), 1 << 60, u64::MAX].map(|number| number.to_string());
    for name in ["ktest_json", "records", "time_span", "work_units"] {
        let target = Target::named(name);
        for seed in (target.seeds)() {
            let chunks = seed.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            let chunks = Vec::from_iter(chunks);
            let numbers = (0..chunks.len()).filter(|at| chunks[*at][0].is_ascii_digit());
            for (at, extreme) in numbers.flat_map(|at| extremes.iter().map(move |it| (at, it))) {
                let mut copy = chunks.clone();
                copy[at] = extreme.as_bytes();
                (target.check)(&copy.concat());
            }
        }
    }
}

#[test]
fn findings_stay_fixed() {
    for directory in entries(package_directory().join("findings")) {
        let target = Target::named(&stem(&directory));
        for finding in entries(directory) {
            println!("{}", finding.display());
            (target.check)(&fs::read(finding).unwrap());
        }
    }
}

#[test]
fn each_target_has_its_program() {
    let files = entries(package_directory().join("fuzz_targets"));
    let programs = BTreeSet::from_iter(files.map(|path| stem(&path)));
    assert_eq!(programs, TARGETS.map(|target| target.name.into()).into());
    let manifest = include_str!("../Cargo.toml");
    let is_declared = |name| manifest.contains(&format!("\"fuzz_targets/{name}.rs\""));
    assert!(programs.iter().all(is_declared));
}
