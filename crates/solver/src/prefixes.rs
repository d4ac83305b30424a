//! Lists of constraints that have been solved, for queries that come without a path and a model.
//!
//! Invariant: each entry's model satisfies its constraints.

use std::hash::{Hash, Hasher};

use klee_expr::{Model, Term};
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::Constraints;
use crate::bounded_map::BoundedMap;

/// Counted in constraints, of which an entry's own upkeep is worth [`ENTRY_WEIGHT`].
const CAPACITY: usize = 1 << 21;
const ENTRY_WEIGHT: usize = 48;

pub struct Prefixes(BoundedMap<u64, (Box<[Term]>, Constraints, Model)>);

impl Default for Prefixes {
    fn default() -> Self {
        Self(BoundedMap::new(CAPACITY))
    }
}

/// The hash of each non-empty prefix, shortest first.
fn hashes(constraints: &[Term]) -> SmallVec<[u64; 32]> {
    let mut hasher = FxHasher::default();
    let extend = |constraint: &Term| {
        constraint.hash(&mut hasher);
        hasher.finish()
    };
    constraints.iter().map(extend).collect()
}

impl Prefixes {
    /// How many of the first constraints are solved already, with their path and its model.
    pub fn longest(&mut self, constraints: &[Term]) -> (usize, Constraints, Model) {
        for (last, hash) in hashes(constraints).iter().enumerate().rev() {
            if let Some((solved, path, model)) = self.0.get(hash)
                && **solved == constraints[..=last]
            {
                return (last + 1, path.clone(), model.clone());
            }
        }
        Default::default()
    }

    pub fn remember(&mut self, constraints: &[Term], path: &Constraints, model: &Model) {
        if let Some(hash) = hashes(constraints).pop() {
            self.0.remove(&hash);
            let entry = (constraints.into(), path.clone(), model.clone());
            self.0.insert(hash, entry, constraints.len() + ENTRY_WEIGHT);
        }
    }
}
