//! What a solver has done so far.

use std::ops::AddAssign;
use std::time::Duration;

use crate::StageKind;

/// The `core_` fields count what reached the SAT stage or the back end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SolverStatistics {
    pub queries: u64,
    /// Queries that ended without an answer.
    pub unknown: u64,
    pub core_queries: u64,
    pub core_sat: u64,
    pub core_unsat: u64,
    /// The terms that the core translated for its search.
    pub core_constructs: u64,
    pub time: Duration,
    pub core_time: Duration,
    /// The statistics of each stage, in the order of [`StageKind::ALL`].
    pub stages: [StageStatistics; StageKind::ALL.len()],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StageStatistics {
    /// Queries that the stage answered.
    pub hits: u64,
    /// Queries that it saw and did not answer.
    pub misses: u64,
    pub time: Duration,
}

impl SolverStatistics {
    pub fn stage(&self, stage: StageKind) -> StageStatistics {
        self.stages[stage as usize]
    }
}

impl AddAssign<&Self> for SolverStatistics {
    fn add_assign(&mut self, other: &Self) {
        self.queries += other.queries;
        self.unknown += other.unknown;
        self.core_queries += other.core_queries;
        self.core_sat += other.core_sat;
        self.core_unsat += other.core_unsat;
        self.core_constructs += other.core_constructs;
        self.time += other.time;
        self.core_time += other.core_time;
        for (total, stage) in self.stages.iter_mut().zip(&other.stages) {
            total.hits += stage.hits;
            total.misses += stage.misses;
            total.time += stage.time;
        }
    }
}
