//! A persistent list of constraints, newest first.
//!
//! Invariant: dropping one does not recurse, whatever its length.

use triomphe::Arc;

use super::Constraint;

#[derive(Clone, Default)]
pub struct List(Option<Arc<Cell>>);

struct Cell {
    constraint: Constraint,
    older: List,
}

impl List {
    pub fn push(&mut self, constraint: Constraint) {
        let older = std::mem::take(self);
        self.0 = Some(Arc::new(Cell { constraint, older }));
    }

    pub fn drop_newest(&mut self) {
        if let Some(cell) = &self.0 {
            *self = cell.older.clone();
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Constraint> {
        std::iter::successors(self.0.as_deref(), |cell| cell.older.0.as_deref())
            .map(|cell| &cell.constraint)
    }
}

impl Drop for List {
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut cell) = next.and_then(Arc::into_unique) {
            next = cell.older.0.take();
        }
    }
}
