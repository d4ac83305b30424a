//! The descents that an aimed run starts for its aim: from a branch that leads there through new code
//! alone, or along an input of the concrete search that passes such a branch.
//!
//! Invariant: they get at most half of the work, since a line that no input reaches stays an aim for ever.

use std::collections::VecDeque;

use klee_expr::Model;
use klee_ir::{Inst, Pc};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::buckets::{BucketId, Buckets};
use crate::{Distances, PathId, PathView, View};

const MOST_INPUTS: usize = 64;
/// A branch that is this many instructions from the aim has half the weight of one that is next to it.
const HALF_DISTANCE: f32 = 32.0;

#[derive(Default)]
pub(super) struct Aim {
    /// The paths that wait at such a branch, by the branch.
    pub waiting: Buckets,
    /// The bucket of each branch at which a path has waited.
    branches: FxHashMap<Pc, BucketId>,
    /// The distance of each instruction that has not run and leads to the aim through others that have not.
    approaches: FxHashMap<Pc, u32>,
    coverage_version: Option<u64>,
    inputs: VecDeque<Model>,
    work: u64,
}

pub(super) enum Start {
    Path(PathId),
    Input(Model),
}

impl Aim {
    /// The bucket of a path, if the side of a branch that it waits for may lead towards the aim.
    pub fn bucket_of(
        &mut self,
        path: &dyn PathView,
        view: &View,
        distances: &mut Distances,
    ) -> Option<BucketId> {
        let fork = path.last_fork().filter(|fork| fork.is_flipped)?;
        self.refresh(view, distances);
        let worth = self
            .worth_of(fork.pc, view)
            .filter(|_| match view.program.code[fork.pc] {
                Inst::Branch {
                    on_true, on_false, ..
                } => {
                    let edge = if fork.side { on_true } else { on_false };
                    self.approaches
                        .contains_key(&view.program.edges[edge].target)
                }
                // The other side of a switch is all its other cases.
                Inst::Switch(_) => true,
                _ => false,
            })?;
        let id = self.waiting.find(fork.pc.index() as u64, worth);
        self.branches.insert(fork.pc, id);
        Some(id)
    }

    /// The weight of a branch, if one of its sides is an approach.
    fn worth_of(&self, branch: Pc, view: &View) -> Option<f32> {
        let mut distances = Vec::<u32>::new();
        view.program.code[branch].visit_edges(|edge| {
            distances.extend(self.approaches.get(&view.program.edges[edge].target));
        });
        let nearest = distances.into_iter().min()?;
        Some(HALF_DISTANCE / (HALF_DISTANCE + nearest as f32))
    }

    fn refresh(&mut self, view: &View, distances: &mut Distances) {
        let version = Some(view.coverage.version());
        if std::mem::replace(&mut self.coverage_version, version) == version {
            return;
        }
        self.approaches.clear();
        distances.walk_back_from_aim(view, |pc, distance| {
            let is_new = !view.coverage.is_covered(view.program.code_sites[pc]);
            self.approaches.extend(is_new.then_some((pc, distance)));
            is_new
        });
        for (branch, id) in &self.branches {
            let worth = self.worth_of(*branch, view);
            self.waiting.set_worth(*id, worth.unwrap_or(0.0));
        }
    }

    pub fn suggest(&mut self, inputs: Model) {
        if self.inputs.len() == MOST_INPUTS {
            self.inputs.pop_front();
        }
        self.inputs.push_back(inputs);
    }

    /// Where the next descent starts, if it is one for the aim. `total_work` includes these descents'.
    pub fn next_start(&mut self, total_work: u64, random: &mut SmallRng) -> Option<Start> {
        if 2 * self.work > total_work || self.coverage_version.is_none() {
            return None;
        }
        let prefers_input = !self.inputs.is_empty() && random.random();
        let bucket = (!self.branches.is_empty() && !prefers_input)
            .then(|| self.waiting.choose_id(random))
            .flatten();
        let Some(id) = bucket else {
            return self.inputs.pop_back().map(Start::Input);
        };
        self.waiting.visit(id, 1.0);
        // The shortest path has the easiest query, and any other may have the state that is needed.
        let paths = self.waiting.paths(id);
        let (_, path_id) = match random.random() {
            true => paths.first()?,
            false => paths.choose(random)?,
        };
        Some(Start::Path(*path_id))
    }

    pub fn charge(&mut self, work: u64) {
        self.work += work;
    }
}
