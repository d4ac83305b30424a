//! The order of exploration, and the tests that guide it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct SearchConfig {
    /// Taken in turn; empty for the default.
    pub strategies: Vec<Strategy>,
    pub batching: Option<Batching>,
    pub iterative_deepening: bool,
    pub random_seed: u64,
    /// Words that the guided searcher writes into the inputs that it mutates.
    pub dictionary: Arc<[Vec<u8>]>,
    pub merge: bool,
    pub incomplete_merge: bool,
    /// With one, a run without a time limit writes the same tests every time.
    pub workers: NonZeroUsize,
}

impl SearchConfig {
    /// The searchers that take turns.
    pub fn effective_strategies(&self) -> &[Strategy] {
        match &self.strategies[..] {
            [] if self.merge => &[Strategy::COVERING_NEW],
            [] => &[Strategy::GUIDED],
            chosen => chosen,
        }
    }

    /// Whether a hard query waits, for the guided searcher to come back to it.
    pub fn postpones_queries(&self) -> bool {
        self.effective_strategies() == [Strategy::GUIDED]
            && !self.merge
            && !self.iterative_deepening
    }
}

impl Default for SearchConfig {
    fn default() -> Self {
        Self {
            strategies: Vec::new(),
            batching: None,
            iterative_deepening: false,
            random_seed: 5489,
            dictionary: Arc::default(),
            merge: false,
            incomplete_merge: false,
            workers: NonZeroUsize::MIN,
        }
    }
}

/// A searcher, by the name that `--search` has for it. [`Strategy::all`] gives every one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy(pub(crate) &'static str);

impl Strategy {
    pub const GUIDED: Self = Self("guided");
    pub const RANDOM_PATH: Self = Self("random-path");
    pub const COVERING_NEW: Self = Self("nurs:covnew");

    pub fn name(self) -> &'static str {
        self.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Batching {
    pub instructions: Option<u64>,
    pub time: Option<Duration>,
}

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
