//! The path condition of a strand of the merged search, which grows, shrinks and joins along its [`Route`].

use klee_expr::{Model, Term, Terms};
use triomphe::Arc;

use super::PathCondition;
use super::route::{Detour, Route, Step, WHOLE};

impl PathCondition {
    /// Makes a path without constraints a strand. A strand is never rebuilt, so it keeps no log.
    pub fn start_route(&mut self) {
        self.discard_log();
        self.log.close(&[]);
    }

    /// Takes back the steps since `route`.
    pub fn go_back_to(&mut self, route: Route) {
        (self.constraints, self.pending) = match &route.0 {
            Some(step) => (step.constraints.clone(), step.pending.clone()),
            None => Default::default(),
        };
        self.route = route;
    }

    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Restricts a strand to one side of `condition`. With a `model` of it and of the constraints it
    /// becomes one of those. Otherwise it waits unsolved, and the strand may have no input at all.
    pub fn restrict(&mut self, terms: &Terms, condition: Term, model: Option<Model>) {
        self.add_step(terms, condition, model, WHOLE / 2);
    }

    fn add_step(&mut self, terms: &Terms, condition: Term, model: Option<Model>, share: u128) {
        match (model, &self.pending) {
            (Some(model), _) => {
                self.model = model;
                self.constraints.add(terms, condition.clone());
            }
            (None, Some(earlier)) => self.pending = Some(terms.and(earlier, &condition)),
            (None, None) => self.pending = Some(condition.clone()),
        }
        self.route = Route(Some(Arc::new(Step {
            depth: self.route.depth() + 1,
            all: terms.and(&self.route.condition(terms), &condition),
            earlier: std::mem::take(&mut self.route),
            constraints: self.constraints.clone(),
            pending: self.pending.clone(),
            condition,
            share,
        })));
    }

    /// Makes this the condition of the inputs of both strands, which have none in common. Gives a
    /// condition that tells this one's from the other's, or `None` if they never parted.
    pub fn join(&mut self, other: &Self, terms: &Terms) -> Option<Term> {
        let (mut common, mut their_route) = (self.route.clone(), other.route.clone());
        let (mut ours, mut theirs) = (Detour::default(), Detour::default());
        while !common.is(&their_route) {
            match common.depth() >= their_route.depth() {
                true => ours.leave_step(&mut common),
                false => theirs.leave_step(&mut their_route),
            }
        }
        let (our_first, their_first) = (ours.conditions.last()?, theirs.conditions.last()?);
        self.go_back_to(common);
        let share = ours.share() + theirs.share();
        if share < WHOLE {
            let either = terms.or(&ours.condition(terms), &theirs.condition(terms));
            let is_met = either.is_small() && self.model.holds(&either);
            self.add_step(terms, either, is_met.then(|| self.model.clone()), share);
        }
        Some(match terms.not(our_first) == *their_first {
            true => our_first.clone(),
            false => ours.condition(terms),
        })
    }
}
