//! One symbolic input of a path.

use klee_expr::{Array, Model, Term};

/// One object of the test.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    pub name: Vec<u8>,
    pub array: Array,
    /// How many of the array's bytes are used, if that is symbolic.
    pub length: Option<Term>,
}

impl Input {
    pub fn bytes_in(&self, model: &Model) -> Vec<u8> {
        let mut bytes = model.bytes(&self.array);
        if let Some(length) = &self.length {
            bytes.truncate(model.evaluate(length).low_u64() as usize);
        }
        bytes
    }
}
