//! A worker's concrete search: when it runs, what it learns from the paths, and what becomes of its finds.
//!
//! Invariant: it adds to the exploration and takes nothing from it. No path is dropped or counted for
//! a find, so a run ends with the same paths as without.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use klee_concrete::{Ending, Object, Runner};
use klee_expr::{Array, Model};
use klee_search::{Find, Fuzzer};
use klee_support::ktest::KTestObject;
use rand::Rng;
use rustix::process::{Resource, getrlimit};
use tracing::{debug, info};

use super::{Worker, view_of};
use crate::config::Config;
use crate::error::EngineError;
use crate::oracle::PathInputs;
use crate::run::concrete_system;
use crate::run::shares::Shares;
use crate::state::State;

/// One turn of the concrete search does about this much work, in nanoseconds.
const TURN: u64 = 2_000_000;
/// Compiled code runs about this many instructions in a nanosecond.
const INSTRUCTIONS_PER_NANOSECOND: u64 = 3;
/// This many inputs of paths wait to be tried. More are forgotten, the oldest first.
const MOST_WAITING: usize = 256;
/// A find's path is suggested under this many arrays of symbolic length.
const MOST_SIZED_ARRAYS: usize = 64;
/// The path of a find with more objects would take too long to follow.
const MOST_SUGGESTED_OBJECTS: usize = 1 << 12;
/// The input of a path is not tried if it has more bytes than this.
const LARGEST_INPUT: u64 = 1 << 20;
/// Compiled code maps 1 GiB, which must not take the paths' room under a limit on the address space.
const ADDRESS_SPACE_PER_WORKER: u64 = 8 << 30;

#[derive(Default)]
pub(super) struct ConcreteSearch<'a> {
    stage: Stage<'a>,
    shares: Shares,
    /// The inputs of paths that have ended with news, which are never forgotten.
    notable: Vec<PathInputs>,
    /// The seeds, last first. They are tried at once, since following one as a path can take long.
    seeds: Vec<Vec<Object>>,
    /// The inputs that the solver has found for the other sides of forks.
    solved: VecDeque<PathInputs>,
    /// The arrays that paths have made for inputs of symbolic length.
    sized_arrays: Vec<Array>,
    /// How many of the finds that workers have shared this one has seen.
    seen_finds: usize,
    /// How long its turns have taken, which is only for the log.
    time: Duration,
    coverage_version: u64,
}

#[derive(Default)]
enum Stage<'a> {
    #[default]
    Off,
    /// A short run ends before the search is due, and so never pays for starting it.
    Waiting,
    Running(Box<Fuzzer<'a>>),
}

impl ConcreteSearch<'_> {
    pub fn new(config: &Config) -> Self {
        let needed = ADDRESS_SPACE_PER_WORKER * config.search.workers.get() as u64;
        let has_room = getrlimit(Resource::As)
            .current
            .is_none_or(|limit| limit >= needed);
        let is_wanted = config.has_concrete_search() && has_room;
        Self {
            stage: if is_wanted {
                Stage::Waiting
            } else {
                Stage::Off
            },
            shares: Shares::new(!config.output.only_covering_new),
            ..Self::default()
        }
    }

    pub fn note_start(&mut self, initial: &State) {
        let object = |it: &KTestObject| Object {
            name: it.name.clone(),
            bytes: it.bytes.clone(),
        };
        let seeds = initial.condition.inputs().seeds().iter().rev();
        let seeds = seeds.filter(|_| !matches!(self.stage, Stage::Off));
        self.seeds = seeds
            .map(|seed| seed.test().objects.iter().map(object).collect())
            .collect();
    }

    /// Takes in a turn of a path, which did `work` nanoseconds of work.
    pub fn note_turn(&mut self, state: &State, work: u64, live_paths: usize) {
        if matches!(self.stage, Stage::Off) || state.condition.inputs().objects().is_empty() {
            return;
        }
        self.shares
            .charge_paths(work, live_paths, state.condition.is_pending());
        if let Some(input) = state.condition.inputs().objects().last()
            && input.length.is_some()
            && self.sized_arrays.len() < MOST_SIZED_ARRAYS
            && !self.sized_arrays.contains(&input.array)
        {
            self.sized_arrays.push(input.array.clone());
        }
    }

    /// Takes in a side of a fork, whose input is new if the solver has just found it.
    pub fn note_side(&mut self, state: &State) {
        let fork = state.condition.guidance.last_fork.as_ref();
        if matches!(self.stage, Stage::Running(_))
            && fork.is_some_and(|fork| fork.is_flipped)
            && has_input_to_try(state)
        {
            if self.solved.len() == MOST_WAITING {
                self.solved.pop_front();
            }
            self.solved.push_back(state.condition.current_inputs());
        }
    }

    pub fn note_end(&mut self, state: &State) {
        if !matches!(self.stage, Stage::Off)
            && state.search.has_covered_new
            && has_input_to_try(state)
        {
            self.notable.push(state.condition.current_inputs());
        }
    }

    pub fn log_totals(&self) {
        if let Stage::Running(fuzzer) = &self.stage {
            let (runs, [paths_ms, concrete_ms]) = (fuzzer.runs(), self.shares.milliseconds());
            let seconds = self.time.as_secs_f64();
            info!(target: "klee::search", runs, seconds, paths_ms, concrete_ms, "counted work");
        }
    }
}

fn has_input_to_try(state: &State) -> bool {
    !state.condition.is_pending() && state.condition.inputs().total_size() <= LARGEST_INPUT
}

fn objects_of(inputs: &PathInputs) -> Vec<Object> {
    let object = |(name, bytes)| Object { name, bytes };
    inputs.objects().map(object).collect()
}

impl<'a> Worker<'a> {
    /// Called between two turns of paths. Gives the concrete search a turn, if it is due one.
    pub(super) fn search_concretely(&mut self) -> Result<(), EngineError> {
        let (engine, search) = (self.engine, &mut self.concrete);
        if matches!(search.stage, Stage::Off) {
            return Ok(());
        }
        if search.coverage_version != engine.coverage.version() {
            search.shares.note_find_of_paths();
        }
        while self.concrete.shares.is_concrete_due() && !self.must_halt() {
            self.review_aim();
            match catch_unwind(AssertUnwindSafe(|| self.start_or_go_on())) {
                Ok(outcome) => outcome?,
                Err(_) => (engine.records.console).warning(
                    "internal error of the concrete search; the paths are explored without it",
                ),
            }
            if matches!(self.concrete.stage, Stage::Off) {
                break;
            }
        }
        self.concrete.coverage_version = engine.coverage.version();
        Ok(())
    }

    /// Leaves the search off if it cannot start, or panics.
    fn start_or_go_on(&mut self) -> Result<(), EngineError> {
        let fuzzer = match std::mem::take(&mut self.concrete.stage) {
            Stage::Running(fuzzer) => Some(fuzzer),
            Stage::Off | Stage::Waiting => self.new_fuzzer(),
        };
        if let Some(mut fuzzer) = fuzzer {
            let started = Instant::now();
            self.concrete_turn(&mut fuzzer)?;
            self.concrete.time += started.elapsed();
            self.concrete.stage = Stage::Running(fuzzer);
        }
        Ok(())
    }

    fn new_fuzzer(&mut self) -> Option<Box<Fuzzer<'a>>> {
        let image = &*self.engine.image;
        let runner = Runner::new(
            &image.program,
            concrete_system::settings(image),
            self.engine,
        );
        debug!(target: "klee::search", can_run = runner.is_some(), "concrete search");
        let (words, seed) = (
            image.config.search.dictionary.clone(),
            self.oracle.random.random(),
        );
        Some(Box::new(Fuzzer::new(&image.program, runner?, words, seed)))
    }

    fn concrete_turn(&mut self, fuzzer: &mut Fuzzer) -> Result<(), EngineError> {
        let (engine, started) = (self.engine, fuzzer.work());
        let limit = started + TURN * INSTRUCTIONS_PER_NANOSECOND;
        if engine.image.is_steered() {
            fuzzer.take_aim(&view_of(engine, &self.local).view());
            if let Some(objects) = fuzzer.next_stuck_approach() {
                self.searcher.suggest_approach(self.model_of(&objects));
            }
        }
        // Inputs from elsewhere may take up half of a turn.
        while fuzzer.work() < started.midpoint(limit) {
            let search = &mut self.concrete;
            let has_test = !search.seeds.is_empty() || !search.notable.is_empty();
            let own = search.seeds.pop().or_else(|| {
                let inputs = search.notable.pop().or_else(|| search.solved.pop_back())?;
                Some(objects_of(&inputs))
            });
            let find = match own {
                Some(objects) => fuzzer.try_objects(&objects).map(|find| Find {
                    has_new_outcome: find.has_new_outcome && !has_test,
                    ..find
                }),
                None => match engine.finds.next_for(self.number, &mut search.seen_finds) {
                    Some(objects) => fuzzer.try_objects(&objects).and(None),
                    None => break,
                },
            };
            find.map_or(Ok(()), |find| self.take_find(find, false))?;
        }
        // One long input can take more than a turn, and the mutants still get as much.
        let limit = limit.max(2 * fuzzer.work() - started);
        while !self.must_halt()
            && let Some(find) = fuzzer.search(limit)
        {
            self.take_find(find, true)?;
        }
        let work = (fuzzer.work() - started) / INSTRUCTIONS_PER_NANOSECOND;
        self.concrete.shares.charge_concrete(work.max(TURN / 2));
        self.merged.note_work(work);
        Ok(())
    }

    fn take_find(&mut self, mut find: Find, is_mutant: bool) -> Result<(), EngineError> {
        let (engine, image) = (self.engine, &self.engine.image);
        self.concrete.shares.note_concrete_find();
        if image.config.search.workers.get() > 1 {
            engine.finds.share(self.number, &find.objects);
        }
        let has_news = find
            .new_edges
            .iter()
            .any(|edge| !engine.coverage.is_taken(*edge));
        find.has_new_outcome &= find.ending == Ending::Exit && !image.config.search.is_goal_only;
        if !has_news && !find.has_new_outcome && !find.has_new_fault {
            return Ok(());
        }
        debug!(target: "klee::search", ending = ?find.ending, new_edges = find.new_edges.len(), "find");
        match is_mutant {
            true => self.concrete.shares.note_coverage_by_mutant(),
            false => self.concrete.shares.note_find_of_paths(),
        }
        if find.objects.len() <= MOST_SUGGESTED_OBJECTS {
            self.searcher.suggest(self.model_of(&find.objects));
        }
        // Where each path gets a test, a find has to wait for its path.
        let is_wanted =
            find.ending == Ending::Exit || find.ending == Ending::Fault && find.has_new_fault;
        match is_wanted && image.config.output.only_covering_new {
            true => self.run_find(find),
            false => Ok(()),
        }
    }

    /// Gives the objects as values of the arrays that their path makes for them.
    fn model_of(&self, objects: &[Object]) -> Model {
        let terms = &self.engine.image.algebra.terms;
        let (mut model, mut names) = (Model::default(), crate::oracle::Inputs::default());
        for Object { name, bytes } in objects {
            let exact = names.new_array(terms, &String::from_utf8_lossy(name), bytes.len() as u32);
            let sized = self.concrete.sized_arrays.iter();
            for array in sized
                .filter(|array| array.name() == exact.name())
                .chain([&exact])
            {
                model.set_bytes(array, bytes);
            }
        }
        model
    }
}
