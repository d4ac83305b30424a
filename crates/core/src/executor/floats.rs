//! Keeps a hard query on floats from stalling the run.
//!
//! Invariant: a query that exceeds its budget fixes the inputs that went into float operations, as
//! a counted loss, and is then asked again.

use klee_basic::CompareOp;
use klee_expr::{InputSet, Term};
use klee_solver::{Answer, Unknown};

use super::Executor;
use crate::summary::Loss;

impl Executor<'_> {
    pub fn note_float_operand(&mut self, operand: &Term) {
        let (inputs, known) = (operand.inputs(), &self.state.extras().float_inputs);
        if !inputs.is_subset(known) {
            self.state.extras_mut().float_inputs = known.union(&inputs);
        }
    }

    /// `None` if the goal has nothing to do with floats, or no longer has.
    pub(super) fn satisfy_with_floats(&mut self, goal: &Term) -> Option<Answer> {
        let floats = &self.state.extras().float_inputs;
        if floats.is_empty() || !floats.intersects(&goal.inputs()) {
            return None;
        }
        match self.bench.solver.satisfy_within_budget(
            &self.state.constraints,
            &self.state.model,
            goal,
        ) {
            Answer::Unknown(Unknown::Timeout) => {}
            answer => return Some(answer),
        }
        self.lose(Loss::Concretized("floating-point query over its budget"));
        let (terms, floats): (_, InputSet) = (
            self.terms(),
            std::mem::take(&mut self.state.extras_mut().float_inputs),
        );
        for (array, index) in floats.bytes() {
            let value = terms.word(8, self.state.model.byte(array, index).into());
            self.constrain(
                terms.compare(CompareOp::Eq, &terms.read_at(array, index), &value),
                self.state.model.clone(),
            );
        }
        None
    }
}
