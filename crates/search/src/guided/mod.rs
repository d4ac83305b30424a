//! The default searcher: follows one input to its path's end, then starts from a rare branch or
//! from a mutated input.
//!
//! Invariant: each live path is the followed one, in a bucket of every grouping, on the stack of a
//! descent that goes depth first, among the hard queries or among the seeded. All of them are selected in the end, so the search stays exhaustive.

mod aim;
mod buckets;
mod corpus;
mod depth_first;
mod fork_tree;
mod hard;
mod history;
mod tactics;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use klee_expr::Model;
use klee_ir::Inst;
use klee_solver::Effort;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use self::aim::{Aim, Start};
use self::buckets::{BucketId, Buckets};
use self::corpus::Corpus;
use self::depth_first::DepthFirstShare;
use self::fork_tree::{ForkTree, Root};
use self::hard::{HardQueries, Rank};
use self::history::{ForkHistory, GROUPINGS, IN_CONTEXT};
use self::tactics::{Tactic, Tactics};
use super::{Distances, PathId, PathView, Searcher, View, entry};

/// A fork costs about as much as this many instructions.
const FORK_WORK: u64 = 500;
/// The weight of a branch in a library, beside one in the user's code.
const LIBRARY_WORTH: f32 = 1.0 / 16.0;
/// In an aimed run, a branch this many instructions from the aim has about twice the weight of one that
/// does not lead there. Nearer than the second number, the weight hardly grows any more.
const AIM_REACH: f32 = 1024.0;
const AIM_NEARNESS: f32 = 32.0;
const MOST_GUESSES: usize = 256;
/// A descent may do this much work, or several times that of the average one if that is more.
const LEAST_ALLOWANCE: u64 = 200_000;
/// The charge for each fork that a mutant passes on its way to a path that has been explored. It
/// is well above the cost, so that an exhaustive run loses little to mutation.
const MISS_WORK: u64 = 100;
/// The paths of seeds may do this much more work than all others. So they normally come first, but
/// a few very long seeds cannot take up the whole run.
const SEEDS_LEAD: u64 = 10_000_000;

#[derive(Default)]
pub(super) struct Guided {
    paths: Vec<PathEntry>,
    buckets: [Buckets; GROUPINGS],
    hard: HardQueries,
    /// The paths that seeds follow, by the rank of their first seed.
    seeded: BTreeSet<(u32, PathId)>,
    seeded_work: u64,
    /// Whether a seed follows the running path.
    is_seeded_turn: bool,
    tree: ForkTree,
    corpus: Corpus,
    descent: Descent,
    /// The history of the running path before its turn, which the paths that it forks off extend too.
    history: ForkHistory,
    hint: Option<Model>,
    /// Inputs that may reach new code, the newest last.
    guesses: VecDeque<(Root, Model)>,
    /// The work done on all paths but for the hard queries, in instructions and their equivalents.
    work: u64,
    instructions: u64,
    average_descent: u64,
    tactics: Tactics,
    depth_first: DepthFirstShare,
    /// The paths that a descent which goes depth first has yet to finish, the newest last.
    stack: Vec<PathId>,
    distances: Distances,
    aim: Aim,
    /// The version of the coverage after the last turn.
    coverage: u64,
}

#[derive(Clone, Copy, Default)]
struct PathEntry {
    history: ForkHistory,
    /// Until it [is grouped](Self::is_grouped), these are the buckets' keys.
    buckets: [BucketId; GROUPINGS],
    /// Most paths that go depth first end before they need their buckets.
    is_grouped: bool,
    is_in_library: bool,
    /// Its bucket among the paths that are about to enter new code on the way to the aim.
    approach: Option<BucketId>,
    place: Place,
    pending: Option<Effort>,
    /// Whether it waits for a side of a branch that no input has taken.
    awaits_new_edge: bool,
    length: u32,
}

impl PathEntry {
    fn worth(&self) -> f32 {
        match self.is_in_library {
            true => LIBRARY_WORTH,
            false => 1.0,
        }
    }
}

#[derive(Clone, Copy, Default)]
enum Place {
    #[default]
    Followed,
    Buckets,
    Stack,
    Hard(Effort, Rank),
    Seeded(u32),
}

/// One descent follows one input down the fork tree, from a waiting path to its end.
#[derive(Default)]
struct Descent {
    /// The path that has the input now, between two turns.
    next: Option<PathId>,
    origin: Option<[BucketId; GROUPINGS]>,
    started_at: u64,
    has_covered_new: bool,
    /// Whether it was started for the aim, and not by a tactic.
    is_aimed: bool,
    /// Whether it also finishes the paths that it forks off.
    is_depth_first: bool,
    /// Whether it has taken a branch for the first time.
    is_novel: bool,
    /// Set until the hard query that it starts with has been tried.
    hard_try: Option<Effort>,
}

impl Guided {
    pub fn new(dictionary: Arc<[Vec<u8>]>, tests_each_path: bool) -> Self {
        Self {
            depth_first: DepthFirstShare::new(tests_each_path),
            corpus: Corpus::new(dictionary),
            ..Self::default()
        }
    }

    /// Files a path that has just been made, or has just run.
    fn file(
        &mut self,
        path_id: PathId,
        mut history: ForkHistory,
        path: &dyn PathView,
        view: &View,
        may_go_on: bool,
    ) {
        let keys = history.extend(path, view.program);
        *entry(&mut self.paths, path_id) = PathEntry {
            history,
            buckets: keys.keys.map(Buckets::reduce),
            is_grouped: false,
            is_in_library: keys.is_in_library,
            approach: None,
            place: Place::Followed,
            length: path.progress().instructions.try_into().unwrap_or(u32::MAX),
            pending: path.pending_effort(),
            awaits_new_edge: awaits_new_edge(path, view),
        };
        if view.coverage.has_aim() {
            self.depth_first = DepthFirstShare::new(false);
            let (buckets, worth) = (self.group(path_id), self.paths[path_id.index()].worth());
            let distance = self.distances.nearest_uncovered(path, view);
            let pull = distance.map_or(1.0, |steps| {
                1.0 + (AIM_REACH / (AIM_NEARNESS + steps as f32)).powi(2)
            });
            for (group, id) in self.buckets.iter_mut().zip(buckets) {
                group.set_worth(id, worth * pull);
            }
            self.paths[path_id.index()].approach =
                self.aim.bucket_of(path, view, &mut self.distances);
        }
        let is_flipped = path.last_fork().is_some_and(|branch| branch.is_flipped);
        if let Some(rank) = path.seed_rank() {
            self.paths[path_id.index()].place = Place::Seeded(rank);
            self.seeded.insert((rank, path_id));
        } else if may_go_on && !is_flipped && self.descent.next.is_none() {
            self.descent.next = Some(path_id);
        } else {
            self.set_aside(path_id);
        }
    }

    /// Gives the path's buckets.
    fn group(&mut self, path_id: PathId) -> [BucketId; GROUPINGS] {
        let known = &mut self.paths[path_id.index()];
        if !std::mem::replace(&mut known.is_grouped, true) {
            let worth = known.worth();
            for (key, buckets) in known.buckets.iter_mut().zip(&mut self.buckets) {
                *key = buckets.find((*key).into(), worth);
            }
        }
        known.buckets
    }

    fn set_aside(&mut self, path_id: PathId) {
        let known = &mut self.paths[path_id.index()];
        let hard_effort = known.pending.filter(|effort| HardQueries::takes(*effort));
        if self.descent.is_depth_first && hard_effort.is_none() {
            known.place = Place::Stack;
            return self.stack.push(path_id);
        }
        self.group(path_id);
        let known = &mut self.paths[path_id.index()];
        known.place = match hard_effort {
            Some(effort) => {
                let visits = self.buckets[IN_CONTEXT].visits(known.buckets[IN_CONTEXT]);
                let rank = self
                    .hard
                    .insert(path_id, effort, known.awaits_new_edge, visits);
                Place::Hard(effort, rank)
            }
            None => {
                for (buckets, id) in self.buckets.iter_mut().zip(known.buckets) {
                    buckets.insert(id, path_id, known.length);
                }
                if let Some(id) = known.approach {
                    self.aim.waiting.insert(id, path_id, known.length);
                }
                Place::Buckets
            }
        };
    }

    fn take_out(&mut self, path_id: PathId) {
        let known = &mut self.paths[path_id.index()];
        match std::mem::take(&mut known.place) {
            Place::Followed => drop(self.descent.next.take_if(|next| *next == path_id)),
            Place::Seeded(rank) => drop(self.seeded.remove(&(rank, path_id))),
            Place::Stack => {
                let position = self.stack.iter().rposition(|it| *it == path_id);
                self.stack
                    .remove(position.expect("the path is on the stack"));
            }
            Place::Hard(effort, rank) => self.hard.remove(effort, rank),
            Place::Buckets => {
                for (buckets, id) in self.buckets.iter_mut().zip(known.buckets) {
                    buckets.remove(id, path_id);
                }
                if let Some(id) = known.approach {
                    self.aim.waiting.remove(id, path_id);
                }
            }
        }
    }

    fn visit(&mut self, ids: [BucketId; GROUPINGS], amount: f32) {
        for (buckets, id) in self.buckets.iter_mut().zip(ids) {
            buckets.visit(id, amount);
        }
    }

    /// Takes in what a path did in its turn.
    fn review_turn(&mut self, path: &dyn PathView, view: &View) {
        let solver_work = u64::from(path.progress().solver_work);
        let work = view.instructions - self.instructions + FORK_WORK;
        match self.descent.hard_try.take() {
            Some(effort) => {
                self.hard.charge(effort, solver_work);
                self.work += work;
            }
            None if self.is_seeded_turn => self.seeded_work += work + solver_work,
            None => self.work += work + solver_work,
        }
        self.instructions = view.instructions;
        let coverage = view.coverage.version();
        if std::mem::replace(&mut self.coverage, coverage) != coverage {
            self.stop_depth_first();
            self.depth_first.note_new_coverage(self.work);
            self.descent.has_covered_new = true;
        }
    }

    /// Lets the descent go on as a usual one, and the paths on its stack wait like others.
    fn stop_depth_first(&mut self) {
        if std::mem::take(&mut self.descent.is_depth_first) {
            let started_at = std::mem::replace(&mut self.descent.started_at, self.work);
            self.depth_first.charge(self.work - started_at);
            while let Some(path_id) = self.stack.pop() {
                self.set_aside(path_id);
            }
        }
    }

    /// A costly descent counts as several visits to the branch that it started from.
    fn close_descent(&mut self) {
        let Some(origin) = self.descent.origin.take() else {
            return;
        };
        let work = self.work - self.descent.started_at;
        self.average_descent = ((self.average_descent * 63 + work) / 64).max(FORK_WORK);
        self.visit(origin, work as f32 / self.average_descent as f32);
        if self.descent.is_aimed {
            return self.aim.charge(work);
        }
        self.tactics.charge(work);
        if self.descent.has_covered_new {
            self.tactics.reward(self.average_descent);
        }
    }

    fn start_descent(&mut self, random: &mut SmallRng) -> Option<PathId> {
        self.stop_depth_first();
        self.close_descent();
        let hard = self.hard.due(self.work);
        let aimed = hard
            .is_none()
            .then(|| self.choose_for_aim(random))
            .flatten();
        let path_id = (hard.or(aimed))
            .or_else(|| self.choose(random))
            .or_else(|| self.hard.easiest())?;
        let (origin, known) = (self.group(path_id), &self.paths[path_id.index()]);
        let hard_try = known.pending.filter(|effort| HardQueries::takes(*effort));
        let is_depth_first = hard_try.is_none() && self.depth_first.is_due(self.work);
        self.descent = Descent {
            origin: (!is_depth_first).then_some(origin),
            is_depth_first,
            started_at: self.work,
            is_aimed: aimed.is_some(),
            hard_try,
            ..Descent::default()
        };
        Some(path_id)
    }

    fn choose_for_aim(&mut self, random: &mut SmallRng) -> Option<PathId> {
        match self.aim.next_start(self.work, random)? {
            Start::Path(path_id) => Some(path_id),
            Start::Input(inputs) => {
                let (path_id, _) = self.tree.follow(self.tree.root_for(&inputs)?, &inputs);
                let path_id = path_id.filter(|path_id| !self.is_seeded(*path_id))?;
                self.hint = Some(inputs);
                Some(path_id)
            }
        }
    }

    fn is_seeded(&self, path_id: PathId) -> bool {
        matches!(self.paths[path_id.index()].place, Place::Seeded(_))
    }

    fn choose(&mut self, random: &mut SmallRng) -> Option<PathId> {
        loop {
            let (_, path_id) = match self.tactics.next() {
                Tactic::Rare(grouping) => self.buckets[grouping].choose(random)?.choose(random)?,
                Tactic::RareAndShort(grouping) => self.buckets[grouping].choose(random)?.first()?,
                Tactic::Mutation => match self.path_of_a_mutant(random) {
                    None => continue,
                    found => return found,
                },
            };
            return Some(*path_id);
        }
    }

    fn path_of_a_mutant(&mut self, random: &mut SmallRng) -> Option<PathId> {
        let Some((root, mutant)) = self
            .guesses
            .pop_back()
            .or_else(|| self.corpus.mutant(random))
        else {
            self.tactics.charge(self.average_descent.max(FORK_WORK));
            return None;
        };
        let (path_id, depth) = self.tree.follow(root, &mutant);
        let path_id = path_id.filter(|path_id| !self.is_seeded(*path_id));
        match path_id {
            Some(_) => self.hint = Some(mutant),
            None => self.tactics.charge((depth + 8) * MISS_WORK),
        }
        path_id
    }
}

fn awaits_new_edge(path: &dyn PathView, view: &View) -> bool {
    let Some(fork) = path.last_fork().filter(|_| path.pending_effort().is_some()) else {
        return false;
    };
    let mut is_new = false;
    match view.program.code[fork.pc] {
        Inst::Branch {
            on_true, on_false, ..
        } => {
            is_new = view
                .coverage
                .times_taken(if fork.side { on_true } else { on_false })
                == 0;
        }
        // The other side of a switch is all its other cases.
        ref switch @ Inst::Switch(_) => {
            switch.visit_edges(|edge| is_new |= view.coverage.times_taken(edge) == 0)
        }
        // The other side of a check is a fault.
        _ => is_new = true,
    }
    is_new
}

impl Searcher for Guided {
    fn add(&mut self, path_id: PathId, parent: Option<PathId>, path: &dyn PathView, view: &View) {
        let branch = path.last_fork();
        match parent {
            Some(parent) => {
                (self.tree).split(parent, path_id, branch.map(|it| it.condition.clone()))
            }
            None => self.tree.plant(path_id),
        }
        let history = parent.map_or_else(ForkHistory::default, |_| self.history);
        self.file(
            path_id,
            history,
            path,
            view,
            parent.is_some() && branch.is_some(),
        );
    }

    fn update(&mut self, path_id: PathId, path: &dyn PathView, _: bool, view: &View) {
        self.review_turn(path, view);
        self.take_out(path_id);
        if let Some(effort) = path.pending_effort() {
            let known = &mut self.paths[path_id.index()];
            (known.pending, known.awaits_new_edge) = (Some(effort), awaits_new_edge(path, view));
            return self.set_aside(path_id);
        }
        self.file(path_id, self.history, path, view, true);
    }

    fn end(&mut self, path_id: PathId, path: &dyn PathView, view: &View) {
        self.review_turn(path, view);
        let is_notable =
            self.descent.has_covered_new || self.descent.is_novel || path.seed_rank().is_some();
        if is_notable && path.pending_effort().is_none() {
            self.corpus.add(path, self.tree.root_of(path_id));
        }
    }

    fn prepare(&mut self, path_id: PathId, hint: &mut Option<Model>) {
        *hint = self.hint.take();
        self.history = self.paths[path_id.index()].history;
    }

    fn suggest(&mut self, inputs: Model) {
        if let Some(root) = self.tree.root_for(&inputs) {
            if self.guesses.len() == MOST_GUESSES {
                self.guesses.pop_front();
            }
            self.guesses.push_back((root, inputs));
        }
    }

    fn suggest_approach(&mut self, inputs: Model) {
        self.aim.suggest(inputs);
    }

    fn least_promising(&self, count: usize) -> Option<Vec<PathId>> {
        let waiting = self.buckets[IN_CONTEXT].least_promising();
        let waiting = waiting.chain(self.stack.iter().copied());
        Some(self.hard.all().rev().chain(waiting).take(count).collect())
    }

    fn remove(&mut self, path_id: PathId) {
        self.take_out(path_id);
        self.tree.remove(path_id);
    }

    fn select(&mut self, random: &mut SmallRng) -> Option<PathId> {
        let allowance = match self.descent.is_depth_first {
            true => depth_first::ALLOWANCE,
            false => LEAST_ALLOWANCE.max(8 * self.average_descent),
        };
        if self.work - self.descent.started_at > allowance {
            self.stop_depth_first();
            if let Some(path_id) = self.descent.next.take() {
                self.set_aside(path_id);
            }
        }
        let seeded = self.seeded.first().map(|(_, path_id)| *path_id);
        let path_id = (seeded.filter(|_| self.seeded_work <= self.work + SEEDS_LEAD))
            .or(self.descent.next)
            .or(self.stack.last().copied())
            .or_else(|| self.start_descent(random))
            .or(seeded)?;
        self.is_seeded_turn = Some(path_id) == seeded;
        self.take_out(path_id);
        if !self.descent.is_depth_first {
            let buckets = self.group(path_id);
            self.descent.is_novel |= self.buckets[IN_CONTEXT].visits(buckets[IN_CONTEXT]) == 0.0;
            self.visit(buckets, 1.0);
        }
        Some(path_id)
    }

    fn describe(&self) -> String {
        "GuidedSearcher\n".into()
    }
}
