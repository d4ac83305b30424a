//! How a path follows its seeds.
//!
//! Invariant: each seed of a path has a model of that path, and the path's own model is its
//! first seed's, so examples and concretizations take that seed's values.

use klee_basic::CompareOp;
use klee_expr::{Model, Term, Terms};

use super::condition::PathCondition;
use super::input::Input;
use super::questions::Question;
use crate::config::SeedConfig;
use crate::stop::Flow;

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
        self.inputs_mut().add_object(input);
        Ok(())
    }

    /// Makes a program's first state a run of these objects alone.
    pub fn give_inputs(&mut self, objects: Vec<Vec<u8>>) {
        self.inputs_mut().given = Some(objects.into());
    }

    /// Fixes the newest input to its given bytes and gives those, if the run has given inputs.
    pub fn fix_to_given(&mut self) -> Option<Vec<u8>> {
        let (given, objects) = (self.inputs.given.as_ref()?, self.inputs.objects());
        let array = objects.last()?.array.clone();
        let mut bytes = given.get(objects.len() - 1).cloned().unwrap_or_default();
        bytes.resize(array.size() as usize, 0);
        self.model.set_bytes(&array, &bytes);
        Some(bytes)
    }

    /// Adds the constraints that only the given inputs meet, for a path condition that is written out.
    pub fn spell_out_given(&mut self, terms: &Terms) {
        for input in self.inputs.objects() {
            for (index, byte) in (0..).zip(self.model.bytes(&input.array)) {
                let (read, byte) = (
                    terms.read_at(&input.array, index),
                    terms.word(8, byte.into()),
                );
                self.constraints
                    .add(terms, terms.compare(CompareOp::Eq, &read, &byte));
            }
        }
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
