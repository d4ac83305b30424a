//! The oracle of the merged search. It follows both sides of a branch unless it sees at once that
//! one has no input, and leaves the solving to whoever comes to need it.
//!
//! Invariant: a side is left out only if it is refuted. A strand's model meets its constraints, but
//! need not meet its pending condition.

use klee_expr::{Model, Term, Terms};
use klee_solver::{Answer, Constraints, Effort, Interrupt, Solver, SolverConfig, Unknown};

use super::solving::solver_config;
use super::{Decision, Oracle, PathCondition, RunKnowledge, Site, Witness, solver_fault};
use crate::config::Config;
use crate::error::EngineError;
use crate::event::ForkCause;
use crate::stop::{FaultPlace, Flow, Stop};

/// The merged search gives way to the paths after each so many conflicts of a hard query.
const CONFLICT_BUDGET: u32 = 8000;
/// An instruction that has forked this often may be going by the model, which then has to be true.
const MOST_DEFERRED_FORKS: u32 = 4;
/// The work that is counted for a query, beside what the solver counts.
const QUERY_WORK: u64 = 3000;

pub(crate) struct DeferringOracle<'a> {
    terms: &'a Terms,
    run: &'a RunKnowledge,
    solver: Solver,
    queries: u64,
    forks_in_instruction: u32,
}

impl<'a> DeferringOracle<'a> {
    pub fn new(
        config: &Config,
        terms: &'a Terms,
        run: &'a RunKnowledge,
        interrupt: Interrupt,
        has_diagrams: bool,
    ) -> Result<Self, EngineError> {
        let config = SolverConfig {
            conflict_budget: CONFLICT_BUDGET,
            ..solver_config(config, has_diagrams)
        };
        Ok(Self {
            solver: Solver::new(&config, terms.clone(), interrupt)?,
            queries: 0,
            forks_in_instruction: 0,
            terms,
            run,
        })
    }

    /// The work so far, in counted steps of about a nanosecond.
    pub fn work(&self) -> u64 {
        self.solver.work() + self.queries * QUERY_WORK
    }

    pub fn start_instruction(&mut self) {
        self.forks_in_instruction = 0;
    }

    /// Looks for an input of the strand that meets `goal`. [`Effort::Full`] goes on with the search
    /// that [`Effort::Long`] or itself has just left open, and may leave it open again.
    pub fn solve(&mut self, path: &PathCondition, goal: &Term, effort: Effort) -> Option<Answer> {
        let goal = (path.pending.iter()).fold(goal.clone(), |goal, it| self.terms.and(it, &goal));
        self.queries += 1;
        match effort {
            Effort::Full => self.solver.search_on(&path.constraints, &path.model, &goal),
            _ => (self.solver).satisfy_within(&path.constraints, &path.model, &goal, effort),
        }
    }

    /// The least value of a term of up to 64 bits for which `condition` holds, given one `model` of it.
    pub fn least_value(&mut self, term: &Term, condition: Term, model: &Model) -> Option<u64> {
        let mut constraints = Constraints::default();
        constraints.add(self.terms, condition);
        // Where a query is left open, the bound is lower than the truth.
        let bounds = self
            .solver
            .bounds_within(&constraints, model, term, Effort::Moderate);
        bounds.ok().map(|(least, _)| least.low_u64())
    }

    /// Gives the strand a model that meets its pending condition too. Fails if it has no input.
    pub fn verify(&mut self, path: &mut PathCondition) -> Flow {
        if path.pending.is_some() {
            path.model = self
                .model_of(path, &self.terms.boolean(true))?
                .ok_or(Stop::Infeasible)?;
        }
        Ok(())
    }

    fn model_of(&mut self, path: &PathCondition, goal: &Term) -> Flow<Option<Model>> {
        match self.solve(path, goal, Effort::Long) {
            Some(Answer::Sat(model)) => Ok(Some(model)),
            Some(Answer::Unsat) => Ok(None),
            Some(Answer::Unknown(why)) => Err(solver_fault(&why, "fork").into()),
            None => Err(solver_fault(&Unknown::Timeout, "fork").into()),
        }
    }

    /// What a quick look says of one side of a branch. It goes by the constraints alone.
    fn glance_at(&mut self, path: &PathCondition, side: &Term) -> Option<Answer> {
        self.queries += 1;
        let glance = || {
            self.solver
                .satisfy_within(&path.constraints, &path.model, side, Effort::Minimal)
        };
        side.is_small().then(glance)?
    }

    fn restricted(
        &self,
        path: &PathCondition,
        side: Term,
        answer: Option<Answer>,
    ) -> PathCondition {
        let model = match answer {
            Some(Answer::Sat(model)) => Some(model),
            _ => None,
        };
        let mut copy = path.clone();
        copy.restrict(self.terms, side, model);
        copy
    }
}

impl Oracle for DeferringOracle<'_> {
    fn fork(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        condition: &Term,
        cause: ForkCause,
    ) -> Flow<Decision> {
        self.forks_in_instruction += 1;
        let is_check = matches!(cause, ForkCause::Check | ForkCause::MemoryAccess);
        let may_defer =
            cause.is_branch() || is_check && self.forks_in_instruction <= MOST_DEFERRED_FORKS;
        if !may_defer {
            self.verify(path)?;
        }
        if let Some(side) = path.route().decides(condition) {
            return Ok(Decision::Only(side));
        }
        let (sides, mut answers) = ([condition.clone(), self.terms.not(condition)], [None, None]);
        for (position, side) in sides.iter().enumerate() {
            answers[position] = match may_defer {
                true => self.glance_at(path, side),
                false => Some(
                    self.model_of(path, side)?
                        .map_or(Answer::Unsat, Answer::Sat),
                ),
            };
            if matches!(answers[position], Some(Answer::Unsat)) {
                return Ok(Decision::Only(position == 1));
            }
        }
        let ([on_true, on_false], [true_answer, false_answer]) = (sides, answers);
        let other = self.restricted(path, on_false, false_answer);
        *path = self.restricted(path, on_true, true_answer);
        Ok(Decision::Both(other))
    }

    /// The two copies never part on a condition, so they are never merged again.
    fn duplicate(&mut self, path: &mut PathCondition) -> PathCondition {
        path.clone()
    }

    fn satisfy(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        goal: &Term,
        effort: Effort,
    ) -> Flow<Option<Answer>> {
        // A question of little effort is only a short cut, and on merged terms no longer a short one.
        let is_worth_it = effort > Effort::Brief || goal.is_small() && path.pending.is_none();
        Ok(is_worth_it
            .then(|| self.solve(path, goal, effort.min(Effort::Long)))
            .flatten())
    }

    fn bounds(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        term: &Term,
        effort: Effort,
    ) -> Flow<(u64, u64)> {
        if effort <= Effort::Brief {
            return Ok(term.unsigned_bounds());
        }
        self.verify(path)?;
        let mut constraints = path.constraints.clone();
        (path.pending.iter()).for_each(|pending| constraints.add(self.terms, pending.clone()));
        let bounds = (self.solver).bounds_within(&constraints, &path.model, term, Effort::Moderate);
        Ok(bounds.map_or(term.unsigned_bounds(), |(least, most)| {
            (least.low_u64(), most.low_u64())
        }))
    }

    fn is_fixed(&mut self, path: &mut PathCondition, _: &dyn Site, term: &Term) -> bool {
        term.is_small() && self.solver.is_fixed(&path.constraints, &path.model, term)
    }

    fn constrain(&mut self, path: &mut PathCondition, _: &dyn Site, condition: Term, model: Model) {
        path.restrict(self.terms, condition, Some(model));
    }

    fn find_witness(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        is_faulty: Term,
    ) -> Flow<Witness> {
        Ok(match self.glance_at(path, &is_faulty) {
            Some(Answer::Unsat) => Witness::None,
            answer => Witness::Postponed(self.restricted(path, is_faulty, answer)),
        })
    }

    fn has_witness(&mut self, _: &mut PathCondition, _: &dyn Site, place: FaultPlace) -> bool {
        self.run.has_witness(place)
    }
}
