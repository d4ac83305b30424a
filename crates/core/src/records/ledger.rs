//! The run's accounts: paths, tests, findings, losses and bounds.
//!
//! Invariant: workers share it, so each test number and each fault is handed out once.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_utils::CachePadded;
use klee_checkpoint::{Accounts, SavedLoss};
use klee_ir::Pc;
use klee_support::records::bounds::{BoundKind, Bounds};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::oracle::PathCount;
use crate::state::AssumptionPlace;
use crate::summary::{Finding, Loss, Summary};

/// What makes two faults the same finding: two instructions and a text, as `findings::key` has it.
pub(super) type FaultKey = (Pc, Pc, String);

/// Workers count their instructions apart, up to this many.
const INSTRUCTION_COUNTERS: usize = 16;

#[derive(Default)]
pub(crate) struct Ledger {
    pub paths: Arc<PathCount>,
    /// The instructions of all workers, up to their last turn.
    instructions: [CachePadded<AtomicU64>; INSTRUCTION_COUNTERS],
    completed_paths: CachePadded<AtomicU64>,
    partial_paths: CachePadded<AtomicU64>,
    /// The paths without a seed that have ended since this process began, if they have a limit.
    unseeded_paths: AtomicU64,
    numbered_tests: AtomicU64,
    generated_tests: AtomicU64,
    /// Whether [`AssumptionPlace::WholeRun`] is met, which spares most paths the lock.
    has_ended_path: AtomicBool,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    reported: FxHashSet<FaultKey>,
    /// The reported faults in the order of their findings, by which work units are merged.
    faults: Vec<FaultKey>,
    findings: Vec<Finding>,
    losses: FxHashMap<(Loss, Pc), u64>,
    met_assumptions: FxHashSet<AssumptionPlace>,
    bounds: Bounds,
}

impl Ledger {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn new(paths: Arc<PathCount>) -> Self {
        Self {
            paths,
            ..Self::default()
        }
    }

    pub fn instructions(&self) -> u64 {
        self.instructions.iter().map(|it| it.load(Relaxed)).sum()
    }

    pub fn count_instructions(&self, worker: usize, count: u64) {
        self.instructions[worker % INSTRUCTION_COUNTERS].fetch_add(count, Relaxed);
    }

    pub fn count_path(&self, is_completed: bool) {
        if is_completed {
            &self.completed_paths
        } else {
            &self.partial_paths
        }
        .fetch_add(1, Relaxed);
    }

    /// Gives the new count.
    pub fn count_unseeded_path(&self) -> u64 {
        self.unseeded_paths.fetch_add(1, Relaxed) + 1
    }

    /// `is_generated` says that the test gets a file with its inputs.
    pub fn new_test_number(&self, is_generated: bool) -> u64 {
        self.generated_tests.fetch_add(is_generated.into(), Relaxed);
        self.numbered_tests.fetch_add(1, Relaxed) + 1
    }

    pub fn generated_tests(&self) -> u64 {
        self.generated_tests.load(Relaxed)
    }

    /// Whether no path has had this fault.
    pub(super) fn is_new_fault(&self, key: &FaultKey) -> bool {
        self.entries().reported.insert(key.clone())
    }

    pub(super) fn has_fault(&self, key: &FaultKey) -> bool {
        self.entries().reported.contains(key)
    }

    /// Leaves a fault whose report has failed to the next path that has it.
    pub(super) fn forget_fault(&self, key: &FaultKey) {
        self.entries().reported.remove(key);
    }

    pub(super) fn add_finding(&self, key: FaultKey, finding: Finding) {
        let mut entries = self.entries();
        entries.faults.push(key);
        entries.findings.push(finding);
    }

    pub fn lose(&self, loss: Loss, pc: Pc) {
        self.lose_many(loss, pc, 1);
    }

    pub fn lose_many(&self, loss: Loss, pc: Pc, count: u64) {
        *self.entries().losses.entry((loss, pc)).or_default() += count;
    }

    pub fn has_losses(&self) -> bool {
        !self.entries().losses.is_empty()
    }

    pub fn state_bound(&self, kind: BoundKind, description: &str) {
        self.entries().bounds.add(kind, description);
    }

    /// `has_ended` says that the path which met them was not dropped.
    pub fn meet_assumptions(&self, places: impl Iterator<Item = AssumptionPlace>, has_ended: bool) {
        let is_first = has_ended && !self.has_ended_path.load(Relaxed);
        let mut places = (places.chain(is_first.then_some(AssumptionPlace::WholeRun))).peekable();
        if places.peek().is_some() {
            self.entries().met_assumptions.extend(places);
            self.has_ended_path.fetch_or(has_ended, Relaxed);
        }
    }

    pub fn is_assumption_met(&self, place: AssumptionPlace) -> bool {
        self.entries().met_assumptions.contains(&place)
    }

    /// Gives the ledger's part of a checkpoint's accounts.
    pub fn accounts(&self) -> Accounts {
        let entries = self.entries();
        let fault = |(user_pc, pc, message): &FaultKey| (user_pc.raw(), pc.raw(), message.clone());
        let loss = |((loss, pc), count): (&(Loss, Pc), &u64)| SavedLoss {
            loss: serde_json::to_value(loss).unwrap_or_default(),
            instruction: pc.raw(),
            count: *count,
        };
        let place = |place| serde_json::to_value(place).unwrap_or_default();
        Accounts {
            states: self.paths.numbered.load(Relaxed),
            unforked_states: self.paths.unforked.load(Relaxed),
            completed_paths: self.completed_paths.load(Relaxed),
            partial_paths: self.partial_paths.load(Relaxed),
            numbered_tests: self.numbered_tests.load(Relaxed),
            generated_tests: self.generated_tests(),
            reported_faults: entries.faults.iter().map(fault).collect(),
            findings: entries.findings.clone(),
            losses: entries.losses.iter().map(loss).collect(),
            met_assumptions: entries.met_assumptions.iter().map(place).collect(),
            bounds: entries.bounds.clone(),
            ..Accounts::default()
        }
    }

    /// Goes on from the tests of an earlier run, whose paths are all explored again.
    pub fn restore_tests(&self, accounts: &Accounts) {
        self.numbered_tests.store(accounts.numbered_tests, Relaxed);
        self.generated_tests
            .store(accounts.generated_tests, Relaxed);
        self.entries().findings.clone_from(&accounts.findings);
    }

    /// Goes on from an earlier run of this engine on this program.
    pub fn restore(&self, accounts: &Accounts) {
        self.restore_tests(accounts);
        self.paths.numbered.store(accounts.states, Relaxed);
        self.paths.unforked.store(accounts.unforked_states, Relaxed);
        self.completed_paths
            .store(accounts.completed_paths, Relaxed);
        self.partial_paths.store(accounts.partial_paths, Relaxed);
        for saved in &accounts.losses {
            let loss = Loss::deserialize(&saved.loss).unwrap_or(Loss::InternalError);
            self.lose_many(loss, Pc::from_raw(saved.instruction), saved.count);
        }
        let mut entries = self.entries();
        for (user_pc, pc, message) in &accounts.reported_faults {
            let fault = (Pc::from_raw(*user_pc), Pc::from_raw(*pc), message.clone());
            entries.reported.insert(fault.clone());
            entries.faults.push(fault);
        }
        let places = accounts.met_assumptions.iter();
        (entries.met_assumptions).extend(places.flat_map(AssumptionPlace::deserialize));
        entries.bounds.merge(&accounts.bounds);
    }

    /// Gives the counts, findings and bounds so far, and the losses by their instructions.
    pub(super) fn totals(&self) -> (Summary, FxHashMap<(Loss, Pc), u64>) {
        let entries = self.entries();
        let summary = Summary {
            instructions: self.instructions(),
            completed_paths: self.completed_paths.load(Relaxed),
            partial_paths: self.partial_paths.load(Relaxed),
            generated_tests: self.generated_tests(),
            findings: entries.findings.clone(),
            bounds: entries.bounds.clone(),
            ..Summary::default()
        };
        (summary, entries.losses.clone())
    }
}
