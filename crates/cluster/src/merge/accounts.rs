//! Adds up the accounts of a run and its parts, and numbers their tests.
//!
//! Invariant: the sum is what one process would have counted. A fault that several parts have
//! found is one finding with one test, by the engine's own rule for what is the same fault.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::Duration;

use klee_checkpoint::{Accounts, SavedLoss};
use klee_support::OutputDirectory;
use klee_support::records::carried::Statistics;

use super::Merged;
use super::part::{Part, take_statistics};
use crate::error::Result;

pub struct MergedAccounts {
    total: Accounts,
    /// What each part's two counts of states began with.
    first_state: u64,
    statistics: Option<Statistics>,
    /// The wall time at which the parts began.
    start: Duration,
    covered_edges: BTreeSet<u32>,
    losses: BTreeMap<(u32, String), SavedLoss>,
    reported: HashSet<(u32, u32, String)>,
}

impl MergedAccounts {
    pub fn open(mut total: Accounts, first_state: u64, run: &Path) -> Result<Self> {
        let statistics = take_statistics(&mut total, run)?;
        let losses = std::mem::take(&mut total.losses);
        let mut merged_accounts = Self {
            first_state,
            start: (statistics.as_ref()).map_or(Duration::ZERO, |it| it.wall_time),
            statistics,
            covered_edges: total.covered_edges.drain(..).collect(),
            losses: BTreeMap::new(),
            reported: total.reported_faults.iter().cloned().collect(),
            total,
        };
        merged_accounts.add_losses(losses);
        Ok(merged_accounts)
    }

    /// Whether each of the part's findings is new to the run. From now on none is.
    pub fn judge_findings(&mut self, part: &Part) -> Vec<bool> {
        let accounts = &part.checkpoint.accounts;
        let inherited = accounts.reported_faults.len() - accounts.findings.len();
        let judge = |fault: &(u32, u32, String)| {
            let is_new = self.reported.insert(fault.clone());
            (self.total.reported_faults).extend(is_new.then(|| fault.clone()));
            is_new
        };
        Vec::from_iter(accounts.reported_faults[inherited..].iter().map(judge))
    }

    pub fn add(
        &mut self,
        part: Part,
        is_new: &[bool],
        run: &OutputDirectory,
        merged: &mut Merged,
    ) -> Result {
        let tests_before = self.total.generated_tests;
        let new_numbers = self.add_tests(&part, is_new, run)?;
        merged.tests += self.total.generated_tests - tests_before;
        let (total, more) = (&mut self.total, part.checkpoint.accounts);
        for (mut finding, is_new) in more.findings.into_iter().zip(is_new) {
            if *is_new {
                finding.test = finding.test.and_then(|old| new_numbers.get(&old).copied());
                merged.findings.push(finding.headline());
                total.findings.push(finding);
            } else {
                merged.repeated_findings += 1;
            }
        }
        total.instructions += more.instructions;
        total.states += more.states.saturating_sub(self.first_state);
        total.unforked_states += more.unforked_states.saturating_sub(self.first_state);
        total.completed_paths += more.completed_paths;
        total.partial_paths += more.partial_paths;
        for place in more.met_assumptions {
            if !total.met_assumptions.contains(&place) {
                total.met_assumptions.push(place);
            }
        }
        total.bounds.merge(&more.bounds);
        self.covered_edges.extend(more.covered_edges);
        self.add_losses(more.losses);
        if let Some(statistics) = part.statistics {
            (self.statistics.get_or_insert_default()).add_part(statistics, self.start);
        }
        Ok(())
    }

    /// Gives the new number of each test that is kept.
    fn add_tests(
        &mut self,
        part: &Part,
        is_new: &[bool],
        run: &OutputDirectory,
    ) -> Result<BTreeMap<u64, u64>> {
        let keeps_all = part.checkpoint.header.emits_all_errors;
        let findings = part.checkpoint.accounts.findings.iter().zip(is_new);
        let repeated = findings.filter(|(_, is_new)| !**is_new && !keeps_all);
        let dropped: HashSet<_> = repeated.filter_map(|(finding, _)| finding.test).collect();
        let mut new_numbers = BTreeMap::new();
        for (&number, test) in &part.tests {
            if !dropped.contains(&number) {
                self.total.numbered_tests += 1;
                self.total.generated_tests += u64::from(test.has_inputs());
                part.share_test(number, self.total.numbered_tests, run)?;
                new_numbers.insert(number, self.total.numbered_tests);
            }
        }
        Ok(new_numbers)
    }

    fn add_losses(&mut self, losses: Vec<SavedLoss>) {
        for loss in losses {
            let count = loss.count;
            let known = self.losses.entry((loss.instruction, loss.loss.to_string()));
            known.and_modify(|all| all.count += count).or_insert(loss);
        }
    }

    pub fn close(self) -> Accounts {
        Accounts {
            covered_edges: self.covered_edges.into_iter().collect(),
            losses: self.losses.into_values().collect(),
            statistics: serde_json::to_value(self.statistics).unwrap_or_default(),
            ..self.total
        }
    }
}
