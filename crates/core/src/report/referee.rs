//! Offers a path's tests to the [`Referee`](crate::config::Referee), until it takes one.

use klee_basic::CompareOp;
use klee_expr::Term;
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use crate::config::Referee;
use crate::executor::Executor;

/// How many input bytes a retry tries to change. Each costs a query.
const CHANGED_BYTES: usize = 16;

impl Executor<'_> {
    /// Whether the referee accepts a test of this path; `None` if the run has no referee.
    pub(super) fn ask_referee(&mut self) -> Option<bool> {
        let referee = self.engine.config.limits.referee.as_deref()?;
        Some(self.convince(referee))
    }

    /// Leaves the path with the model that was accepted, or else with its first.
    fn convince(&mut self, referee: &dyn Referee) -> bool {
        self.apply_preferences(&[]);
        if referee.accepts(&self.ktest()) {
            return true;
        }
        let first = self.state.model.clone();
        let mut offered = vec![self.ktest().objects];
        for retry in 0..referee.retries() {
            if self.engine.halt.is_requested() {
                break;
            }
            let own = self.state.extras().preferences.iter().cloned();
            let wishes = Vec::from_iter(own.chain(self.random_bytes(retry)));
            self.apply_preferences(&wishes);
            let test = self.ktest();
            if !offered.contains(&test.objects) && referee.accepts(&test) {
                return true;
            }
            offered.push(test.objects);
        }
        self.state.model = first;
        false
    }

    /// Conditions that some of the input bytes have random values.
    fn random_bytes(&self, seed: u32) -> Vec<Term> {
        let (terms, mut random) = (self.terms(), SmallRng::seed_from_u64(seed.into()));
        let arrays = self.state.extras().inputs.iter().map(|input| &input.array);
        let bytes =
            arrays.flat_map(|array| (0..array.size()).rev().map(move |index| (array, index)));
        let chosen = bytes
            .choose_multiple(&mut random, CHANGED_BYTES)
            .into_iter();
        let wish = |(array, index)| {
            let value = terms.word(8, random.random::<u8>().into());
            terms.compare(CompareOp::Eq, &terms.read_at(array, index), &value)
        };
        chosen.map(wish).collect()
    }
}
