//! What the facts about single bytes say of a whole term, without any search.
//!
//! Terms are not rewritten when a later branch decides their parts, so a pointer that was advanced
//! by `strcmp(...) == 0` stays symbolic long after it has only one value left.
//!
//! Invariant: a term that is called fixed has the model's value under every input of the path.

use klee_basic::BinaryOp;
use klee_expr::{Array, Kind, Term};
use rustc_hash::FxHashMap;

use crate::byte_set::ByteSet;
use crate::literal::{Literal, conjuncts};
use crate::query::Query;

/// How many parts of a term are looked at, which also bounds the recursion.
const MAX_PARTS: usize = 512;

/// A condition on one byte, as the values that meet it.
#[derive(Clone, Copy)]
pub struct ByteCondition<'a> {
    pub array: &'a Array,
    pub index: u32,
    pub values: ByteSet,
}

impl<'a> Query<'a> {
    pub fn byte_condition(&self, (condition, wanted): Literal<'a>) -> Option<ByteCondition<'a>> {
        let (array, index) = only_byte(condition)?;
        let holds = self.lanes().truth_set(condition, array, index)?;
        Some(ByteCondition {
            array,
            index,
            values: if wanted { holds } else { !holds },
        })
    }

    /// Whether a constraint is a choice of which one byte's own constraints already meet a part,
    /// as "the word is not `--help`" is once its first letter is a digit. It then ties nothing.
    pub fn is_slack(&self, constraint: &'a Term) -> bool {
        let violation = conjuncts((constraint, false));
        let is_impossible = |literal: &Literal<'a>| {
            self.byte_condition(*literal).is_some_and(|part| {
                !part
                    .values
                    .contains(self.model.byte(part.array, part.index))
                    && (part.values & self.domain(part.array, part.index)).is_empty()
            })
        };
        violation.len() > 1 && violation.iter().any(is_impossible)
    }

    /// Whether `term` is seen to have only one value on the path.
    pub fn is_fixed(&self, term: &'a Term) -> bool {
        let mut inspection = Inspection {
            query: self,
            verdicts: FxHashMap::default(),
            parts: 0,
        };
        inspection.is_fixed(term)
    }
}

/// The one input byte that a term depends on.
pub fn only_byte(mut term: &Term) -> Option<(&Array, u32)> {
    if term.borrow_inputs().byte_count() != 1 {
        return None;
    }
    loop {
        let has_input = |operand: &&Term| operand.as_constant().is_none();
        term = match term.kind() {
            Kind::Input { array, index } => return Some((array, *index)),
            Kind::Constant(_) => return None,
            Kind::Read { index: operand, .. }
            | Kind::Not(operand)
            | Kind::Extract { operand, .. }
            | Kind::ZeroExtend(operand)
            | Kind::SignExtend(operand)
            | Kind::Select(operand, _, _) => operand,
            Kind::Binary(_, left, right)
            | Kind::Compare(_, left, right)
            | Kind::Concat(left, right) => [left, right].into_iter().find(has_input)?,
        };
    }
}

struct Inspection<'q, 'a> {
    query: &'q Query<'a>,
    verdicts: FxHashMap<&'a Term, bool>,
    parts: usize,
}

impl<'a> Inspection<'_, 'a> {
    fn is_fixed(&mut self, term: &'a Term) -> bool {
        if term.as_constant().is_some() {
            return true;
        }
        if let Some(verdict) = self.verdicts.get(term) {
            return *verdict;
        }
        self.parts += 1;
        let verdict = self.parts <= MAX_PARTS && self.inspect(term);
        self.verdicts.insert(term, verdict);
        verdict
    }

    fn inspect(&mut self, term: &'a Term) -> bool {
        let query = self.query;
        if term.width() == 1 {
            if let Some(condition) = query.byte_condition((term, true)) {
                let domain = query.domain(condition.array, condition.index);
                let meeting = domain & condition.values;
                return meeting.is_empty() || meeting == domain;
            }
            if query.constraints.implies_syntactically(term).is_some() {
                return true;
            }
        }
        match term.kind() {
            Kind::Constant(_) => true,
            Kind::Input { array, index } => query.domain(array, *index).len() == 1,
            Kind::Read { array, index } => {
                array.newest_write().is_none()
                    && array.constant_bytes().is_some()
                    && self.is_fixed(index)
            }
            Kind::Not(operand)
            | Kind::Extract { operand, .. }
            | Kind::ZeroExtend(operand)
            | Kind::SignExtend(operand) => self.is_fixed(operand),
            Kind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) if term.width() == 1 => {
                let decides = |side| query.model.holds(side) == (*op == BinaryOp::Or);
                match (self.is_fixed(left), self.is_fixed(right)) {
                    (true, true) => true,
                    (true, false) => decides(left),
                    (false, true) => decides(right),
                    (false, false) => false,
                }
            }
            Kind::Binary(_, left, right)
            | Kind::Compare(_, left, right)
            | Kind::Concat(left, right) => self.is_fixed(right) && self.is_fixed(left),
            Kind::Select(condition, if_true, if_false) => {
                self.is_fixed(condition)
                    && self.is_fixed(match query.model.holds(condition) {
                        true => if_true,
                        false => if_false,
                    })
            }
        }
    }
}
