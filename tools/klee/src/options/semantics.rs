//! What counts as a fault, and where the engine deliberately differs from KLEE.

use std::str::FromStr;

use klee_core::config::Semantics;
use klee_support::cli;

use super::{Environment, OptionError, one_of, unless_zero, variable};

const DIFFERENCES: &str = "Differences from KLEE (each is on unless --compat is given)";
const MEMORY: &str = "Memory";
const PAGE_SIZE: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Check {
    Leak,
    Uninitialised,
    SignedOverflow,
    All,
}

const CHECKS: &[(&str, Check)] = &[
    ("leak", Check::Leak),
    ("uninit", Check::Uninitialised),
    ("signed-overflow", Check::SignedOverflow),
    ("all", Check::All),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct SemanticsOptions {
    /// Report division by zero.
    #[arg(long, default_value_t = true)]
    check_div_zero: bool,
    /// Report a shift by the value's width or more.
    #[arg(long, default_value_t = true)]
    check_overshift: bool,

    /// Turn on the checks that are off by default: leak, uninit, signed-overflow, or all three.
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = one_of(CHECKS))]
    check: Vec<Check>,
    /// Explore the thread schedules with up to N preemptions, and report data races.
    #[arg(long, value_name = "N")]
    max_preemptions: Option<u32>,
    /// End the path of any false klee_assume without an error.
    #[arg(long)]
    silent_klee_assume: bool,
    /// Take KLEE's side of every difference that is not set by its own option, and default to
    /// --libc=none. KLEE_COMPAT=1 does the same.
    #[arg(long)]
    compat: Option<bool>,

    /// Check an access against the object that its pointer came from, not against any object.
    #[arg(long, help_heading = DIFFERENCES)]
    check_pointer_origin: Option<bool>,
    /// Report the most negative integer divided by -1.
    #[arg(long, help_heading = DIFFERENCES)]
    check_div_overflow: Option<bool>,
    /// Report a memcpy whose ranges overlap without being equal.
    #[arg(long, help_heading = DIFFERENCES)]
    check_memcpy_overlap: Option<bool>,
    /// Report free of a block from new, and the like.
    #[arg(long, help_heading = DIFFERENCES)]
    check_deallocator: Option<bool>,
    /// Report the use of a local variable after the end of its scope.
    #[arg(long, help_heading = DIFFERENCES)]
    check_scope: Option<bool>,
    /// In optimised code, report an overshift only where its result is used.
    #[arg(long, help_heading = DIFFERENCES)]
    defer_poison: Option<bool>,
    /// Let an aligned word read that starts inside an object run past its end.
    #[arg(long, help_heading = DIFFERENCES)]
    allow_word_overread: Option<bool>,
    /// Let klee_make_symbolic take part of an object.
    #[arg(long, help_heading = DIFFERENCES)]
    allow_partial_symbolic: Option<bool>,
    /// Drop the false paths of klee_assume(a && b) without an error.
    #[arg(long, help_heading = DIFFERENCES)]
    short_circuit_assume: Option<bool>,
    /// Let O_TRUNC empty a symbolic file, and give it only modes that replay can reproduce.
    #[arg(long, help_heading = DIFFERENCES)]
    realistic_files: Option<bool>,
    /// Keep floating-point values symbolic, and do not fix them to one value.
    #[arg(long, help_heading = DIFFERENCES)]
    symbolic_floats: Option<bool>,
    /// Keep allocation sizes symbolic, and do not fix them to one value.
    #[arg(long, help_heading = DIFFERENCES)]
    symbolic_sizes: Option<bool>,
    /// Run POSIX threads.
    #[arg(long, help_heading = DIFFERENCES)]
    threads: Option<bool>,
    /// After a failed query, go on along the side that is known to be feasible.
    #[arg(long, help_heading = DIFFERENCES)]
    survive_solver_failure: Option<bool>,

    /// Also explore the path on which each allocation fails.
    #[arg(long, help_heading = MEMORY)]
    malloc_may_fail: bool,
    /// Make malloc(0) return NULL.
    #[arg(long, help_heading = MEMORY)]
    return_null_on_zero_malloc: bool,
    /// Fix symbolic offsets into objects of N bytes or more; 0 is never.
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = MEMORY)]
    max_sym_array_size: u64,
    /// Turn --check-pointer-origin on, even under --compat.
    #[arg(long, help_heading = MEMORY, hide = true)]
    single_object_resolution: bool,
    /// Start the heap at this page-aligned address.
    #[arg(long, value_name = "ADDRESS", help_heading = MEMORY, hide = true)]
    kdalloc_heap_start_address: Option<PageAddress>,
    /// Start the stack at this page-aligned address.
    #[arg(long, value_name = "ADDRESS", help_heading = MEMORY, hide = true)]
    kdalloc_stack_start_address: Option<PageAddress>,
    /// Turn about one in N concrete loads into a pinned symbol, to test the engine; 0 is never.
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = MEMORY, hide = true)]
    make_concrete_symbolic: u32,
}

#[derive(Clone, Copy, Debug)]
struct PageAddress(u64);

impl FromStr for PageAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match cli::unsigned::<u64>(text)? {
            address if address.is_multiple_of(PAGE_SIZE) => Ok(Self(address)),
            _ => Err(format!("'{text}' is not page aligned!")),
        }
    }
}

impl SemanticsOptions {
    pub fn is_compat(&self, environment: &Environment) -> Result<bool, OptionError> {
        match (self.compat, variable(environment, "KLEE_COMPAT")) {
            (Some(given), _) => Ok(given),
            (None, Some(value)) => {
                cli::boolean(&value.to_string_lossy()).map_err(OptionError::CompatVariable)
            }
            (None, None) => Ok(false),
        }
    }

    pub fn runs_threads(&self, compat: bool) -> bool {
        self.threads.unwrap_or(!compat)
    }

    pub fn to_config(&self, compat: bool) -> Semantics {
        let improved = |given: Option<bool>| given.unwrap_or(!compat);
        let checks = |check| self.check.contains(&check) || self.check.contains(&Check::All);
        Semantics {
            check_div_zero: self.check_div_zero,
            check_overshift: self.check_overshift,
            check_signed_overflow: checks(Check::SignedOverflow),
            check_uninitialised: checks(Check::Uninitialised),
            check_leaks: checks(Check::Leak),
            max_preemptions: self.max_preemptions,
            silent_assume: self.silent_klee_assume,
            check_pointer_origin: improved(self.check_pointer_origin)
                || self.single_object_resolution,
            check_div_overflow: improved(self.check_div_overflow),
            check_memcpy_overlap: improved(self.check_memcpy_overlap),
            check_deallocator: improved(self.check_deallocator),
            check_scope: improved(self.check_scope),
            defer_poison: improved(self.defer_poison),
            allow_word_overread: improved(self.allow_word_overread),
            allow_partial_symbolic: improved(self.allow_partial_symbolic),
            short_circuit_assume: improved(self.short_circuit_assume),
            realistic_files: improved(self.realistic_files),
            symbolic_floats: improved(self.symbolic_floats),
            symbolic_sizes: improved(self.symbolic_sizes),
            survive_solver_failure: improved(self.survive_solver_failure),
            malloc_may_fail: self.malloc_may_fail,
            null_on_zero_malloc: self.return_null_on_zero_malloc,
            max_symbolic_array_size: unless_zero(self.max_sym_array_size),
            make_concrete_symbolic: unless_zero(self.make_concrete_symbolic),
            heap_start: self
                .kdalloc_heap_start_address
                .and_then(|start| unless_zero(start.0)),
            stack_start: self
                .kdalloc_stack_start_address
                .and_then(|start| unless_zero(start.0)),
        }
    }
}
