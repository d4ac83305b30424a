//! Keeps a worker's paths within the memory cap: moves some to disk, and brings them back.
//!
//! Invariant: a path leaves the pool only once its log is on disk.

use klee_checkpoint::{FrontierWriter, PathKind};
use klee_search::PathId;
use rand::seq::SliceRandom;

use super::Worker;
use crate::error::EngineError;
use crate::machine::NewPath;
use crate::memory_cap::{Cull, Relief};
use crate::oracle::{Saveable, for_each_saved};
use crate::run::rebuild::{Batch, Rebuilt, Stuck, rebuild};
use crate::state::State;
use crate::stop::{Early, Stop};
use crate::summary::Loss;

/// Limits on memory are looked at once in this many turns.
const TURNS_PER_REVIEW: u64 = 32;
/// How many paths are rebuilt at once, at first: their size is not known until they are back.
const FIRST_BATCH: usize = 32;
/// A batch has up to this many times the paths that the worker has had. Each batch runs the start that
/// its paths share once more, so there should be few.
const BATCH_GROWTH: usize = 7;
/// Without a live path to measure, a batch grows only up to this size, or to one that has fitted before.
const UNMEASURED_BATCH: usize = 4096;
/// About what a saved path takes on disk, beside its model.
const BYTES_PER_SAVED_PATH: u64 = 32;

impl Worker<'_> {
    pub(super) fn respect_memory_cap(&mut self) -> Result<(), EngineError> {
        self.turns += 1;
        let is_due = self.local.is_review_due() || self.turns.is_multiple_of(TURNS_PER_REVIEW);
        if is_due {
            self.local.bulk_bytes = 0;
            self.reserve_disk();
            self.respect_deadline();
        }
        let live_paths = self.live_paths();
        let Some(cap) = &mut self.local.memory_cap else {
            return Ok(());
        };
        let relief = is_due.then(|| cap.review(live_paths)).flatten();
        self.oracle.is_at_memory_cap = cap.forbids_forks(live_paths);
        match relief {
            None => Ok(()),
            Some(Relief::Kill(cull)) => self.kill(cull),
            Some(Relief::Evict { paths, otherwise }) => match (self.evict(paths), otherwise) {
                (false, Some(cull)) => self.kill(cull),
                _ => Ok(()),
            },
        }
    }

    fn reserve_disk(&self) {
        let engine = self.engine;
        let latest = self.pool.last().and_then(Option::as_deref);
        let each = BYTES_PER_SAVED_PATH + latest.map_or(0, State::input_size).min(4096) / 4;
        let paths = self.live_paths() * engine.image.config.search.workers.get();
        (engine.saver).reserve(&engine.disk_queue.store, paths as u64 * each);
    }

    /// Gives all paths in a random order, with those that have covered new code last.
    fn by_chance(&mut self) -> Vec<PathId> {
        let mut ids: Vec<_> = self.live_ids().collect();
        ids.shuffle(&mut self.oracle.random);
        ids.sort_by_cached_key(|id| self.state(*id).search.has_covered_new);
        ids
    }

    fn kill(&mut self, cull: Cull) -> Result<(), EngineError> {
        let mut ids = self.by_chance();
        ids.truncate(cull.paths);
        self.engine.records.console.warning(format_args!(
            "killing {} states (over memory cap: {}MB)",
            ids.len(),
            cull.used_megabytes
        ));
        for id in ids {
            let state = self.withdraw(id);
            self.conclude(state, Stop::Early(Early::Memory))?;
        }
        Ok(())
    }

    /// Whether any path could be moved.
    fn evict(&mut self, count: usize) -> bool {
        let (engine, mut ids) = (
            self.engine,
            self.searcher.least_promising(count).unwrap_or_default(),
        );
        // A path on disk gets no test at a halt, so those that covered new code leave last.
        ids.retain(|id| {
            let state = self.state(*id);
            state.can_leave_memory() && !state.search.has_covered_new
        });
        if ids.len() < count.div_ceil(2) {
            ids = self.by_chance();
            ids.retain(|id| self.state(*id).can_leave_memory());
        }
        ids.truncate(count);
        if ids.is_empty() {
            return false;
        }
        let states: Vec<_> = ids.iter().map(|id| self.state(*id)).collect();
        let mut writer = FrontierWriter::new(&engine.disk_queue.store);
        let written = for_each_saved(&states, PathKind::Live, |path, shared| {
            writer.push(path, shared)
        });
        match written.and_then(|()| writer.finish()) {
            Ok(segments) => {
                let news = "at the memory cap, so paths wait on disk until there is room";
                engine.records.console.warning_once(news, news);
                ids.into_iter().for_each(|id| drop(self.withdraw(id)));
                engine.disk_queue.put(&segments);
            }
            Err(failure) => engine.saver.fail(engine.parts(), failure),
        }
        true
    }

    /// Rebuilds a batch of the paths on disk if there is room for it. Says whether it tried.
    pub(super) fn restock(&mut self) -> Result<bool, EngineError> {
        let (engine, live) = (self.engine, self.live_paths());
        let is_due = live == 0 || self.turns.is_multiple_of(TURNS_PER_REVIEW);
        if !is_due || engine.disk_queue.waiting_paths() == 0 {
            return Ok(false);
        }
        let room =
            (self.local.memory_cap.as_ref()).map_or(usize::MAX, |cap| cap.room_for_paths(live));
        let mut tried = (BATCH_GROWTH * self.most_paths).max(FIRST_BATCH);
        if live == 0 {
            tried = tried.min(UNMEASURED_BATCH.max(self.most_paths));
        }
        let loan = engine.disk_queue.lend(room.min(tried) as u64);
        if loan.is_empty() {
            return Ok(false);
        }
        let batch = Batch::read(&engine.disk_queue.store, &loan)?;
        let repeats = batch.has_repeated_paths;
        let rebuilt = rebuild(engine, &mut self.oracle, engine.disk_queue.root(), batch);
        let rebuilt = rebuilt.filter(|rebuilt| self.set_aside(rebuilt));
        if rebuilt.is_none() {
            engine.disk_queue.put(&loan);
        }
        loan.into_iter()
            .for_each(|lent| engine.disk_queue.settle(lent));
        let Some(Rebuilt { paths, .. }) = rebuilt else {
            return Ok(true);
        };
        if repeats {
            let news = "paths that merged or held memory of a native library are explored again \
                        from where that began, so some tests may repeat";
            engine.records.console.warning_once(news, news);
        }
        for NewPath { state, stop } in paths {
            match stop {
                Some(stop) => self.conclude(state, stop)?,
                None => self.admit(state, None),
            }
        }
        self.most_paths = self.most_paths.max(self.live_paths());
        Ok(true)
    }

    /// Reports paths that did not replay, and keeps them. Fails if the disk has no room.
    fn set_aside(&self, rebuilt: &Rebuilt) -> bool {
        let engine = self.engine;
        let segments = match rebuilt.write_stuck(&engine.disk_queue.store) {
            Ok(segments) => segments,
            Err(failure) => {
                engine.saver.fail(engine.parts(), failure);
                return false;
            }
        };
        let report = |Stuck { paths, at, reason }: &Stuck| {
            let what = format!("saved path no longer replays: {reason}");
            let warning = format!("{what} ({})", engine.image.position(*at));
            engine.records.console.warning_once(&warning, &warning);
            (Loss::LeftOut(what), *at, *paths)
        };
        engine
            .disk_queue
            .set_aside(segments, rebuilt.stuck.iter().map(report).collect());
        true
    }
}
