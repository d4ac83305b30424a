//! The steps of the chain, from the cheapest to the most general.
//!
//! Invariant: a stage is exact. It answers, or passes the query on, and its budget counts work, so
//! the same queries get the same answers in every run.

mod byte_sets;
mod cache;
mod enumeration;
mod guesses;
mod ranges;
mod relaxation;
mod repair;

use klee_expr::{Array, Model, Term};
use smallvec::SmallVec;

use crate::blast::BitBlasting;
use crate::query::Query;
use crate::{SolverConfig, SolverError, StageKind, Unknown, backend};

/// New values for some of the bytes in a query's group.
#[derive(Clone, Debug, Default)]
pub struct Solution(SmallVec<[(Array, u32, u8); 1]>);

impl Solution {
    pub fn set(&mut self, array: &Array, index: u32, value: u8) {
        self.0.push((array.clone(), index, value));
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
    /// With constraints that suffice to refute the goal, if the stage knows fewer than its group's.
    Unsat(Option<Vec<Term>>),
}

/// What the chain found, for the stages that passed the query on.
pub enum Lesson<'a> {
    Sat(&'a Model),
    Unsat(Option<&'a [Term]>),
}

pub trait Stage {
    /// `None` passes the query on.
    fn solve(&mut self, query: &Query) -> Result<Option<Verdict>, Unknown>;

    fn learn(&mut self, _query: &Query, _lesson: &Lesson) {}

    /// What its searches have cost so far, in about nanoseconds, but counted and not timed.
    fn work(&self) -> u64 {
        0
    }

    /// How many terms this stage has translated for a search.
    fn constructs(&self) -> u64 {
        0
    }
}

pub type Stages = Vec<(StageKind, Box<dyn Stage>)>;

/// The one place where the chain is put together.
pub fn assemble(config: &SolverConfig) -> Result<Stages, SolverError> {
    let is_used = |kind: &StageKind| *kind == StageKind::Backend || config.stages.contains(*kind);
    let create = |kind| {
        let stage: Box<dyn Stage> = match kind {
            StageKind::ByteSets => Box::new(byte_sets::ByteSets),
            StageKind::Ranges => Box::new(ranges::Ranges),
            StageKind::Cache => Box::<cache::Cache>::default(),
            StageKind::Enumeration => Box::<enumeration::Enumeration>::default(),
            StageKind::Guesses => Box::<guesses::Guesses>::default(),
            StageKind::Relaxation => Box::new(relaxation::Relaxation::new(config.conflict_budget)),
            StageKind::Sat => Box::new(BitBlasting::new(config.conflict_budget)),
            StageKind::Backend => backend::start(&config.backend, &config.logs)?,
        };
        Ok((kind, stage))
    };
    StageKind::ALL
        .into_iter()
        .filter(is_used)
        .map(create)
        .collect()
}
