//! Which searchers run, and how.

use std::num::NonZeroUsize;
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
    /// Whether the guided searcher has the concrete search beside it.
    pub concrete_search: bool,
    /// Whether paths are merged, pruned and summarised where tests are kept only for coverage.
    pub fewer_paths: bool,
    /// Whether all that counts is to make an assertion fail, as in a Test-Comp task for an error.
    pub is_goal_only: bool,
    pub merge: bool,
    pub incomplete_merge: bool,
    /// How many threads explore. With one, a run without a time limit writes the same tests every time.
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
            concrete_search: true,
            fewer_paths: true,
            is_goal_only: false,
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
