//! Sees one set of units through Slurm.
//!
//! Subtrees differ wildly in size, so units run dry one after the other. Once enough have, the rest
//! are asked to halt, and the next round spreads their paths over all jobs again.
//!
//! Invariant: a unit is done when it has a result, whatever Slurm says of its job. Mistakes here
//! only cost time: a unit may be submitted twice, or be merged before it has run.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use klee_support::text;

use crate::Control;
use crate::error::Result;
use crate::explore::Exploration;
use crate::files;
use crate::plan::{Plan, RESULT, unit_path};
use crate::slurm::{Slurm, State, Task};

/// How long Slurm's controller may be out of reach.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
/// How long jobs are given to halt before they are cancelled, and then to go.
const GRACE: Duration = Duration::from_secs(300);
/// A job that waits for one of these reasons needs no help.
const ORDINARY_REASONS: [&str; 5] = ["None", "Priority", "Resources", "BeginTime", "Cleaning"];
const NAP: Duration = Duration::from_millis(50);

/// How long a round's jobs run.
#[derive(Clone, Copy)]
pub struct RoundLimits {
    pub budget: Duration,
    /// The jobs are not asked to halt before the last of them has run this long.
    pub least: Duration,
    pub deadline: Option<Instant>,
}

impl RoundLimits {
    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
    }
}

#[derive(Clone, Copy)]
enum Phase {
    /// No task has had to wait since this time.
    Running(Instant),
    Halting(Instant),
    Cancelled(Instant),
}

pub struct Round<'a> {
    pub config: &'a Exploration,
    pub slurm: &'a Slurm<'a>,
    pub control: &'a Control<'a>,
    pub plan: &'a Plan,
    pub units: &'a Path,
    pub limits: RoundLimits,
    /// Whether Slurm has taken a job of this process, so that a refusal may be passing.
    pub is_proven: bool,
}

struct Progress {
    phase: Phase,
    /// The units that have no result and have not been given up.
    open: BTreeSet<usize>,
    submissions: Vec<u32>,
    given_up: Vec<usize>,
    signalled: HashSet<String>,
    reasons: HashSet<String>,
}

impl Round<'_> {
    /// Gives the units that failed at every attempt.
    pub fn run(&mut self) -> Result<Vec<usize>> {
        let mut progress = Progress {
            phase: Phase::Running(Instant::now()),
            open: (0..self.plan.units).collect(),
            submissions: vec![0; self.plan.units],
            given_up: Vec::new(),
            signalled: HashSet::new(),
            reasons: HashSet::new(),
        };
        let mut outage = None;
        loop {
            let must_end = self.must_end();
            match self.review(&mut progress, must_end) {
                Ok(true) => return Ok(progress.given_up),
                Ok(false) => outage = None,
                Err(error) => {
                    let since = outage.get_or_insert_with(|| {
                        if self.is_proven {
                            self.control.tell(format_args!("{error}; trying again"));
                        }
                        Instant::now()
                    });
                    if !self.is_proven || must_end || since.elapsed() > LONGEST_OUTAGE {
                        return Err(error);
                    }
                }
            }
            let reviewed = Instant::now();
            while reviewed.elapsed() < self.config.poll_interval && must_end == self.must_end() {
                thread::sleep(NAP);
            }
        }
    }

    fn must_end(&self) -> bool {
        self.control.wants_stop() || self.limits.is_overdue()
    }

    /// Whether the round is over.
    fn review(&mut self, progress: &mut Progress, must_end: bool) -> Result<bool> {
        // In this order, a job that ends in between is not taken to have failed.
        let tasks = self.slurm.tasks(self.plan.id)?;
        self.is_proven |= !tasks.is_empty();
        (progress.open).retain(|unit| !files::is_listed(&unit_path(self.units, *unit), RESULT));
        let is_needed = |task: &&Task| task.unit.is_none_or(|it| progress.open.contains(&it));
        let needed: Vec<_> = tasks.iter().filter(is_needed).collect();
        let waiting = || (tasks.iter()).filter(|task| matches!(task.state, State::Waiting(_)));

        let is_over = match progress.phase {
            Phase::Running(_) | Phase::Halting(_) if must_end && !tasks.is_empty() => {
                self.control.tell("cancelling the jobs");
                self.cancel(progress, &tasks)
            }
            Phase::Running(_) if must_end => true,
            Phase::Running(since) => {
                self.submit_missing(progress, &needed)?;
                self.explain_waiting(progress, &needed);
                if needed.len() < progress.open.len() || waiting().next().is_some() {
                    progress.phase = Phase::Running(Instant::now());
                } else if 4 * needed.len() <= 3 * self.config.units.get()
                    && since.elapsed() >= self.limits.least
                {
                    progress.phase = Phase::Halting(Instant::now());
                    self.ask_to_halt(progress, &needed);
                }
                progress.open.is_empty()
            }
            Phase::Halting(since) if since.elapsed() > GRACE => self.cancel(progress, &tasks),
            Phase::Halting(_) => {
                self.ask_to_halt(progress, &needed);
                (needed.iter()).all(|task| matches!(task.state, State::Waiting(_)))
            }
            Phase::Cancelled(since) => {
                if tasks.iter().any(|task| task.state != State::Completing) {
                    self.slurm.cancel_arrays(&tasks);
                }
                tasks.is_empty() || since.elapsed() > GRACE
            }
        };
        if is_over {
            self.slurm.cancel(waiting());
        }
        Ok(is_over)
    }

    /// The round is not over yet, since running jobs save their work.
    fn cancel(&self, progress: &mut Progress, tasks: &[Task]) -> bool {
        self.slurm.cancel_arrays(tasks);
        progress.phase = Phase::Cancelled(Instant::now());
        false
    }

    fn ask_to_halt(&self, progress: &mut Progress, tasks: &[&Task]) {
        let is_due = |task: &&Task| {
            task.state == State::Running && progress.signalled.insert(task.id.clone())
        };
        self.slurm.ask_to_halt(tasks.iter().copied().filter(is_due));
    }

    fn submit_missing(&mut self, progress: &mut Progress, tasks: &[&Task]) -> Result {
        let Some(queued) = Option::<HashSet<_>>::from_iter(tasks.iter().map(|it| it.unit)) else {
            return Ok(());
        };
        for &unit in &queued {
            progress.submissions[unit] = progress.submissions[unit].max(1);
        }
        let missing = progress.open.iter().filter(|unit| !queued.contains(unit));
        let (due, spent): (Vec<usize>, Vec<usize>) =
            missing.partition(|unit| progress.submissions[**unit] < self.config.attempts.get());
        progress.open.retain(|unit| !spent.contains(unit));
        progress.given_up.extend(spent);

        let left = (self.limits.deadline).map(|end| end.saturating_duration_since(Instant::now()));
        let budget = self.limits.budget.min(left.unwrap_or(Duration::MAX));
        for array in self.slurm.arrays(&due) {
            let job = (self.slurm).submit(self.plan.id, self.units, array, budget)?;
            self.is_proven = true;
            let failed = array.iter().filter(|unit| progress.submissions[**unit] > 0);
            self.control.tell(match failed.count() {
                0 => format!("job {job} runs {} units", array.len()),
                count => format!("job {job} repeats {count} units that ended without a result"),
            });
            (array.iter()).for_each(|unit| progress.submissions[*unit] += 1);
        }
        Ok(())
    }

    fn explain_waiting(&self, progress: &mut Progress, tasks: &[&Task]) {
        for task in tasks {
            if let State::Waiting(reason) = &task.state
                && !ORDINARY_REASONS.contains(&reason.as_str())
                && progress.reasons.insert(reason.clone())
            {
                let news = format!("job {} is waiting: {reason}", task.id);
                self.control.tell(text::printable(&news));
            }
        }
    }
}
