//! The part of a path that says which inputs follow it.
//!
//! Invariant: `model` satisfies `constraints`, so it is always a test for the path. Only an oracle
//! adds a constraint.

use klee_checkpoint::wire::{Reader, put_number};
use klee_expr::{Model, Term, Terms};
use klee_ir::Pc;
use klee_solver::{Constraints, Effort};

use super::inputs::{Inputs, PathInputs};
use super::log::Log;
use super::route::Route;
use crate::event::ForkCause;
use crate::shared::Shared;

#[derive(Clone, Default)]
pub(crate) struct PathCondition {
    /// The path's number, counted from 1. It is 0 while the path is being rebuilt.
    pub(super) id: u64,
    pub(super) constraints: Constraints,
    pub(super) model: Model,
    /// A goal that has not been solved yet, and that `model` does not meet. Such a path stands at
    /// the start of its branch, and may turn out not to exist.
    pub(super) pending: Option<Term>,
    pub(super) inputs: Shared<Inputs>,
    pub(super) log: Log,
    /// Only a strand of the merged search has one.
    pub(super) route: Route,
    /// Set by `klee_set_forking(0)`.
    pub is_forking_disabled: bool,
    pub guidance: Guidance,
}

/// What the oracle and the searcher tell each other of a path between two turns.
///
/// It steers only the order of paths and the choice among their models, so a path that is rebuilt
/// without it is the same path.
#[derive(Clone, Default)]
pub(crate) struct Guidance {
    /// The side that the path took at a fork. It is set from that fork until the path's next turn.
    pub last_fork: Option<ForkSide>,
    /// The effort for the next try at the pending goal.
    pub effort: Effort,
    /// Before a turn, inputs that the searcher would like the path to follow.
    pub hint: Option<Model>,
    /// How often the path has forked at branches and switches.
    pub depth: u32,
    pub solver_seconds: f32,
}

/// One side of a fork.
#[derive(Clone)]
pub(crate) struct ForkSide {
    /// What holds on this side and not on the other.
    pub condition: Term,
    pub pc: Pc,
    pub cause: ForkCause,
    pub side: bool,
    /// Whether this is the side that the path's model did not take.
    pub is_flipped: bool,
}

/// The constraints of two paths, as those that they have in common and the rest of each.
pub(crate) struct Divergence {
    common: Vec<Term>,
    pub is_ours: Term,
    is_theirs: Term,
}

impl PathCondition {
    /// The condition that every input meets.
    pub fn new(id: u64) -> Self {
        Self {
            id,
            ..Self::default()
        }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// Whether the model meets the constraints, and the pending goal if there is one.
    pub(super) fn is_met_by(&self, model: &Model) -> bool {
        model.holds_all(self.constraints.to_vec().iter().chain(&self.pending))
    }

    pub fn constraints(&self) -> &Constraints {
        &self.constraints
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Moves to another model of the same constraints.
    pub fn set_model(&mut self, model: Model) {
        self.model = model;
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn inputs_mut(&mut self) -> &mut Inputs {
        self.inputs.make_mut()
    }

    pub fn swap_inputs(&mut self, inputs: &mut Shared<Inputs>) {
        std::mem::swap(&mut self.inputs, inputs);
    }

    /// Whether it is a live path that follows all its inputs, and is not bound to a seed, a log or one input.
    pub fn is_free(&self) -> bool {
        !(self.is_seeded()
            || self.is_replaying()
            || self.inputs.given.is_some()
            || self.is_forking_disabled)
    }

    pub fn current_inputs(&self) -> PathInputs {
        PathInputs {
            objects: self.inputs.objects().clone(),
            model: self.model.clone(),
        }
    }

    /// The side of `condition` that the model takes, with what holds there and on the other side.
    pub(super) fn sides_of(&self, terms: &Terms, condition: &Term) -> (bool, [Term; 2]) {
        let (side, negation) = (self.model.holds(condition), terms.not(condition));
        match side {
            true => (side, [condition.clone(), negation]),
            false => (side, [negation, condition.clone()]),
        }
    }

    /// See [`Shared::detach_all`].
    pub fn detach_all<'a>(paths: impl Iterator<Item = &'a mut Self>) {
        Shared::detach_all(paths.map(|path| &mut path.inputs));
    }

    /// Gives the conditions that tell the two paths apart, or `None` if they cannot be merged.
    pub fn divergence_from(&self, other: &Self, terms: &Terms) -> Option<Divergence> {
        let Self {
            constraints,
            model,
            inputs,
            is_forking_disabled,
            // A path that has reached the end of a merge region is not pending, and its log is closed.
            pending: _,
            log: _,
            route: _,
            id: _,
            guidance: _,
        } = self;
        if *is_forking_disabled != other.is_forking_disabled
            || !inputs.can_merge_with(&other.inputs)
        {
            return None;
        }
        let (mut common, theirs) = (constraints.to_vec(), other.constraints.to_vec());
        let pairs = common.iter().zip(&theirs);
        let shared = pairs.take_while(|(our, their)| our == their).count();
        let all_of = |parts: &[Term]| {
            (parts.iter()).fold(terms.boolean(true), |all, one| terms.and(&all, one))
        };
        let (is_ours, is_theirs) = (all_of(&common.split_off(shared)), all_of(&theirs[shared..]));
        // Paths that parted on something other than the inputs cannot be told apart by a condition.
        (!other.model.holds(&is_ours) && !model.holds(&is_theirs)).then_some(Divergence {
            common,
            is_ours,
            is_theirs,
        })
    }

    /// Makes this the condition of the inputs of both paths.
    pub fn merge(&mut self, other: &Self, divergence: Divergence, terms: &Terms) {
        let either = terms.or(&divergence.is_ours, &divergence.is_theirs);
        self.constraints = Constraints::default();
        for constraint in divergence.common.into_iter().chain([either]) {
            self.constraints.add(terms, constraint);
        }
        self.inputs_mut().merge(&other.inputs);
    }

    /// Writes what a replay of the log does not give back.
    pub fn save(&self, out: &mut Vec<u8>) {
        let Self {
            id,
            log,
            constraints: _,
            model: _,
            pending: _,
            inputs: _,
            route: _,
            is_forking_disabled: _,
            guidance: _,
        } = self;
        log.write_end(out);
        put_number(out, *id);
    }

    /// Ends a replay with what [`Self::save`] wrote. Fails if the replay asked other questions.
    pub fn restore(&mut self, saved: &mut Reader) -> Option<()> {
        self.log.check_end(saved)?;
        self.id = saved.number()?;
        Some(())
    }
}
