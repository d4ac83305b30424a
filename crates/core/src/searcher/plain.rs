//! The searchers that need not look at a path: depth first, breadth first and uniform.

use rand::Rng;
use rand::rngs::SmallRng;

use super::{Searcher, Slot, View, entry};
use crate::state::State;

/// Paths in order of arrival, any of which can leave.
#[derive(Default)]
struct Line {
    /// A ring, in which entry 0 lies between the last path and the first, and a slot's is one up.
    ring: Vec<Neighbours>,
}

#[derive(Clone, Copy, Default)]
struct Neighbours {
    before: u32,
    after: u32,
}

impl Line {
    fn join(&mut self, slot: Slot) {
        let (own, before) = (slot + 1, entry(&mut self.ring, Slot::new(0)).before);
        *entry(&mut self.ring, own) = Neighbours { before, after: 0 };
        self.ring[before as usize].after = own.raw();
        self.ring[0].before = own.raw();
    }

    fn leave(&mut self, slot: Slot) {
        let Neighbours { before, after } = self.ring[slot.index() + 1];
        self.ring[before as usize].after = after;
        self.ring[after as usize].before = before;
    }

    fn first(&self) -> Option<Slot> {
        self.ring.first()?.after.checked_sub(1).map(Slot::from_raw)
    }

    fn last(&self) -> Option<Slot> {
        self.ring.first()?.before.checked_sub(1).map(Slot::from_raw)
    }
}

#[derive(Default)]
pub(super) struct DepthFirst(Line);

impl Searcher for DepthFirst {
    fn add(&mut self, slot: Slot, _: Option<Slot>, _: &State, _: &View) {
        self.0.join(slot);
    }

    fn remove(&mut self, slot: Slot) {
        self.0.leave(slot);
    }

    fn select(&mut self, _: &mut SmallRng) -> Option<Slot> {
        self.0.last()
    }

    fn describe(&self) -> String {
        "DFSSearcher\n".into()
    }
}

#[derive(Default)]
pub(super) struct BreadthFirst(Line);

impl Searcher for BreadthFirst {
    fn add(&mut self, slot: Slot, _: Option<Slot>, _: &State, _: &View) {
        self.0.join(slot);
    }

    fn update(&mut self, slot: Slot, _: &State, has_forked: bool, _: &View) {
        if has_forked {
            self.0.leave(slot);
            self.0.join(slot);
        }
    }

    fn remove(&mut self, slot: Slot) {
        self.0.leave(slot);
    }

    fn select(&mut self, _: &mut SmallRng) -> Option<Slot> {
        self.0.first()
    }

    fn describe(&self) -> String {
        "BFSSearcher\n".into()
    }
}

#[derive(Default)]
pub(super) struct RandomState {
    slots: Vec<Slot>,
    positions: Vec<usize>,
}

impl Searcher for RandomState {
    fn add(&mut self, slot: Slot, _: Option<Slot>, _: &State, _: &View) {
        *entry(&mut self.positions, slot) = self.slots.len();
        self.slots.push(slot);
    }

    fn remove(&mut self, slot: Slot) {
        let position = self.positions[slot.index()];
        self.slots.swap_remove(position);
        if let Some(moved) = self.slots.get(position) {
            self.positions[moved.index()] = position;
        }
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<Slot> {
        (!self.slots.is_empty()).then(|| self.slots[random.random_range(0..self.slots.len())])
    }

    fn describe(&self) -> String {
        "RandomSearcher\n".into()
    }
}
