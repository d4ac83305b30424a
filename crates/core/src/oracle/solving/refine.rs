//! Chooses the best test among the inputs of a path that has ended.
//!
//! These queries steer no path, so they need no log.

use klee_expr::Term;
use klee_solver::{Answer, Constraints};

use super::SolvingOracle;
use crate::oracle::PathCondition;

impl SolvingOracle<'_> {
    /// Moves the model to one that meets each wish that the path and the earlier wishes allow. The
    /// wishes are `first`, and then the path's own preferences.
    pub fn apply_preferences(&mut self, path: &mut PathCondition, first: &[Term]) {
        let own = path.inputs.preferences().clone();
        if first.is_empty() && own.is_empty() {
            return;
        }
        let mut narrowed = path.constraints.clone();
        for wish in first
            .iter()
            .chain(&own)
            .filter(|wish| wish.as_constant().is_none())
        {
            self.narrow(path, &mut narrowed, wish);
        }
    }

    /// Moves the model to one that meets all `conditions`, or gives the position of the first that
    /// cannot be met along with the earlier ones.
    pub fn meet_all(&mut self, path: &mut PathCondition, conditions: &[Term]) -> Result<(), usize> {
        let mut narrowed = path.constraints.clone();
        let unmet =
            (conditions.iter()).position(|condition| !self.narrow(path, &mut narrowed, condition));
        unmet.map_or(Ok(()), Err)
    }

    /// Adds `condition` to `narrowed`, if a model of both can be found. The path then has that model.
    fn narrow(
        &mut self,
        path: &mut PathCondition,
        narrowed: &mut Constraints,
        condition: &Term,
    ) -> bool {
        if !path.model.holds(condition) {
            let Answer::Sat(model) = self.solver.satisfy(narrowed, &path.model, condition) else {
                return false;
            };
            path.model = model;
        }
        narrowed.add(self.terms, condition.clone());
        true
    }
}
