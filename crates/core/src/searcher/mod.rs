//! Chooses which path runs next.
//!
//! Invariant: a searcher only orders the paths. Whichever is used, a run without limits ends with
//! the same ones.

mod distance;
mod guide;
mod guided;
mod pacing;
mod plain;
mod random_path;
mod sum_tree;
mod weighted;

use rand::rngs::SmallRng;

pub(crate) use self::distance::Distances;
pub(crate) use self::guide::{Guide, Turning};
use self::guided::Guided;

use self::pacing::{Batching, Interleaved, IterativeDeepening};
use self::plain::{BreadthFirst, DepthFirst, RandomState};
use self::random_path::RandomPath;
use self::weighted::{Weight, Weighted};
use crate::config::{SearchConfig, Strategy};
use crate::coverage::EdgeCounter;
use crate::engine::Engine;
use crate::state::State;

type Create = fn() -> Box<dyn Searcher>;

/// Every searcher, declared once. The constants are those that a default refers to.
#[rustfmt::skip]
const SEARCHERS: &[(Strategy, Create)] = &[
    (Strategy::GUIDED, || Box::<Guided>::default()),
    (Strategy("dfs"), || Box::<DepthFirst>::default()),
    (Strategy("bfs"), || Box::<BreadthFirst>::default()),
    (Strategy("random-state"), || Box::<RandomState>::default()),
    (Strategy::RANDOM_PATH, || Box::<RandomPath>::default()),
    (Strategy::COVERING_NEW, || Weighted::by(Weight::CoveringNew)),
    (Strategy("nurs:md2u"), || Weighted::by(Weight::DistanceToUncovered)),
    (Strategy("nurs:depth"), || Weighted::by(Weight::Depth)),
    (Strategy("nurs:rp"), || Weighted::by(Weight::RandomPath)),
    (Strategy("nurs:icnt"), || Weighted::by(Weight::InstructionCount)),
    (Strategy("nurs:cpicnt"), || Weighted::by(Weight::CallPathInstructionCount)),
    (Strategy("nurs:qc"), || Weighted::by(Weight::QueryCost)),
];

impl Strategy {
    pub fn all() -> impl Iterator<Item = Self> {
        SEARCHERS.iter().map(|(strategy, _)| *strategy)
    }
}

index_vec::define_index_type! {
    /// A live path's place in its worker's pool. Places are small numbers, and are reused.
    pub(crate) struct Slot = u32;
}

/// What a searcher may look at beside a path.
pub(crate) struct View<'a> {
    pub engine: &'a Engine,
    pub edges: &'a [EdgeCounter],
    /// Of all paths so far.
    pub instructions: u64,
}

pub(crate) trait Searcher: Send {
    /// A new path; `parent` is the one it was forked from, if this searcher has that.
    fn add(&mut self, slot: Slot, parent: Option<Slot>, state: &State, view: &View);

    /// The selected path has run and goes on. Any paths that it forked off are added next.
    fn update(&mut self, _slot: Slot, _state: &State, _has_forked: bool, _view: &View) {}

    /// The selected path has ended. It is removed next.
    fn end(&mut self, _slot: Slot, _state: &State, _view: &View) {}

    /// The path that has just been selected is about to run.
    fn prepare(&mut self, _slot: Slot, _guide: &mut Guide) {}

    /// Up to `count` paths that it is in no hurry to run, if it can tell.
    fn least_promising(&self, _count: usize) -> Option<Vec<Slot>> {
        None
    }

    fn remove(&mut self, slot: Slot);

    /// `None` if there are no paths.
    fn select(&mut self, random: &mut SmallRng) -> Option<Slot>;

    /// Lines for the `info` file.
    fn describe(&self) -> String;
}

pub(crate) fn build(config: &SearchConfig) -> Box<dyn Searcher> {
    let strategies = config.effective_strategies();
    let mut searcher = match strategies {
        [only] => for_strategy(*only),
        _ => Box::new(Interleaved::new(
            strategies.iter().copied().map(for_strategy).collect(),
        )),
    };
    // The guided searcher stays with a path anyway, and knows better which side of a fork that is.
    if let Some(batch) = config.batching.filter(|_| strategies != [Strategy::GUIDED]) {
        searcher = Box::new(Batching::new(searcher, batch));
    }
    if config.iterative_deepening {
        searcher = Box::new(IterativeDeepening::new(searcher));
    }
    searcher
}

fn for_strategy(strategy: Strategy) -> Box<dyn Searcher> {
    let row = SEARCHERS.iter().find(|(known, _)| *known == strategy);
    let (_, create) = row.expect("every strategy is in the table");
    create()
}

/// The entry of a table by slot, which grows as needed.
fn entry<T: Default>(table: &mut Vec<T>, slot: Slot) -> &mut T {
    if table.len() <= slot.index() {
        table.resize_with(slot.index() + 1, T::default);
    }
    &mut table[slot.index()]
}
