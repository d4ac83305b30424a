//! Runs one work unit.
//!
//! Invariant: an attempt works on a private copy, and the unit gets the result of at most one.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use klee_checkpoint::Store;
use klee_support::run_files::{LOGS, split_test_file};

use crate::Control;
use crate::engine::{self, Engine};
use crate::error::{ClusterError, OrCannot, Result};
use crate::files::{self, StagingDirectory};
use crate::frontier;
use crate::plan::{LABEL, Label, RESULT};
use crate::run::share_module;

#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub time: Option<Duration>,
    /// Options for `klee`, which replace the run's own options of the same names.
    pub options: Vec<OsString>,
}

#[derive(Debug)]
pub enum Attempt {
    Published {
        unfinished: u64,
    },
    /// The unit has the result of another attempt.
    Superfluous,
}

/// A stop ends the attempt early, and what it has done is published all the same.
pub fn run_unit(
    engine: &Engine,
    unit: &Path,
    budget: &Budget,
    control: &Control,
) -> Result<Attempt> {
    if !files::names_in(unit)?.contains(&LABEL.into()) {
        let unit = unit.display();
        return Err(ClusterError::Usage(format!("\"{unit}\" is no work unit")));
    }
    if files::is_listed(unit, RESULT) {
        return Ok(Attempt::Superfluous);
    }
    let staging = StagingDirectory::of(&unit.join(RESULT))?;
    copy_unit(unit, staging.path())?;
    let mut command = engine.resuming(staging.path());
    command.args(budget.time.map(engine::time_limit));
    command.args(&budget.options);
    let status = engine.supervise(command, control)?;
    engine::check(staging.path(), status).map_err(ClusterError::Engine)?;
    let unfinished = Store::of_run(staging.path()).read()?.paths();
    Ok(match staging.publish()? {
        true => Attempt::Published { unfinished },
        false => Attempt::Superfluous,
    })
}

/// Copies a unit with its tests and logs, which it has if `klee --resume` has worked in the unit
/// itself.
fn copy_unit(unit: &Path, copy: &Path) -> Result {
    let label: Label = files::read_json(&unit.join(LABEL))?;
    files::write_json(&copy.join(LABEL), &label)?;
    let (from, to) = (Store::of_run(unit), Store::of_run(copy));
    let mut checkpoint = from.read()?;
    checkpoint.frontier = frontier::copy(&from, &checkpoint.frontier, &to)?;
    to.write(&checkpoint)?;
    share_module(unit, copy)?;
    for name in files::names_in(unit)? {
        let (from, to) = (unit.join(&name), copy.join(&name));
        if LOGS.iter().any(|log| name == *log) {
            fs::copy(&from, to).or_cannot("copy", &from)?;
        } else if name.to_str().and_then(split_test_file).is_some() {
            files::share(&from, &to)?;
        }
    }
    Ok(())
}
