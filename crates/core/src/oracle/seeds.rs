//! Existing tests that guide a run: as seeds, which keep the inputs symbolic, or replayed concretely.

use klee_expr::Model;
use klee_support::ktest::{KTest, KTestObject};
use triomphe::Arc;

use super::input::Input;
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

    pub fn test(&self) -> &KTest {
        &self.test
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

    pub(super) fn assign(&mut self, input: &Input, config: &SeedConfig) -> Flow {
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
