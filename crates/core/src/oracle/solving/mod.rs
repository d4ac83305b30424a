//! The oracle that follows every feasible side, with a solver.
//!
//! Invariant: no answer comes from a solver that a panic may have left half changed.

mod dictionary;
mod fork;
mod queries;
mod refine;
mod shares;

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use crossbeam_utils::CachePadded;
use klee_expr::{InputSet, Model, Term, Terms};
use klee_solver::{
    Answer, Effort, Interrupt, Solver, SolverConfig, SolverStatistics, StageKind, Unknown,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use self::shares::Shares;
use super::{Decision, Loggable, Lookup, Oracle, PathCondition, Question, Site, Witness};
use crate::config::Config;
use crate::error::EngineError;
use crate::event::ForkCause;
use crate::stop::{Fault, FaultKind, FaultPlace, Flow};
use crate::summary::Loss;

/// The oracle of one worker.
pub(crate) struct SolvingOracle<'a> {
    config: &'a Config,
    terms: &'a Terms,
    run: &'a RunKnowledge,
    solver: Solver,
    shares: Shares,
    /// The worker's searcher draws from it too, so one seed decides all of the worker's choices.
    pub random: SmallRng,
    /// Set while there is no memory for more paths.
    pub is_at_memory_cap: bool,
}

/// What the oracles of all workers share.
#[derive(Default)]
pub(crate) struct RunKnowledge {
    pub paths: Arc<PathCount>,
    /// The places that have had their witness.
    witnessed: RwLock<FxHashSet<FaultPlace>>,
}

impl RunKnowledge {
    pub(super) fn has_witness(&self, place: FaultPlace) -> bool {
        let places = self.witnessed.read();
        places
            .unwrap_or_else(PoisonError::into_inner)
            .contains(&place)
    }
}

/// Numbers the paths of a run, and so counts its forks.
#[derive(Default)]
pub(crate) struct PathCount {
    pub numbered: CachePadded<AtomicU64>,
    /// The paths that no fork made: initial ones, and pending ones that came to nothing.
    pub unforked: AtomicU64,
}

impl PathCount {
    fn new_id(&self) -> u64 {
        self.numbered.fetch_add(1, Relaxed) + 1
    }

    /// Numbers a path that no fork made.
    pub fn new_initial_id(&self) -> u64 {
        self.retract_fork();
        self.new_id()
    }

    /// Uncounts the fork of a pending path that has come to nothing.
    pub fn retract_fork(&self) {
        self.unforked.fetch_add(1, Relaxed);
    }

    pub fn forks(&self) -> u64 {
        (self.numbered.load(Relaxed)).saturating_sub(self.unforked.load(Relaxed))
    }
}

/// Decision diagrams seldom pay for their building, so they are left out unless `has_diagrams`.
pub(super) fn solver_config(config: &Config, has_diagrams: bool) -> SolverConfig {
    let mut stages = config.solver.stages;
    if !has_diagrams {
        stages.remove(StageKind::Diagrams);
    }
    SolverConfig {
        stages,
        max_query_megabytes: config.limits.memory_megabytes,
        ..config.solver.clone()
    }
}

impl<'a> SolvingOracle<'a> {
    /// Workers are numbered from 0.
    pub fn new(
        config: &'a Config,
        terms: &'a Terms,
        run: &'a RunKnowledge,
        interrupt: Interrupt,
        worker: usize,
    ) -> Result<Self, EngineError> {
        Ok(Self {
            solver: Solver::new(&solver_config(config, false), terms.clone(), interrupt)?,
            shares: Shares::default(),
            random: SmallRng::seed_from_u64(config.search.random_seed.wrapping_add(worker as u64)),
            is_at_memory_cap: false,
            config,
            terms,
            run,
        })
    }

    /// The solver's work so far, in counted steps of about a nanosecond.
    pub fn work(&self) -> u64 {
        self.solver.work()
    }

    pub fn statistics(&self) -> SolverStatistics {
        self.solver.statistics()
    }

    pub fn flush_logs(&self) -> Result<(), Unknown> {
        self.solver.flush_logs()
    }

    /// Starts a new solver after a panic, and gives the fault that is to end the path which met it.
    pub fn recover_from(&mut self, panic: &dyn Any) -> Result<Box<Fault>, EngineError> {
        self.solver.restart(&solver_config(self.config, false))?;
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let text = formatted.or(panic.downcast_ref::<&str>().copied());
        let message = format!(
            "internal error of the engine: {}",
            text.unwrap_or("no message")
        );
        Ok(Fault::new(FaultKind::Internal, message)
            .losing(Loss::InternalError)
            .into())
    }

    fn on<'b>(&'b mut self, path: &'b mut PathCondition, site: &'b dyn Site) -> Inquiry<'b, 'a> {
        Inquiry {
            oracle: self,
            path,
            site,
        }
    }
}

/// The oracle at work on one question about one path.
struct Inquiry<'b, 'a> {
    oracle: &'b mut SolvingOracle<'a>,
    path: &'b mut PathCondition,
    site: &'b dyn Site,
}

impl<'a> Inquiry<'_, 'a> {
    fn question(&self, subject: u64) -> Question<'a> {
        Question {
            terms: self.oracle.terms,
            pc: self.site.pc(),
            subject,
        }
    }

    /// Gives what `find` says, or said when the path first came here.
    fn logged<T: Loggable>(
        &mut self,
        subject: u64,
        find: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        match self.path.look_up(self.question(subject)) {
            Lookup::Recalled(answer) => answer,
            Lookup::New(permit) => {
                let answer = find(self);
                self.path.answer(permit, answer.as_ref().ok());
                answer
            }
        }
    }

    /// Makes a choice that does not follow from the path alone.
    fn choose(&mut self, pick: impl FnOnce(&mut Self) -> bool) -> bool {
        self.logged(0, |this| Ok(pick(this))).unwrap_or(false)
    }

    /// Gives a model that comes from a seed or the searcher instead of the solver.
    fn offered_model(
        &mut self,
        find: impl FnOnce(&PathCondition) -> Option<Model>,
    ) -> Option<Model> {
        self.logged(0, |this| Ok(find(this.path))).unwrap_or(None)
    }
}

impl Oracle for SolvingOracle<'_> {
    fn fork(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        condition: &Term,
        cause: ForkCause,
    ) -> Flow<Decision> {
        fork::fork(&mut self.on(path, site), condition, cause)
    }

    fn duplicate(&mut self, path: &mut PathCondition) -> PathCondition {
        let log = path.log.fork();
        let id = match path.is_replaying() {
            true => path.id,
            false => self.run.paths.new_id(),
        };
        PathCondition {
            id,
            log,
            constraints: path.constraints.clone(),
            model: path.model.clone(),
            pending: path.pending.clone(),
            inputs: path.inputs.clone(),
            route: path.route.clone(),
            is_forking_disabled: path.is_forking_disabled,
            guidance: path.guidance.clone(),
        }
    }

    fn satisfy(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        goal: &Term,
        effort: Effort,
    ) -> Flow<Option<Answer>> {
        queries::satisfy(&mut self.on(path, site), goal, effort)
    }

    fn bounds(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        term: &Term,
        effort: Effort,
    ) -> Flow<(u64, u64)> {
        queries::bounds(&mut self.on(path, site), term, effort)
    }

    fn is_fixed(&mut self, path: &mut PathCondition, site: &dyn Site, term: &Term) -> bool {
        self.on(path, site).choose(|Inquiry { oracle, path, .. }| {
            (oracle.solver).is_fixed(&path.constraints, &path.model, term)
        })
    }

    fn constrain(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        condition: Term,
        model: Model,
    ) {
        queries::constrain(&mut self.on(path, site), condition, model);
    }

    fn have_few_values(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        bytes: &InputSet,
        most: usize,
    ) -> bool {
        self.on(path, site).choose(|Inquiry { oracle, path, .. }| {
            let counts = oracle
                .solver
                .values_left(&path.constraints, &path.model, bytes);
            counts.into_iter().fold(1, usize::saturating_mul) <= most
        })
    }

    fn by_chance(&mut self, path: &mut PathCondition, site: &dyn Site, rarity: u32) -> bool {
        (self.on(path, site)).choose(|this| this.oracle.random.random_range(0..rarity.max(1)) == 0)
    }

    fn find_witness(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        is_faulty: Term,
    ) -> Flow<Witness> {
        fork::find_witness(&mut self.on(path, site), is_faulty)
    }

    fn has_witness(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        place: FaultPlace,
    ) -> bool {
        (self.on(path, site)).choose(|this| this.oracle.run.has_witness(place))
    }

    fn note_witness(&mut self, path: &PathCondition, place: FaultPlace) {
        if !path.is_replaying() {
            let places = self.run.witnessed.write();
            places.unwrap_or_else(PoisonError::into_inner).insert(place);
        }
    }

    fn take_up(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        hint: Option<Model>,
    ) -> Flow<bool> {
        fork::take_up(&mut self.on(path, site), hint)
    }
}
