//! Chooses which path runs next, and which inputs it should try.
//!
//! Invariant: a searcher only orders the paths. Whichever is used, a run without limits ends with
//! the same ones. It sees a path through [`PathView`] alone, and cannot change it.

mod config;
mod distance;
mod fuzzer;
mod guided;
mod pacing;
mod plain;
mod random_path;
mod sum_tree;
mod view;
mod weighted;

use klee_expr::Model;
use rand::rngs::SmallRng;

pub use self::config::{Batching, SearchConfig, Strategy};
pub use self::distance::Distances;
pub use self::fuzzer::{Find, Fuzzer};
use self::guided::Guided;
use self::pacing::{Batched, Interleaved, IterativeDeepening};
use self::plain::{BreadthFirst, DepthFirst, RandomState};
use self::random_path::RandomPath;
use self::view::entry;
pub use self::view::{CoverageView, ForkSide, PathId, PathView, Progress, View};
use self::weighted::{Weight, Weighted};

/// The flag says that each path is to get a test.
type Create = fn(&SearchConfig, bool) -> Box<dyn Searcher>;

/// Every searcher, declared once. The constants are those that a default refers to.
#[rustfmt::skip]
const SEARCHERS: &[(Strategy, Create)] = &[
    (Strategy::GUIDED, |config, each| Box::new(Guided::new(config.dictionary.clone(), each))),
    (Strategy("dfs"), |_, _| Box::<DepthFirst>::default()),
    (Strategy("bfs"), |_, _| Box::<BreadthFirst>::default()),
    (Strategy("random-state"), |_, _| Box::<RandomState>::default()),
    (Strategy::RANDOM_PATH, |_, _| Box::<RandomPath>::default()),
    (Strategy::COVERING_NEW, |_, _| Weighted::by(Weight::CoveringNew)),
    (Strategy("nurs:md2u"), |_, _| Weighted::by(Weight::DistanceToUncovered)),
    (Strategy("nurs:depth"), |_, _| Weighted::by(Weight::Depth)),
    (Strategy("nurs:rp"), |_, _| Weighted::by(Weight::RandomPath)),
    (Strategy("nurs:icnt"), |_, _| Weighted::by(Weight::InstructionCount)),
    (Strategy("nurs:cpicnt"), |_, _| Weighted::by(Weight::CallPathInstructionCount)),
    (Strategy("nurs:qc"), |_, _| Weighted::by(Weight::QueryCost)),
];

impl Strategy {
    pub fn all() -> impl Iterator<Item = Self> {
        SEARCHERS.iter().map(|(strategy, _)| *strategy)
    }
}

pub trait Searcher: Send {
    /// Takes on a new path. `parent` is the one that it was forked from, if this searcher has that.
    fn add(&mut self, id: PathId, parent: Option<PathId>, path: &dyn PathView, view: &View);

    /// The selected path has run and goes on. Any paths that it forked off are added next.
    fn update(&mut self, _id: PathId, _path: &dyn PathView, _has_forked: bool, _view: &View) {}

    /// The selected path has ended. It is removed next.
    fn end(&mut self, _id: PathId, _path: &dyn PathView, _view: &View) {}

    /// The selected path is about to run. `hint` may be set to inputs that it should follow.
    fn prepare(&mut self, _id: PathId, _hint: &mut Option<Model>) {}

    /// Offers inputs that have done something new, so that their path may be followed soon.
    fn suggest(&mut self, _inputs: Model) {}

    /// Offers inputs that come close to a line that the run is aimed at, for the solver to go on from.
    fn suggest_approach(&mut self, _inputs: Model) {}

    /// Gives up to `count` paths that the searcher is in no hurry to run, if it can tell.
    fn least_promising(&self, _count: usize) -> Option<Vec<PathId>> {
        None
    }

    fn remove(&mut self, id: PathId);

    /// Gives the path that runs next, or `None` if there are no paths.
    fn select(&mut self, random: &mut SmallRng) -> Option<PathId>;

    /// Lines for the `info` file.
    fn describe(&self) -> String;
}

pub fn build(config: &SearchConfig, tests_each_path: bool) -> Box<dyn Searcher> {
    let strategies = config.effective_strategies();
    let create = |strategy: &Strategy| {
        let row = SEARCHERS.iter().find(|(known, _)| known == strategy);
        let (_, create) = row.expect("every strategy is in the table");
        create(config, tests_each_path)
    };
    let mut searcher = match strategies {
        [only] => create(only),
        _ => Box::new(Interleaved::new(strategies.iter().map(create).collect())),
    };
    // The guided searcher stays with a path anyway, and knows better which side of a fork that is.
    if let Some(batch) = config.batching.filter(|_| strategies != [Strategy::GUIDED]) {
        searcher = Box::new(Batched::new(searcher, batch));
    }
    if config.iterative_deepening {
        searcher = Box::new(IterativeDeepening::new(searcher));
    }
    searcher
}
