//! What a step of the chain is, and what it can say.
//!
//! Invariant: a stage is exact. It answers, or passes the query on, and its budget counts work, so
//! the same queries get the same answers in every run.

use klee_expr::{Array, Model, Term};
use smallvec::SmallVec;

use crate::Unknown;
use crate::query::Query;

/// New values for some of the bytes in a query's group.
#[derive(Clone, Debug, Default)]
pub struct Solution(SmallVec<[(Array, u32, u8); 1]>);

impl Solution {
    pub fn set(&mut self, array: &Array, index: u32, value: u8) {
        self.0.push((array.clone(), index, value));
    }

    pub fn bytes(&self) -> impl Iterator<Item = (&Array, u32)> {
        self.0.iter().map(|(array, index, _)| (array, *index))
    }

    pub fn values(&self) -> &[(Array, u32, u8)] {
        &self.0
    }

    pub fn over(&self, model: &Model) -> Model {
        let mut model = model.clone();
        for (array, index, value) in &self.0 {
            model.set_byte(array, *index, *value);
        }
        model
    }
}

impl<'a> FromIterator<(&'a Array, u32, u8)> for Solution {
    fn from_iter<Bytes: IntoIterator<Item = (&'a Array, u32, u8)>>(bytes: Bytes) -> Self {
        let own = |(array, index, value): (&Array, u32, u8)| (array.clone(), index, value);
        Self(bytes.into_iter().map(own).collect())
    }
}

pub enum Verdict {
    Sat(Solution),
    /// The goal cannot hold. This has the constraints that suffice to refute it, if the stage knows
    /// fewer than its group's.
    Unsat(Option<Vec<Term>>),
}

/// What the chain found, for the stages that passed the query on.
pub enum Feedback<'a> {
    Sat(&'a Model),
    Unsat(Option<&'a [Term]>),
}

pub trait Stage {
    /// `None` passes the query on.
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown>;

    fn learn(&mut self, _query: &Query, _feedback: &Feedback) {}

    /// What its searches have cost so far, in about nanoseconds, but counted and not timed.
    fn work(&self) -> u64 {
        0
    }

    /// How many terms this stage has translated for a search.
    fn constructs(&self) -> u64 {
        0
    }
}
