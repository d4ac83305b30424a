//! A merge of the sample's work units, of which one file is replaced. No path may get lost.

use std::path::Path;

use klee_checkpoint::Store;
use klee_cluster::{Run, merge};

use crate::checkpoint::{manifest_body, write_manifest};
use crate::{Target, refused, sample_file, sample_run, scratch};

/// An input is a byte that chooses the file, and its new content.
pub const TARGET: Target = Target {
    name: "work_units",
    check,
    seeds: || {
        let seed = |(choice, name): (u8, &str)| match name {
            RESULT_MANIFEST => [vec![choice], manifest_body(name)].concat(),
            _ => [vec![choice], sample_file(name)].concat(),
        };
        (0..).zip(FILES).map(seed).collect()
    },
};

const RESULT_MANIFEST: &str = "units/unit-0/result/checkpoint/manifest";
const FILES: [&str; 4] = [
    "units/plan.json",
    "units/unit-1/unit.json",
    "units/unit-0/result/messages.txt",
    RESULT_MANIFEST,
];

fn check(input: &[u8]) -> bool {
    let [choice, content @ ..] = input else {
        return false;
    };
    let name = FILES[usize::from(*choice) % FILES.len()];
    let directory = scratch::directory();
    let (run, units) = (directory.path(), directory.path().join("units"));
    scratch::copy_tree(&sample_run(), run);
    match name {
        RESULT_MANIFEST => write_manifest(&run.join(name), content),
        _ => scratch::write(&run.join(name), content),
    }
    let paths_of = |run: &Path| Store::of_run(run).read().unwrap().paths();
    let before = paths_of(run);
    let merged = match merge(&Run::open(run).unwrap(), &units) {
        Ok(merged) => merged.expect("the units are new"),
        Err(error) => {
            assert_eq!(paths_of(run), before);
            return refused(error);
        }
    };
    let has_failed = merged.unmerged.iter().any(|it| it.damage.is_some());
    let first = if has_failed {
        "unit-0"
    } else {
        "unit-0/result"
    };
    let left = paths_of(&units.join(first)) + paths_of(&units.join("unit-1"));
    assert_eq!((merged.unfinished, paths_of(run)), (left, left));
    let store = Store::of_run(run);
    store.verify(&store.read().unwrap().frontier).unwrap();
    !has_failed
}
