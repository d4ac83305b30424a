//! What travels with a value beside its bits: its origin, its uninitialised bits and its poison.
//!
//! Invariant: an origin or poison that cannot be tracked exactly is dropped, and never made up.

use klee_expr::{Term, Terms};
use klee_ir::{Hazard, Pc};

use super::{Origin, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    pub provenance: Provenance,
    /// The [shadow](super::shadow), unless it is zero.
    pub uninitialised: Option<Value>,
    /// The reasons for which the value may be poison, with at most one entry for each instruction and
    /// cause.
    pub poison: Vec<Poison>,
}

/// The object that a pointer came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Provenance {
    /// The origin is not known, so an access goes to whichever object holds the address.
    #[default]
    None,
    Object(Origin),
    /// An if-then-else over the codes of origins, with 0 for none.
    Choice(Term),
    /// The value is the difference of pointers into two objects, and so leads from one to the other.
    Distance(Origin, Origin),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Poison {
    /// The inputs for which the value is poison.
    pub condition: Term,
    pub cause: PoisonCause,
    /// The instruction that made it, if there is one.
    pub source: Option<Pc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoisonCause {
    Hazard(Hazard),
    SignedOverflow,
    /// Read from a local after the end of its scope.
    OutOfScope,
}

impl Marks {
    pub fn is_defined(&self) -> bool {
        self.uninitialised.is_none() && self.poison.is_empty()
    }

    pub fn add_poison(&mut self, terms: &Terms, poison: Poison) {
        if poison
            .condition
            .as_constant()
            .is_some_and(|bits| bits.is_zero())
        {
            return;
        }
        let same =
            |known: &&mut Poison| known.source == poison.source && known.cause == poison.cause;
        match self.poison.iter_mut().find(same) {
            Some(known) => known.condition = terms.or(&known.condition, &poison.condition),
            None => self.poison.push(poison),
        }
    }

    pub fn with_shadow(self, shadow: Value) -> Self {
        let is_zero = shadow == Value::ZERO
            || shadow
                .as_term()
                .and_then(Term::as_constant)
                .is_some_and(|bits| bits.is_zero());
        Self {
            uninitialised: (!is_zero).then_some(shadow),
            ..self
        }
    }

    /// Adds the poison of `other` for the inputs where `guard` holds, or for all.
    pub fn inherit_poison(&mut self, terms: &Terms, other: &Self, guard: Option<&Term>) {
        for poison in &other.poison {
            let condition = guard.map_or_else(
                || poison.condition.clone(),
                |guard| terms.and(guard, &poison.condition),
            );
            self.add_poison(
                terms,
                Poison {
                    condition,
                    ..*poison
                },
            );
        }
    }
}

impl From<Provenance> for Marks {
    fn from(provenance: Provenance) -> Self {
        Self {
            provenance,
            ..Self::default()
        }
    }
}

impl Provenance {
    pub fn select(terms: &Terms, condition: &Term, on_true: Self, on_false: Self) -> Self {
        if on_true == on_false {
            return on_true;
        }
        if let (Self::None | Self::Distance(..), Self::None | Self::Distance(..)) =
            (&on_true, &on_false)
        {
            return Self::None;
        }
        Self::Choice(terms.select(condition, &on_true.code(terms), &on_false.code(terms)))
    }

    /// Gives the provenance of this pointer after a number of provenance `distance` is added to it.
    pub fn moved_by(self, distance: &Self) -> Self {
        match (&self, distance) {
            (Self::Object(origin), Self::Distance(from, to) | Self::Distance(to, from))
                if origin == from =>
            {
                Self::Object(*to)
            }
            _ => self,
        }
    }

    fn code(self, terms: &Terms) -> Term {
        match self {
            Self::None | Self::Distance(..) => terms.word(32, 0),
            Self::Object(origin) => terms.word(32, origin.code().into()),
            Self::Choice(term) => term,
        }
    }
}

impl From<Option<Origin>> for Provenance {
    fn from(origin: Option<Origin>) -> Self {
        origin.map_or(Self::None, Self::Object)
    }
}
