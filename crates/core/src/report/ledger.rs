//! The run's accounts: paths, tests, findings and losses.
//!
//! Invariant: workers share it, so each test number and each fault is handed out once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use klee_module::ir::{Location, Pc};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::Engine;
use crate::summary::{Finding, Loss, LossCount, Summary};

/// A call of `klee_assume`: its place in the source, or without debug information in the code.
pub(crate) type AssumptionPlace = Result<Location, Pc>;

#[derive(Default)]
pub(crate) struct Ledger {
    states: AtomicU64,
    initial_states: AtomicU64,
    completed_paths: AtomicU64,
    partial_paths: AtomicU64,
    numbered_tests: AtomicU64,
    generated_tests: AtomicU64,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    reported: FxHashSet<(Pc, Pc, String)>,
    findings: Vec<Finding>,
    losses: FxHashMap<(Loss, Pc), u64>,
    met_assumptions: FxHashSet<AssumptionPlace>,
}

impl Ledger {
    fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn new_state_id(&self) -> u64 {
        self.states.fetch_add(1, Relaxed) + 1
    }

    /// For a state that no fork made.
    pub fn new_initial_state_id(&self) -> u64 {
        self.initial_states.fetch_add(1, Relaxed);
        self.new_state_id()
    }

    pub fn forks(&self) -> u64 {
        self.states
            .load(Relaxed)
            .saturating_sub(self.initial_states.load(Relaxed))
    }

    pub fn count_path(&self, is_completed: bool) {
        if is_completed {
            &self.completed_paths
        } else {
            &self.partial_paths
        }
        .fetch_add(1, Relaxed);
    }

    /// `is_generated` says that the test gets a file with its inputs.
    pub fn new_test_number(&self, is_generated: bool) -> u64 {
        self.generated_tests.fetch_add(is_generated.into(), Relaxed);
        self.numbered_tests.fetch_add(1, Relaxed) + 1
    }

    pub fn generated_tests(&self) -> u64 {
        self.generated_tests.load(Relaxed)
    }

    /// Whether no path has had this fault at this instruction, called from this line of the user's.
    pub fn is_new_fault(&self, user_pc: Pc, pc: Pc, message: &str) -> bool {
        self.records()
            .reported
            .insert((user_pc, pc, message.to_owned()))
    }

    pub fn add_finding(&self, finding: Finding) {
        self.records().findings.push(finding);
    }

    pub fn lose(&self, loss: Loss, pc: Pc) {
        *self.records().losses.entry((loss, pc)).or_default() += 1;
    }

    pub fn meet_assumption(&self, place: AssumptionPlace) {
        self.records().met_assumptions.insert(place);
    }

    pub fn is_assumption_met(&self, place: AssumptionPlace) -> bool {
        self.records().met_assumptions.contains(&place)
    }

    pub fn summary(&self, engine: &Engine, instructions: u64) -> Summary {
        let records = self.records();
        let mut by_position = BTreeMap::<_, u64>::new();
        for ((loss, pc), count) in &records.losses {
            *by_position
                .entry((loss.clone(), engine.position(*pc)))
                .or_default() += count;
        }
        let mut losses: Vec<_> = by_position
            .into_iter()
            .map(|((loss, position), count)| LossCount {
                loss,
                position,
                count,
            })
            .collect();
        losses.sort_by_key(|loss| std::cmp::Reverse(loss.count));
        Summary {
            output_directory: engine.output.path().to_owned(),
            instructions,
            completed_paths: self.completed_paths.load(Relaxed),
            partial_paths: self.partial_paths.load(Relaxed),
            generated_tests: self.generated_tests(),
            findings: records.findings.clone(),
            losses,
        }
    }
}
