//! Searchers that wrap others and decide whose turn it is, and for how long.

use std::time::{Duration, Instant};

use klee_expr::Model;
use rand::rngs::SmallRng;

use super::plain::BreadthFirst;
use super::{Batching, PathId, PathView, Searcher, View, entry};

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
    fn add(&mut self, id: PathId, parent: Option<PathId>, path: &dyn PathView, view: &View) {
        self.searchers
            .iter_mut()
            .for_each(|searcher| searcher.add(id, parent, path, view));
    }

    fn update(&mut self, id: PathId, path: &dyn PathView, has_forked: bool, view: &View) {
        self.searchers
            .iter_mut()
            .for_each(|searcher| searcher.update(id, path, has_forked, view));
    }

    fn end(&mut self, id: PathId, path: &dyn PathView, view: &View) {
        (self.searchers.iter_mut()).for_each(|searcher| searcher.end(id, path, view));
    }

    fn prepare(&mut self, id: PathId, hint: &mut Option<Model>) {
        (self.searchers.iter_mut()).for_each(|searcher| searcher.prepare(id, hint));
    }

    fn remove(&mut self, id: PathId) {
        self.searchers
            .iter_mut()
            .for_each(|searcher| searcher.remove(id));
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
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
pub(super) struct Batched {
    inner: Box<dyn Searcher>,
    limits: Batching,
    batch: Option<Batch>,
    instructions: u64,
}

struct Batch {
    id: PathId,
    started: Instant,
    first_instruction: u64,
}

impl Batched {
    pub fn new(inner: Box<dyn Searcher>, limits: Batching) -> Self {
        Self {
            inner,
            limits,
            batch: None,
            instructions: 0,
        }
    }
}

impl Searcher for Batched {
    fn add(&mut self, id: PathId, parent: Option<PathId>, path: &dyn PathView, view: &View) {
        self.inner.add(id, parent, path, view);
    }

    fn update(&mut self, id: PathId, path: &dyn PathView, has_forked: bool, view: &View) {
        self.instructions = view.instructions;
        self.inner.update(id, path, has_forked, view);
    }

    fn end(&mut self, id: PathId, path: &dyn PathView, view: &View) {
        self.inner.end(id, path, view);
    }

    fn prepare(&mut self, id: PathId, hint: &mut Option<Model>) {
        self.inner.prepare(id, hint);
    }

    fn least_promising(&self, count: usize) -> Option<Vec<PathId>> {
        self.inner.least_promising(count)
    }

    fn remove(&mut self, id: PathId) {
        self.batch.take_if(|batch| batch.id == id);
        self.inner.remove(id);
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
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
                id: self.inner.select(random)?,
                started: Instant::now(),
                first_instruction: self.instructions,
            });
        }
        self.batch.as_ref().map(|batch| batch.id)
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
    fn add(&mut self, id: PathId, parent: Option<PathId>, path: &dyn PathView, view: &View) {
        *entry(&mut self.is_parked, id) = false;
        self.active.add(
            id,
            parent.filter(|parent| !self.is_parked[parent.index()]),
            path,
            view,
        );
    }

    fn update(&mut self, id: PathId, path: &dyn PathView, has_forked: bool, view: &View) {
        let is_slow = self.turn_started.elapsed() > self.allowance;
        if !is_slow && !self.is_parked[id.index()] {
            return self.active.update(id, path, has_forked, view);
        }
        self.remove(id);
        self.is_parked[id.index()] = is_slow;
        if is_slow {
            self.parked.add(id, None, path, view)
        } else {
            self.active.add(id, None, path, view)
        }
    }

    fn end(&mut self, id: PathId, path: &dyn PathView, view: &View) {
        if !self.is_parked[id.index()] {
            self.active.end(id, path, view);
        }
    }

    fn prepare(&mut self, id: PathId, hint: &mut Option<Model>) {
        if !self.is_parked[id.index()] {
            self.active.prepare(id, hint);
        }
    }

    fn remove(&mut self, id: PathId) {
        if std::mem::take(&mut self.is_parked[id.index()]) {
            self.parked.remove(id)
        } else {
            self.active.remove(id)
        }
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
        self.turn_started = Instant::now();
        if self.returning == 0 {
            if let Some(id) = self.active.select(random) {
                return Some(id);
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
