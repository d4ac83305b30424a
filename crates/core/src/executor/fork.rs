//! Splitting the running path on a condition.
//!
//! Invariant: the side that the model takes is feasible for free, so a fork costs one query. A
//! feasible side that is not followed is counted as a loss.

mod dictionary;
mod pending;
mod witness;

use std::time::Instant;

use klee_basic::BitVec;
use klee_expr::{Model, Term};
use klee_solver::Answer;
use rand::Rng;

pub(crate) use self::witness::{FaultPlace, Witnessed};
use super::query::solver_fault;
use super::{Executor, Offspring};
use crate::searcher::Turning;
use crate::state::State;
use crate::stop::{Early, Fault, Flow, Stop};
use crate::summary::Loss;
use crate::value::Value;

pub(crate) enum Fork {
    /// The path goes on alone, along this side.
    Only(bool),
    /// The running path has taken the true side; this is the false one, at the same instruction.
    Both(Box<State>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ForkCause {
    Conditional,
    Switch,
    Call,
    MemoryAccess,
    ResolvePointer,
    Allocation,
    /// Whether `realloc` frees or allocates.
    Reallocation,
    /// Whether a pointer to be freed is null.
    Release,
    GetValue,
    /// Between going on and a fault.
    Check,
}

impl ForkCause {
    /// Only the program's own branches count towards the limits on forks: skipping a check would
    /// hide a fault.
    fn is_branch(self) -> bool {
        matches!(self, Self::Conditional | Self::Switch)
    }

    fn activity(self) -> &'static str {
        match self {
            Self::MemoryAccess => "bounds check",
            Self::ResolvePointer => "resolve",
            _ => "fork",
        }
    }
}

impl Executor<'_> {
    pub fn fork(&mut self, condition: &Term, cause: ForkCause) -> Flow<Fork> {
        if let Some(truth) = condition.as_constant() {
            return Ok(Fork::Only(!truth.is_zero()));
        }
        if let Some(side) = self.state.constraints.implies_syntactically(condition) {
            return Ok(Fork::Only(side));
        }
        let side = self.state.model.holds(condition);
        let negation = self.terms().not(condition);
        let (taken, untaken) = if side {
            (condition.clone(), negation)
        } else {
            (negation, condition.clone())
        };
        if let Some(trial) = &mut self.bench.trial {
            trial.conditions.push(taken.clone());
            self.state
                .constraints
                .add(&self.engine.algebra.terms, taken);
            return Ok(Fork::Only(side));
        }
        let seconds_before = self.state.progress.solver_seconds;
        let answer = match self.offered_model(|this| this.seed_satisfying(&untaken)) {
            Some(model) => Answer::Sat(self.vetted(model, &untaken)?),
            None => match self.satisfy_within(&untaken, self.effort_at_fork(cause))? {
                Some(answer) => answer,
                None => {
                    self.postpone([taken, untaken], side, cause);
                    return Ok(Fork::Only(side));
                }
            },
        };
        self.account_for_query(seconds_before);
        let other_model = match answer {
            Answer::Unsat => return Ok(Fork::Only(side)),
            Answer::Sat(model) => model,
            Answer::Unknown(why) => {
                let fault = solver_fault(&why, cause.activity());
                if !self.semantics().survive_solver_failure {
                    return Err(fault.into());
                }
                let abandoned = self.sibling(cause);
                self.end(abandoned, fault.into());
                self.constrain(taken, self.state.model.clone());
                return Ok(Fork::Only(side));
            }
        };
        let mut reason = None;
        if self.choose(|this| {
            reason = this.reason_not_to_fork(&untaken, cause);
            reason.is_some()
        }) {
            self.lose(Loss::ForkSkipped(reason.unwrap_or_default()));
            self.bench.tally.count_inhibited_fork();
            let stays = self.choose(|this| this.state.is_seeded() || this.bench.random.random());
            let (constraint, model) = if stays {
                (taken, self.state.model.clone())
            } else {
                (untaken, other_model)
            };
            self.constrain(constraint, model);
            return Ok(Fork::Only(side == stays));
        }

        let mut sibling = self.sibling(cause);
        self.account_for_fork();
        let mut sides = [(taken, self.state.model.clone()), (untaken, other_model)];
        if !side {
            sides.reverse();
        }
        let [true_side, false_side] = sides;
        self.note_turning(&true_side.0, true, !side, cause);
        self.on(&mut sibling)
            .note_turning(&false_side.0, false, side, cause);
        self.take_side(true_side, cause);
        self.on(&mut sibling).take_side(false_side, cause);
        if cause.is_branch()
            && self
                .engine
                .config
                .limits
                .depth
                .is_some_and(|limit| self.state.progress.depth >= limit)
        {
            self.end(sibling, Stop::Early(Early::Depth));
            return Err(Stop::Early(Early::Depth));
        }
        Ok(Fork::Both(sibling))
    }

    /// Which side the running path takes. If there is another, it runs the instruction again.
    pub fn decide(&mut self, condition: &Term, cause: ForkCause) -> Flow<bool> {
        match self.fork(condition, cause)? {
            Fork::Only(side) => Ok(side),
            Fork::Both(sibling) => {
                self.spawn(sibling);
                Ok(true)
            }
        }
    }

    /// The same, for a one-bit value.
    pub fn decide_on(&mut self, condition: &Value, cause: ForkCause) -> Flow<bool> {
        match condition.as_term() {
            Some(term) => self.decide(term, cause),
            None => Ok(condition.word() != Some(0)),
        }
    }

    /// Forks once for each value of `term`, and gives the running path's.
    pub fn split(&mut self, term: &Term, cause: ForkCause) -> Flow<BitVec> {
        loop {
            let (example, is_example) = self.example_of(term);
            if self.decide(&is_example, cause)? {
                return Ok(example);
            }
        }
    }

    /// The same, for a value that fits in a word.
    pub fn split_word(&mut self, value: &Value, cause: ForkCause) -> Flow<u64> {
        match value.as_term() {
            Some(term) => Ok(self.split(term, cause)?.low_u64()),
            None => Ok(self.example_word(value)),
        }
    }

    /// Goes on with the inputs for which the one-bit `is_fine` holds; the others end with `fault`.
    pub fn check(
        &mut self,
        is_fine: &Value,
        cause: ForkCause,
        fault: impl FnOnce(&Executor) -> Fault,
    ) -> Flow {
        let fork = match is_fine.as_term() {
            Some(term) => self.fork(term, cause)?,
            None => Fork::Only(is_fine.word() != Some(0)),
        };
        match fork {
            Fork::Only(true) => Ok(()),
            Fork::Only(false) => Err(fault(self).into()),
            Fork::Both(mut faulty) => {
                let stop = fault(&self.on(&mut faulty)).into();
                self.end(faulty, stop);
                Ok(())
            }
        }
    }

    /// A copy of the running path, as a new path.
    pub fn sibling(&mut self, cause: ForkCause) -> Box<State> {
        let started = Instant::now();
        let sibling = self.copy_of_path();
        self.record_fork(sibling.id, cause, started);
        sibling
    }

    fn copy_of_path(&mut self) -> Box<State> {
        self.state.thread_mut().prepare_to_fork();
        let mut sibling = self.forked_state();
        sibling.progress.has_covered_new = false;
        self.bench.merger.enter(&sibling);
        if !sibling.extras().covered_sites.is_empty() {
            sibling.extras_mut().covered_sites.clear();
        }
        sibling
    }

    /// Hands a new path to the searcher.
    pub fn spawn(&mut self, state: Box<State>) {
        self.bench.offspring.push(Offspring { state, stop: None });
    }

    /// Hands over a new path that ends where it stands.
    pub fn end(&mut self, state: Box<State>, stop: Stop) {
        self.bench.offspring.push(Offspring {
            state,
            stop: Some(stop),
        });
    }

    fn note_turning(&mut self, condition: &Term, side: bool, is_detour: bool, cause: ForkCause) {
        self.state.guide.turning = Some(Turning {
            condition: condition.clone(),
            pc: self.state.pc(),
            cause,
            side,
            is_detour,
        });
    }

    fn take_side(&mut self, (constraint, model): (Term, Model), cause: ForkCause) {
        self.state.model = model;
        self.state.progress.depth += u32::from(cause.is_branch());
        if self.state.is_seeded() {
            self.keep_seeds_satisfying(&constraint);
        }
        self.follow_first_seed();
        self.state
            .constraints
            .add(&self.engine.algebra.terms, constraint);
    }

    fn reason_not_to_fork(&mut self, untaken: &Term, cause: ForkCause) -> Option<&'static str> {
        let config = &self.engine.config;
        if !cause.is_branch() {
            return None;
        }
        if self.state.is_seeded() {
            let is_off_the_seeds = self.seed_satisfying(untaken).is_none();
            let keeps_to_seeds = config.seeding.only_replay || self.state.is_forking_disabled;
            return (is_off_the_seeds && keeps_to_seeds).then_some("no seed takes it");
        }
        if self.exceeds_static_share() {
            let position = self.engine.position(self.state.pc());
            let warning = format!(
                "skipping fork and concretizing condition (MaxStatic*Pct limit reached) at {position}"
            );
            self.engine.console.warning_once(&warning, &warning);
            return Some("--max-static-*-pct reached");
        }
        let reason = if self.bench.is_at_memory_cap {
            "memory cap exceeded"
        } else if self.state.is_forking_disabled {
            "fork disabled on current path"
        } else if config
            .limits
            .forks
            .is_some_and(|limit| self.engine.ledger.forks() >= limit)
        {
            "max-forks reached"
        } else {
            return None;
        };
        self.engine
            .console
            .warning_once(reason, format_args!("skipping fork ({reason})"));
        Some(reason)
    }
}
