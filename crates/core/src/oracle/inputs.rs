//! The symbolic inputs of a path, and the values that it would like them to have.

use klee_expr::{Array, InputSet, Model, Term, Terms};
use rpds::{RedBlackTreeMapSync, VectorSync};
use triomphe::Arc;

use super::input::Input;
use super::seeds::{Replay, Seed};

#[derive(Clone, Default)]
pub(crate) struct Inputs {
    /// The objects of the test, in order.
    objects: VectorSync<Input>,
    /// The bytes of all objects together.
    total_size: u64,
    /// How often each array name has been asked for.
    names: RedBlackTreeMapSync<String, u32>,
    /// What the test should satisfy if it can, in order.
    preferences: VectorSync<Term>,
    /// The input bytes that have gone into float operations and have not been fixed since.
    pub(super) in_floats: InputSet,
    /// The seeds that follow this path, each with a model of it.
    pub(super) seeds: Vec<Seed>,
    pub replay: Option<Replay>,
    /// The bytes of each object, if the run is of one concrete input that makes its own test.
    pub(super) given: Option<Arc<Vec<Vec<u8>>>>,
}

/// A path's inputs under its model at one moment. It is cheap to make, and to make no use of.
pub(crate) struct PathInputs {
    pub(super) objects: VectorSync<Input>,
    pub(super) model: Model,
}

impl PathInputs {
    /// The name and the bytes of each object.
    pub fn objects(&self) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
        (self.objects.iter()).map(|input| (input.name.clone(), input.bytes_in(&self.model)))
    }
}

impl Inputs {
    pub fn objects(&self) -> &VectorSync<Input> {
        &self.objects
    }

    pub(super) fn add_object(&mut self, input: Input) {
        self.total_size += u64::from(input.array.size());
        self.objects.push_back_mut(input);
    }

    pub fn total_size(&self) -> u64 {
        self.total_size
    }

    /// Makes a symbolic array whose name no other on this path has.
    pub fn new_array(&mut self, terms: &Terms, name: &str, size: u32) -> Array {
        let (names, mut unique) = (&mut self.names, name.to_owned());
        if let Some(&used) = names.get(name) {
            let mut candidates = (used..).map(|number| (number, format!("{name}_{number}")));
            let (number, candidate) = candidates
                .find(|(_, candidate)| !names.contains_key(candidate))
                .expect("some suffix is free");
            names.insert_mut(name.to_owned(), number + 1);
            unique = candidate;
        }
        names.insert_mut(unique.clone(), 1);
        terms.input(&unique, size)
    }

    pub fn preferences(&self) -> &VectorSync<Term> {
        &self.preferences
    }

    /// Has the test satisfy `condition` if the path and the earlier preferences allow it.
    pub fn prefer(&mut self, condition: Term) {
        self.preferences.push_back_mut(condition);
    }

    pub fn are_in_floats(&self, bytes: &InputSet) -> bool {
        bytes.is_subset(&self.in_floats)
    }

    /// Notes that these bytes have gone into a float operation.
    pub fn add_to_floats(&mut self, bytes: &InputSet) {
        self.in_floats = self.in_floats.union(bytes);
    }

    pub fn seeds(&self) -> &[Seed] {
        &self.seeds
    }

    pub fn set_seeds(&mut self, seeds: Vec<Seed>) {
        self.seeds = seeds;
    }

    pub(super) fn can_merge_with(&self, other: &Self) -> bool {
        let Self {
            objects,
            total_size: _,
            names,
            // The merged path keeps its own model, and so the preferences that go with it.
            preferences: _,
            in_floats: _,
            // Seeds end at a merge, and a replayed test has only one path.
            seeds: _,
            replay: _,
            given: _,
        } = self;
        *objects == other.objects && *names == other.names
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.add_to_floats(&other.in_floats);
    }
}
