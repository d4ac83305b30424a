//! The inputs that each worker's concrete search has kept, for those of the others.

use std::sync::{Arc, PoisonError, RwLock};

use klee_concrete::Object;

/// Each input with the number of the worker that found it, in order of arrival.
#[derive(Default)]
pub(super) struct SharedFinds(RwLock<Vec<(usize, Arc<[Object]>)>>);

/// Later finds stay with their worker, which bounds the memory.
const MOST_FINDS: usize = 1 << 16;

impl SharedFinds {
    pub fn share(&self, worker: usize, objects: &[Object]) {
        let mut finds = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if finds.len() < MOST_FINDS {
            finds.push((worker, objects.into()));
        }
    }

    /// Gives the next find of another worker from position `seen` on, and moves that past it.
    pub fn next_for(&self, worker: usize, seen: &mut usize) -> Option<Arc<[Object]>> {
        let finds = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut unseen = finds[*seen..].iter().inspect(|_| *seen += 1);
        let (_, objects) = unseen.find(|(finder, _)| *finder != worker)?;
        Some(objects.clone())
    }
}
