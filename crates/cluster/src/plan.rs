//! A directory of units: `plan.json`, and `unit-0` onwards.
//!
//! Invariant: each path of the checkpoint that was split is in exactly one unit, or among those
//! that the plan keeps back.

use std::path::{Path, PathBuf};

use klee_checkpoint::{Checkpoint, Digest, Segment};
use serde::{Deserialize, Serialize};

use crate::error::{ClusterError, Result};
use crate::files;

const PLAN: &str = "plan.json";
const MERGE: &str = "merge.json";
/// The file that identifies a unit, and its result.
pub(crate) const LABEL: &str = "unit.json";
/// The run directory that a unit's first successful attempt has left in it.
pub(crate) const RESULT: &str = "result";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    /// Tells this split from all others, also of the same checkpoint.
    pub(crate) id: u64,
    /// The [`fingerprint`] of the checkpoint.
    pub(crate) origin: u64,
    pub units: usize,
    pub paths: u64,
    /// Units number their states from here on, above those of the saved paths.
    pub(crate) states: u64,
    /// The segments of the run's frontier that no unit got.
    pub(crate) kept: Vec<Segment>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub split: u64,
    pub unit: usize,
}

/// A plan as it is stored. A changed digit in it could otherwise drop a unit's paths unseen.
#[derive(Serialize, Deserialize)]
struct ChecksummedPlan {
    #[serde(flatten)]
    plan: Plan,
    checksum: u64,
}

/// Written before a merge replaces the checkpoint and after, so that a second one can tell.
#[derive(Serialize, Deserialize)]
pub(crate) struct MergeRecord {
    /// The [`fingerprint`] of the new checkpoint.
    pub outcome: u64,
    pub is_done: bool,
}

pub(crate) enum PlanStatus {
    Open,
    Merged,
    /// The run has gone on without these units.
    Stale,
}

impl Plan {
    pub(crate) fn read(units: &Path) -> Result<Self> {
        let path = units.join(PLAN);
        let ChecksummedPlan { plan, checksum } = files::read_json(&path)?;
        match plan.checksum() == checksum {
            true => Ok(plan),
            false => Err(ClusterError::damaged(&path, "its checksum is wrong")),
        }
    }

    pub(crate) fn write(&self, units: &Path) -> Result {
        let (plan, checksum) = (self.clone(), self.checksum());
        files::write_json(&units.join(PLAN), &ChecksummedPlan { plan, checksum })
    }

    fn checksum(&self) -> u64 {
        let units = self.units as u64;
        digest_of(
            &[self.id, self.origin, units, self.paths, self.states],
            &self.kept,
        )
    }

    pub(crate) fn label(&self, unit: usize) -> Label {
        Label {
            split: self.id,
            unit,
        }
    }

    /// Tells whether the plan is open, merged or stale. It also takes the last step of a merge that
    /// died just before it, since the checkpoint shows that only until the run goes on.
    pub(crate) fn status(&self, units: &Path, run: &Checkpoint) -> Result<PlanStatus> {
        let now = fingerprint(run);
        if files::is_listed(units, MERGE) {
            let mut merge: MergeRecord = files::read_json(&units.join(MERGE))?;
            if !merge.is_done && merge.outcome == now && now != self.origin {
                merge.is_done = true;
                merge.write(units)?;
            }
            if merge.is_done {
                return Ok(PlanStatus::Merged);
            }
        }
        Ok(match now == self.origin {
            true => PlanStatus::Open,
            false => PlanStatus::Stale,
        })
    }
}

impl MergeRecord {
    pub fn write(&self, units: &Path) -> Result {
        files::write_json(&units.join(MERGE), self)
    }
}

pub(crate) fn unit_path(units: &Path, unit: usize) -> PathBuf {
    units.join(format!("unit-{unit}"))
}

/// Changes when a run explores anything, and not when it only rewrites its records.
pub(crate) fn fingerprint(checkpoint: &Checkpoint) -> u64 {
    let (header, accounts) = (&checkpoint.header, &checkpoint.accounts);
    let progress = [
        header.module,
        header.engine,
        accounts.instructions,
        accounts.completed_paths,
        accounts.partial_paths,
        accounts.numbered_tests,
    ];
    digest_of(&progress, &checkpoint.frontier)
}

fn digest_of(numbers: &[u64], frontier: &[Segment]) -> u64 {
    let segments = frontier.iter();
    let frontier = segments.flat_map(|segment| [segment.checksum, segment.start, segment.end]);
    let mut digest = Digest::new();
    for number in numbers.iter().copied().chain(frontier) {
        digest.update(&number.to_le_bytes());
    }
    digest.digest()
}
