//! The processes that a path has forked.
//!
//! Invariant: the running process's address space is the path's own, and only that one has
//! the current state of what all processes share: the kernel's objects and the shared pages.

use klee_ir::FunctionId;
use klee_memory::{Memory, Origin};

use super::checking::Checking;
use super::native::NativeState;

/// How the names of the POSIX model's variables start that all processes share.
pub(crate) const KERNEL_PREFIX: &str = "__klee_kernel_";
/// How the names of the POSIX model's variables start that a process keeps across `exec`.
pub(crate) const LASTING_PREFIX: &str = "__klee_lasting_";

#[derive(Clone)]
pub(crate) struct Family {
    /// By process number. The running process and those that have ended have none.
    pub spaces: Vec<Option<AddressSpace>>,
    /// The shared mappings that a fork has copied.
    pub shared_pages: Vec<Origin>,
    /// The POSIX model's function that stands in for `_exit`.
    pub exit_hook: FunctionId,
}

/// What a process has to itself, beside its threads.
#[derive(Clone)]
pub(crate) struct AddressSpace {
    pub(super) memory: Memory,
    pub(super) native: NativeState,
    pub(super) abort_hook: Option<FunctionId>,
    pub(super) checking: Checking,
}
