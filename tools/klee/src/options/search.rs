//! Which path runs next, and whether paths merge.

use klee_core::config::{Batching, SearchConfig, Strategy, Weight};
use klee_support::cli::{Jobs, TimeSpan};

use super::{one_of, unless_zero};

#[rustfmt::skip]
const STRATEGIES: &[(&str, Strategy)] = &[
    ("guided", Strategy::Guided),
    ("dfs", Strategy::DepthFirst),
    ("bfs", Strategy::BreadthFirst),
    ("random-state", Strategy::RandomState),
    ("random-path", Strategy::RandomPath),
    ("nurs:covnew", Strategy::Weighted(Weight::CoveringNew)),
    ("nurs:md2u", Strategy::Weighted(Weight::DistanceToUncovered)),
    ("nurs:depth", Strategy::Weighted(Weight::Depth)),
    ("nurs:rp", Strategy::Weighted(Weight::RandomPath)),
    ("nurs:icnt", Strategy::Weighted(Weight::InstructionCount)),
    ("nurs:cpicnt", Strategy::Weighted(Weight::CallPathInstructionCount)),
    ("nurs:qc", Strategy::Weighted(Weight::QueryCost)),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Search and merging")]
pub struct SearchOptions {
    /// How the next path is chosen. Several take turns; the default is guided, and under --compat random-path and nurs:covnew.
    #[arg(long, value_name = "SEARCHER", value_parser = one_of(STRATEGIES))]
    search: Vec<Strategy>,
    /// Explore with N worker threads, or with auto one for each core. With one, the tests are the same on every run.
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: Jobs,
    /// Stay on the chosen path for a batch, even across forks.
    #[arg(long)]
    use_batching_search: bool,
    /// End a batch after N instructions; 0 is never.
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    batch_instructions: u64,
    /// End a batch after this long; 0 is never.
    #[arg(long, value_name = "TIME", default_value = "5s")]
    batch_time: TimeSpan,
    /// Set slow paths aside until only such are left.
    #[arg(long)]
    use_iterative_deepening_time_search: bool,
    /// The seed of all random choices.
    #[arg(long, value_name = "N", default_value_t = 5489)]
    rng_initial_seed: u64,
    /// Merge the paths between klee_open_merge and klee_close_merge.
    #[arg(long)]
    use_merge: bool,
    /// Merge without waiting for paths that take much longer than the rest.
    #[arg(long)]
    use_incomplete_merge: bool,
}

impl SearchOptions {
    pub fn for_mode(&self, compat: bool) -> SearchConfig {
        let strategies = match compat && self.search.is_empty() && !self.use_merge {
            true => vec![
                Strategy::RandomPath,
                Strategy::Weighted(Weight::CoveringNew),
            ],
            false => self.search.clone(),
        };
        SearchConfig {
            strategies,
            batching: self.use_batching_search.then(|| Batching {
                instructions: unless_zero(self.batch_instructions),
                time: self.batch_time.limit(),
            }),
            iterative_deepening: self.use_iterative_deepening_time_search,
            random_seed: self.rng_initial_seed,
            merge: self.use_merge,
            incomplete_merge: self.use_incomplete_merge,
            workers: self.jobs.0,
        }
    }
}
