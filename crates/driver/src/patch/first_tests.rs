//! Reads which test was first to run each line, from the `.cov` files of runs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// The first test that ran each line, by the name that debug information gives its file. The tests are
/// named from `top`.
pub(super) fn first_tests(top: &Path, runs: &[PathBuf]) -> BTreeMap<(String, u32), String> {
    let entries = runs
        .iter()
        .flat_map(|run| fs::read_dir(run).into_iter().flatten().flatten());
    let mut lists = Vec::from_iter(
        entries
            .map(|it| it.path())
            .filter(|it| it.extension().is_some_and(|it| it == "cov")),
    );
    lists.sort();
    let mut tests = BTreeMap::new();
    for list in lists {
        let test = list
            .strip_prefix(top)
            .unwrap_or(&list)
            .with_extension("ktest")
            .display()
            .to_string();
        for entry in fs::read_to_string(&list).unwrap_or_default().lines() {
            if let Some((file, Ok(line))) = entry
                .rsplit_once(':')
                .map(|(file, line)| (file, line.parse()))
            {
                tests
                    .entry((file.to_owned(), line))
                    .or_insert_with(|| test.clone());
            }
        }
    }
    tests
}
