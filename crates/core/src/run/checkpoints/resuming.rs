//! Takes up a run from its checkpoint.
//!
//! Invariant: nothing in the directory changes until the checkpoint is known to be whole and to
//! belong to this module and these settings.

use std::path::Path;

use klee_checkpoint::{Accounts, Checkpoint, PathKind, SavedPath, Store};
use klee_ir::{EdgeId, Program};
use klee_support::OutputDirectory;
use klee_support::ktest::KTest;
use klee_support::records::{execution_tree, run_stats};
use serde::Deserialize;

use super::identity::Identity;
use super::parts::RunParts;
use crate::config::Config;
use crate::error::{EngineError, Mismatch};
use crate::records::SavedStatistics;

/// Every seed is looked at on every branch of its path, so more would slow the run down.
const MOST_SEEDS: u64 = 10_000;

/// A run that has a checkpoint.
pub(crate) struct ResumedRun {
    checkpoint: Checkpoint,
    store: Store,
    /// Whether this engine can read its logs.
    is_same_engine: bool,
    /// Once they are known to fit the program.
    statistics: Option<SavedStatistics>,
}

/// What an exploration starts from.
pub(crate) enum StartingPoint {
    /// The program's first instruction, and the seeds to follow first.
    Start(Vec<KTest>),
    DiskQueue,
}

impl ResumedRun {
    /// Opens the checkpoint, and the run's directory, which no other run can then use.
    pub fn open(
        directory: &Path,
        config: &mut Config,
        identity: &Identity,
    ) -> Result<(Self, OutputDirectory), EngineError> {
        let output = OutputDirectory::open(directory)?;
        let store = Store::of_run(output.path());
        let checkpoint = store.read()?;
        store.verify(&checkpoint.frontier)?;
        let (header, input) = (&checkpoint.header, &config.module.input);
        let splits = header.semantics.get(super::identity::FEW_VALUES);
        config.checkpoints.splits_few_values = splits.map(|text| text == "true");
        if identity.module_digest() != header.module {
            return Err(EngineError::Mismatch(match *input == store.module_path() {
                true => Mismatch::Copy,
                false => Mismatch::Module(input.display().to_string()),
            }));
        }
        let differences = identity
            .semantics(config)
            .into_iter()
            .filter_map(|(name, now)| {
                let before = header
                    .semantics
                    .get(&name)
                    .filter(|before| **before != now)?;
                Some(format!("\"{name}\" was {before} and is {now}"))
            });
        let differences: Vec<_> = differences.collect();
        if !differences.is_empty() {
            return Err(Mismatch::Semantics(differences.join("; ")).into());
        }
        let earlier = Self {
            checkpoint,
            store,
            is_same_engine: false,
            statistics: None,
        };
        Ok((earlier, output))
    }

    pub fn is_part(&self) -> bool {
        self.checkpoint.header.is_part
    }

    fn is_at_start(&self) -> bool {
        self.checkpoint.paths() == 1 && self.has_only(|path| path.log.is_empty())
    }

    fn has_only(&self, fits: impl Fn(&SavedPath) -> bool) -> bool {
        let mut all_fit = true;
        let read = self.store.visit(&self.checkpoint.frontier, |path, _| {
            all_fit &= fits(path);
            Ok(())
        });
        read.is_ok() && all_fit
    }

    /// Takes the directory back to the checkpoint, and has the limits count from there.
    pub fn rewind(
        &mut self,
        config: &mut Config,
        identity: &Identity,
        program: &Program,
        output: &OutputDirectory,
    ) -> Result<(), EngineError> {
        self.is_same_engine =
            identity.header(config, program).engine == self.checkpoint.header.engine;
        if (self.is_part() || config.checkpoints.only_settles) && !self.is_same_engine {
            return Err(Mismatch::PartOfOtherRelease.into());
        }
        if self.is_same_engine {
            self.statistics = fitting_statistics(&self.checkpoint.accounts, program)
                .map_err(|flaw| self.store.damaged_manifest(&flaw))?;
        }
        let (accounts, limits) = (&self.checkpoint.accounts, &mut config.limits);
        output.rewind(accounts.numbered_tests, &self.checkpoint.files)?;
        if !self.is_same_engine || self.is_at_start() {
            // These databases start anew. One that stays is reported when it cannot be created.
            for name in [run_stats::FILE_NAME, execution_tree::FILE_NAME] {
                for suffix in ["", "-journal", "-wal", "-shm"] {
                    _ = std::fs::remove_file(output.path().join(format!("{name}{suffix}")));
                }
            }
        }
        self.store.release_reserve();
        self.store.keep_only(&self.checkpoint.frontier);
        let after = |done: u64| move |limit: u64| limit.saturating_add(done);
        limits.tests = limits.tests.map(after(accounts.generated_tests));
        if self.is_same_engine {
            limits.instructions = limits.instructions.map(after(accounts.instructions));
        } else {
            // A path may not have made all its inputs yet.
            config.seeding.allow_extension = true;
            config.seeding.allow_truncation = true;
        }
        Ok(())
    }

    /// Gives the engine the accounts and the paths. `seeds` are the user's.
    pub fn restore(
        self,
        run: RunParts,
        seeds: impl FnOnce() -> Result<Vec<KTest>, EngineError>,
    ) -> Result<StartingPoint, EngineError> {
        let Checkpoint {
            accounts, frontier, ..
        } = &self.checkpoint;
        run.disk_queue.pin(frontier);
        // Held paths need only their verdict, which no part of a run could give.
        let is_held = |path: &SavedPath| path.kind == PathKind::Held;
        if run.image.config.checkpoints.only_settles && !self.has_only(is_held) {
            run.halt.request();
        }
        let paths = self.checkpoint.paths();
        if self.is_at_start() {
            run.records.console.message("resuming from the start");
            return Ok(StartingPoint::Start(seeds()?));
        }
        if !self.is_same_engine {
            run.records.ledger.restore_tests(accounts);
            return self.models_as_seeds(run).map(StartingPoint::Start);
        }
        run.records.ledger.restore(accounts);
        run.records
            .ledger
            .count_instructions(0, accounts.instructions);
        for edge in &accounts.covered_edges {
            (run.coverage).cover(&run.image.program, EdgeId::from_raw(*edge));
        }
        if let Some(statistics) = self.statistics {
            statistics.restore(run.records);
        }
        run.disk_queue.put(frontier);
        (run.records.console).message(format_args!("resuming {paths} unfinished paths"));
        Ok(StartingPoint::DiskQueue)
    }

    fn models_as_seeds(&self, run: RunParts) -> Result<Vec<KTest>, EngineError> {
        let step = self.checkpoint.paths().div_ceil(MOST_SEEDS).max(1);
        let (mut seeds, mut position) = (Vec::new(), 0);
        self.store.visit(&self.checkpoint.frontier, |path, _| {
            let is_due = position >= step * seeds.len() as u64;
            position += 1;
            if is_due && path.kind != PathKind::Held && !path.model.is_empty() {
                seeds.push(KTest {
                    args: Vec::new(),
                    objects: path.inputs(),
                });
            }
            Ok(())
        })?;
        run.records.console.note(format_args!(
            "the checkpoint is from another build of the engine or its runtime (release {}), so \
             its paths cannot be rebuilt. Exploration starts again with {} of its models as seeds; \
             the earlier tests stay, and new ones may repeat them",
            self.checkpoint.header.release,
            seeds.len()
        ));
        Ok(seeds)
    }
}

/// Fails if the accounts name anything that the program does not have.
fn fitting_statistics(
    accounts: &Accounts,
    program: &Program,
) -> Result<Option<SavedStatistics>, String> {
    let statistics = Option::<SavedStatistics>::deserialize(&accounts.statistics)
        .map_err(|error| format!("its statistics: {error}"))?;
    let faults = accounts.reported_faults.iter();
    let mut instructions = (faults.flat_map(|(user_pc, pc, _)| [user_pc, pc]))
        .chain(accounts.losses.iter().map(|loss| &loss.instruction));
    let fits = instructions.all(|pc| (*pc as usize) < program.code.len())
        && (accounts.covered_edges.iter()).all(|edge| (*edge as usize) < program.edges.len())
        && statistics.as_ref().is_none_or(|it| it.fits(program));
    match fits {
        true => Ok(statistics),
        false => Err("it names code that the program does not have".to_owned()),
    }
}

pub(super) fn covered_edges(run: RunParts) -> Vec<u32> {
    let edges = run.image.program.edges.indices();
    let covered = edges.filter(|edge| run.coverage.is_taken(*edge));
    covered.map(|edge| edge.index() as u32).collect()
}
