//! The solver's interface: takes a query to the chain, with its time limit and its log.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use klee_expr::{InputSet, Model, Term, Terms};

use crate::answer::Outcome;
use crate::chain::Chain;
use crate::deadline::Deadline;
use crate::interval::Interval;
use crate::lanes::Lanes;
use crate::log::Logger;
use crate::memory::MemoryLimit;
use crate::prefixes::Prefixes;
use crate::query::{Groups, Query};
use crate::{
    Answer, Constraints, Effort, Interrupt, SolverConfig, SolverError, SolverStatistics, Unknown,
};

/// The work that is counted for each range of a goal's inputs, to list it.
const RANGE_WORK: usize = 200;

/// The chain with its caches. Each worker thread makes its own.
pub struct Solver {
    pub(crate) context: QueryContext,
    max_query_time: Option<Duration>,
    chain: Chain,
    prefixes: Prefixes,
    log: Option<Box<Logger>>,
    core_log: Option<Box<Logger>>,
}

/// What all of a solver's queries are asked in.
pub(crate) struct QueryContext {
    pub terms: Terms,
    pub effort: Effort,
    deadline: Deadline,
    independence: bool,
    may_be_continued: bool,
    lanes: RefCell<Lanes>,
}

impl QueryContext {
    #[inline]
    fn query<'a>(
        &'a self,
        constraints: &'a Constraints,
        model: &'a Model,
        goal: &'a Term,
        goal_inputs: &'a InputSet,
    ) -> Query<'a> {
        Query {
            terms: &self.terms,
            constraints,
            model,
            goal,
            goal_inputs,
            effort: self.effort,
            largest_tie: None,
            deadline: &self.deadline,
            independence: self.independence,
            may_be_continued: self.may_be_continued,
            lanes: &self.lanes,
            groups: Groups::default(),
        }
    }
}

impl Solver {
    pub fn new(
        config: &SolverConfig,
        terms: Terms,
        interrupt: Interrupt,
    ) -> Result<Self, SolverError> {
        Ok(Self {
            max_query_time: config.max_query_time,
            chain: Chain::new(config)?,
            prefixes: Prefixes::default(),
            log: Logger::open(&config.logs, &terms, false)?.map(Box::new),
            core_log: Logger::open(&config.logs, &terms, true)?.map(Box::new),
            context: QueryContext {
                terms,
                deadline: Deadline {
                    interrupt,
                    expiry: None,
                    memory: config.memory.clone().map(MemoryLimit::new),
                },
                effort: Effort::Full,
                independence: config.independence,
                may_be_continued: false,
                lanes: RefCell::default(),
            },
        })
    }

    /// Forgets all that it has learnt, which a panic in mid-query may have left half changed.
    /// `config` is the one that it was made with.
    pub fn restart(&mut self, config: &SolverConfig) -> Result<(), SolverError> {
        (self.context.effort, self.context.lanes) = (Effort::Full, RefCell::default());
        self.context.may_be_continued = false;
        self.prefixes = Prefixes::default();
        self.log = Logger::open(&config.logs, &self.context.terms, false)?.map(Box::new);
        self.chain.restart(config)
    }

    /// Looks for a model of the constraints and the goal. `model` must satisfy the constraints; the
    /// new one differs from it only in bytes that are connected to the goal.
    pub fn satisfy(&mut self, constraints: &Constraints, model: &Model, goal: &Term) -> Answer {
        self.solve(constraints, model, goal).into()
    }

    /// Looks for a model of conditions of which nothing is known yet, such as a query in a file.
    ///
    /// They are solved one after the other, as along a path, so queries that start alike share work.
    pub fn satisfy_all(&mut self, constraints: &[Term], goal: &Term) -> Answer {
        let solve = |solver: &mut Self, _| {
            let (solved, mut path, mut model) = solver.prefixes.longest(constraints);
            let mut rest: Vec<&Term> = constraints[solved..].iter().collect();
            // A condition that fixes input is easy, and can make a hard one so.
            let is_goal_first = solved == 0 && fixes_input(goal);
            rest.extend(is_goal_first.then_some(goal));
            rest.sort_by_cached_key(|condition| !fixes_input(condition));
            for condition in rest {
                if !model.holds(condition) {
                    match solver.run_chain(&path, &model, condition, Instant::now())? {
                        Some(found) => model = found,
                        None => return Ok(None),
                    }
                }
                path.add(&solver.context.terms, condition.clone());
            }
            if !is_goal_first && solved < constraints.len() {
                solver.prefixes.remember(constraints, &path, &model);
            }
            if model.holds(goal) {
                return Ok(Some(model));
            }
            solver.run_chain(&path, &model, goal, Instant::now())
        };
        self.as_one_query(|| constraints.to_vec(), goal, solve)
            .into()
    }

    /// Like [`Self::satisfy`], but `None` if the query needs more than this effort.
    pub fn satisfy_within(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        goal: &Term,
        effort: Effort,
    ) -> Option<Answer> {
        self.context.effort = effort;
        let answer = self.satisfy(constraints, model, goal);
        self.context.effort = Effort::Full;
        (!matches!(answer, Answer::Unknown(Unknown::Postponed))).then_some(answer)
    }

    /// Gives a query that [`Effort::Long`] has left open one more budget of the SAT stage. Calls in
    /// a row for one query go on with one search.
    pub fn search_on(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        goal: &Term,
    ) -> Option<Answer> {
        (self.context.effort, self.context.may_be_continued) = (Effort::Long, true);
        let answer = self.satisfy(constraints, model, goal);
        (self.context.effort, self.context.may_be_continued) = (Effort::Full, false);
        (!matches!(answer, Answer::Unknown(Unknown::Postponed))).then_some(answer)
    }

    /// How many values a quick look leaves to each of these bytes. The truth may be fewer.
    pub fn values_left(
        &self,
        constraints: &Constraints,
        model: &Model,
        bytes: &InputSet,
    ) -> Vec<usize> {
        let anything = self.context.terms.boolean(true);
        let query = self.context.query(constraints, model, &anything, bytes);
        let count = |(array, index)| query.domain(array, index).len();
        bytes.bytes().map(count).collect()
    }

    /// Whether a quick look shows that `term` has its value under `model` on the whole path.
    pub fn is_fixed(&self, constraints: &Constraints, model: &Model, term: &Term) -> bool {
        self.context
            .query(constraints, model, term, &term.borrow_inputs())
            .is_fixed(term)
    }

    /// What the queries have cost so far, in about nanoseconds, but counted and not timed.
    pub fn work(&self) -> u64 {
        let lanes = self.context.lanes.borrow();
        self.chain.work() + (lanes.work + lanes.overhead) as u64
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
        (self.log.iter().chain(&self.core_log)).try_for_each(|log| log.flush())
    }

    pub(crate) fn solve(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        goal: &Term,
    ) -> Outcome {
        self.as_one_query(
            || constraints.to_vec(),
            goal,
            |solver, start| solver.run_chain(constraints, model, goal, start),
        )
    }

    /// Gives `solve` one time limit and one record in the log of all queries.
    fn as_one_query(
        &mut self,
        constraints: impl Fn() -> Vec<Term>,
        goal: &Term,
        solve: impl FnOnce(&mut Self, Instant) -> Outcome,
    ) -> Outcome {
        let solve = |solver: &mut Self| {
            let start = Instant::now();
            solver.context.deadline.expiry =
                (solver.max_query_time).and_then(|limit| start.checked_add(limit));
            if let Some(memory_limit) = &mut solver.context.deadline.memory {
                memory_limit.start_query();
            }
            solve(solver, start)
        };
        let Some(log) = self.log.take() else {
            return solve(self);
        };
        let outcome = log.record(constraints, goal, || solve(self));
        self.log = Some(log);
        outcome
    }

    fn run_chain(
        &mut self,
        constraints: &Constraints,
        model: &Model,
        goal: &Term,
        start: Instant,
    ) -> Outcome {
        assert_eq!(goal.width(), 1, "width of a goal");
        let inputs = goal.borrow_inputs();
        self.context.lanes.get_mut().overhead += inputs.ranges().len() * RANGE_WORK;
        let query = self.context.query(constraints, model, goal, &inputs);
        self.chain.solve(&query, start, self.core_log.as_deref())
    }
}

fn fixes_input(condition: &Term) -> bool {
    let fixed = Interval::of(condition).filter(|interval| interval.single_value().is_some());
    fixed.and_then(Interval::subject_bytes).is_some()
}
