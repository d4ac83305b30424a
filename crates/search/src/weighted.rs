//! The `nurs:` searchers: a random path, chosen in proportion to a weight.

use klee_ir::{EdgeId, SiteId};
use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;

use super::distance::Distances;
use super::sum_tree::SumTree;
use super::{PathId, PathView, Searcher, View};

/// The distance of a path that can reach no uncovered code.
const FAR_AWAY: u32 = 10_000;
/// For this many instructions after it covered new code, a path keeps its full bonus.
const GRACE: u64 = 1000;

/// What the `nurs:` searchers favour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    CoveringNew,
    DistanceToUncovered,
    Depth,
    RandomPath,
    InstructionCount,
    CallPathInstructionCount,
    QueryCost,
}

pub(super) struct Weighted {
    weight: Weight,
    weights: SumTree,
    distances: Distances,
    /// Each edge by the first instruction that it runs, in order.
    edges_by_site: Vec<(SiteId, EdgeId)>,
    call_path_instructions: FxHashMap<u64, u64>,
    /// The instructions of all paths when the last one was updated.
    accounted_instructions: u64,
}

impl Weighted {
    pub fn by(weight: Weight) -> Box<Self> {
        Box::new(Self {
            weight,
            weights: SumTree::default(),
            distances: Distances::default(),
            edges_by_site: Vec::new(),
            call_path_instructions: FxHashMap::default(),
            accounted_instructions: 0,
        })
    }

    fn weigh(&mut self, id: PathId, path: &dyn PathView, view: &View) {
        let inverse = |count: u64| 1.0 / count.max(1) as f64;
        let progress = path.progress();
        let weight = match self.weight {
            Weight::Depth => progress.depth.max(1).into(),
            Weight::RandomPath => 0.5_f64.powf(progress.depth.into()),
            Weight::InstructionCount => inverse(self.runs_of_next_instruction(path, view)).powi(2),
            Weight::CallPathInstructionCount => inverse(
                self.call_path_instructions
                    .get(&path.call_path())
                    .copied()
                    .unwrap_or(0),
            ),
            Weight::QueryCost if progress.solver_seconds < 0.1 => 1.0,
            Weight::QueryCost => 1.0 / f64::from(progress.solver_seconds),
            Weight::DistanceToUncovered | Weight::CoveringNew => {
                let distance = self
                    .distances
                    .nearest_uncovered(path, view)
                    .unwrap_or(FAR_AWAY);
                let staleness =
                    (progress.instructions - progress.last_new_coverage).saturating_sub(GRACE);
                let bonus = if self.weight == Weight::CoveringNew {
                    inverse(staleness).powi(2)
                } else {
                    0.0
                };
                inverse(distance.into()).powi(2) + bonus
            }
        };
        self.weights.set(id.index(), weight.max(f64::MIN_POSITIVE));
    }

    fn runs_of_next_instruction(&mut self, path: &dyn PathView, view: &View) -> u64 {
        let program = view.program;
        if self.edges_by_site.is_empty() {
            let counted = program
                .edges
                .iter_enumerated()
                .filter(|(_, edge)| !edge.sites.is_empty());
            self.edges_by_site = counted
                .map(|(position, edge)| (edge.sites.start, position))
                .collect();
            self.edges_by_site.sort_unstable();
        }
        let earlier = &self.edges_by_site[..self
            .edges_by_site
            .partition_point(|(site, _)| *site <= program.code_sites[path.pc()])];
        let into_its_span = earlier
            .chunk_by(|one, next| one.0 == next.0)
            .next_back()
            .unwrap_or_default();
        into_its_span
            .iter()
            .map(|(_, edge)| view.coverage.times_taken(*edge))
            .sum()
    }
}

impl Searcher for Weighted {
    fn add(&mut self, id: PathId, _: Option<PathId>, path: &dyn PathView, view: &View) {
        self.weigh(id, path, view);
    }

    fn update(&mut self, id: PathId, path: &dyn PathView, _: bool, view: &View) {
        if self.weight == Weight::CallPathInstructionCount {
            let recent = view.instructions
                - std::mem::replace(&mut self.accounted_instructions, view.instructions);
            *self
                .call_path_instructions
                .entry(path.call_path())
                .or_default() += recent;
        }
        self.weigh(id, path, view);
    }

    fn remove(&mut self, id: PathId) {
        self.weights.set(id.index(), 0.0);
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
        self.weights.choose(random.random()).map(PathId::new)
    }

    fn describe(&self) -> String {
        let name = match self.weight {
            Weight::CoveringNew => "CoveringNew",
            Weight::DistanceToUncovered => "MinDistToUncovered",
            Weight::Depth => "Depth",
            Weight::RandomPath => "RandomPath",
            Weight::InstructionCount => "InstCount",
            Weight::CallPathInstructionCount => "CPInstCount",
            Weight::QueryCost => "QueryCost",
        };
        format!("WeightedRandomSearcher::{name}\n")
    }
}
