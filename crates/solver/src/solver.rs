//! The solver's interface: takes a query to the chain, with its time limit and its log.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use klee_expr::{Model, Term, Terms};

use crate::chain::Chain;
use crate::deadline::Deadline;
use crate::lanes::Lanes;
use crate::log::Logger;
use crate::query::{Groups, Query};
use crate::{Answer, Constraints, Interrupt, SolverConfig, SolverError, SolverStatistics, Unknown};

/// The chain with its caches. Each worker thread makes its own.
pub struct Solver {
    pub(crate) terms: Terms,
    deadline: Deadline,
    max_query_time: Option<Duration>,
    independence: bool,
    lanes: RefCell<Lanes>,
    chain: Chain,
    log: Option<Logger>,
    core_log: Option<Logger>,
}

/// A model, or `None` if there is none.
pub(crate) type Outcome = Result<Option<Model>, Unknown>;

impl Solver {
    pub fn new(
        config: &SolverConfig,
        terms: Terms,
        interrupt: Interrupt,
    ) -> Result<Self, SolverError> {
        Ok(Self {
            deadline: Deadline {
                interrupt,
                expiry: None,
            },
            max_query_time: config.max_query_time,
            independence: config.independence,
            lanes: RefCell::default(),
            chain: Chain::new(config)?,
            log: Logger::open(&config.logs, &terms, false)?,
            core_log: Logger::open(&config.logs, &terms, true)?,
            terms,
        })
    }

    /// Looks for a model of the constraints and the goal. `model` must satisfy the constraints; the
    /// new one differs from it only in bytes that are connected to the goal.
    pub fn satisfy(&mut self, constraints: &Constraints, model: &Model, goal: &Term) -> Answer {
        match self.solve(constraints, model, goal) {
            Ok(Some(model)) => Answer::Sat(model),
            Ok(None) => Answer::Unsat,
            Err(unknown) => Answer::Unknown(unknown),
        }
    }

    pub fn statistics(&self) -> SolverStatistics {
        self.chain.statistics()
    }

    /// Sets the number of executed instructions that the next log records give.
    pub fn set_instruction_count(&mut self, instructions: u64) {
        for log in self.log.iter_mut().chain(&mut self.core_log) {
            log.instructions = instructions;
        }
    }

    /// Completes the compressed logs. Dropping the solver does too, but cannot report a failure.
    pub fn flush_logs(&self) -> Result<(), Unknown> {
        (self.log.iter().chain(&self.core_log)).try_for_each(Logger::flush)
    }

    pub(crate) fn solve(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        goal: &Term,
    ) -> Outcome {
        let mut solve = || {
            let start = Instant::now();
            self.deadline.expiry = (self.max_query_time).and_then(|limit| start.checked_add(limit));
            let query = Query {
                terms: &self.terms,
                constraints,
                model,
                goal,
                goal_inputs: &goal.inputs(),
                deadline: &self.deadline,
                independence: self.independence,
                lanes: &self.lanes,
                groups: Groups::default(),
            };
            self.chain.solve(&query, start, self.core_log.as_ref())
        };
        match &self.log {
            Some(log) => log.record(|| constraints.to_vec(), goal, solve),
            None => solve(),
        }
    }
}
