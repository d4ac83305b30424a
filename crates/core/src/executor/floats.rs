//! Keeps a hard query on floats from stalling the run.
//!
//! Invariant: a query that exceeds its budget fixes the inputs that went into float operations, as
//! a counted loss, and is then asked again.

use klee_basic::CompareOp;
use klee_expr::{InputSet, Term};

use super::Executor;
use crate::summary::Loss;

impl Executor<'_> {
    pub fn note_float_operand(&mut self, operand: &Term) {
        let (inputs, known) = (operand.inputs(), &self.state.extras().float_inputs);
        if !inputs.is_subset(known) {
            self.state.extras_mut().float_inputs = known.union(&inputs);
        }
    }

    pub(super) fn involves_floats(&self, goal: &Term) -> bool {
        let floats = &self.state.extras().float_inputs;
        !floats.is_empty() && floats.intersects(&goal.borrow_inputs())
    }

    pub(super) fn fix_float_inputs(&mut self) {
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
    }
}
