//! What to load, and how.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;

use klee_ir::Hazard;

/// Lines of source, by the canonical path of their file.
pub type SourceLines = BTreeMap<PathBuf, BTreeSet<u32>>;

/// A checkpoint stores these fields and their values by name, so renaming one changes its format.
#[derive(Clone, Debug)]
pub struct LoadConfig {
    /// Bitcode, textual IR or an archive of bitcode; `-` is standard input.
    pub input: PathBuf,
    /// Set if `input` is a temporary file, made from sources or with a harness. The run directory
    /// then goes beside this path and not beside `input`, and keeps a copy as `program.bc`.
    pub made_for: Option<PathBuf>,
    pub entry_point: String,
    /// Whether to refuse an entry function that would take `argc` and `argv` for other parameters.
    pub check_entry_parameters: bool,
    /// The libraries that are searched, in order, for what the program leaves undefined.
    pub libraries: Vec<Library>,
    /// The other programs and the libraries that the program can load as it runs.
    pub companions: Vec<Companion>,
    /// The engine owns these: any definition is dropped, and none comes from a library.
    pub engine_functions: Vec<String>,
    /// The `engine_functions` of which the user's own definition runs, if there is one.
    pub replaceable_functions: Vec<Replaceable>,
    /// A library function `int f(int argc, char **argv, char **envp, int (*main)(int, char **,
    /// char **), void (*init)(void), void (*fini)(void))`. If set, it runs the constructors, the
    /// entry function and the destructors.
    pub start_up: Option<String>,
    /// Whether to do without `start_up` if the program needs nothing else of the runtime.
    pub start_up_on_demand: bool,
    /// Symbols to link and keep although the program does not refer to them.
    pub keep: Vec<String>,
    /// The functions to replace, each as `PATTERN:REPLACEMENT`.
    pub function_aliases: Vec<String>,
    pub optimize: bool,
    pub disable_inlining: bool,
    /// Functions of the runtime whose calls the engine must see, so `optimize` may neither inline
    /// them nor assume what they do.
    pub opaque_functions: Vec<String>,
    /// With `optimize`, drops debug information and the names of local symbols.
    pub strip_all: bool,
    /// With `optimize`, drops debug information.
    pub strip_debug: bool,
    pub disable_verify: bool,
    pub verify_each: bool,
    /// Whether `optimize` may change functions that call a `klee_*` function.
    pub klee_call_optimisation: bool,
    /// Whether `optimize` must preserve a division by zero.
    pub check_div_zero: bool,
    /// Whether `optimize` must preserve an overshift.
    pub check_overshift: bool,
    /// Whether a variable that points to a block must go on doing so after its last use.
    pub check_leaks: bool,
    /// Which of the optional hazards lowering checks for: all but overshifts and lane indices.
    pub hazards: Vec<Hazard>,
    /// Whether to return the final module as bitcode.
    pub keep_bitcode: bool,
    pub switch_type: SwitchType,
    /// Whether the program's cheap branches stay branches, and are not folded into selects.
    pub keep_branches: bool,
    /// Whether a trap stays one and does not become a call of `abort`, and `llvm.assume` is checked.
    pub keep_instructions: bool,
    /// Whether a weak variable that the program only declares is null, and not an ordinary import.
    pub null_weak_variables: bool,
    /// Whether parameters that the IR leaves unnamed take their names from the debug information.
    pub source_parameter_names: bool,
    pub region_starts: RegionStarts,
    /// The addresses of memory-mapped registers. Each volatile read of one is a new input.
    pub registers: Vec<Range<u64>>,
    /// Whether the objects of `klee_define_fixed_object` are such registers too.
    pub fixed_objects_change: bool,
    /// The lines to cover before any others. Each starts an edge of its own, so that a path which
    /// faults just before one does not count as having run it.
    pub aim: SourceLines,
}

#[derive(Clone, Debug)]
pub struct Replaceable {
    pub name: String,
    /// Whether the calls inside the C library go to the user's definition too. In glibc those of
    /// the allocator do, and no others.
    pub serves_libraries: bool,
}

/// The addresses at which regions of memory start, where they are not the usual ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegionStarts {
    pub constants: Option<u64>,
    pub globals: Option<u64>,
    pub heap: Option<u64>,
    pub stack: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Library {
    pub path: PathBuf,
    /// Whether it is one of the engine's own, and not the user's.
    pub is_runtime: bool,
}

#[derive(Clone, Debug)]
pub struct Companion {
    pub kind: CompanionKind,
    /// The last part of the paths that stand for it, up to a dot or to its end.
    pub name: String,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompanionKind {
    /// For `exec`.
    Program,
    /// For `dlopen`.
    Plugin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SwitchType {
    /// One instruction that forks once for each destination.
    #[default]
    Internal,
    /// One comparison for each case.
    Simple,
    /// A binary search over ranges of cases, as in LLVM's `lower-switch`.
    Llvm,
}

impl Default for LoadConfig {
    fn default() -> Self {
        Self {
            input: PathBuf::from("-"),
            made_for: None,
            entry_point: "main".to_owned(),
            check_entry_parameters: true,
            libraries: Vec::new(),
            companions: Vec::new(),
            engine_functions: Vec::new(),
            replaceable_functions: Vec::new(),
            start_up: None,
            start_up_on_demand: false,
            keep: Vec::new(),
            function_aliases: Vec::new(),
            optimize: false,
            disable_inlining: false,
            opaque_functions: Vec::new(),
            strip_all: false,
            strip_debug: false,
            disable_verify: false,
            verify_each: false,
            klee_call_optimisation: true,
            check_div_zero: true,
            check_overshift: true,
            check_leaks: false,
            hazards: Vec::new(),
            keep_bitcode: false,
            switch_type: SwitchType::default(),
            keep_branches: true,
            keep_instructions: true,
            null_weak_variables: true,
            source_parameter_names: true,
            region_starts: RegionStarts::default(),
            registers: Vec::new(),
            fixed_objects_change: true,
            aim: SourceLines::new(),
        }
    }
}
