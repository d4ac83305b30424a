//! Offers a path's tests to the [`Validator`](crate::config::Validator), until it takes one.

use klee_basic::CompareOp;
use klee_expr::Term;
use rand::rngs::SmallRng;
use rand::seq::IteratorRandom;
use rand::{Rng, SeedableRng};

use super::ended_path::{EndedPath, ktest};
use crate::config::Validator;

/// How many input bytes a retry tries to change. Each costs a query.
const CHANGED_BYTES: usize = 16;

/// Whether the validator accepts a test of this path; `None` if the run has no validator.
pub(super) fn validate(path: &mut EndedPath) -> Option<bool> {
    let validator = path.image.config.limits.validator.as_deref()?;
    Some(find_accepted_test(path, validator))
}

/// Leaves the path with the model that was accepted, or else with its first.
fn find_accepted_test(path: &mut EndedPath, validator: &dyn Validator) -> bool {
    path.apply_preferences(&[]);
    if validator.accepts(&ktest(path)) {
        return true;
    }
    let first = path.model().clone();
    let mut offered = vec![ktest(path).objects];
    for retry in 0..validator.retries() {
        if path.records.halt.is_requested() {
            break;
        }
        let own = path.state.condition.inputs().preferences().iter().cloned();
        let wishes = Vec::from_iter(own.chain(random_bytes(path, retry)));
        path.apply_preferences(&wishes);
        let test = ktest(path);
        if !offered.contains(&test.objects) && validator.accepts(&test) {
            return true;
        }
        offered.push(test.objects);
    }
    path.state.condition.set_model(first);
    false
}

/// Conditions that some of the input bytes have random values.
fn random_bytes(path: &EndedPath, seed: u32) -> Vec<Term> {
    let (terms, mut random) = (
        (&path.image.algebra.terms),
        SmallRng::seed_from_u64(seed.into()),
    );
    let arrays = path
        .state
        .condition
        .inputs()
        .objects()
        .iter()
        .map(|input| &input.array);
    let bytes = arrays.flat_map(|array| (0..array.size()).rev().map(move |index| (array, index)));
    let chosen = bytes
        .choose_multiple(&mut random, CHANGED_BYTES)
        .into_iter();
    let wish = |(array, index)| {
        let value = terms.word(8, random.random::<u8>().into());
        terms.compare(CompareOp::Eq, &terms.read_at(array, index), &value)
    };
    chosen.map(wish).collect()
}
