//! Which path runs next, and whether paths merge.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use klee_cli::{Jobs, TimeSpan};
use klee_core::config::{Batching, SearchConfig, Strategy};

use super::unless_zero;

fn strategy() -> impl TypedValueParser<Value = Strategy> {
    PossibleValuesParser::new(Strategy::all().map(Strategy::name)).map(|given| {
        let strategy = Strategy::all().find(|strategy| strategy.name() == given);
        strategy.expect("the parser accepts only these names")
    })
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Search and merging")]
pub struct SearchOptions {
    /// How the next path is chosen. Several take turns; the default is guided, and under --compat random-path and nurs:covnew.
    #[arg(long, value_name = "SEARCHER", value_parser = strategy())]
    search: Vec<Strategy>,
    /// Explore with N worker threads, or with auto one for each core. With one, the tests are the same on every run.
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = Jobs(SearchConfig::default().workers))]
    jobs: Jobs,
    /// Also run mutated inputs as machine code, as a fuzzer does. It needs the guided searcher.
    #[arg(long, default_value_t = SearchConfig::default().concrete_search)]
    concrete_search: bool,
    /// Merge and prune paths, and summarise loops, if tests are kept only for coverage. Not under --compat.
    #[arg(long, default_value_t = SearchConfig::default().fewer_paths)]
    fewer_paths: bool,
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
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = SearchConfig::default().random_seed)]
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
            true => vec![Strategy::RANDOM_PATH, Strategy::COVERING_NEW],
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
            concrete_search: self.concrete_search,
            fewer_paths: self.fewer_paths && !compat,
            is_goal_only: false,
            merge: self.use_merge,
            incomplete_merge: self.use_incomplete_merge,
            dictionary: Default::default(),
            workers: self.jobs.0,
        }
    }
}
