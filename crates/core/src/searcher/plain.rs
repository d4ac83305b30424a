//! The searchers that need not look at a path: depth first, breadth first and uniform.

use std::collections::BTreeMap;

use rand::Rng;
use rand::rngs::SmallRng;

use super::{Searcher, Slot, View, entry};
use crate::state::State;

/// Paths in order of arrival, any of which can leave.
#[derive(Default)]
struct Line {
    by_ticket: BTreeMap<u64, Slot>,
    tickets: Vec<u64>,
    next_ticket: u64,
}

impl Line {
    fn join(&mut self, slot: Slot) {
        *entry(&mut self.tickets, slot) = self.next_ticket;
        self.by_ticket.insert(self.next_ticket, slot);
        self.next_ticket += 1;
    }

    fn leave(&mut self, slot: Slot) {
        self.by_ticket.remove(&self.tickets[slot.index()]);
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
        self.0.by_ticket.values().next_back().copied()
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
        self.0.by_ticket.values().next().copied()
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
