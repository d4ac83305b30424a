//! Takes what work units have done back into their run.
//!
//! Invariant: replacing the run's checkpoint is the only step that counts. Tests and messages are
//! added beyond what the old one names, where the next merge or resume removes them again.

mod accounts;
mod logs;
mod part;

use std::path::Path;

use klee_checkpoint::{Segment, Store};

use self::accounts::MergedAccounts;
use self::logs::Logs;
use self::part::Part;
use crate::error::{ClusterError, Result};
use crate::plan::{MergeRecord, Plan, PlanStatus, RESULT, fingerprint, unit_path};
use crate::run::Run;
use crate::{engine, files, frontier};

#[derive(Debug, Default)]
pub struct Merged {
    pub units: usize,
    pub tests: u64,
    /// The faults that are new to the run, each as its position and message.
    pub findings: Vec<String>,
    /// Reports of faults that another unit had found too.
    pub repeated_findings: u64,
    pub unfinished: u64,
    pub unmerged: Vec<Unmerged>,
    pub(crate) has_progressed: bool,
}

/// A unit whose paths are back in the frontier as they were.
#[derive(Debug)]
pub struct Unmerged {
    pub unit: usize,
    /// What is wrong with its result, if it has one.
    pub damage: Option<ClusterError>,
    pub(crate) frontier: Vec<Segment>,
}

impl Unmerged {
    pub fn paths(&self) -> u64 {
        frontier::paths_in(&self.frontier)
    }
}

/// `None` if these units have been merged before. Afterwards the run's records are due to be
/// [written](crate::Engine::write_records).
pub fn merge(run: &Run, units: &Path) -> Result<Option<Merged>> {
    let output = run.claim()?;
    let (plan, mut checkpoint) = (Plan::read(units)?, run.store.read()?);
    match plan.status(units, &checkpoint)? {
        PlanStatus::Open => {}
        PlanStatus::Merged => return Ok(None),
        PlanStatus::Stale => return Err(ClusterError::Stale(units.to_owned())),
    }
    output.rewind(checkpoint.accounts.numbered_tests, &checkpoint.files)?;
    let instructions = checkpoint.accounts.instructions;
    let mut merged_accounts = MergedAccounts::open(checkpoint.accounts, plan.states, run.path())?;
    let (mut logs, mut merged) = (Logs::open(&output)?, Merged::default());
    checkpoint.frontier.clone_from(&plan.kept);

    for unit in 0..plan.units {
        let (part, damage) = best_part(&plan, units, unit)?;
        let store = Store::of_run(&part.directory);
        let frontier = frontier::copy(&store, &part.checkpoint.frontier, &run.store)?;
        checkpoint.frontier.extend(&frontier);
        (checkpoint.header.invocation).add_values_of(&part.checkpoint.header.invocation);
        let is_new = merged_accounts.judge_findings(&part);
        logs.add(&part, &is_new)?;
        match part.statistics {
            Some(_) => merged.units += 1,
            None => merged.unmerged.push(Unmerged {
                unit,
                damage,
                frontier,
            }),
        }
        merged_accounts.add(part, &is_new, &output, &mut merged)?;
    }

    checkpoint.accounts = merged_accounts.close();
    checkpoint.files = output.extent();
    if let Some(flaw) = checkpoint.flaw() {
        return Err(ClusterError::damaged(units, flaw));
    }
    merged.unfinished = checkpoint.paths();
    merged.has_progressed = checkpoint.accounts.instructions > instructions;
    let record = |is_done| MergeRecord {
        outcome: fingerprint(&checkpoint),
        is_done,
    };
    record(false).write(units)?;
    run.store.sync()?;
    engine::forget_summary(run.path());
    run.store.write(&checkpoint)?;
    record(true).write(units)?;
    Ok(Some(merged))
}

/// The unit's result, or else the unit itself: a run that has done nothing, unless `klee --resume`
/// has worked in it.
fn best_part(plan: &Plan, units: &Path, unit: usize) -> Result<(Part, Option<ClusterError>)> {
    let (directory, label) = (unit_path(units, unit), plan.label(unit));
    let mut damage = None;
    if files::is_listed(&directory, RESULT) {
        match Part::read(&directory.join(RESULT), &label) {
            Ok(part) => return Ok((part, None)),
            Err(error) => damage = Some(error),
        }
    }
    let part = Part::read(&directory, &label).map_err(|cause| ClusterError::LostUnit {
        units: units.to_owned(),
        unit,
        cause: Box::new(cause),
    })?;
    Ok((part, damage))
}
