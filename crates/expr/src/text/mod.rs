//! Terms and queries as text: KQuery, SMT-LIB and CVC.
//!
//! Invariant: the text depends on the terms' structure alone, and its length is linear in the number
//! of distinct parts unless sharing is switched off.

pub mod cvc;
mod formula;
pub mod kquery;
mod names;
mod sharing;
pub mod smtlib;
mod smtlib_reply;

use klee_basic::{BinaryOp, CompareOp};

use crate::{Array, Kind, Term};

/// Asks whether the constraints imply the expression, and if not, for values that show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    pub constraints: Vec<Term>,
    pub expression: Term,
    pub wanted_terms: Vec<Term>,
    pub wanted_arrays: Vec<Array>,
    /// Names to print for constant arrays, which have none of their own.
    pub constant_names: Vec<(Array, String)>,
}

impl Query {
    pub fn new(constraints: Vec<Term>, expression: Term) -> Self {
        Self {
            constraints,
            expression,
            wanted_terms: Vec::new(),
            wanted_arrays: Vec::new(),
            constant_names: Vec::new(),
        }
    }

    fn view(&self) -> QueryView<'_> {
        QueryView {
            constraints: &self.constraints,
            expression: Some(&self.expression).filter(|expression| expression.as_u64() != Some(0)),
            wanted_terms: &self.wanted_terms,
            wanted_arrays: &self.wanted_arrays,
            constant_names: &self.constant_names,
        }
    }
}

/// A query or a bare path condition, for the printers.
#[derive(Clone, Copy, Default)]
struct QueryView<'a> {
    constraints: &'a [Term],
    /// `None` stands for `false`.
    expression: Option<&'a Term>,
    wanted_terms: &'a [Term],
    wanted_arrays: &'a [Array],
    constant_names: &'a [(Array, String)],
}

impl<'a> QueryView<'a> {
    fn of_path(constraints: &'a [Term]) -> Self {
        Self {
            constraints,
            ..Self::default()
        }
    }

    fn terms(self) -> impl Iterator<Item = &'a Term> {
        self.constraints
            .iter()
            .chain(self.expression)
            .chain(self.wanted_terms)
    }
}

/// The value and distance, if the term is what the parser makes of KQuery's `AShr`.
fn as_zeroing_shift(term: &Term) -> Option<(&Term, &Term)> {
    let (condition, if_true, if_false) = term.as_select()?;
    let (
        Kind::Compare(CompareOp::Ult, tested, limit),
        Kind::Binary(BinaryOp::AShr, value, distance),
    ) = (condition.kind(), if_true.kind())
    else {
        return None;
    };
    let is_guard = tested == distance && limit.as_u64() == Some(value.width().into());
    (is_guard && if_false.as_u64() == Some(0) && term.width() > 1).then_some((value, distance))
}
