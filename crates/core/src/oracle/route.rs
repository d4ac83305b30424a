//! The conditions that a strand of the merged search has met since the program's start.
//!
//! Relatives share the steps from before they parted, so joining two takes time only for the rest.
//!
//! Invariant: a step's share is never more than the part of its parent's alternatives that it stands
//! for. So steps whose shares add up to the whole leave out no input, and need no condition.

use klee_expr::{Kind, Model, Term, Terms};
use klee_solver::Constraints;
use triomphe::Arc;

use super::PathCondition;

const WHOLE: u128 = 1 << 63;
/// A condition is looked for among this many of the latest steps.
const SEARCHED_STEPS: usize = 48;

#[derive(Clone, Default)]
pub(crate) struct Route(Option<Arc<Step>>);

struct Step {
    earlier: Route,
    depth: u32,
    condition: Term,
    /// The conjunction of this step's condition and all earlier ones.
    all: Term,
    share: u128,
    /// The strand's constraints and its unsolved condition just after the step.
    constraints: Constraints,
    pending: Option<Term>,
}

/// The steps by which one strand has gone on from where it parted from another.
#[derive(Default)]
struct Detour {
    /// The latest first.
    conditions: Vec<Term>,
    missing_share: u128,
}

impl Detour {
    fn leave_step(&mut self, route: &mut Route) {
        if let Some(step) = route.0.take() {
            self.conditions.push(step.condition.clone());
            self.missing_share = WHOLE - self.share() * step.share / WHOLE;
            *route = step.earlier.clone();
        }
    }

    fn share(&self) -> u128 {
        WHOLE - self.missing_share
    }

    fn condition(&self, terms: &Terms) -> Term {
        (self.conditions.iter().rev()).fold(terms.boolean(true), |all, one| terms.and(&all, one))
    }
}

impl Route {
    pub fn depth(&self) -> u32 {
        self.0.as_ref().map_or(0, |step| step.depth)
    }

    /// What holds for exactly the inputs that take this route.
    pub fn condition(&self, terms: &Terms) -> Term {
        (self.0.as_ref()).map_or_else(|| terms.boolean(true), |step| step.all.clone())
    }

    /// The conditions of the steps, the latest first.
    pub fn conditions(&self) -> impl Iterator<Item = &Term> {
        let steps = std::iter::successors(self.0.as_deref(), |step| step.earlier.0.as_deref());
        steps.map(|step| &step.condition)
    }

    /// The condition's value, if one of the latest steps is that condition or its opposite.
    pub(super) fn decides(&self, condition: &Term) -> Option<bool> {
        let is_negation =
            |one: &Term, other: &Term| matches!(one.kind(), Kind::Not(it) if it == other);
        self.conditions().take(SEARCHED_STEPS).find_map(|known| {
            let is_opposite = is_negation(known, condition) || is_negation(condition, known);
            (known == condition || is_opposite).then_some(!is_opposite)
        })
    }

    fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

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

impl Drop for Step {
    /// A route may have a million steps, so this must not recurse.
    fn drop(&mut self) {
        let mut earlier = self.earlier.0.take();
        while let Some(mut step) = earlier.and_then(Arc::into_unique) {
            earlier = step.earlier.0.take();
        }
    }
}
