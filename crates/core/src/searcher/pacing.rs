//! Searchers that wrap others and decide whose turn it is, and for how long.

use std::time::{Duration, Instant};

use rand::rngs::SmallRng;

use super::plain::BreadthFirst;
use super::{Guide, Searcher, Slot, View, entry};
use crate::config;
use crate::state::State;

pub(super) struct Interleaved {
    searchers: Vec<Box<dyn Searcher>>,
    turn: usize,
}

impl Interleaved {
    pub fn new(searchers: Vec<Box<dyn Searcher>>) -> Self {
        Self { searchers, turn: 0 }
    }
}

impl Searcher for Interleaved {
    fn add(&mut self, slot: Slot, parent: Option<Slot>, state: &State, view: &View) {
        self.searchers
            .iter_mut()
            .for_each(|searcher| searcher.add(slot, parent, state, view));
    }

    fn update(&mut self, slot: Slot, state: &State, has_forked: bool, view: &View) {
        self.searchers
            .iter_mut()
            .for_each(|searcher| searcher.update(slot, state, has_forked, view));
    }

    fn end(&mut self, slot: Slot, state: &State, view: &View) {
        (self.searchers.iter_mut()).for_each(|searcher| searcher.end(slot, state, view));
    }

    fn prepare(&mut self, slot: Slot, guide: &mut Guide) {
        (self.searchers.iter_mut()).for_each(|searcher| searcher.prepare(slot, guide));
    }

    fn remove(&mut self, slot: Slot) {
        self.searchers
            .iter_mut()
            .for_each(|searcher| searcher.remove(slot));
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<Slot> {
        self.turn = (self.turn + 1) % self.searchers.len();
        self.searchers[self.turn].select(random)
    }

    fn describe(&self) -> String {
        let inner: String = self
            .searchers
            .iter()
            .map(|searcher| searcher.describe())
            .collect();
        format!(
            "<InterleavedSearcher> containing {} searchers:\n{inner}</InterleavedSearcher>\n",
            self.searchers.len()
        )
    }
}

/// Stays with a path, through its forks, for a number of instructions or a time.
pub(super) struct Batching {
    inner: Box<dyn Searcher>,
    limits: config::Batching,
    batch: Option<Batch>,
    instructions: u64,
}

struct Batch {
    slot: Slot,
    started: Instant,
    first_instruction: u64,
}

impl Batching {
    pub fn new(inner: Box<dyn Searcher>, limits: config::Batching) -> Self {
        Self {
            inner,
            limits,
            batch: None,
            instructions: 0,
        }
    }
}

impl Searcher for Batching {
    fn add(&mut self, slot: Slot, parent: Option<Slot>, state: &State, view: &View) {
        self.inner.add(slot, parent, state, view);
    }

    fn update(&mut self, slot: Slot, state: &State, has_forked: bool, view: &View) {
        self.instructions = view.instructions;
        self.inner.update(slot, state, has_forked, view);
    }

    fn end(&mut self, slot: Slot, state: &State, view: &View) {
        self.inner.end(slot, state, view);
    }

    fn prepare(&mut self, slot: Slot, guide: &mut Guide) {
        self.inner.prepare(slot, guide);
    }

    fn least_promising(&self, count: usize) -> Option<Vec<Slot>> {
        self.inner.least_promising(count)
    }

    fn remove(&mut self, slot: Slot) {
        self.batch.take_if(|batch| batch.slot == slot);
        self.inner.remove(slot);
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<Slot> {
        self.batch.take_if(|batch| {
            self.limits
                .instructions
                .is_some_and(|limit| self.instructions - batch.first_instruction >= limit)
                || self
                    .limits
                    .time
                    .is_some_and(|limit| batch.started.elapsed() >= limit)
        });
        if self.batch.is_none() {
            self.batch = Some(Batch {
                slot: self.inner.select(random)?,
                started: Instant::now(),
                first_instruction: self.instructions,
            });
        }
        self.batch.as_ref().map(|batch| batch.slot)
    }

    fn describe(&self) -> String {
        let (seconds, instructions) = (
            self.limits.time.unwrap_or_default().as_secs_f64(),
            self.limits.instructions.unwrap_or(0),
        );
        format!(
            "<BatchingSearcher> timeBudget: {seconds}s, instructionBudget: {instructions}, baseSearcher:\n{}</BatchingSearcher>\n",
            self.inner.describe()
        )
    }
}

/// Parks a path whose turn took too long until all others have ended or are parked too; then the
/// allowance doubles.
pub(super) struct IterativeDeepening {
    active: Box<dyn Searcher>,
    /// The paths that wait, and those that have come back but not yet run.
    parked: BreadthFirst,
    is_parked: Vec<bool>,
    returning: usize,
    allowance: Duration,
    turn_started: Instant,
}

impl IterativeDeepening {
    pub fn new(active: Box<dyn Searcher>) -> Self {
        Self {
            active,
            parked: BreadthFirst::default(),
            is_parked: Vec::new(),
            returning: 0,
            allowance: Duration::from_secs(1),
            turn_started: Instant::now(),
        }
    }
}

impl Searcher for IterativeDeepening {
    fn add(&mut self, slot: Slot, parent: Option<Slot>, state: &State, view: &View) {
        *entry(&mut self.is_parked, slot) = false;
        self.active.add(
            slot,
            parent.filter(|parent| !self.is_parked[parent.index()]),
            state,
            view,
        );
    }

    fn update(&mut self, slot: Slot, state: &State, has_forked: bool, view: &View) {
        let is_slow = self.turn_started.elapsed() > self.allowance;
        if !is_slow && !self.is_parked[slot.index()] {
            return self.active.update(slot, state, has_forked, view);
        }
        self.remove(slot);
        self.is_parked[slot.index()] = is_slow;
        if is_slow {
            self.parked.add(slot, None, state, view)
        } else {
            self.active.add(slot, None, state, view)
        }
    }

    fn end(&mut self, slot: Slot, state: &State, view: &View) {
        if !self.is_parked[slot.index()] {
            self.active.end(slot, state, view);
        }
    }

    fn prepare(&mut self, slot: Slot, guide: &mut Guide) {
        if !self.is_parked[slot.index()] {
            self.active.prepare(slot, guide);
        }
    }

    fn remove(&mut self, slot: Slot) {
        if std::mem::take(&mut self.is_parked[slot.index()]) {
            self.parked.remove(slot)
        } else {
            self.active.remove(slot)
        }
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<Slot> {
        self.turn_started = Instant::now();
        if self.returning == 0 {
            if let Some(slot) = self.active.select(random) {
                return Some(slot);
            }
            self.allowance = self.allowance.saturating_mul(2);
            self.returning = self
                .is_parked
                .iter()
                .filter(|is_parked| **is_parked)
                .count();
        }
        self.returning = self.returning.saturating_sub(1);
        self.parked
            .select(random)
            .or_else(|| self.active.select(random))
    }

    fn describe(&self) -> String {
        "IterativeDeepeningTimeSearcher\n".into()
    }
}
