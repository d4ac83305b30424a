//! The conditions that a strand of the merged search has met since the program's start.
//!
//! Relatives share the steps from before they parted, so joining two takes time only for the rest.
//!
//! Invariant: a step's share is never more than the part of its parent's alternatives that it stands
//! for. So steps whose shares add up to the whole leave out no input, and need no condition.

use klee_expr::{Kind, Term, Terms};
use klee_solver::Constraints;
use triomphe::Arc;

pub(super) const WHOLE: u128 = 1 << 63;
/// A condition is looked for among this many of the latest steps.
const SEARCHED_STEPS: usize = 48;

#[derive(Clone, Default)]
pub(crate) struct Route(pub(super) Option<Arc<Step>>);

pub(super) struct Step {
    pub earlier: Route,
    pub depth: u32,
    pub condition: Term,
    /// The conjunction of this step's condition and all earlier ones.
    pub all: Term,
    pub share: u128,
    /// The strand's constraints and its unsolved condition just after the step.
    pub constraints: Constraints,
    pub pending: Option<Term>,
}

/// The steps by which one strand has gone on from where it parted from another.
#[derive(Default)]
pub(super) struct Detour {
    /// The latest first.
    pub conditions: Vec<Term>,
    missing_share: u128,
}

impl Detour {
    pub(super) fn leave_step(&mut self, route: &mut Route) {
        if let Some(step) = route.0.take() {
            self.conditions.push(step.condition.clone());
            self.missing_share = WHOLE - self.share() * step.share / WHOLE;
            *route = step.earlier.clone();
        }
    }

    pub(super) fn share(&self) -> u128 {
        WHOLE - self.missing_share
    }

    pub(super) fn condition(&self, terms: &Terms) -> Term {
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

    pub(super) fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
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
