//! The order of exploration, and the tests that guide it.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct SearchConfig {
    /// Taken in turn; empty for the default.
    pub strategies: Vec<Strategy>,
    pub batching: Option<Batching>,
    pub iterative_deepening: bool,
    pub random_seed: u64,
    pub merge: bool,
    pub incomplete_merge: bool,
    /// With one, a run without a time limit writes the same tests every time.
    pub workers: NonZeroUsize,
}

impl SearchConfig {
    /// The searchers that take turns.
    pub fn effective_strategies(&self) -> &[Strategy] {
        match &self.strategies[..] {
            [] if self.merge => &[Strategy::Weighted(Weight::CoveringNew)],
            [] => &[Strategy::Guided],
            chosen => chosen,
        }
    }

    /// Whether a hard query waits, for the guided searcher to come back to it.
    pub fn postpones_queries(&self) -> bool {
        self.effective_strategies() == [Strategy::Guided]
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
            merge: false,
            incomplete_merge: false,
            workers: NonZeroUsize::MIN,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Guided,
    DepthFirst,
    BreadthFirst,
    RandomState,
    RandomPath,
    Weighted(Weight),
}

/// What the `nurs:` searchers favour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    CoveringNew,
    DistanceToUncovered,
    Depth,
    RandomPath,
    InstructionCount,
    CallPathInstructionCount,
    QueryCost,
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
    pub path_file: Option<PathBuf>,
}
