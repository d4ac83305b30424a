//! One worker's counts, and the copies of them that it posts.
//!
//! Invariant: counting takes no lock. Posted counts lag by a few turns, and by no more than a
//! millisecond of work when a query starts.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use klee_search::Distances;
use klee_solver::StageKind;
use klee_support::records::Work;

use super::istats::write_istats;
use super::profile::{Profile, ProfileSnapshot};
use super::stats::append_row;
use super::{Records, lock};
use crate::config::Cadence;
use crate::coverage::Counters;
use crate::event::Statistics;
use crate::path_view::RunView;
use crate::state::State;

const TURNS_PER_POST: u64 = 32;
const TIME_PER_POST: Duration = Duration::from_millis(1);
const NOT_QUERYING: u64 = 0;

pub(crate) struct Tally {
    pub(super) work: Work,
    pub(super) profile: Profile,

    snapshot: Arc<Snapshot>,
    posted_at: Instant,
    turns: u64,
    answered_profile_requests: u64,
    row: Milestones,
    istats: Milestones,
}

/// What one worker has last made known.
#[derive(Default)]
pub(super) struct Snapshot {
    pub work: Mutex<Work>,
    pub profile: Mutex<ProfileSnapshot>,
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
    pub fn new(records: &Records) -> Self {
        let (wanted, snapshot) = (&records.image.config.statistics, Arc::<Snapshot>::default());
        lock(&records.snapshots).push(Arc::clone(&snapshot));
        Self {
            work: Work::default(),
            profile: Profile::new(wanted.follows_calls()),

            snapshot,
            posted_at: records.started - TIME_PER_POST,
            turns: 0,
            answered_profile_requests: 0,
            row: Milestones::new(wanted.stats),
            istats: Milestones::new(wanted.istats),
        }
    }
}

impl Snapshot {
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

impl Tally {
    /// How many instructions may run before a record is due.
    pub fn instructions_until_record(&self, counters: &Counters) -> u64 {
        let due = self.row.next.min(self.istats.next);
        due.saturating_sub(counters.instructions).max(1)
    }

    /// Called between turns, with the worker's live paths.
    pub fn review<'a>(
        &mut self,
        records: &Records,
        counters: &Counters,
        solver: Statistics,
        live_count: usize,
        live: impl Iterator<Item = &'a State>,
    ) {
        self.turns += 1;
        self.work.live_states = live_count as u64;
        let is_row_due = self.row.pass(counters.instructions);
        let is_istats_due = self.istats.pass(counters.instructions);
        let requests = records.profile_requests.load(Relaxed);
        let is_asked = std::mem::replace(&mut self.answered_profile_requests, requests) != requests;
        if is_row_due || self.turns.is_multiple_of(TURNS_PER_POST) {
            self.post_work(counters, solver);
        }
        if is_row_due {
            append_row(records);
        }
        if is_istats_due || is_asked {
            self.post_profile(records, counters, live);
        }
        if is_istats_due {
            write_istats(records);
        }
    }

    /// Notes that the worker has run out of paths, or failed.
    pub fn set_idle(&mut self) {
        self.work.live_states = 0;
    }

    /// Makes all its counts known at once, as a checkpoint needs them.
    pub fn post_counts(&mut self, records: &Records, counters: &Counters, solver: Statistics) {
        self.post_work(counters, solver);
        self.post_profile(records, counters, std::iter::empty());
    }

    /// Says that a query starts now. It may be a long one.
    pub(super) fn start_query(
        &mut self,
        records: &Records,
        now: Instant,
        counters: &Counters,
        solver: Statistics,
    ) {
        self.post_work_if_stale(now, counters, solver);
        let since = (now - records.started).as_nanos() as u64;
        self.snapshot.querying_since.store(since.max(1), Relaxed);
    }

    pub(super) fn end_query(&mut self, now: Instant, counters: &Counters, solver: Statistics) {
        self.snapshot.querying_since.store(NOT_QUERYING, Relaxed);
        self.post_work_if_stale(now, counters, solver);
    }

    fn post_work_if_stale(&mut self, now: Instant, counters: &Counters, solver: Statistics) {
        if now >= self.posted_at + TIME_PER_POST {
            self.posted_at = now;
            self.post_work(counters, solver);
        }
    }

    fn post_work(&mut self, counters: &Counters, solver: Statistics) {
        let solver = solver();
        let cache = solver.stage(StageKind::Cache);
        let shortcuts = StageKind::ALL
            .into_iter()
            .filter(|stage| *stage != StageKind::Cache && !stage.is_core())
            .map(|stage| solver.stage(stage));
        *lock(&self.snapshot.work) = Work {
            instructions: counters.instructions,
            allocations: counters.allocations,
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
            ..self.work
        };
    }

    fn post_profile<'a>(
        &self,
        records: &Records,
        counters: &Counters,
        live: impl Iterator<Item = &'a State>,
    ) {
        let mut posted = self.profile.snapshot(counters);
        let run = RunView {
            image: &records.image,
            coverage: &records.coverage,
            counters,
        };
        let mut distances = Distances::default();
        for state in live.take_while(|_| records.istats.is_some()) {
            posted.add_waiting_path(state.pc(), || {
                distances.nearest_uncovered(&run.path(state), &run.view())
            });
        }
        *lock(&self.snapshot.profile) = posted;
    }
}
