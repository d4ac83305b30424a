//! The order of exploration, and the tests that guide it.

use std::path::PathBuf;
use std::time::Duration;

pub use klee_search::{Batching, SearchConfig, Strategy};

#[derive(Clone, Debug)]
pub struct SeedConfig {
    pub files: Vec<PathBuf>,
    pub directories: Vec<PathBuf>,
    /// Whether the guided searcher follows the seeds, in their order, and then mutates them. Only
    /// that searcher can. Otherwise all seeds are followed before any search starts.
    pub joins_search: bool,
    pub only_replay: bool,
    pub only_seed: bool,
    pub time: Option<Duration>,
    pub always_output: bool,
    pub allow_extension: bool,
    pub allow_truncation: bool,
    pub match_by_name: bool,
}

impl Default for SeedConfig {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            directories: Vec::new(),
            joins_search: false,
            only_replay: false,
            only_seed: false,
            time: None,
            always_output: true,
            allow_extension: false,
            allow_truncation: false,
            match_by_name: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ReplayConfig {
    pub ktest_files: Vec<PathBuf>,
    pub ktest_directories: Vec<PathBuf>,
    /// Whether the test of a replayed path has the objects that it was given. KLEE's has none.
    pub keeps_objects: bool,
    pub path_file: Option<PathBuf>,
}
