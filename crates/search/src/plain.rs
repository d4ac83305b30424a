//! The searchers that need not look at a path: depth first, breadth first and uniform.

use rand::Rng;
use rand::rngs::SmallRng;

use super::{PathId, PathView, Searcher, View, entry};

/// Paths in order of arrival, any of which can leave.
#[derive(Default)]
struct Queue {
    /// A ring, in which entry 0 lies between the last path and the first, and a path's entry is its id plus one.
    ring: Vec<Neighbours>,
}

#[derive(Clone, Copy, Default)]
struct Neighbours {
    before: u32,
    after: u32,
}

impl Queue {
    fn join(&mut self, id: PathId) {
        let (own, before) = (id + 1, entry(&mut self.ring, PathId::new(0)).before);
        *entry(&mut self.ring, own) = Neighbours { before, after: 0 };
        self.ring[before as usize].after = own.raw();
        self.ring[0].before = own.raw();
    }

    fn leave(&mut self, id: PathId) {
        let Neighbours { before, after } = self.ring[id.index() + 1];
        self.ring[before as usize].after = after;
        self.ring[after as usize].before = before;
    }

    fn first(&self) -> Option<PathId> {
        self.ring
            .first()?
            .after
            .checked_sub(1)
            .map(PathId::from_raw)
    }

    fn last(&self) -> Option<PathId> {
        self.ring
            .first()?
            .before
            .checked_sub(1)
            .map(PathId::from_raw)
    }
}

#[derive(Default)]
pub(super) struct DepthFirst(Queue);

impl Searcher for DepthFirst {
    fn add(&mut self, id: PathId, _: Option<PathId>, _: &dyn PathView, _: &View) {
        self.0.join(id);
    }

    fn remove(&mut self, id: PathId) {
        self.0.leave(id);
    }

    fn select(&mut self, _: &mut SmallRng) -> Option<PathId> {
        self.0.last()
    }

    fn describe(&self) -> String {
        "DFSSearcher\n".into()
    }
}

#[derive(Default)]
pub(super) struct BreadthFirst(Queue);

impl Searcher for BreadthFirst {
    fn add(&mut self, id: PathId, _: Option<PathId>, _: &dyn PathView, _: &View) {
        self.0.join(id);
    }

    fn update(&mut self, id: PathId, _: &dyn PathView, has_forked: bool, _: &View) {
        if has_forked {
            self.0.leave(id);
            self.0.join(id);
        }
    }

    fn remove(&mut self, id: PathId) {
        self.0.leave(id);
    }

    fn select(&mut self, _: &mut SmallRng) -> Option<PathId> {
        self.0.first()
    }

    fn describe(&self) -> String {
        "BFSSearcher\n".into()
    }
}

#[derive(Default)]
pub(super) struct RandomState {
    ids: Vec<PathId>,
    positions: Vec<usize>,
}

impl Searcher for RandomState {
    fn add(&mut self, id: PathId, _: Option<PathId>, _: &dyn PathView, _: &View) {
        *entry(&mut self.positions, id) = self.ids.len();
        self.ids.push(id);
    }

    fn remove(&mut self, id: PathId) {
        let position = self.positions[id.index()];
        self.ids.swap_remove(position);
        if let Some(moved) = self.ids.get(position) {
            self.positions[moved.index()] = position;
        }
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
        (!self.ids.is_empty()).then(|| self.ids[random.random_range(0..self.ids.len())])
    }

    fn describe(&self) -> String {
        "RandomSearcher\n".into()
    }
}
