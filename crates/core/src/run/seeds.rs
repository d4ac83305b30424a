//! Reads the tests that a run takes as seeds, or replays.

use std::path::PathBuf;

use klee_support::ktest::{self, KTest};

use crate::error::EngineError;

/// Reads the given tests and those in the given directories; `empty` is the error for one with none.
pub(crate) fn read_tests(
    files: &[PathBuf],
    directories: &[PathBuf],
    mut on_empty: impl FnMut(PathBuf) -> Result<(), EngineError>,
) -> Result<Vec<KTest>, EngineError> {
    let mut paths = files.to_vec();
    for directory in directories {
        let found = ktest::files_in(directory).map_err(|source| EngineError::Unreadable {
            path: directory.clone(),
            source,
        })?;
        if found.is_empty() {
            on_empty(directory.clone())?;
        }
        paths.extend(found);
    }
    paths
        .into_iter()
        .map(|path| KTest::read(&path).map_err(|source| EngineError::Test { path, source }))
        .collect()
}
