//! One worker's counts, and the copies of them that it posts.
//!
//! Invariant: counting takes no lock. Posted counts lag by a few turns, and by no more than a
//! millisecond of work when a query starts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use klee_ir::{FunctionId, Pc};
use klee_solver::StageKind;
use klee_support::records::Work;

use super::profile::{PostedProfile, Profile};
use super::{Records, append_row, lock, times_instructions, write_istats};
use crate::config::Cadence;
use crate::engine::Engine;
use crate::executor::Workbench;
use crate::searcher::{Distances, View};
use crate::state::State;

const TURNS_PER_POST: u64 = 32;
const TIME_PER_POST: Duration = Duration::from_millis(1);
const NOT_QUERYING: u64 = 0;

pub(crate) struct Tally {
    pub(super) work: Work,
    pub(super) profile: Profile,
    pub times_instructions: bool,
    post: Arc<Post>,
    posted_at: Instant,
    turns: u64,
    answered_profile_requests: u64,
    row: Milestones,
    istats: Milestones,
}

/// What one worker has last made known.
#[derive(Default)]
pub(super) struct Post {
    pub work: Mutex<Work>,
    pub profile: Mutex<PostedProfile>,
    /// When the running query began, in nanoseconds of the run.
    querying_since: AtomicU64,
}

/// The instruction counts at which a record is due.
struct Milestones {
    next: u64,
    distance: u64,
}

impl Milestones {
    fn new(cadence: Option<Cadence>) -> Self {
        let distance = match cadence {
            Some(Cadence::Instructions(distance)) => distance.max(1),
            _ => u64::MAX,
        };
        Self {
            next: distance,
            distance,
        }
    }

    fn pass(&mut self, instructions: u64) -> bool {
        let is_due = instructions >= self.next;
        if is_due {
            self.next = (instructions / self.distance + 1).saturating_mul(self.distance);
        }
        is_due
    }
}

impl Tally {
    pub fn new(engine: &Engine) -> Self {
        let (wanted, post) = (&engine.config.statistics, Arc::<Post>::default());
        lock(&engine.records.posts).push(Arc::clone(&post));
        Self {
            work: Work::default(),
            profile: Profile::new(wanted.istats.is_some() && wanted.call_paths),
            times_instructions: times_instructions(&engine.config),
            post,
            posted_at: engine.records.started - TIME_PER_POST,
            turns: 0,
            answered_profile_requests: 0,
            row: Milestones::new(wanted.stats),
            istats: Milestones::new(wanted.istats),
        }
    }

    pub fn count_indirect_call(&mut self, pair: (Pc, FunctionId)) {
        self.profile.count_indirect_call(pair);
    }

    pub fn count_allocation(&mut self) {
        self.work.allocations += 1;
    }

    pub fn count_external_call(&mut self) {
        self.work.external_calls += 1;
    }

    pub fn count_inhibited_fork(&mut self) {
        self.work.inhibited_forks += 1;
    }
}

impl Post {
    /// Includes the query that is running at `now`.
    pub fn work(&self, now: Duration) -> Work {
        let mut work = lock(&self.work).clone();
        let since = self.querying_since.load(Relaxed);
        if since != NOT_QUERYING {
            work.solver_time += now.saturating_sub(Duration::from_nanos(since));
        }
        work
    }
}

impl Workbench {
    /// How many instructions may run before a record is due.
    pub fn instructions_until_record(&self) -> u64 {
        let due = self.tally.row.next.min(self.tally.istats.next);
        due.saturating_sub(self.instructions).max(1)
    }

    /// Called between turns, with the worker's live paths.
    pub fn review_records<'a>(
        &mut self,
        engine: &Engine,
        live_count: usize,
        live: impl Iterator<Item = &'a State>,
    ) {
        let tally = &mut self.tally;
        tally.turns += 1;
        tally.work.live_states = live_count as u64;
        let is_row_due = tally.row.pass(self.instructions);
        let is_istats_due = tally.istats.pass(self.instructions);
        let requests = engine.records.profile_requests.load(Relaxed);
        let is_asked =
            std::mem::replace(&mut tally.answered_profile_requests, requests) != requests;
        if is_row_due || tally.turns.is_multiple_of(TURNS_PER_POST) {
            self.post_work();
        }
        if is_row_due {
            append_row(engine);
        }
        if is_istats_due || is_asked {
            self.post_profile(engine, live);
        }
        if is_istats_due {
            write_istats(engine);
        }
    }

    /// Called when the worker has run out of paths, or failed.
    pub fn post_records(&mut self, engine: &Engine) {
        self.tally.work.live_states = 0;
        self.post_counts(engine);
    }

    /// Makes all its counts known at once, as a checkpoint needs them.
    pub fn post_counts(&mut self, engine: &Engine) {
        self.post_work();
        self.post_profile(engine, std::iter::empty());
    }

    /// Says that a query starts now. It may be a long one.
    pub fn start_query(&mut self, records: &Records) -> Instant {
        let now = Instant::now();
        self.post_work_if_stale(now);
        let since = (now - records.started).as_nanos() as u64;
        self.tally.post.querying_since.store(since.max(1), Relaxed);
        now
    }

    pub(super) fn end_query(&mut self, started: Instant) -> Duration {
        let now = Instant::now();
        self.tally.post.querying_since.store(NOT_QUERYING, Relaxed);
        self.post_work_if_stale(now);
        now - started
    }

    fn post_work_if_stale(&mut self, now: Instant) {
        if now >= self.tally.posted_at + TIME_PER_POST {
            self.tally.posted_at = now;
            self.post_work();
        }
    }

    fn post_work(&mut self) {
        let solver = self.solver.statistics();
        let cache = solver.stage(StageKind::Cache);
        let shortcuts = StageKind::ALL
            .into_iter()
            .filter(|stage| {
                !matches!(
                    stage,
                    StageKind::Cache | StageKind::Sat | StageKind::Backend
                )
            })
            .map(|stage| solver.stage(stage));
        *lock(&self.tally.post.work) = Work {
            instructions: self.instructions,
            queries: solver.queries,
            core_queries: solver.core_queries,
            core_constructs: solver.core_constructs,
            core_sat: solver.core_sat,
            core_unsat: solver.core_unsat,
            cache_hits: cache.hits,
            cache_misses: cache.misses,
            shortcut_hits: shortcuts.clone().map(|stage| stage.hits).sum(),
            solver_time: solver.time,
            core_time: solver.core_time,
            shortcut_time: shortcuts.map(|stage| stage.time).sum(),
            ..self.tally.work
        };
    }

    fn post_profile<'a>(&self, engine: &Engine, live: impl Iterator<Item = &'a State>) {
        let mut posted = self.tally.profile.snapshot(&self.edges);
        let view = View {
            engine,
            edges: &self.edges,
            instructions: self.instructions,
        };
        let mut distances = Distances::default();
        for state in live.take_while(|_| engine.records.istats.is_some()) {
            posted.add_waiting_path(state.pc(), || distances.nearest_uncovered(state, &view));
        }
        *lock(&self.tally.post.profile) = posted;
    }
}
