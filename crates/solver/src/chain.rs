//! Passes a query from stage to stage until one answers, and keeps the statistics.
//!
//! Invariant: an answer is checked before any cache learns it.

use std::ops::Range;
use std::time::Instant;

use crate::answer::Outcome;
use crate::check::Check;
use crate::log::Logger;
use crate::query::Query;
use crate::stage::{Feedback, Stage, Verdict};
use crate::{Effort, SolverConfig, SolverError, SolverStatistics, StageKind, Unknown, backend};

pub type Stages = Vec<(StageKind, Box<dyn Stage>)>;

/// The stages that `config` asks for, in order, and then its back end.
pub fn assemble(config: &SolverConfig) -> Result<Stages, SolverError> {
    let mut stages: Stages = (StageKind::ALL.into_iter())
        .filter(|kind| config.stages.contains(*kind))
        .filter_map(|kind| Some((kind, kind.create(config.conflict_budget)?)))
        .collect();
    stages.push((StageKind::Backend, backend::start_last_stage(config)?));
    Ok(stages)
}

pub struct Chain {
    stages: Stages,
    first_core_stage: usize,
    checks: Vec<Check>,
    statistics: SolverStatistics,
}

impl Chain {
    pub fn new(config: &SolverConfig) -> Result<Self, SolverError> {
        let stages = assemble(config)?;
        Ok(Self {
            first_core_stage: stages.partition_point(|(kind, _)| !kind.is_core()),
            stages,
            checks: Check::all_of(config)?,
            statistics: SolverStatistics::default(),
        })
    }

    /// Replaces the stages and the checks, but goes on counting.
    pub fn restart(&mut self, config: &SolverConfig) -> Result<(), SolverError> {
        (self.stages, self.checks) = (assemble(config)?, Check::all_of(config)?);
        Ok(())
    }

    pub fn statistics(&self) -> SolverStatistics {
        SolverStatistics {
            core_constructs: (self.stages.iter().map(|(_, stage)| stage.constructs())).sum(),
            ..self.statistics.clone()
        }
    }

    pub fn work(&self) -> u64 {
        self.stages.iter().map(|(_, stage)| stage.work()).sum()
    }

    pub fn solve(&mut self, query: &Query, start: Instant, core_log: Option<&Logger>) -> Outcome {
        let mut clock = start;
        let outcome = if query.model.holds(query.goal) {
            Ok(Some(query.model.clone()))
        } else if query.goal_inputs.is_empty() {
            Ok(None)
        } else if query.deadline.interrupt.is_raised() {
            Err(Unknown::Interrupted)
        } else if query.may_be_continued {
            self.run_core(query, core_log)
        } else {
            (self.run(query, 0..self.first_core_stage, &mut clock)).unwrap_or_else(|| {
                match query.effort {
                    Effort::Minimal => Err(Unknown::Postponed),
                    _ => self.run_core(query, core_log),
                }
            })
        };
        if !matches!(outcome, Err(Unknown::Postponed)) {
            self.statistics.queries += 1;
            self.statistics.unknown += u64::from(outcome.is_err());
        }
        self.statistics.time += start.elapsed();
        outcome
    }

    fn run_core(&mut self, query: &Query, log: Option<&Logger>) -> Outcome {
        let mut search = || {
            let start = Instant::now();
            let mut clock = start;
            let stops_short = query.effort < Effort::Full
                && self.stages.iter().any(|(kind, _)| *kind == StageKind::Sat);
            let stages = self.first_core_stage..self.stages.len() - usize::from(stops_short);
            let outcome =
                self.run(query, stages, &mut clock)
                    .unwrap_or_else(|| match stops_short {
                        true => Err(Unknown::Postponed),
                        false => Err(Unknown::Failed("the back end gave no answer".into())),
                    });
            self.statistics.core_queries += 1;
            self.statistics.core_sat += u64::from(matches!(outcome, Ok(Some(_))));
            self.statistics.core_unsat += u64::from(matches!(outcome, Ok(None)));
            self.statistics.core_time += clock - start;
            outcome
        };
        let group = || query.group().constraints.iter().copied().cloned().collect();
        match log {
            Some(log) => log.record(group, query.goal, search),
            None => search(),
        }
    }

    /// `None` if all these stages pass. `clock` is when the next stage's time starts.
    fn run(
        &mut self,
        query: &Query,
        positions: Range<usize>,
        clock: &mut Instant,
    ) -> Option<Outcome> {
        for position in positions {
            let (kind, stage) = &mut self.stages[position];
            let result = stage.solve(query);
            let statistics = &mut self.statistics.stages[*kind as usize];
            let start = std::mem::replace(clock, Instant::now());
            statistics.time += *clock - start;
            match result {
                Ok(Some(_)) => statistics.hits += 1,
                Ok(None) | Err(_) => statistics.misses += 1,
            }
            if let Some(result) = result.transpose() {
                return Some(result.and_then(|verdict| self.accept(query, position, &verdict)));
            }
        }
        None
    }

    /// Checks the verdict of the stage at `position`, and teaches it to those before.
    fn accept(&mut self, query: &Query, position: usize, verdict: &Verdict) -> Outcome {
        let (found, refutation) = match verdict {
            Verdict::Sat(solution) => (Some(solution.over(query.model)), None),
            Verdict::Unsat(refutation) => (None, refutation.as_deref()),
        };
        let (kind, _) = self.stages[position];
        for check in &mut self.checks {
            check.run(query, kind, found.as_ref())?;
        }
        let feedback = found
            .as_ref()
            .map_or(Feedback::Unsat(refutation), Feedback::Sat);
        for (_, stage) in &mut self.stages[..position] {
            stage.learn(query, &feedback);
        }
        Ok(found)
    }
}
