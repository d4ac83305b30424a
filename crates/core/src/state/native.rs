//! The process that runs a path's native calls, and what the path has in it.
//!
//! Invariant: a path stays with the first process that it used, even on another worker, since
//! the handles that it got mean nothing elsewhere.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use klee_memory::{Contents, Origin};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use rustc_hash::FxHashMap;

use crate::host::NativeProcess;

#[derive(Clone)]
pub(crate) struct SharedConnection(Arc<Mutex<Connection>>);

pub(crate) struct Connection {
    pub process: Box<dyn NativeProcess>,
    /// The read-only extents read so far, by address. Paths share their pages.
    pub constants: FxHashMap<u64, Contents>,
    /// What all paths together have done to the process.
    pub changes: Changes,
}

/// Counts of the calls that may have changed a process.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Changes {
    pub all: u64,
    /// The changes of settings that even a stateless function depends on, such as the locale.
    pub settings: u64,
}

#[derive(Clone, Default)]
pub(crate) struct NativeState {
    pub connection: Option<SharedConnection>,
    /// The process's counts after this path's own last change.
    pub changes: Changes,
    /// Whether a call may have left something behind in its process, such as an open file.
    pub has_library_state: bool,
    pub library_state: LibraryState,
    /// Whether a call has had to do without that state, so that the path may be one that no
    /// program takes.
    pub is_misled: bool,
    /// The objects that are copies of writable host memory.
    pub mirrors: RedBlackTreeMapSync<Origin, Mirror>,
    /// The program's objects that a library may still point to.
    pub kept: RedBlackTreeSetSync<Origin>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LibraryState {
    #[default]
    Intact,
    LostAtCheckpoint,
    LostInRestart,
}

#[derive(Clone)]
pub(crate) struct Mirror {
    /// The object's own address, unless it is an external variable.
    pub host_address: u64,
    /// The contents after the last exchange, which show what the program has written since.
    pub exchanged: Contents,
}

impl SharedConnection {
    pub fn new(process: Box<dyn NativeProcess>) -> Self {
        Self(Arc::new(Mutex::new(Connection {
            process,
            constants: FxHashMap::default(),
            changes: Changes::default(),
        })))
    }

    /// A panic of ours during one path's call is no reason to fail the others.
    pub fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl NativeState {
    pub(super) fn can_merge_with(&self, other: &Self) -> bool {
        let Self {
            changes,
            has_library_state,
            library_state,
            is_misled,
            kept,
            // A path that has changed nothing can use any process.
            connection: _,
            // Paths with the same objects have the same mirrors.
            mirrors: _,
        } = self;
        *changes == other.changes
            && *has_library_state == other.has_library_state
            && *library_state == other.library_state
            && *is_misled == other.is_misled
            && *kept == other.kept
    }
}
