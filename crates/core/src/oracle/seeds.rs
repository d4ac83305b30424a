//! Existing tests that guide a run: as seeds, which keep the inputs symbolic, or replayed concretely.
//!
//! Invariant: each seed of a path has a model of that path, and the path's own model is its
//! first seed's, so examples and concretizations take that seed's values.

use klee_expr::{Model, Term};
use klee_support::ktest::{KTest, KTestObject};
use triomphe::Arc;

use super::condition::PathCondition;
use super::inputs::Input;
use super::questions::Question;
use crate::config::SeedConfig;
use crate::schedule::take_schedule;
use crate::stop::{Fault, Flow};

#[derive(Clone)]
pub(crate) struct Seed {
    /// The seed's place among the seeds of the run.
    pub rank: u32,
    test: Arc<KTest>,
    /// Which of the test's objects have become inputs.
    used: Vec<bool>,
    pub(super) model: Model,
}

/// The test that a concrete run takes its inputs from.
#[derive(Clone)]
pub(crate) struct Replay {
    test: Arc<KTest>,
    next_object: usize,
    schedule: Vec<u16>,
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

    /// Gives the bytes of the test's next object, which must have this size.
    pub fn next_input(&mut self, size: u64) -> Flow<Vec<u8>> {
        let object = self.test.objects.get(self.next_object);
        let object = object.ok_or_else(|| Fault::user("replay count mismatch"))?;
        if object.bytes.len() as u64 != size {
            return Err(Fault::user("replay size mismatch").into());
        }
        self.next_object += 1;
        Ok(object.bytes.clone())
    }

    pub fn is_used_up(&self) -> bool {
        self.next_object == self.test.objects.len()
    }
}

impl PathCondition {
    #[inline]
    pub fn is_seeded(&self) -> bool {
        !self.inputs.seeds.is_empty()
    }

    pub fn drop_seeds(&mut self) {
        if self.is_seeded() {
            self.inputs_mut().seeds.clear();
        }
    }

    /// Adds an object to the test, and gives it its value in each seed.
    pub fn add_input(&mut self, question: Question, input: Input, config: &SeedConfig) -> Flow {
        for seed in &mut self.inputs_mut().seeds {
            seed.assign(&input, config)?;
        }
        self.follow_first_seed(question);
        self.inputs_mut().objects.push_back_mut(input);
        Ok(())
    }

    /// Whether the path has seeds, or had when it first came here.
    pub fn follows_seeds(&mut self, question: Question) -> bool {
        self.ask(question, |path, _| Ok(path.is_seeded()))
            .unwrap_or(false)
    }

    pub fn seeds_disagree_on(&mut self, question: Question, term: &Term) -> bool {
        let disagree = self.ask(question, |path, _| {
            let mut values = (path.inputs.seeds.iter()).map(|seed| seed.model.evaluate(term));
            Ok(values
                .next()
                .is_some_and(|first| values.any(|value| value != first)))
        });
        disagree.unwrap_or(false)
    }

    pub(super) fn seed_satisfying(&self, condition: &Term) -> Option<Model> {
        let mut models = self.inputs.seeds.iter().map(|seed| &seed.model);
        models.find(|model| model.holds(condition)).cloned()
    }

    pub(super) fn keep_seeds_satisfying(&mut self, condition: &Term) {
        if self.is_seeded() {
            (self.inputs_mut().seeds).retain(|seed| seed.model.holds(condition));
        }
    }

    /// Moves the path to its first seed's model. Unseeded paths call it too, since one that is being
    /// rebuilt has only its log to tell it.
    pub(super) fn follow_first_seed(&mut self, question: Question) {
        let first = self.ask(question, |path, _| {
            Ok(path.inputs.seeds.first().map(|seed| seed.model.clone()))
        });
        if let Ok(Some(model)) = first {
            self.model = model;
        }
    }
}
