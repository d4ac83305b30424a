//! Faults that the native program would survive, such as a leak or a signed overflow.
//!
//! The running path goes on with all its inputs, so it keeps its test and reaches the code behind
//! the fault. A copy of it, the *witness*, is restricted to the faulty inputs and ends at once.
//!
//! Invariant: each place gets one witness in a run, and after that costs no query.

use std::sync::{PoisonError, RwLock};

use klee_expr::{Model, Term};
use klee_ir::Pc;
use klee_solver::Answer;
use rustc_hash::FxHashSet;
use triomphe::Arc;

use super::ForkCause;
use crate::executor::Executor;
use crate::executor::query::solver_fault;
use crate::stop::{Fault, FaultKind, Flow, Stop};
use crate::value::Value;

/// A path prefers a test without the fault only until it has this many preferences.
const MOST_PREFERENCES: usize = 32;

/// The line of the user's that a fault is blamed on, the call that is responsible, the instruction
/// that met it, its kind, and whether it is doubtful. A doubtful witness cannot stand for a path
/// that has a real bug there.
pub(crate) type FaultPlace = (Pc, Option<Pc>, Pc, FaultKind, bool);

/// The places that have had their witness.
#[derive(Default)]
pub(crate) struct Witnessed(RwLock<FxHashSet<FaultPlace>>);

impl Executor<'_> {
    /// Reports `fault` if the one-bit `is_fine` fails for any input, and goes on either way. Gives
    /// `false` if it is known to hold for all.
    pub fn report_unless(&mut self, is_fine: &Value, fault: Fault) -> Flow<bool> {
        let is_fine = is_fine.term(self.terms(), 1);
        let is_evident = is_fine.as_u64() == Some(1)
            || self.state.constraints.implies_syntactically(&is_fine) == Some(true);
        if is_evident || self.is_on_trial() {
            return Ok(false);
        }
        if !self.has_witness(&fault) {
            let is_faulty = self.terms().not(&is_fine);
            let answer = match self.state.model.holds(&is_faulty) {
                true => Some(Answer::Sat(self.state.model.clone())),
                false => self.satisfy_within(&is_faulty, self.effort_at_fork(ForkCause::Check))?,
            };
            match answer {
                Some(Answer::Unsat) => return Ok(false),
                Some(Answer::Sat(model)) => self.end_witness(is_faulty, model, fault),
                Some(Answer::Unknown(why)) => {
                    let undecided = self.sibling(ForkCause::Check);
                    self.end(undecided, solver_fault(&why, "check").into());
                    return Ok(false);
                }
                None => {
                    self.postpone_witness(is_faulty, fault);
                    return Ok(false);
                }
            }
        }
        if self.state.extras().preferences.len() < MOST_PREFERENCES {
            self.prefer(is_fine);
        }
        Ok(true)
    }

    fn place_of(&self, fault: &Fault) -> FaultPlace {
        let is_doubtful = self.state.extras().doubts.is_unconditional();
        let (blamed, call) = (self.blame(fault), self.responsible_call(fault));
        (blamed, call, self.state.pc(), fault.kind, is_doubtful)
    }

    /// Whether the path needs witnesses of its own. If its doubts depend on the input, only a
    /// witness's report shows whether that is a bug.
    fn has_own_witnesses(&self) -> bool {
        self.engine.config.output.emit_all_errors || self.state.extras().doubts.depend_on_input()
    }

    fn has_witness(&mut self, fault: &Fault) -> bool {
        let place = self.place_of(fault);
        if self.has_own_witnesses() {
            return self.state.extras().checking.witnessed.contains(&place);
        }
        let places = &self.engine.witnessed.0;
        self.choose(|_| {
            places
                .read()
                .unwrap_or_else(PoisonError::into_inner)
                .contains(&place)
        })
    }

    /// Notes that `fault` has its witness, and gives what that ends with.
    fn witness(&mut self, fault: Fault) -> Stop {
        let place = self.place_of(&fault);
        if self.has_own_witnesses() {
            self.state.extras_mut().checking.witnessed.insert_mut(place);
        } else if !self.is_replaying() {
            let places = &self.engine.witnessed.0;
            places
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(place);
        }
        Fault {
            is_survived: true,
            ..fault
        }
        .into()
    }

    fn end_witness(&mut self, is_faulty: Term, model: Model, fault: Fault) {
        let (stop, mut witness) = (self.witness(fault), self.sibling(ForkCause::Check));
        if is_faulty.as_constant().is_none() {
            self.on(&mut witness)
                .take_side((is_faulty, model), ForkCause::Check);
        }
        self.end(witness, stop);
    }

    /// Leaves a pending path that becomes the witness if its query has a solution.
    fn postpone_witness(&mut self, is_faulty: Term, fault: Fault) {
        let mut pending = self.unseeded_copy();
        pending.guide.effort = self.effort_at_fork(ForkCause::Check).next();
        self.on(&mut pending)
            .note_turning(&is_faulty, false, true, ForkCause::Check);
        pending.pending = Some(is_faulty);
        pending.extras_mut().checking.awaited_fault = Some(Arc::new(fault));
        self.spawn(pending);
    }

    /// Drops a pending witness for whose fault another has been found meanwhile.
    pub(super) fn drop_needless_witness(&mut self) -> Flow {
        match self.state.extras().checking.awaited_fault.clone() {
            Some(fault) if self.has_witness(&fault) => Err(Stop::Infeasible),
            _ => Ok(()),
        }
    }

    /// Ends a pending path that has just been solved, if it is a witness.
    pub(super) fn end_if_witness(&mut self) -> Flow {
        match self.state.extras().checking.awaited_fault.clone() {
            Some(fault) => Err(self.witness(Fault::clone(&fault))),
            None => Ok(()),
        }
    }
}
