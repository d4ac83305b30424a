//! A reference to a node: counted, until the node is made permanent.
//!
//! Workers that clone and drop the same few terms would take turns at the cache lines of their
//! counts. A permanent node is only ever read.
//!
//! Invariant: a permanent node holds a count that is never given back, so it is never freed.

#![allow(unsafe_code)]

use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use triomphe::Arc;

use crate::node::Node;

const PERMANENT: u8 = u8::MAX;
/// A node that is built this often again is worth keeping.
const OFTEN_REUSED: u8 = PERMANENT - 1;

pub(crate) struct Handle(ManuallyDrop<Arc<Node>>);

/// How often a node was asked for again, or that it is permanent. It only grows.
#[derive(Default)]
pub(crate) struct ReuseCount(AtomicU8);

impl Handle {
    #[inline]
    pub fn new(node: Node) -> Self {
        Self(ManuallyDrop::new(Arc::new(node)))
    }

    #[inline]
    pub fn is_permanent(&self) -> bool {
        self.reuse_count.0.load(Relaxed) == PERMANENT
    }

    /// Says whether this request has made the node count as often reused, which one request at most does.
    #[inline]
    pub fn note_request(&self) -> bool {
        let reuse_count = &self.reuse_count.0;
        let before = reuse_count.load(Relaxed);
        before < OFTEN_REUSED
            && (reuse_count.compare_exchange(before, before + 1, Relaxed, Relaxed))
                == Ok(OFTEN_REUSED - 1)
    }

    pub fn make_permanent(&self) {
        mem::forget(Arc::clone(&self.0));
        self.reuse_count.0.store(PERMANENT, Relaxed);
    }

    /// Whether the node has exactly `count` references, and will be freed with the last.
    #[inline]
    pub fn has_count(&self, count: usize) -> bool {
        !self.is_permanent() && Arc::count(&self.0) == count
    }

    /// The node, if this is its only reference.
    #[inline]
    pub fn get_mut(&mut self) -> Option<&mut Node> {
        if self.is_permanent() {
            return None;
        }
        Arc::get_mut(&mut self.0)
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.0.heap_ptr().addr()
    }
}

impl Deref for Handle {
    type Target = Node;

    #[inline]
    fn deref(&self) -> &Node {
        &self.0
    }
}

impl Clone for Handle {
    #[inline]
    fn clone(&self) -> Self {
        if !self.is_permanent() {
            return Self(self.0.clone());
        }
        // SAFETY: the node is never freed. Any thread that gets the copy gets it after this load,
        // so it too sees the node as permanent, and gives back no count for it.
        Self(unsafe { std::ptr::read(&self.0) })
    }
}

impl Drop for Handle {
    #[inline]
    fn drop(&mut self) {
        if !self.is_permanent() {
            // SAFETY: only handles of permanent nodes lack a count, and this one is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
