//! Existing tests that guide a run: as seeds, which keep the inputs symbolic, or replayed concretely.
//!
//! Invariant: each seed of a path has a model of that path, and the path's own model is its
//! first seed's, so examples and concretizations take that seed's values.

use std::path::PathBuf;

use klee_expr::{Model, Term};
use klee_solver::Answer;
use klee_support::ktest::{self, KTest, KTestObject};
use triomphe::Arc;

use crate::config::SeedConfig;
use crate::error::EngineError;
use crate::executor::Executor;
use crate::state::Input;
use crate::stop::{Fault, Flow};
use crate::summary::Loss;
use crate::threads::take_schedule;

#[derive(Clone)]
pub(crate) struct Seed {
    /// Its place among the seeds of the run.
    pub rank: u32,
    test: Arc<KTest>,
    /// Which of the test's objects have become inputs.
    used: Vec<bool>,
    model: Model,
}

/// The test that a concrete run takes its inputs from.
#[derive(Clone)]
pub(crate) struct Replay {
    test: Arc<KTest>,
    next_object: usize,
    schedule: Vec<u16>,
}

/// Reads the given tests and those in the given directories; `empty` is the error for one with none.
pub(crate) fn read_tests(
    files: &[PathBuf],
    directories: &[PathBuf],
    mut on_empty: impl FnMut(PathBuf) -> Result<(), EngineError>,
) -> Result<Vec<KTest>, EngineError> {
    let mut paths = files.to_vec();
    for directory in directories {
        let found = ktest::files_in(directory).map_err(|source| EngineError::Unreadable {
            path: directory.clone(),
            source,
        })?;
        if found.is_empty() {
            on_empty(directory.clone())?;
        }
        paths.extend(found);
    }
    paths
        .into_iter()
        .map(|path| KTest::read(&path).map_err(|source| EngineError::Test { path, source }))
        .collect()
}

impl Seed {
    pub fn new((rank, test): (u32, KTest)) -> Self {
        Self {
            rank,
            used: vec![false; test.objects.len()],
            test: Arc::new(test),
            model: Model::default(),
        }
    }

    fn take_object(&mut self, input: &Input, by_name: bool) -> Option<&KTestObject> {
        let mut unused = self
            .test
            .objects
            .iter()
            .enumerate()
            .filter(|(position, _)| !self.used[*position]);
        let (position, object) = if by_name {
            let of_its_size = unused
                .clone()
                .next()
                .filter(|(_, object)| object.bytes.len() == input.array.size() as usize);
            unused
                .find(|(_, object)| object.name == input.name)
                .or(of_its_size)?
        } else {
            unused.next()?
        };
        self.used[position] = true;
        Some(object)
    }

    fn assign(&mut self, input: &Input, config: &SeedConfig) -> Flow {
        let size = input
            .length
            .as_ref()
            .map_or(input.array.size().into(), |length| {
                self.model.evaluate(length).low_u64()
            }) as usize;
        let mut bytes = match self.take_object(input, config.match_by_name) {
            None if config.allow_extension => Vec::new(),
            None => return Err(Fault::user("ran out of inputs during seeding").into()),
            Some(KTestObject { name, bytes }) => {
                if (bytes.len() < size && !config.allow_extension)
                    || (bytes.len() > size && !config.allow_truncation)
                {
                    let (wanted, found) = (
                        String::from_utf8_lossy(&input.name),
                        String::from_utf8_lossy(name),
                    );
                    return Err(Fault::user(format!(
                        "replace size mismatch: {wanted}[{size}] vs {found}[{}] in test",
                        bytes.len()
                    ))
                    .into());
                }
                bytes.clone()
            }
        };
        bytes.resize(input.array.size() as usize, 0);
        self.model.set_bytes(&input.array, &bytes);
        Ok(())
    }
}

impl Replay {
    pub fn new(mut test: KTest) -> Self {
        Self {
            schedule: take_schedule(&mut test).unwrap_or_default(),
            test: Arc::new(test),
            next_object: 0,
        }
    }

    /// The thread that ran after this many choices between threads.
    pub fn scheduled_thread(&self, choices: usize) -> Option<usize> {
        self.schedule
            .get(choices)
            .map(|thread| usize::from(*thread))
    }

    pub fn test(&self) -> &KTest {
        &self.test
    }

    pub fn arguments(&self) -> &[Vec<u8>] {
        &self.test.args
    }

    pub fn is_used_up(&self) -> bool {
        self.next_object == self.test.objects.len()
    }
}

impl Executor<'_> {
    /// The next object of the test being replayed, if there is such a test.
    pub fn replayed_input(&mut self, size: u64) -> Flow<Option<Vec<u8>>> {
        let Some(replay) = &mut self.state.extras_mut().replay else {
            return Ok(None);
        };
        let object = replay
            .test
            .objects
            .get(replay.next_object)
            .ok_or_else(|| Fault::user("replay count mismatch"))?;
        if object.bytes.len() as u64 != size {
            return Err(Fault::user("replay size mismatch").into());
        }
        replay.next_object += 1;
        let bytes = object.bytes.clone();
        self.lose(Loss::Concretized("replayed test"));
        Ok(Some(bytes))
    }

    /// Gives a new input its value in each seed.
    pub fn seed_input(&mut self, input: &Input) -> Flow {
        for seed in &mut self.state.extras_mut().seeds {
            seed.assign(input, &self.engine.config.seeding)?;
        }
        self.follow_first_seed();
        Ok(())
    }

    pub fn seed_satisfying(&self, condition: &Term) -> Option<Model> {
        self.state
            .extras()
            .seeds
            .iter()
            .find(|seed| seed.model.holds(condition))
            .map(|seed| seed.model.clone())
    }

    pub fn seeds_disagree_on(&self, term: &Term) -> bool {
        let mut values = self
            .state
            .extras()
            .seeds
            .iter()
            .map(|seed| seed.model.evaluate(term));
        values
            .next()
            .is_some_and(|first| values.any(|value| value != first))
    }

    pub fn keep_seeds_satisfying(&mut self, condition: &Term) {
        self.state
            .extras_mut()
            .seeds
            .retain(|seed| seed.model.holds(condition));
    }

    /// Changes the seeds that violate a constraint which is about to be added, and which the
    /// path's model satisfies.
    pub fn patch_seeds(&mut self, condition: &Term) {
        let mut seeds = std::mem::take(&mut self.state.extras_mut().seeds);
        let mut violating = seeds
            .iter_mut()
            .filter(|seed| !seed.model.holds(condition))
            .peekable();
        if violating.peek().is_some() {
            self.engine
                .console
                .warning("seeds patched for violating constraint");
        }
        for seed in violating {
            seed.model =
                match self
                    .bench
                    .solver
                    .satisfy(&self.state.constraints, &seed.model, condition)
                {
                    Answer::Sat(model) => model,
                    Answer::Unsat | Answer::Unknown(_) => self.state.model.clone(),
                };
        }
        self.state.extras_mut().seeds = seeds;
    }

    /// Unseeded paths call it too: one that is being rebuilt has only its log to tell it.
    pub fn follow_first_seed(&mut self) {
        let first = |this: &mut Self| Some(this.state.extras().seeds.first()?.model.clone());
        if let Some(model) = self.offered_model(first) {
            self.state.model = model;
        }
    }
}
