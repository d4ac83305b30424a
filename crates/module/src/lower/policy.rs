//! Decides which of the engine's checks and choices apply to a function.

use klee_ir::Policy;

/// The user's code is checked in full.
const PROGRAM: Policy = Policy {
    checks_undefined_behaviour: true,
    may_overread_words: false,
    checks_races: true,
    is_preemptible: true,
    counts_stack: true,
    allocations_may_fail: true,
    checks_leaks: true,
    concretises_safely: false,
    has_trusted_calls: false,
};

/// A runtime library stands for the native C library and the kernel, which no sanitizer
/// instruments and whose calls are atomic to the program.
const RUNTIME: Policy = Policy {
    checks_undefined_behaviour: false,
    may_overread_words: true,
    checks_races: false,
    is_preemptible: false,
    counts_stack: false,
    allocations_may_fail: false,
    checks_leaks: false,
    concretises_safely: true,
    has_trusted_calls: true,
};

pub fn policy(is_library: bool) -> Policy {
    if is_library { RUNTIME } else { PROGRAM }
}
