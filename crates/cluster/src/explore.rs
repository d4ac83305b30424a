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
use crate::frontier::{FrontierCounts, paths_in};
use crate::merge::{Merged, merge};
use crate::plan::{Plan, PlanStatus};
use crate::round::{Round, RoundLimits};
use crate::run::Run;
use crate::slurm::{JobConfig, Slurm};
use crate::split::split;
use crate::start::Start;
use crate::{Control, files};

/// The subdirectory of a run that holds the round under way, and the jobs' script and logs.
pub(crate) const HOME: &str = "cluster";
const ROUND_PREFIX: &str = "round-";

#[derive(Clone, Debug)]
pub struct Exploration {
    pub run: PathBuf,
    /// `klee`'s arguments, to start the run with if it is not there.
    pub command: Vec<OsString>,
    pub warm_up: Duration,
    /// The number of units in each round.
    pub units: NonZeroUsize,
    pub unit_time: Duration,
    /// How long a round lasts although many of its units have run dry.
    pub least_unit_time: Duration,
    pub time_limit: Option<Duration>,
    /// How often each unit may be submitted.
    pub attempts: NonZeroU32,
    pub poll_interval: Duration,
    pub stops_at_error: bool,
    pub jobs: JobConfig,
}

struct Coordinator<'a> {
    config: &'a Exploration,
    engine: &'a Engine,
    control: &'a Control<'a>,
    slurm: Slurm<'a>,
    run: Run,
    home: PathBuf,
    limits: RoundLimits,
    rounds: u64,
    is_slurm_proven: bool,
    /// The paths of the units that kept failing. This process does not try them again.
    set_aside: Vec<Segment>,
}

/// Gives the exit status that `klee` gives for the merged run.
pub fn explore(config: &Exploration, engine: &Engine, control: &Control) -> Result<u8> {
    let deadline = (config.time_limit).and_then(|limit| Instant::now().checked_add(limit));
    let home = path::absolute(config.run.join(HOME)).or_cannot("open", &config.run)?;
    let slurm = Slurm::connect(&config.jobs, engine, home.clone())?;
    let start = Start::ensure(config, engine, control)?;
    let has_finished =
        || RunSummary::read(&config.run).is_ok_and(|it| it.status == Status::Finished);
    let run = match Run::open(&config.run) {
        Err(ClusterError::Checkpoint(CheckpointError::Missing(_))) if has_finished() => {
            let closing = Start::closing_lines(&config.run);
            control.tell(format_args!("the run has finished without jobs{closing}"));
            return Ok(start.map_or(0, |start| start.exit_code));
        }
        run => run?,
    };
    slurm.prepare_home()?;
    let mut coordinator = Coordinator {
        config,
        engine,
        control,
        slurm,
        run,
        home,
        limits: RoundLimits {
            budget: config.unit_time,
            least: config.least_unit_time,
            deadline,
        },
        rounds: 0,
        is_slurm_proven: false,
        set_aside: Vec::new(),
    };
    coordinator.finish_earlier_rounds()?;
    while coordinator.has_work()? {
        coordinator.start_round()?;
    }
    let exit_code = engine.conclude(&coordinator.run, control)?;
    match paths_in(&coordinator.set_aside) {
        0 => Ok(exit_code),
        paths => Err(ClusterError::KeptFailing(paths)),
    }
}

impl Coordinator<'_> {
    fn finish_earlier_rounds(&mut self) -> Result {
        for name in files::names_in(&self.home)? {
            let (units, name) = (self.home.join(&name), name.to_string_lossy());
            if name.starts_with(&format!(".{ROUND_PREFIX}")) {
                _ = fs::remove_dir_all(units);
            } else if name.starts_with(ROUND_PREFIX) {
                let plan = Plan::read(&units)?;
                if let PlanStatus::Open = plan.status(&units, &self.run.store.read()?)? {
                    self.control.tell("taking over the round under way");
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
        let frontier_counts = FrontierCounts::of(&self.run.store, &frontier)?;
        let is_first = self.rounds == 0;
        if frontier_counts.runnable() == 0 && !(is_first && frontier_counts.stuck > 0) {
            if frontier_counts.stuck > 0 {
                self.control.tell(format_args!(
                    "WARNING: {} saved paths no longer replay, and stay in the frontier; \
                     warnings.txt says why",
                    frontier_counts.stuck
                ));
            }
            return Ok(false);
        }
        let reason = if self.control.wants_stop() {
            "interrupted"
        } else if self.limits.is_overdue() {
            "the time is up"
        } else if self.config.stops_at_error && !checkpoint.accounts.findings.is_empty() {
            "an error has been found"
        } else {
            if !is_first {
                self.adjust_pace(&frontier_counts);
            }
            // The first time, this shows that the engine can take the run up at all.
            self.engine.write_records(&self.run)?;
            return Ok(true);
        };
        (self.control).tell(format_args!("{reason}; the same command goes on from here"));
        Ok(false)
    }

    fn adjust_pace(&mut self, frontier_counts: &FrontierCounts) {
        // Halting early pays only if it gives idle jobs something to do.
        self.limits.least = match frontier_counts.runnable() < self.config.units.get() as u64 {
            true => self.limits.least.saturating_mul(2),
            false => self.config.least_unit_time,
        };
        if frontier_counts.repeated > 0 {
            self.lengthen_rounds("paths that merged or hold native memory start over each round");
        }
    }

    fn lengthen_rounds(&mut self, reason: &str) {
        self.limits.budget = self.limits.budget.saturating_mul(2);
        self.limits.least = self.limits.budget;
        let budget = self.limits.budget;
        (self.control).tell(format_args!("{reason}, so units now get {budget:?}"));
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
        self.control.tell(format_args!(
            "round {}: {} paths in {} units",
            self.rounds, plan.paths, plan.units
        ));
        let mut round = Round {
            config: self.config,
            slurm: &self.slurm,
            control: self.control,
            plan,
            units,
            limits: self.limits,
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
        merged.report(self.control);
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
            self.control.tell(format_args!(
                "WARNING: unit {unit} is set aside with its {paths} paths: {problem}"
            ));
            self.set_aside.extend(&unmerged.frontier);
        }
        let is_cut_short = self.control.wants_stop() || self.limits.is_overdue();
        let has_rest = merged.unfinished > paths_in(&self.set_aside);
        if !merged.has_progressed && !is_cut_short && has_rest {
            self.lengthen_rounds("no unit got beyond rebuilding its paths or one query");
        }
    }
}

impl Merged {
    pub fn report(&self, control: &Control) {
        for finding in &self.findings {
            control.tell(format_args!("found {finding}"));
        }
        control.tell(format_args!(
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
