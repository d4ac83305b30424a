//! What one row of `run.stats` says, and the column that each part of it goes to.

use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{BranchKind, TerminationClass};

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub wall_time: Duration,
    pub processor_time: Duration,
    pub memory_bytes: u64,
    pub covered: Covered,
    pub work: Work,
}

/// What one worker has done, or all of them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Work {
    pub instructions: u64,
    pub created_states: u64,
    pub live_states: u64,
    pub inhibited_forks: u64,
    pub external_calls: u64,
    pub allocations: u64,
    pub queries: u64,
    pub core_queries: u64,
    pub core_constructs: u64,
    pub core_sat: u64,
    pub core_unsat: u64,
    pub cache_hits: u64,
    pub cache_misses: u64,
    /// Queries that neither the cache nor the core had to answer.
    pub shortcut_hits: u64,
    pub solver_time: Duration,
    pub core_time: Duration,
    pub shortcut_time: Duration,
    pub fork_time: Duration,
    pub resolve_time: Duration,
    pub forks: [u64; BranchKind::ALL.len()],
    pub terminations: [u64; TerminationClass::ALL.len()],
}

/// How much of some code has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Covered {
    pub instructions: u64,
    pub covered_instructions: u64,
    pub branches: u64,
    /// Conditional branches that went both ways.
    pub full_branches: u64,
    pub partial_branches: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileCoverage {
    /// One of the user's source files, or `None` for all the libraries together.
    pub file: Option<String>,
    pub covered: Covered,
}

impl Work {
    pub fn count_fork(&mut self, kind: BranchKind) {
        self.forks[kind as usize - 1] += 1;
        self.created_states += 1;
    }

    pub fn count_termination(&mut self, class: TerminationClass) {
        self.terminations[class as usize] += 1;
    }
}

impl AddAssign<&Self> for Work {
    fn add_assign(&mut self, other: &Self) {
        self.instructions += other.instructions;
        self.created_states += other.created_states;
        self.live_states += other.live_states;
        self.inhibited_forks += other.inhibited_forks;
        self.external_calls += other.external_calls;
        self.allocations += other.allocations;
        self.queries += other.queries;
        self.core_queries += other.core_queries;
        self.core_constructs += other.core_constructs;
        self.core_sat += other.core_sat;
        self.core_unsat += other.core_unsat;
        self.cache_hits += other.cache_hits;
        self.cache_misses += other.cache_misses;
        self.shortcut_hits += other.shortcut_hits;
        self.solver_time += other.solver_time;
        self.core_time += other.core_time;
        self.shortcut_time += other.shortcut_time;
        self.fork_time += other.fork_time;
        self.resolve_time += other.resolve_time;
        let totals = self.forks.iter_mut().chain(&mut self.terminations);
        for (total, count) in totals.zip(other.forks.iter().chain(&other.terminations)) {
            *total += count;
        }
    }
}

impl AddAssign for Covered {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.covered_instructions += other.covered_instructions;
        self.branches += other.branches;
        self.full_branches += other.full_branches;
        self.partial_branches += other.partial_branches;
    }
}

impl Row {
    /// Each column's name and value, in order. Times are in microseconds.
    pub(super) fn columns(&self) -> Vec<(String, i64)> {
        let (work, covered) = (&self.work, &self.covered);
        let micros = |time: Duration| time.as_micros() as u64;
        let uncovered = covered.instructions - covered.covered_instructions;
        let named = [
            ("Instructions", work.instructions),
            ("FullBranches", covered.full_branches),
            ("PartialBranches", covered.partial_branches),
            ("NumBranches", covered.branches),
            ("UserTime", micros(self.processor_time)),
            ("NumStates", work.live_states),
            ("MallocUsage", self.memory_bytes),
            ("Queries", work.queries),
            ("SolverQueries", work.core_queries),
            ("NumQueryConstructs", work.core_constructs),
            // KLEE's klee-stats divides by it.
            ("WallTime", micros(self.wall_time).max(1)),
            ("CoveredInstructions", covered.covered_instructions),
            ("UncoveredInstructions", uncovered),
            ("QueryTime", micros(work.core_time)),
            ("SolverTime", micros(work.solver_time)),
            ("CexCacheTime", micros(work.shortcut_time)),
            ("ForkTime", micros(work.fork_time)),
            ("ResolveTime", micros(work.resolve_time)),
            ("QueryCacheMisses", work.cache_misses),
            ("QueryCacheHits", work.cache_hits),
            ("QueryCexCacheMisses", work.core_queries),
            ("QueryCexCacheHits", work.shortcut_hits),
            ("InhibitedForks", work.inhibited_forks),
            ("ExternalCalls", work.external_calls),
            ("Allocations", work.allocations),
            ("States", work.created_states),
        ];
        let forks = BranchKind::ALL.map(|kind| format!("Branches{}", kind.name()));
        let ends = TerminationClass::ALL.map(|class| format!("Termination{}", class.name()));
        named
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .chain(forks.into_iter().zip(work.forks))
            .chain(ends.into_iter().zip(work.terminations))
            .map(|(name, value)| (name, value as i64))
            // KLEE's mark for "not measured".
            .chain([("ArrayHashTime".to_owned(), -1)])
            .collect()
    }
}
