//! A whole exploration on Slurm, in rounds: split, run the units as array jobs, merge.
//!
//! Invariant: all that matters is in the run's directory, so a new process takes over from a killed
//! one, with the round and the jobs that are under way.

use std::ffi::OsString;
use std::fs;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use klee_checkpoint::{CheckpointError, Segment};
use klee_support::records::summary::{RunSummary, Status};

use crate::engine::Engine;
use crate::error::{ClusterError, OrCannot, Result};
use crate::frontier::{Census, paths_in};
use crate::merge::{Merged, merge};
use crate::plan::{Plan, Standing};
use crate::round::{Pace, Round};
use crate::run::Run;
use crate::slurm::{JobConfig, Slurm};
use crate::split::split;
use crate::start::Start;
use crate::{Operator, files};

/// In the run's directory: the round under way, and the jobs' script and logs.
pub(crate) const HOME: &str = "cluster";
const ROUND_PREFIX: &str = "round-";

#[derive(Clone, Debug)]
pub struct Exploration {
    pub run: PathBuf,
    /// `klee`'s arguments, to start the run with if it is not there.
    pub command: Vec<OsString>,
    pub warm_up: Duration,
    /// In each round.
    pub units: NonZeroUsize,
    pub unit_time: Duration,
    /// How long a round lasts although many of its units have run dry.
    pub least_unit_time: Duration,
    pub time_limit: Option<Duration>,
    /// For each unit.
    pub attempts: NonZeroU32,
    pub poll_interval: Duration,
    pub stops_at_error: bool,
    pub jobs: JobConfig,
}

struct Campaign<'a> {
    config: &'a Exploration,
    engine: &'a Engine,
    operator: &'a Operator<'a>,
    slurm: Slurm<'a>,
    run: Run,
    home: PathBuf,
    pace: Pace,
    rounds: u64,
    is_slurm_proven: bool,
    /// The paths of the units that kept failing. This process does not try them again.
    set_aside: Vec<Segment>,
}

/// Gives the exit status that `klee` gives for the merged run.
pub fn explore(config: &Exploration, engine: &Engine, operator: &Operator) -> Result<u8> {
    let deadline = (config.time_limit).and_then(|limit| Instant::now().checked_add(limit));
    let home = path::absolute(config.run.join(HOME)).or_cannot("open", &config.run)?;
    let slurm = Slurm::connect(&config.jobs, engine, home.clone())?;
    let start = Start::ensure(config, engine, operator)?;
    let has_finished =
        || RunSummary::read(&config.run).is_ok_and(|it| it.status == Status::Finished);
    let run = match Run::open(&config.run) {
        Err(ClusterError::Checkpoint(CheckpointError::Missing(_))) if has_finished() => {
            let closing = Start::closing_lines(&config.run);
            operator.tell(format_args!("the run has finished without jobs{closing}"));
            return Ok(start.map_or(0, |start| start.exit_code));
        }
        run => run?,
    };
    slurm.prepare_home()?;
    let mut campaign = Campaign {
        config,
        engine,
        operator,
        slurm,
        run,
        home,
        pace: Pace {
            budget: config.unit_time,
            least: config.least_unit_time,
            deadline,
        },
        rounds: 0,
        is_slurm_proven: false,
        set_aside: Vec::new(),
    };
    campaign.finish_earlier_rounds()?;
    while campaign.has_work()? {
        campaign.start_round()?;
    }
    let exit_code = engine.conclude(&campaign.run, operator)?;
    match paths_in(&campaign.set_aside) {
        0 => Ok(exit_code),
        paths => Err(ClusterError::KeptFailing(paths)),
    }
}

impl Campaign<'_> {
    fn finish_earlier_rounds(&mut self) -> Result {
        for name in files::names_in(&self.home)? {
            let (units, name) = (self.home.join(&name), name.to_string_lossy());
            if name.starts_with(&format!(".{ROUND_PREFIX}")) {
                _ = fs::remove_dir_all(units);
            } else if name.starts_with(ROUND_PREFIX) {
                let plan = Plan::read(&units)?;
                if let Standing::Open = plan.standing(&units, &self.run.store.read()?)? {
                    self.operator.tell("taking over the round under way");
                    self.finish_round(&plan, &units)?;
                } else {
                    self.slurm.cancel_arrays(&self.slurm.tasks(plan.id)?);
                    files::discard(&units)?;
                }
            }
        }
        Ok(())
    }

    fn has_work(&mut self) -> Result<bool> {
        let checkpoint = self.run.store.read()?;
        let mut frontier = checkpoint.frontier;
        frontier.retain(|segment| !self.set_aside.contains(segment));
        let census = Census::of(&self.run.store, &frontier)?;
        let is_first = self.rounds == 0;
        if census.runnable() == 0 && !(is_first && census.stuck > 0) {
            if census.stuck > 0 {
                self.operator.tell(format_args!(
                    "WARNING: {} saved paths no longer replay, and stay in the frontier; \
                     warnings.txt says why",
                    census.stuck
                ));
            }
            return Ok(false);
        }
        let reason = if self.operator.wants_stop() {
            "interrupted"
        } else if self.pace.is_overdue() {
            "the time is up"
        } else if self.config.stops_at_error && !checkpoint.accounts.findings.is_empty() {
            "an error has been found"
        } else {
            if !is_first {
                self.adjust_pace(&census);
            }
            // The first time, this shows that the engine can take the run up at all.
            self.engine.write_records(&self.run)?;
            return Ok(true);
        };
        (self.operator).tell(format_args!("{reason}; the same command goes on from here"));
        Ok(false)
    }

    fn adjust_pace(&mut self, census: &Census) {
        // Halting early pays only if it gives idle jobs something to do.
        self.pace.least = match census.runnable() < self.config.units.get() as u64 {
            true => self.pace.least.saturating_mul(2),
            false => self.config.least_unit_time,
        };
        if census.repeated > 0 {
            self.lengthen_rounds("paths that merged or hold native memory start over each round");
        }
    }

    fn lengthen_rounds(&mut self, reason: &str) {
        self.pace.budget = self.pace.budget.saturating_mul(2);
        self.pace.least = self.pace.budget;
        let budget = self.pace.budget;
        (self.operator).tell(format_args!("{reason}, so units now get {budget:?}"));
    }

    fn start_round(&mut self) -> Result {
        // A name that is never used again, so that no late job or NFS cache mistakes it.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let units = (self.home).join(format!("{ROUND_PREFIX}{}", now.as_millis()));
        let (plan, _) = split(&self.run, &units, self.config.units, &self.set_aside)?;
        self.finish_round(&plan, &units)
    }

    fn finish_round(&mut self, plan: &Plan, units: &Path) -> Result {
        self.rounds += 1;
        self.operator.tell(format_args!(
            "round {}: {} paths in {} units",
            self.rounds, plan.paths, plan.units
        ));
        let mut round = Round {
            config: self.config,
            slurm: &self.slurm,
            operator: self.operator,
            plan,
            units,
            pace: self.pace,
            is_proven: self.is_slurm_proven,
        };
        let given_up = round.run()?;
        self.is_slurm_proven = round.is_proven;
        if let Some(merged) = merge(&self.run, units)? {
            self.take_stock(plan, &merged, &given_up);
        }
        files::discard(units)
    }

    fn take_stock(&mut self, plan: &Plan, merged: &Merged, given_up: &[usize]) {
        merged.report(self.operator);
        for unmerged in &merged.unmerged {
            let (unit, paths) = (unmerged.unit, unmerged.paths());
            let problem = if let Some(damage) = &unmerged.damage {
                damage.to_string()
            } else if given_up.contains(&unit) {
                let (attempts, log) = (self.config.attempts, self.slurm.log_of(plan.id, unit));
                let tail = files::tail(&log);
                format!(
                    "it failed {attempts} times; see \"{}\"{tail}",
                    log.display()
                )
            } else {
                continue;
            };
            self.operator.tell(format_args!(
                "WARNING: unit {unit} is set aside with its {paths} paths: {problem}"
            ));
            self.set_aside.extend(&unmerged.frontier);
        }
        let is_cut_short = self.operator.wants_stop() || self.pace.is_overdue();
        let has_rest = merged.unfinished > paths_in(&self.set_aside);
        if !merged.has_progressed && !is_cut_short && has_rest {
            self.lengthen_rounds("no unit got beyond rebuilding its paths or one query");
        }
    }
}

impl Merged {
    pub fn report(&self, operator: &Operator) {
        for finding in &self.findings {
            operator.tell(format_args!("found {finding}"));
        }
        operator.tell(format_args!(
            "merged {} of {} units: {} new tests, {} new errors, {} repeated errors, {} unfinished \
             paths",
            self.units,
            self.units + self.unmerged.len(),
            self.tests,
            self.findings.len(),
            self.repeated_findings,
            self.unfinished
        ));
    }
}
