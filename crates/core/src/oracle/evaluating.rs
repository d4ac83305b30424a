//! The oracle that only evaluates: it follows the path's model, and never forks or solves.

use klee_basic::CompareOp;
use klee_expr::{Model, Term, Terms};
use klee_solver::{Answer, Effort};

use super::{Decision, Oracle, PathCondition, Site};
use crate::event::ForkCause;
use crate::stop::Flow;

pub(crate) struct EvaluatingOracle<'a> {
    terms: &'a Terms,
    /// Every input that meets all of these does what the model has done so far.
    pub conditions: Vec<Term>,
}

impl<'a> EvaluatingOracle<'a> {
    pub fn new(terms: &'a Terms) -> Self {
        Self {
            terms,
            conditions: Vec::new(),
        }
    }

    fn require(&mut self, path: &mut PathCondition, condition: Term) {
        self.conditions.push(condition.clone());
        path.constraints.add(self.terms, condition);
    }
}

impl Oracle for EvaluatingOracle<'_> {
    fn fork(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        condition: &Term,
        _: ForkCause,
    ) -> Flow<Decision> {
        let (side, [taken, _]) = path.sides_of(self.terms, condition);
        self.require(path, taken);
        Ok(Decision::Only(side))
    }

    fn duplicate(&mut self, path: &mut PathCondition) -> PathCondition {
        path.clone()
    }

    fn satisfy(
        &mut self,
        _: &mut PathCondition,
        _: &dyn Site,
        _: &Term,
        _: Effort,
    ) -> Flow<Option<Answer>> {
        Ok(None)
    }

    /// There is no solver to narrow a range, so the path keeps to the model's value.
    fn bounds(
        &mut self,
        path: &mut PathCondition,
        _: &dyn Site,
        term: &Term,
        _: Effort,
    ) -> Flow<(u64, u64)> {
        let example = path.model.evaluate(term);
        let constant = self.terms.constant(example.clone());
        self.require(path, self.terms.compare(CompareOp::Eq, term, &constant));
        Ok((example.low_u64(), example.low_u64()))
    }

    fn is_fixed(&mut self, _: &mut PathCondition, _: &dyn Site, _: &Term) -> bool {
        false
    }

    fn constrain(&mut self, path: &mut PathCondition, _: &dyn Site, condition: Term, model: Model) {
        path.model = model;
        self.require(path, condition);
    }
}
