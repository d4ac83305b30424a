//! Everything that steers a run, as plain data.
//!
//! Invariant: `Default` gives what `klee` does with no flags, and a limit of `None` is off.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use klee_expr::{kquery, smtlib};
use klee_module::LoadConfig;
use klee_solver::SolverConfig;

use crate::stop::FaultKind;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The engine adds its own libraries, start-up function and builtins to this.
    pub module: LoadConfig,
    pub libraries: LibraryConfig,
    pub process: ProcessConfig,
    pub semantics: Semantics,
    pub external: ExternalConfig,
    pub limits: Limits,
    pub search: SearchConfig,
    pub seeding: SeedConfig,
    pub replay: ReplayConfig,
    pub output: OutputConfig,
    pub statistics: StatisticsConfig,
    pub debug: DebugConfig,
    pub solver: SolverConfig,
}

#[derive(Clone, Debug, Default)]
pub struct LibraryConfig {
    pub libc: Libc,
    pub posix_runtime: bool,
    pub libcxx: bool,
    pub ubsan_runtime: bool,
    /// Leave out the model of threads, as KLEE does.
    pub without_threads: bool,
    /// Where the runtime bitcode is, if not in the usual places.
    pub directory: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Libc {
    /// musl supplies whatever the program leaves undefined.
    #[default]
    OnDemand,
    None,
    Klee,
    Musl,
}

/// What the analysed program starts with.
#[derive(Clone, Debug, Default)]
pub struct ProcessConfig {
    /// All of `argv`, the input file as typed first.
    pub arguments: Vec<OsString>,
    /// `NAME=value` entries.
    pub environment: Vec<OsString>,
    pub run_in_directory: Option<PathBuf>,
}

/// What counts as a fault, and how much of the program's behaviour is modelled.
#[derive(Clone, Debug)]
pub struct Semantics {
    pub check_div_zero: bool,
    pub check_overshift: bool,
    /// Report the most negative integer divided by -1.
    pub check_div_overflow: bool,
    /// Check an access against the object its pointer came from, not against any object.
    pub check_pointer_origin: bool,
    /// Report a `memcpy` whose ranges overlap without being equal.
    pub check_memcpy_overlap: bool,
    /// Report `free` of a block from `new`, and the like.
    pub check_deallocator: bool,
    /// Report the use of a local after its scope's end.
    pub check_scope: bool,
    /// Report a vector index that is out of range.
    pub check_vector_index: bool,
    pub check_leaks: bool,
    pub check_uninitialised: bool,
    pub check_signed_overflow: bool,
    /// In optimised code, report an overshift where its result is used and not where it stands.
    pub defer_poison: bool,
    /// Let an aligned word read that starts inside an object run past its end.
    pub allow_word_overread: bool,
    /// Let `klee_make_symbolic` take part of an object.
    pub allow_partial_symbolic: bool,
    /// Drop the false paths of `klee_assume(a && b)` without an error.
    pub short_circuit_assume: bool,
    /// `O_TRUNC` empties a symbolic file, and its mode is one that replay can reproduce.
    pub realistic_files: bool,
    /// Drop the path of any false `klee_assume` without an error.
    pub silent_assume: bool,
    pub symbolic_floats: bool,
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

    fn with_improvements(improved: bool) -> Self {
        Self {
            check_div_zero: true,
            check_overshift: true,
            check_div_overflow: improved,
            check_pointer_origin: improved,
            check_memcpy_overlap: improved,
            check_deallocator: improved,
            check_scope: improved,
            check_vector_index: improved,
            check_leaks: false,
            check_uninitialised: false,
            check_signed_overflow: false,
            defer_poison: improved,
            allow_word_overread: improved,
            allow_partial_symbolic: improved,
            short_circuit_assume: improved,
            realistic_files: improved,
            silent_assume: false,
            symbolic_floats: improved,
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
    /// How long one native call may take.
    pub time_limit: Option<Duration>,
}

impl Default for ExternalConfig {
    fn default() -> Self {
        Self {
            policy: ExternalCalls::default(),
            warnings: ExternalWarnings::default(),
            warn_all_symbols: false,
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

#[derive(Clone, Debug)]
pub struct Limits {
    /// Fail the run at the first test with an `.err` or `.early` file.
    pub exit_on_error: bool,
    /// Halt in order after a fault of one of these kinds.
    pub halt_on: Vec<FaultKind>,
    pub time: Option<Duration>,
    pub instructions: Option<u64>,
    pub tests: Option<u64>,
    pub forks: Option<u64>,
    pub depth: Option<u32>,
    pub stack_frames: Option<u32>,
    pub memory_megabytes: Option<u64>,
    /// Stop forking near the memory cap, and not only kill paths at it.
    pub memory_inhibits_forks: bool,
    pub static_shares: StaticShares,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            exit_on_error: false,
            halt_on: Vec::new(),
            time: None,
            instructions: None,
            tests: None,
            forks: None,
            depth: None,
            stack_frames: Some(8192),
            memory_megabytes: Some(2000),
            memory_inhibits_forks: true,
            static_shares: StaticShares::default(),
        }
    }
}

/// The fractions of all forks and solver time that one branch may own; 1 is off.
#[derive(Clone, Debug)]
pub struct StaticShares {
    pub forks: f64,
    pub call_path_forks: f64,
    pub solver_time: f64,
    pub call_path_solver_time: f64,
    /// Forks before the four apply.
    pub delay: u64,
}

impl Default for StaticShares {
    fn default() -> Self {
        Self {
            forks: 1.0,
            call_path_forks: 1.0,
            solver_time: 1.0,
            call_path_solver_time: 1.0,
            delay: 1000,
        }
    }
}

#[derive(Clone, Debug)]
pub struct SearchConfig {
    /// Taken in turn; empty for the default mix.
    pub strategies: Vec<Strategy>,
    pub batching: Option<Batching>,
    pub iterative_deepening: bool,
    pub random_seed: u64,
    pub merge: bool,
    pub incomplete_merge: bool,
    /// With one, a run without a time limit writes the same tests every time.
    pub workers: NonZeroUsize,
}

impl Default for SearchConfig {
    fn default() -> Self {
        Self {
            strategies: Vec::new(),
            batching: None,
            iterative_deepening: false,
            random_seed: 5489,
            merge: false,
            incomplete_merge: false,
            workers: NonZeroUsize::MIN,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    DepthFirst,
    BreadthFirst,
    RandomState,
    RandomPath,
    Weighted(Weight),
}

/// What the `nurs:` searchers favour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    CoveringNew,
    DistanceToUncovered,
    Depth,
    RandomPath,
    InstructionCount,
    CallPathInstructionCount,
    QueryCost,
}

#[derive(Clone, Copy, Debug)]
pub struct Batching {
    pub instructions: Option<u64>,
    pub time: Option<Duration>,
}

#[derive(Clone, Debug)]
pub struct SeedConfig {
    pub files: Vec<PathBuf>,
    pub directories: Vec<PathBuf>,
    pub only_replay: bool,
    pub only_seed: bool,
    pub time: Option<Duration>,
    pub always_output: bool,
    pub allow_extension: bool,
    pub allow_truncation: bool,
    pub match_by_name: bool,
}

impl Default for SeedConfig {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            directories: Vec::new(),
            only_replay: false,
            only_seed: false,
            time: None,
            always_output: true,
            allow_extension: false,
            allow_truncation: false,
            match_by_name: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ReplayConfig {
    pub ktest_files: Vec<PathBuf>,
    pub ktest_directories: Vec<PathBuf>,
    pub path_file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct OutputConfig {
    pub directory: Option<PathBuf>,
    /// The first line of `info`.
    pub command_line: String,
    pub warnings_only_to_file: bool,
    /// Write `assembly.ll`.
    pub source: bool,
    pub no_tests: bool,
    pub ktests: bool,
    pub kqueries: bool,
    pub smt2s: bool,
    pub cvcs: bool,
    pub coverage: bool,
    pub paths: bool,
    pub symbolic_paths: bool,
    pub test_info: bool,
    /// Write what each path printed through the C library.
    pub program_output: bool,
    pub xml: Option<XmlMetadata>,
    pub emit_all_errors: bool,
    pub only_covering_new: bool,
    pub dump_states_on_halt: bool,
    pub readable_posix_inputs: bool,
    /// Write path conditions with their equalities applied to the other constraints.
    pub rewrite_equalities: bool,
    pub kquery_style: kquery::Style,
    pub smtlib_style: smtlib::Style,
}

impl Default for OutputConfig {
    fn default() -> Self {
        Self {
            directory: None,
            command_line: String::new(),
            warnings_only_to_file: false,
            source: true,
            no_tests: false,
            ktests: true,
            kqueries: false,
            smt2s: false,
            cvcs: false,
            coverage: false,
            paths: false,
            symbolic_paths: false,
            test_info: false,
            program_output: false,
            xml: None,
            emit_all_errors: false,
            only_covering_new: false,
            dump_states_on_halt: true,
            readable_posix_inputs: false,
            rewrite_equalities: true,
            kquery_style: kquery::Style::default(),
            smtlib_style: smtlib::Style::default(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct XmlMetadata {
    pub program_file: String,
    pub program_hash: String,
}

#[derive(Clone, Debug)]
pub struct StatisticsConfig {
    /// `run.stats`.
    pub stats: Option<Cadence>,
    /// `run.istats`.
    pub istats: Option<Cadence>,
    pub call_paths: bool,
    pub instruction_time: bool,
    pub execution_tree: bool,
}

/// How often a record is written while the run goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cadence {
    Time(Duration),
    Instructions(u64),
}

impl Default for StatisticsConfig {
    fn default() -> Self {
        Self {
            stats: Some(Cadence::Time(Duration::from_secs(1))),
            istats: Some(Cadence::Time(Duration::from_secs(10))),
            call_paths: true,
            instruction_time: false,
            execution_tree: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct DebugConfig {
    pub trace_to_stderr: Option<TraceDetail>,
    pub trace_to_file: Option<TraceDetail>,
    pub compress_trace: bool,
    pub print_escaping_functions: bool,
    /// Say where the regions of memory are.
    pub describe_allocator: bool,
    /// Warn of each query, in the language of STP.
    pub dump_stp_queries: bool,
    pub log_merge: bool,
    pub log_incomplete_merge: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TraceDetail {
    Compact,
    Source,
    All,
}
