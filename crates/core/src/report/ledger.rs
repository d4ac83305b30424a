//! The run's accounts: paths, tests, findings, losses and bounds.
//!
//! Invariant: workers share it, so each test number and each fault is handed out once.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crossbeam_utils::CachePadded;
use klee_checkpoint::{Accounts, SavedLoss};
use klee_ir::Pc;
use klee_support::records::bounds::{BoundKind, Bounds};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::assumptions::AssumptionPlace;
use crate::engine::Engine;
use crate::summary::{Finding, Loss, LossCount, Summary};

/// What makes two faults the same finding: two instructions and a text, as [`super::blame`] has it.
pub(super) type FaultKey = (Pc, Pc, String);

#[derive(Default)]
pub(crate) struct Ledger {
    states: CachePadded<AtomicU64>,
    /// The states that no fork of a path made: initial ones, and pending ones that came to nothing.
    unforked_states: AtomicU64,
    completed_paths: CachePadded<AtomicU64>,
    partial_paths: CachePadded<AtomicU64>,
    /// The paths without a seed that have ended since this process began, if they have a limit.
    unseeded_paths: AtomicU64,
    numbered_tests: AtomicU64,
    generated_tests: AtomicU64,
    /// Whether [`AssumptionPlace::WholeRun`] is met, which spares most paths the lock.
    has_ended_path: AtomicBool,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    reported: FxHashSet<FaultKey>,
    /// The same in the order of their findings, by which work units are merged.
    faults: Vec<FaultKey>,
    findings: Vec<Finding>,
    losses: FxHashMap<(Loss, Pc), u64>,
    met_assumptions: FxHashSet<AssumptionPlace>,
    bounds: Bounds,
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
        self.retract_fork();
        self.new_state_id()
    }

    /// For a pending state that has not become a path.
    pub fn retract_fork(&self) {
        self.unforked_states.fetch_add(1, Relaxed);
    }

    pub fn forks(&self) -> u64 {
        self.states
            .load(Relaxed)
            .saturating_sub(self.unforked_states.load(Relaxed))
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
        self.records().reported.insert(key.clone())
    }

    /// Leaves a fault whose report has failed to the next path that has it.
    pub(super) fn forget_fault(&self, key: &FaultKey) {
        self.records().reported.remove(key);
    }

    pub(super) fn add_finding(&self, key: FaultKey, finding: Finding) {
        let mut records = self.records();
        records.faults.push(key);
        records.findings.push(finding);
    }

    pub fn lose(&self, loss: Loss, pc: Pc) {
        self.lose_many(loss, pc, 1);
    }

    pub fn lose_many(&self, loss: Loss, pc: Pc, count: u64) {
        *self.records().losses.entry((loss, pc)).or_default() += count;
    }

    pub fn has_losses(&self) -> bool {
        !self.records().losses.is_empty()
    }

    pub fn state_bound(&self, kind: BoundKind, description: &str) {
        self.records().bounds.add(kind, description);
    }

    /// `has_ended` says that the path which met them was not dropped.
    pub fn meet_assumptions(&self, places: impl Iterator<Item = AssumptionPlace>, has_ended: bool) {
        let is_first = has_ended && !self.has_ended_path.load(Relaxed);
        let mut places = (places.chain(is_first.then_some(AssumptionPlace::WholeRun))).peekable();
        if places.peek().is_some() {
            self.records().met_assumptions.extend(places);
            self.has_ended_path.fetch_or(has_ended, Relaxed);
        }
    }

    pub fn is_assumption_met(&self, place: AssumptionPlace) -> bool {
        self.records().met_assumptions.contains(&place)
    }

    /// Its own part of a checkpoint's accounts.
    pub fn accounts(&self) -> Accounts {
        let records = self.records();
        let fault = |(user_pc, pc, message): &FaultKey| (user_pc.raw(), pc.raw(), message.clone());
        let loss = |((loss, pc), count): (&(Loss, Pc), &u64)| SavedLoss {
            loss: serde_json::to_value(loss).unwrap_or_default(),
            instruction: pc.raw(),
            count: *count,
        };
        let place = |place| serde_json::to_value(place).unwrap_or_default();
        Accounts {
            states: self.states.load(Relaxed),
            unforked_states: self.unforked_states.load(Relaxed),
            completed_paths: self.completed_paths.load(Relaxed),
            partial_paths: self.partial_paths.load(Relaxed),
            numbered_tests: self.numbered_tests.load(Relaxed),
            generated_tests: self.generated_tests(),
            reported_faults: records.faults.iter().map(fault).collect(),
            findings: records.findings.clone(),
            losses: records.losses.iter().map(loss).collect(),
            met_assumptions: records.met_assumptions.iter().map(place).collect(),
            bounds: records.bounds.clone(),
            ..Accounts::default()
        }
    }

    /// Goes on from the tests of an earlier run, whose paths are all explored again.
    pub fn restore_tests(&self, accounts: &Accounts) {
        self.numbered_tests.store(accounts.numbered_tests, Relaxed);
        self.generated_tests
            .store(accounts.generated_tests, Relaxed);
        self.records().findings.clone_from(&accounts.findings);
    }

    /// Goes on from an earlier run of this engine on this program.
    pub fn restore(&self, accounts: &Accounts) {
        self.restore_tests(accounts);
        self.states.store(accounts.states, Relaxed);
        self.unforked_states
            .store(accounts.unforked_states, Relaxed);
        self.completed_paths
            .store(accounts.completed_paths, Relaxed);
        self.partial_paths.store(accounts.partial_paths, Relaxed);
        for saved in &accounts.losses {
            let loss = Loss::deserialize(&saved.loss).unwrap_or(Loss::InternalError);
            self.lose_many(loss, Pc::from_raw(saved.instruction), saved.count);
        }
        let mut records = self.records();
        for (user_pc, pc, message) in &accounts.reported_faults {
            let fault = (Pc::from_raw(*user_pc), Pc::from_raw(*pc), message.clone());
            records.reported.insert(fault.clone());
            records.faults.push(fault);
        }
        let places = accounts.met_assumptions.iter();
        (records.met_assumptions).extend(places.flat_map(AssumptionPlace::deserialize));
        records.bounds.merge(&accounts.bounds);
    }

    pub fn summary(&self, engine: &Engine, instructions: u64) -> Summary {
        let records = self.records();
        let mut by_position = BTreeMap::<_, u64>::new();
        for ((loss, pc), count) in &records.losses {
            *by_position
                .entry((loss.clone(), engine.own_position(*pc)))
                .or_default() += count;
        }
        let findings = records.findings.iter().cloned();
        let findings = Vec::from_iter(findings.map(|finding| engine.annotate(finding)));
        for finding in findings.iter().filter(|it| super::known::ends_paths(it)) {
            let place = (Loss::KnownFinding, finding.position.clone());
            *by_position.entry(place).or_default() += 1;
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
            findings,
            losses,
            bounds: super::bounds::complete(engine, records.bounds.clone()),
        }
    }
}
