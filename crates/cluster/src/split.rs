//! Divides a run's frontier into work units.
//!
//! Relatives' logs share a prefix, so a unit is a range of the logs in sorted order: a row of
//! neighbouring subtrees, whose common past is rebuilt once. The ranges come from a sample, which
//! lets a frontier be larger than memory.
//!
//! Invariant: the run does not change, and the units appear together or not at all.

use std::convert::Infallible;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::SystemTime;

use klee_checkpoint::{
    Accounts, Checkpoint, FrontierWriter, Header, Segment, Store, TreeBuilder, digest,
    shared_length,
};

use crate::error::{ClusterError, OrCannot, Result};
use crate::files::{self, StagingDirectory};
use crate::frontier::paths_in;
use crate::plan::{LABEL, Plan, PlanStatus, fingerprint, unit_path};
use crate::run::{Run, share_module};

/// Up to this many paths, units differ by at most one path.
const LEAST_SAMPLE: u64 = 1 << 14;
const SAMPLE_PER_UNIT: u64 = 64;

/// Makes the directory `units` with `count` units, or one for each path if there are fewer. The
/// segments in `kept` stay out of them. Also says whether the units are new: those that an earlier
/// call has made of the same checkpoint stay as they are.
pub fn split(
    run: &Run,
    units: &Path,
    count: NonZeroUsize,
    kept: &[Segment],
) -> Result<(Plan, bool)> {
    let _claim = run.claim()?;
    let checkpoint = run.store.read()?;
    if let Some(plan) = make_room(units, &checkpoint)? {
        return Ok((plan, false));
    }
    let (kept, given): (Vec<_>, Vec<_>) =
        (checkpoint.frontier.iter()).partition(|segment| kept.contains(segment));
    if paths_in(&given) == 0 {
        let run = run.path().display();
        let problem = format!("the run in \"{run}\" has no unfinished paths");
        return Err(ClusterError::Usage(problem));
    }
    let borders = borders(&run.store, &given, count.get())?;
    let unique = format!("{:?} {} {units:?}", SystemTime::now(), std::process::id());
    let plan = Plan {
        id: digest(unique.as_bytes()),
        origin: fingerprint(&checkpoint),
        units: borders.len() + 1,
        paths: paths_in(&given),
        states: checkpoint.accounts.states,
        kept,
    };

    let staging = StagingDirectory::of(units)?;
    let directories = Vec::from_iter((0..plan.units).map(|unit| unit_path(staging.path(), unit)));
    let stores = Vec::from_iter(directories.iter().map(|unit| Store::of_run(unit)));
    let mut writers = Vec::from_iter(stores.iter().map(FrontierWriter::new));
    let mut place = Place::default();
    run.store.visit(&given, |path, shared| {
        let stays = place.move_to(&borders, &path.log, shared);
        writers[place.unit].push(path, if stays { shared } else { 0 })
    })?;
    let mut part = blank_part(checkpoint);
    for (unit, writer) in writers.into_iter().enumerate() {
        part.frontier = writer.finish()?;
        stores[unit].write(&part)?;
        share_module(run.path(), &directories[unit])?;
        files::write_json(&directories[unit].join(LABEL), &plan.label(unit))?;
    }
    plan.write(staging.path())?;
    match staging.publish()? {
        true => Ok((plan, true)),
        false => Err(ClusterError::InUse(units.to_owned())),
    }
}

/// Removes units that have been merged, and gives the plan of those that are still of use.
fn make_room(units: &Path, checkpoint: &Checkpoint) -> Result<Option<Plan>> {
    files::remove_drafts(units);
    if !units.exists() || fs::read_dir(units).or_cannot("read", units)?.count() == 0 {
        return Ok(None);
    }
    let refuse = |what: &str| {
        let units = units.display();
        ClusterError::Usage(format!("\"{units}\" {what}; remove it or name another"))
    };
    let plan = Plan::read(units).map_err(|error| match error {
        ClusterError::File { .. } => refuse("is not empty"),
        other => other,
    })?;
    match plan.status(units, checkpoint)? {
        PlanStatus::Open => Ok(Some(plan)),
        PlanStatus::Merged => files::discard(units).map(|()| None),
        PlanStatus::Stale => Err(refuse("holds the units of another checkpoint")),
    }
}

/// The first log of each unit but the first.
fn borders(store: &Store, frontier: &[Segment], count: usize) -> Result<Vec<Vec<u8>>> {
    let wanted = LEAST_SAMPLE.max(SAMPLE_PER_UNIT.saturating_mul(count as u64));
    let step = paths_in(frontier).div_ceil(wanted);
    let (mut sample, mut position, mut unchanged) = (TreeBuilder::default(), 0, 0);
    store.visit(frontier, |path, shared| {
        unchanged = shared.min(unchanged);
        if position % step == 0 {
            sample.insert(path, unchanged);
            unchanged = path.log.len();
        }
        position += 1;
        Ok(())
    })?;
    let sample = sample.finish();
    let size = sample.len();
    let count = count.min(size);
    let firsts = Vec::from_iter((0..count).map(|unit| unit * size / count));
    let mut logs = Vec::new();
    let Ok(()) = sample.visit(
        |number| firsts.binary_search(&number).is_ok(),
        |path, _| {
            logs.push(path.log.clone());
            Ok::<_, Infallible>(())
        },
    );
    logs.dedup();
    Ok(logs.split_off(1))
}

/// Where the latest log lies among the borders between units. Related paths mostly lie in the same
/// unit, which shows without comparing their common prefix again.
#[derive(Default)]
struct Place {
    unit: usize,
    /// How many bytes the log has in common with the border below it, and with the one above.
    common: [usize; 2],
}

impl Place {
    /// `log` has `shared` bytes in common with the one before. Says whether the unit is the same.
    fn move_to(&mut self, borders: &[Vec<u8>], log: &[u8], shared: usize) -> bool {
        let mut is_at_least = |side: usize, border: &Vec<u8>| {
            let known = self.common[side].min(shared);
            let common = known + shared_length(&log[known..], &border[known..]);
            self.common[side] = common;
            log.get(common) >= border.get(common)
        };
        let (lower, upper) = borders.split_at(self.unit);
        let stays = lower.last().is_none_or(|border| is_at_least(0, border))
            && upper.first().is_none_or(|border| !is_at_least(1, border));
        if !stays {
            self.unit = borders.partition_point(|border| border[..] <= *log);
            self.common = [0; 2];
        }
        stays
    }
}

/// The checkpoint of a part that has done nothing, but knows what the run has already covered and
/// reported.
fn blank_part(whole: Checkpoint) -> Checkpoint {
    let accounts = whole.accounts;
    Checkpoint {
        header: Header {
            is_part: true,
            ..whole.header
        },
        accounts: Accounts {
            states: accounts.states,
            unforked_states: accounts.states,
            covered_edges: accounts.covered_edges,
            reported_faults: accounts.reported_faults,
            met_assumptions: accounts.met_assumptions,
            ..Accounts::default()
        },
        ..Checkpoint::default()
    }
}

#[cfg(test)]
mod tests {
    use klee_checkpoint::SavedPath;

    use super::*;

    /// The numbers that the logs of each unit spell.
    fn split_numbers(paths: u32, count: usize) -> Vec<Vec<u32>> {
        let directory = tempfile::tempdir().unwrap();
        let store = Store::of_run(directory.path());
        let mut writer = FrontierWriter::new(&store);
        for position in 0..paths {
            let log = (position * 7919 % paths).to_be_bytes().to_vec();
            let path = SavedPath {
                log,
                ..SavedPath::default()
            };
            writer.push(&path, 0).unwrap();
        }
        let checkpoint = Checkpoint {
            frontier: writer.finish().unwrap(),
            ..Checkpoint::default()
        };
        store.write(&checkpoint).unwrap();
        store.write_module(b"module").unwrap();
        let (run, units) = (Run::open(directory.path()), directory.path().join("units"));
        let (plan, _) = split(&run.unwrap(), &units, count.try_into().unwrap(), &[]).unwrap();
        let numbers = |unit| {
            let store = Store::of_run(&unit_path(&units, unit));
            let frontier = store.read().unwrap().frontier;
            let logs = (store.read_paths(&frontier).unwrap().into_iter()).map(|path| path.log);
            let mut numbers =
                Vec::from_iter(logs.map(|log| u32::from_be_bytes(log.try_into().unwrap())));
            numbers.sort_unstable();
            numbers
        };
        (0..plan.units).map(numbers).collect()
    }

    #[test]
    fn units_are_even_ranges_of_relatives() {
        for (paths, count, units, spread) in [(1, 4, 1, 0), (1000, 7, 7, 1), (100_000, 5, 5, 400)] {
            let split = split_numbers(paths, count);
            assert_eq!(split.len(), units, "{paths} paths");
            assert_eq!(split.concat(), Vec::from_iter(0..paths), "{paths} paths");
            let sizes = || split.iter().map(Vec::len);
            let difference = sizes().max().unwrap() - sizes().min().unwrap();
            assert!(difference <= spread, "{paths} paths: {difference}");
        }
    }
}
