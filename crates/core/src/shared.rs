//! Copy-on-write storage for the parts of a path that seldom change.

use std::ops::Deref;

use rustc_hash::FxHashMap;
use triomphe::Arc;

/// A value that the two sides of a fork share until one of them changes it.
#[derive(Clone, Default)]
pub(crate) struct Shared<T>(Arc<T>);

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> Shared<T> {
    /// Gives this path's own copy, to be changed.
    pub fn make_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }

    /// Replaces each value by a fresh copy. Values that were shared among these still are, but with
    /// nothing else.
    pub fn detach_all<'a>(values: impl Iterator<Item = &'a mut Self>)
    where
        T: 'a,
    {
        // The originals are held, so that no other value can take their addresses meanwhile.
        let mut copies = FxHashMap::default();
        for Self(value) in values {
            let copy = || (value.clone(), Arc::new(T::clone(value)));
            let (_, copy) = copies.entry(value.heap_ptr()).or_insert_with(copy);
            *value = copy.clone();
        }
    }
}
