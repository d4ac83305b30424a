//! The concrete search: mutates inputs, runs them as machine code, and keeps those that do something new.
//!
//! Invariant: it only hands out [finds](Find). All its choices come from one seeded generator and
//! from counted work, so a search repeats exactly.

mod aim;
mod corpus;
mod dictionary;
mod features;
mod mutator;
mod replacements;
mod sweep;

use std::sync::Arc;

use klee_concrete::{Counted, Ending, Object, Runner, Streams};
use klee_ir::{EdgeId, Program};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashSet;

use self::aim::Aim;
use self::corpus::Corpus;
use self::dictionary::Dictionary;
use self::features::{Feature, Features};
use self::mutator::Mutator;
use self::replacements::Replacement;
use self::sweep::Sweep;
use crate::View;

/// The instructions that a mutant may take, unless its parent needs several times as many.
const LEAST_FUEL: u32 = 1 << 21;
const FUEL_PER_PARENT: u64 = 4;
const MOST_FUEL: u32 = 1 << 26;
/// One parent gets this many mutants in a row, or fewer if they have taken this much work.
const BATCH: u32 = 512;
const BATCH_WORK: u64 = 20_000_000;
/// A mutation, and a look at each group of counters that its run used, cost as much as this many
/// instructions.
const MUTATION_WORK: u64 = 600;
const GROUP_WORK: u64 = 24;
const COMPARISON_WORK: u64 = 128;
/// Only this many inputs that ran out of fuel are handed out, since each is slow to follow.
const MOST_HANGS: u32 = 4;

/// An input that has done something new.
pub struct Find {
    pub objects: Vec<Object>,
    pub ending: Ending,
    /// The edges of the user's code that no run with such an ending has taken before.
    pub new_edges: Vec<EdgeId>,
    /// Whether it is likewise the first for an outcome of a condition or a case that has no edge.
    pub has_new_outcome: bool,
    pub has_new_fault: bool,
    /// The work of its run.
    pub work: u64,
}

pub struct Fuzzer<'a> {
    runner: Runner<'a>,
    random: SmallRng,
    corpus: Corpus,
    aim: Aim,
    /// The features of runs that exit, and apart from them those of all others.
    features: [Features; 2],
    dictionary: Dictionary,
    known_faults: FxHashSet<u64>,
    hangs: u32,
    finds_by_stream: Vec<u32>,
    batch: Batch,
    sweep: Sweep,
    mutant: Streams,
    own_work: u64,
    runs: u64,
}

/// The mutants of one parent.
#[derive(Default)]
struct Batch {
    parent: Streams,
    parent_work: u64,
    /// The parent's position in the corpus, unless it was chosen for the aim.
    position: Option<usize>,
    /// What would make each of the parent's comparisons come out equal.
    replacements: Vec<Replacement>,
    mutants_left: u32,
    ends_at_work: u64,
}

impl<'a> Fuzzer<'a> {
    /// `words` are the user's dictionary.
    pub fn new(program: &Program, runner: Runner<'a>, words: Arc<[Vec<u8>]>, seed: u64) -> Self {
        Self {
            random: SmallRng::seed_from_u64(seed),
            corpus: Corpus::new(runner.settings().memory_budget),
            aim: Aim::default(),
            features: Default::default(),
            dictionary: Dictionary::new(program, words),
            known_faults: FxHashSet::default(),
            hangs: 0,
            finds_by_stream: Vec::new(),
            batch: Batch::default(),
            sweep: Sweep::default(),
            mutant: Streams::new(),
            own_work: 0,
            runs: 0,
            runner,
        }
    }

    /// The work so far, in instructions of machine code and their equivalents.
    pub fn work(&self) -> u64 {
        self.runner.work() + self.own_work
    }

    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// Takes in which lines the run is still aimed at.
    pub fn take_aim(&mut self, view: &View) {
        self.own_work += self.aim.refresh(view, &self.runner, &self.corpus);
    }

    /// An input that comes close to the aim, and whose mutants have not got any closer.
    pub fn next_stuck_approach(&mut self) -> Option<Vec<Object>> {
        self.mutant = self.aim.next_stuck()?;
        self.runner.run(&mut self.mutant, MOST_FUEL, false);
        Some(self.runner.objects_of(&self.mutant))
    }

    /// Runs an input from elsewhere, and keeps it if it does something new.
    pub fn try_objects(&mut self, objects: &[Object]) -> Option<Find> {
        self.mutant = self.runner.streams_of(objects);
        self.own_work += MUTATION_WORK * objects.len() as u64;
        self.try_mutant(MOST_FUEL, None)
    }

    /// Runs mutants until one does something new, or the work has reached `limit`.
    pub fn search(&mut self, limit: u64) -> Option<Find> {
        if self.corpus.is_empty() {
            let find = self.try_objects(&[]);
            self.corpus.ensure_an_entry(&self.mutant);
            return find;
        }
        while self.work() < limit {
            if self.batch.mutants_left == 0 || self.work() > self.batch.ends_at_work {
                self.start_batch();
            }
            self.batch.mutants_left -= 1;
            // A shorter mutant may have taken the parent's place.
            let (parent, work) = match self.batch.position.map(|at| self.corpus.entry(at)) {
                Some(entry) => (&entry.input, entry.work),
                None => (&self.batch.parent, self.batch.parent_work),
            };
            self.mutant.clone_from(parent);
            let mut mutator = Mutator {
                donor: &self.corpus.any(&mut self.random).input,
                random: &mut self.random,
                dictionary: &self.dictionary,
                replacements: &self.batch.replacements,
                finds_by_stream: &self.finds_by_stream,
                longest_input: self.runner.longest_input(),
            };
            // A harness's input has no fixed length, and so is no number.
            if mutator.longest_input.is_some() || !self.sweep.take_turn(&mut self.mutant) {
                mutator.mutate(&mut self.mutant);
            }
            if let Some(find) = self.try_mutant(fuel_for(work), self.batch.position) {
                return Some(find);
            }
        }
        None
    }

    /// A change to several streams says little of any, so only a change to one counts.
    fn credit_changed_stream(&mut self, parent: usize) {
        let parent = &self.corpus.entry(parent).input;
        let is_changed = |stream: &usize| parent.get(*stream) != self.mutant.get(*stream);
        if let [stream] = Vec::from_iter((0..self.mutant.len()).filter(is_changed))[..] {
            self.finds_by_stream.resize(self.mutant.len(), 0);
            self.finds_by_stream[stream] += 1;
        }
    }

    fn start_batch(&mut self) {
        let (position, (parent, parent_work)) = match self.aim.start_batch() {
            Some(parent) => (None, parent),
            None => {
                let position = self.corpus.choose(&self.features, &mut self.random);
                let entry = self.corpus.entry(position);
                (Some(position), (entry.input.clone(), entry.work))
            }
        };
        self.mutant.clone_from(&parent);
        // Tracing makes every comparison a step.
        self.runner
            .run(&mut self.mutant, fuel_for(4 * parent_work), true);
        let comparisons = self.runner.comparisons();
        self.own_work += COMPARISON_WORK * comparisons.len() as u64;
        self.batch = Batch {
            parent,
            parent_work,
            position,
            replacements: replacements::find(comparisons, &self.mutant, &mut self.random),
            mutants_left: BATCH,
            ends_at_work: self.work() + BATCH_WORK,
        };
        self.dictionary.learn(comparisons, &mut self.random);
    }

    fn try_mutant(&mut self, fuel: u32, parent: Option<usize>) -> Option<Find> {
        let ending = self.runner.run(&mut self.mutant, fuel, false);
        let (work, counters) = (self.runner.last_work(), self.runner.counters());
        self.runs += 1;
        let class = usize::from(ending != Ending::Exit);
        let (features, used_groups) = self.features[class].count(counters);
        let bytes: usize = self.mutant.iter().map(Vec::len).sum();
        self.own_work += MUTATION_WORK + GROUP_WORK * used_groups + bytes as u64 / 4;
        let faults = self.runner.faults().iter();
        let has_new_fault = faults.filter(|it| self.known_faults.insert(**it)).count() > 0;
        if ending != Ending::OutOfFuel {
            let is_new = !features.is_empty();
            self.own_work += self.aim.note_run(&self.mutant, counters, work, is_new);
        }
        if features.is_empty() && !has_new_fault {
            if let Some(parent) = parent {
                (self.corpus).shorten(parent, &self.mutant, class, counters, work);
            }
            return None;
        }
        let is_own = |feature: &Feature| self.runner.is_own(feature.counter());
        let is_in_own_code = features.iter().any(is_own);
        let new_edges = features.iter().filter(|it| it.is_new_edge && is_own(it));
        let new_edges = Vec::from_iter(new_edges.map(|it| self.runner.counted()[it.counter()]));
        if is_in_own_code && let Some(parent) = parent {
            self.credit_changed_stream(parent);
        }
        if ending == Ending::OutOfFuel {
            self.hangs += 1;
        } else if !features.is_empty() {
            (self.corpus).add(&self.mutant, class, &features, work, is_in_own_code);
        }
        (ending != Ending::OutOfFuel || self.hangs <= MOST_HANGS).then(|| Find {
            objects: self.runner.objects_of(&self.mutant),
            ending,
            has_new_outcome: new_edges.contains(&Counted::Outcome),
            new_edges: new_edges.into_iter().filter_map(Counted::edge).collect(),
            has_new_fault,
            work,
        })
    }
}

fn fuel_for(parent_work: u64) -> u32 {
    (FUEL_PER_PARENT * parent_work).clamp(LEAST_FUEL.into(), MOST_FUEL.into()) as u32
}
