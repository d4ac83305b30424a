//! The default searcher: follows one input to its path's end, then starts from a rare turning or
//! from a mutated input.
//!
//! Invariant: each live path is the followed one, in a bucket of every detail, among the hard
//! queries or among the seeded. All of them are selected in the end, so the search stays exhaustive.

mod buckets;
mod corpus;
mod fork_tree;
mod hard;
mod tactics;
mod trail;

use std::collections::{BTreeSet, VecDeque};

use klee_expr::Model;
use klee_solver::Effort;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use self::buckets::{BucketId, Buckets};
use self::corpus::Corpus;
use self::fork_tree::{ForkTree, Root};
use self::hard::{HardQueries, Rank};
use self::tactics::{Tactic, Tactics};
use self::trail::{DETAILS, IN_CONTEXT, Trail};
use super::{Guide, Searcher, Slot, View, entry};
use crate::state::State;

/// A fork costs about as much as this many instructions.
const FORK_WORK: u64 = 500;
/// The weight of a turning in a library, beside one in the user's code.
const LIBRARY_WORTH: f32 = 1.0 / 16.0;
const MOST_GUESSES: usize = 256;
/// A trip may do this much work, or several times that of the average one if that is more.
const LEAST_ALLOWANCE: u64 = 200_000;
/// The charge for each fork that a mutant passes on its way to a path that has been explored. It
/// is well above the cost, so that an exhaustive run loses little to mutation.
const MISS_WORK: u64 = 100;
/// The paths of seeds may do this much more work than all others. So they normally come first, but
/// a few very long seeds cannot take up the whole run.
const SEEDS_LEAD: u64 = 100_000_000;

#[derive(Default)]
pub(super) struct Guided {
    paths: Vec<Path>,
    buckets: [Buckets; DETAILS],
    hard: HardQueries,
    /// The paths that seeds follow, by the rank of their first seed.
    seeded: BTreeSet<(u32, Slot)>,
    seeded_work: u64,
    /// Whether the running path is one of those.
    is_seeded_turn: bool,
    tree: ForkTree,
    corpus: Corpus,
    trip: Trip,
    /// The trail of the running path before its turn, which its offspring extend too.
    trail: Trail,
    hint: Option<Model>,
    /// Inputs that may reach new code, the newest last.
    guesses: VecDeque<(Root, Model)>,
    /// In instructions and their equivalents, but for the hard queries.
    work: u64,
    instructions: u64,
    average_trip: u64,
    tactics: Tactics,
    /// The version of the coverage after the last turn.
    coverage: u64,
}

#[derive(Clone, Copy, Default)]
struct Path {
    trail: Trail,
    buckets: [BucketId; DETAILS],
    place: Place,
    pending: Option<Effort>,
    length: u32,
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Followed,
    Buckets,
    Hard(Effort, Rank),
    Seeded(u32),
}

/// The following of one input through its forks.
#[derive(Default)]
struct Trip {
    /// The path that has the input now, between two turns.
    next: Option<Slot>,
    origin: Option<[BucketId; DETAILS]>,
    started_at: u64,
    has_covered_new: bool,
    /// Whether it has taken a turning for the first time.
    is_novel: bool,
    /// Set until the hard query that it starts with has been tried.
    hard_try: Option<Effort>,
}

impl Guided {
    /// Files a path that has just been made, or has just run.
    fn file(&mut self, slot: Slot, mut trail: Trail, state: &State, view: &View, may_go_on: bool) {
        let keys = trail.extend(state, view.engine);
        let worth = if keys.is_in_library {
            LIBRARY_WORTH
        } else {
            1.0
        };
        *entry(&mut self.paths, slot) = Path {
            trail,
            buckets: std::array::from_fn(|at| self.buckets[at].find(keys.keys[at], worth)),
            place: Place::Followed,
            length: state.progress.instructions.try_into().unwrap_or(u32::MAX),
            pending: state.pending.as_ref().map(|_| state.guide.effort),
        };
        let is_detour = (state.guide.turning.as_ref()).is_some_and(|turning| turning.is_detour);
        if let Some(seed) = state.extras().seeds.first() {
            self.paths[slot.index()].place = Place::Seeded(seed.rank);
            self.seeded.insert((seed.rank, slot));
        } else if may_go_on && !is_detour && self.trip.next.is_none() {
            self.trip.next = Some(slot);
        } else {
            self.set_aside(slot);
        }
    }

    fn set_aside(&mut self, slot: Slot) {
        let path = &mut self.paths[slot.index()];
        path.place = match path.pending.filter(|effort| HardQueries::takes(*effort)) {
            Some(effort) => {
                let visits = self.buckets[IN_CONTEXT].visits(path.buckets[IN_CONTEXT]);
                Place::Hard(effort, self.hard.insert(slot, effort, visits))
            }
            None => {
                for (buckets, id) in self.buckets.iter_mut().zip(path.buckets) {
                    buckets.insert(id, slot, path.length);
                }
                Place::Buckets
            }
        };
    }

    fn take_out(&mut self, slot: Slot) {
        let path = &mut self.paths[slot.index()];
        match std::mem::take(&mut path.place) {
            Place::Followed => drop(self.trip.next.take_if(|next| *next == slot)),
            Place::Seeded(rank) => drop(self.seeded.remove(&(rank, slot))),
            Place::Hard(effort, rank) => self.hard.remove(effort, rank),
            Place::Buckets => {
                for (buckets, id) in self.buckets.iter_mut().zip(path.buckets) {
                    buckets.remove(id, slot);
                }
            }
        }
    }

    fn visit(&mut self, ids: [BucketId; DETAILS], amount: f32) {
        for (buckets, id) in self.buckets.iter_mut().zip(ids) {
            buckets.visit(id, amount);
        }
    }

    /// Takes in what a path did in its turn.
    fn review_turn(&mut self, slot: Slot, state: &State, view: &View) {
        if let Some(guess) = &state.guide.hint {
            if self.guesses.len() == MOST_GUESSES {
                self.guesses.pop_front();
            }
            self.guesses
                .push_back((self.tree.root_of(slot), guess.clone()));
        }
        let solver_work = u64::from(state.guide.solver_work);
        let work = view.instructions - self.instructions + FORK_WORK;
        match self.trip.hard_try.take() {
            Some(effort) => {
                self.hard.charge(effort, solver_work);
                self.work += work;
            }
            None if self.is_seeded_turn => self.seeded_work += work + solver_work,
            None => self.work += work + solver_work,
        }
        self.instructions = view.instructions;
        let coverage = view.engine.coverage.version();
        self.trip.has_covered_new |= std::mem::replace(&mut self.coverage, coverage) != coverage;
    }

    /// A costly trip counts as several visits to the turning that it started from.
    fn close_trip(&mut self) {
        let Some(origin) = self.trip.origin.take() else {
            return;
        };
        let work = self.work - self.trip.started_at;
        self.average_trip = ((self.average_trip * 63 + work) / 64).max(FORK_WORK);
        self.visit(origin, work as f32 / self.average_trip as f32);
        self.tactics.charge(work);
        if self.trip.has_covered_new {
            self.tactics.reward(self.average_trip);
        }
    }

    fn start_trip(&mut self, random: &mut SmallRng) -> Option<Slot> {
        self.close_trip();
        let slot = (self.hard.due(self.work))
            .or_else(|| self.choose(random))
            .or_else(|| self.hard.easiest())?;
        let path = &self.paths[slot.index()];
        self.trip = Trip {
            origin: Some(path.buckets),
            started_at: self.work,
            hard_try: path.pending.filter(|effort| HardQueries::takes(*effort)),
            ..Trip::default()
        };
        Some(slot)
    }

    fn choose(&mut self, random: &mut SmallRng) -> Option<Slot> {
        loop {
            let (_, slot) = match self.tactics.next() {
                Tactic::Rare(detail) => self.buckets[detail].choose(random)?.choose(random)?,
                Tactic::RareAndShort(detail) => self.buckets[detail].choose(random)?.first()?,
                Tactic::Mutation => match self.path_of_a_mutant(random) {
                    None => continue,
                    found => return found,
                },
            };
            return Some(*slot);
        }
    }

    fn path_of_a_mutant(&mut self, random: &mut SmallRng) -> Option<Slot> {
        let Some((root, mutant)) = self
            .guesses
            .pop_back()
            .or_else(|| self.corpus.mutant(random))
        else {
            self.tactics.charge(self.average_trip.max(FORK_WORK));
            return None;
        };
        let (slot, depth) = self.tree.follow(root, &mutant);
        let slot = slot.filter(|slot| !matches!(self.paths[slot.index()].place, Place::Seeded(_)));
        match slot {
            Some(_) => self.hint = Some(mutant),
            None => self.tactics.charge((depth + 8) * MISS_WORK),
        }
        slot
    }
}

impl Searcher for Guided {
    fn add(&mut self, slot: Slot, parent: Option<Slot>, state: &State, view: &View) {
        let turning = state.guide.turning.as_ref();
        match parent {
            Some(parent) => (self.tree).split(parent, slot, turning.map(|it| it.condition.clone())),
            None => self.tree.plant(slot),
        }
        let trail = parent.map_or_else(Trail::default, |_| self.trail);
        self.file(
            slot,
            trail,
            state,
            view,
            parent.is_some() && turning.is_some(),
        );
    }

    fn update(&mut self, slot: Slot, state: &State, _: bool, view: &View) {
        self.review_turn(slot, state, view);
        self.take_out(slot);
        if state.pending.is_some() {
            self.paths[slot.index()].pending = Some(state.guide.effort);
            return self.set_aside(slot);
        }
        self.file(slot, self.trail, state, view, true);
    }

    fn end(&mut self, slot: Slot, state: &State, view: &View) {
        self.review_turn(slot, state, view);
        let is_notable = self.trip.has_covered_new || self.trip.is_novel || state.is_seeded();
        if is_notable && state.pending.is_none() {
            self.corpus.dictionary = view.engine.config.search.dictionary.clone();
            self.corpus.add(state, self.tree.root_of(slot));
        }
    }

    fn prepare(&mut self, slot: Slot, guide: &mut Guide) {
        guide.hint = self.hint.take();
        self.trail = self.paths[slot.index()].trail;
    }

    fn least_promising(&self, count: usize) -> Option<Vec<Slot>> {
        let waiting = self.buckets[IN_CONTEXT].least_promising();
        Some(self.hard.all().rev().chain(waiting).take(count).collect())
    }

    fn remove(&mut self, slot: Slot) {
        self.take_out(slot);
        self.tree.remove(slot);
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<Slot> {
        let allowance = LEAST_ALLOWANCE.max(8 * self.average_trip);
        if self.work - self.trip.started_at > allowance
            && let Some(slot) = self.trip.next.take()
        {
            self.set_aside(slot);
        }
        let seeded = self.seeded.first().map(|(_, slot)| *slot);
        let slot = (seeded.filter(|_| self.seeded_work <= self.work + SEEDS_LEAD))
            .or(self.trip.next)
            .or_else(|| self.start_trip(random))
            .or(seeded)?;
        self.is_seeded_turn = Some(slot) == seeded;
        self.take_out(slot);
        let path = self.paths[slot.index()];

        self.trip.is_novel |= self.buckets[IN_CONTEXT].visits(path.buckets[IN_CONTEXT]) == 0.0;
        self.visit(path.buckets, 1.0);

        Some(slot)
    }

    fn describe(&self) -> String {
        "GuidedSearcher\n".into()
    }
}
