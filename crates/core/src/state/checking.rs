//! What the checks remember of a process.

use klee_ir::Pc;
use klee_memory::{Contents, Origin};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

#[derive(Clone, Default)]
pub(crate) struct Checking {
    /// The stack at which each live heap block was allocated, innermost first, if leaks are checked.
    pub allocation_stacks: RedBlackTreeMapSync<Origin, Vec<Pc>>,
    /// The blocks that the program has told LeakSanitizer to ignore.
    pub excused_blocks: RedBlackTreeSetSync<Origin>,
    /// The thread-local variables of ended threads, which keep no block from being a leak.
    pub retired_variables: RedBlackTreeSetSync<Origin>,
    /// The calls of `__lsan_disable` that are in force.
    pub leak_suspensions: u32,
    /// Set while the POSIX model writes to a mapping on the kernel's behalf.
    pub overrides_protection: bool,
    /// Whether a timer or a handler has been set, so that a signal could end a loop.
    pub expects_signal: bool,
    /// Whether SIGSEGV has had a handler, which could make a protected page accessible.
    pub handles_page_faults: bool,
    pub fuzz_call: Option<FuzzCall>,
}

/// A running call of a libFuzzer harness.
#[derive(Clone)]
pub(crate) struct FuzzCall {
    pub input: Origin,
    pub original: Contents,
    /// The line of the user's that last wrote to the input.
    pub last_write: Option<Pc>,
}

impl Checking {
    pub(super) fn can_merge_with(&self, other: &Self) -> bool {
        let Self {
            // Paths with the same objects check the same blocks, and either stack explains a leak.
            allocation_stacks: _,
            excused_blocks,
            retired_variables,
            leak_suspensions,
            overrides_protection,
            expects_signal,
            handles_page_faults,
            fuzz_call,
        } = self;
        let last_write = |call: &Option<FuzzCall>| call.as_ref().map(|call| call.last_write);
        *excused_blocks == other.excused_blocks
            && *retired_variables == other.retired_variables
            && *leak_suspensions == other.leak_suspensions
            && *overrides_protection == other.overrides_protection
            && *expects_signal == other.expects_signal
            && *handles_page_faults == other.handles_page_faults
            && last_write(fuzz_call) == last_write(&other.fuzz_call)
    }
}
