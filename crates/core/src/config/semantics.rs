//! What the program means: its faults, and its calls to the outside.

use std::time::Duration;

use super::Checks;

/// What counts as a fault, and how much of the program's behaviour is modelled.
///
/// A checkpoint stores the names of these fields, so renaming one needs a migration.
#[derive(Clone, Debug)]
pub struct Semantics {
    pub checks: Checks,
    /// In optimised code, report an overshift where its result is used and not where it stands.
    pub defer_poison: bool,
    /// Let a read that starts inside an object run past its end in the runtime libraries and
    /// under `no_sanitize`.
    pub allow_word_overread: bool,
    /// Run the program's own `malloc`, `abort` and the like, and not the engine's.
    pub own_definitions: bool,
    /// Let `klee_make_symbolic` take part of an object.
    pub allow_partial_symbolic: bool,
    /// Drop the false paths of `klee_assume(a && b)` without an error.
    pub short_circuit_assume: bool,
    /// `O_TRUNC` empties a symbolic file, and its mode is one that replay can reproduce.
    pub realistic_files: bool,
    /// Drop the path of any false `klee_assume` without an error.
    pub silent_assume: bool,
    pub symbolic_floats: bool,
    /// Let a sum or a product of two NaNs be either of them, so that the order of operands does not matter.
    pub commutes_floats: bool,
    pub symbolic_sizes: bool,
    /// After a failed query, go on along the side that is known to be feasible.
    pub survive_solver_failure: bool,
    /// Explore the thread schedules with up to this many preemptions, and report data races.
    pub max_preemptions: Option<u32>,
    pub malloc_may_fail: bool,
    pub null_on_zero_malloc: bool,
    /// `realloc(NULL, 0)` is `malloc(0)`, as in glibc, and not `free(NULL)`.
    pub realloc_null_allocates: bool,
    /// Fix symbolic offsets into objects of this many bytes or more.
    pub max_symbolic_array_size: Option<u64>,
    /// Turn about one in this many concrete loads into a pinned symbol.
    pub make_concrete_symbolic: Option<u32>,
    /// Read a table at a symbolic index as a choice among its entries, not as an array term.
    pub expand_tables: bool,
}

impl Semantics {
    /// KLEE's side of every difference.
    pub fn compatible() -> Self {
        Self::with_improvements(false)
    }

    /// The kinds of bug that the run does not look for.
    pub fn checks_off(&self) -> Checks {
        Checks::ALL.without(self.checks)
    }

    fn with_improvements(improved: bool) -> Self {
        Self {
            checks: match improved {
                true => Checks::default(),
                false => Checks::COMPATIBLE,
            },
            defer_poison: improved,
            allow_word_overread: improved,
            own_definitions: improved,
            allow_partial_symbolic: improved,
            short_circuit_assume: improved,
            realistic_files: improved,
            silent_assume: false,
            symbolic_floats: improved,
            commutes_floats: false,
            symbolic_sizes: improved,
            survive_solver_failure: improved,
            max_preemptions: None,
            malloc_may_fail: false,
            null_on_zero_malloc: false,
            realloc_null_allocates: improved,
            max_symbolic_array_size: None,
            make_concrete_symbolic: None,
            expand_tables: false,
        }
    }
}

impl Default for Semantics {
    fn default() -> Self {
        Self::with_improvements(true)
    }
}

#[derive(Clone, Debug)]
pub struct ExternalConfig {
    pub policy: ExternalCalls,
    pub warnings: ExternalWarnings,
    pub warn_all_symbols: bool,
    /// Whether native calls are kept from changing files and reaching the network.
    pub is_confined: bool,
    /// How long one native call may take.
    pub time_limit: Option<Duration>,
}

impl Default for ExternalConfig {
    fn default() -> Self {
        Self {
            policy: ExternalCalls::default(),
            warnings: ExternalWarnings::default(),
            warn_all_symbols: false,
            is_confined: true,
            time_limit: Some(Duration::from_secs(30)),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExternalCalls {
    None,
    #[default]
    Concrete,
    All,
    OverApproximate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExternalWarnings {
    None,
    #[default]
    OncePerFunction,
    All,
}
