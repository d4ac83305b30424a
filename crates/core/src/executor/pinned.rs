//! Addresses and lengths that are symbolic, but that the path has left only one value.
//!
//! Invariant: these are short cuts. A value that is not seen to be pinned stays symbolic, which is
//! slower and just as right, so no query here is given much effort.

use klee_solver::{Answer, Effort};

use super::Executor;
use crate::stop::Flow;
use crate::value::Value;

impl Executor<'_> {
    /// The value, made concrete if it takes no query to see that it is pinned.
    pub fn evidently_pinned(&mut self, value: Value) -> Value {
        let Some(term) = value.as_term().filter(|_| value.is_symbolic()) else {
            return value;
        };
        let (example, is_example) = self.example_of(term);
        if self.state.constraints.implies_syntactically(&is_example) == Some(true) {
            return Value::from_bits(self.terms(), example).with_marks(value.marks());
        }
        self.evidently_unique(&value).unwrap_or(value)
    }

    /// The same, with a brief query.
    pub fn pinned(&mut self, value: Value) -> Flow<Value> {
        let value = self.evidently_pinned(value);
        let Some(term) = value.as_term().filter(|_| value.is_symbolic()) else {
            return Ok(value);
        };
        let (example, is_example) = self.example_of(term);
        let is_other = self.terms().not(&is_example);
        Ok(match self.satisfy_within(&is_other, Effort::Brief)? {
            Some(Answer::Unsat) => {
                Value::from_bits(self.terms(), example).with_marks(value.marks())
            }
            _ => value,
        })
    }
}
