//! Rewrites of selects, and of operators applied to a choice among constants.

use klee_basic::BinaryOp::{And, Or};
use klee_basic::BitVec;

use super::Rewriter;
use crate::{Kind, Term};

/// The most selects that an operator is pushed through.
const MAX_CHOICES: u32 = 8;

/// Whether the term is a few selects with only constants at their ends.
fn has_constant_leaves(term: &Term, budget: &mut u32) -> bool {
    match term.kind() {
        Kind::Constant(_) => true,
        Kind::Select(_, if_true, if_false) if *budget > 0 => {
            *budget -= 1;
            has_constant_leaves(if_true, budget) && has_constant_leaves(if_false, budget)
        }
        _ => false,
    }
}

impl Rewriter<'_> {
    pub fn select(&self, condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        if let Some(value) = condition.as_constant() {
            return if value.is_zero() { if_false } else { if_true }.clone();
        }
        if if_true == if_false {
            return if_true.clone();
        }
        self.attempt(|| self.rewrite_select(condition, if_true, if_false))
            .unwrap_or_else(|| {
                self.finish(
                    if_true.width(),
                    Kind::Select(condition.clone(), if_true.clone(), if_false.clone()),
                )
            })
    }

    fn rewrite_select(&self, condition: &Term, if_true: &Term, if_false: &Term) -> Option<Term> {
        if let Kind::Not(opposite) = condition.kind() {
            return Some(self.select(opposite, if_false, if_true));
        }
        if let Some((inner, taken, _)) = if_true.as_select()
            && inner == condition
        {
            return Some(self.select(condition, taken, if_false));
        }
        if let Some((inner, _, taken)) = if_false.as_select()
            && inner == condition
        {
            return Some(self.select(condition, if_true, taken));
        }
        match (if_true.as_u64(), if_false.as_u64()) {
            _ if if_true.width() > 1 => None,
            (Some(1), _) => Some(self.binary(Or, condition, if_false)),
            (_, Some(0)) => Some(self.binary(And, condition, if_true)),
            (Some(_), _) => Some(self.binary(And, &self.not(condition), if_false)),
            (_, Some(_)) => Some(self.binary(Or, &self.not(condition), if_true)),
            (None, None) => None,
        }
    }

    /// Applies an operator to each outcome, if one operand is constant and the other a choice of constants.
    pub(super) fn fold_choices(
        &self,
        left: &Term,
        right: &Term,
        apply: impl Fn(&BitVec, &BitVec) -> BitVec,
    ) -> Option<Term> {
        match (left.as_constant(), right.as_constant()) {
            (Some(left), _) => self.map_choices(right, &|right| apply(left, right)),
            (_, Some(right)) => self.map_choices(left, &|left| apply(left, right)),
            (None, None) => None,
        }
    }

    #[inline]
    pub(super) fn map_choices(
        &self,
        term: &Term,
        apply: &dyn Fn(&BitVec) -> BitVec,
    ) -> Option<Term> {
        has_constant_leaves(term, &mut { MAX_CHOICES }).then(|| self.map_leaves(term, apply))?
    }

    fn map_leaves(&self, term: &Term, apply: &dyn Fn(&BitVec) -> BitVec) -> Option<Term> {
        let Some((condition, if_true, if_false)) = term.as_select() else {
            return Some(self.constant(apply(term.as_constant()?)));
        };
        Some(self.select(
            condition,
            &self.map_leaves(if_true, apply)?,
            &self.map_leaves(if_false, apply)?,
        ))
    }
}
