//! Runs each target without a fuzzer: on its seeds, on damaged copies of them, and on its findings.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use klee_fuzz::{TARGETS, Target, package_directory};

/// For each target, spread over its seeds.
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
