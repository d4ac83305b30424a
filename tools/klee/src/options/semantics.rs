//! What counts as a fault, and where the engine deliberately differs from KLEE.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use klee_cli as cli;
use klee_core::config::{Check, Checks, LibraryConfig, Semantics};
use klee_module::LoadConfig;

use super::{Environment, OptionError, unless_zero, variable};

const DIFFERENCES: &str = "Differences from KLEE (each is on unless --compat is given)";
pub const MEMORY: &str = "Memory";

/// A parser for the name of a check, or for `all`.
fn checks() -> impl TypedValueParser<Value = Checks> {
    let names = Check::ALL.iter().map(|check| check.name());
    PossibleValuesParser::new(names.chain(["all"])).map(|given| {
        let named = Checks::ALL.iter().find(|check| check.name() == given);
        named.map_or(Checks::ALL, |check| Checks::of(&[check]))
    })
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct SemanticsOptions {
    /// Report division by zero.
    #[arg(long)]
    #[arg(default_value_t = Checks::default().has(Check::DivisionByZero))]
    check_div_zero: bool,
    /// Report a shift by the value's width or more.
    #[arg(long)]
    #[arg(default_value_t = Checks::default().has(Check::Overshift))]
    check_overshift: bool,

    /// Turn these checks on. Source files get all by default, and bitcode all but leak,
    /// signed-overflow, float-cast and zero-count.
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = checks())]
    check: Vec<Checks>,
    /// Turn these checks off, unless --check names them. The verdict lists them.
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = checks())]
    #[arg(hide_possible_values = true)]
    no_check: Vec<Checks>,
    /// Explore the thread schedules with up to N preemptions, and report data races.
    #[arg(long, value_name = "N")]
    max_preemptions: Option<u32>,
    /// End the path of any false klee_assume without an error.
    #[arg(long)]
    silent_klee_assume: bool,
    /// Take KLEE's side of each switch and default that its own option does not set, with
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
    /// Report a vector index that is out of range, and do not let the access miss.
    #[arg(long, help_heading = DIFFERENCES)]
    check_vector_index: Option<bool>,
    /// In optimised code, report an overshift only where its result is used.
    #[arg(long, help_heading = DIFFERENCES)]
    defer_poison: Option<bool>,
    /// Let a read that starts inside an object run past its end in the runtime libraries and
    /// under no_sanitize.
    #[arg(long, help_heading = DIFFERENCES)]
    allow_word_overread: Option<bool>,
    /// Run the program's own malloc, free, abort and the like, and not the engine's.
    #[arg(long, help_heading = DIFFERENCES)]
    own_definitions: Option<bool>,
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
    /// Fork at every branch of the bitcode, and do not fold the cheap ones into selects.
    #[arg(long, help_heading = DIFFERENCES)]
    keep_branches: Option<bool>,
    /// Do not rewrite traps to calls of abort, and report a false __builtin_assume. --threads
    /// turns it on too.
    #[arg(long, help_heading = DIFFERENCES)]
    keep_instructions: Option<bool>,
    /// Let realloc(NULL, 0) allocate, as glibc does, and not return NULL.
    #[arg(long, help_heading = DIFFERENCES)]
    realloc_null_allocates: Option<bool>,
    /// Give an undefined weak variable the null address, and do not refuse the program.
    #[arg(long, help_heading = DIFFERENCES)]
    null_weak_variables: Option<bool>,
    /// Name the parameters in stack traces from the debug information too.
    #[arg(long, help_heading = DIFFERENCES)]
    source_parameter_names: Option<bool>,

    /// Also explore the path on which each allocation fails.
    #[arg(long, help_heading = MEMORY)]
    malloc_may_fail: bool,
    /// Make malloc(0) return NULL.
    #[arg(long, help_heading = MEMORY)]
    return_null_on_zero_malloc: bool,
    /// Fix symbolic offsets into objects of N bytes or more; 0 is never.
    #[arg(long, value_name = "N", help_heading = MEMORY)]
    #[arg(default_value_t = Semantics::default().max_symbolic_array_size.unwrap_or(0))]
    max_sym_array_size: u64,
    /// Turn --check-pointer-origin on, even under --compat.
    #[arg(long, help_heading = MEMORY, hide = true)]
    single_object_resolution: bool,
    /// Read a table of up to 4096 entries at a symbolic index as a choice among them, not as an
    /// array. The three modes are the same.
    #[arg(long, value_name = "MODE", value_parser = ["all", "index", "value"])]
    #[arg(help_heading = MEMORY, hide = true)]
    optimize_array: Option<String>,
    /// Turn about one in N concrete loads into a pinned symbol, to test the engine; 0 is never.
    #[arg(long, value_name = "N", help_heading = MEMORY, hide = true)]
    #[arg(default_value_t = Semantics::default().make_concrete_symbolic.unwrap_or(0))]
    make_concrete_symbolic: u32,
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
        self.threads
            .unwrap_or(!compat && !LibraryConfig::default().without_threads)
    }

    /// The checks that result if the options change those that are `usual` for the program.
    fn checks(&self, usual: Checks) -> Checks {
        let mut checks = usual;
        let switches = [
            (
                Check::DivisionByZero,
                (!self.check_div_zero).then_some(false),
            ),
            (Check::Overshift, (!self.check_overshift).then_some(false)),
            (Check::PointerOrigin, self.check_pointer_origin),
            (
                Check::PointerOrigin,
                self.single_object_resolution.then_some(true),
            ),
            (Check::DivisionOverflow, self.check_div_overflow),
            (Check::MemcpyOverlap, self.check_memcpy_overlap),
            (Check::Deallocator, self.check_deallocator),
            (Check::Scope, self.check_scope),
            (Check::VectorIndex, self.check_vector_index),
        ];
        // A check's own switch wins over `all`, and its name in a list over both.
        let lists = [(&self.no_check, false), (&self.check, true)];
        let listed = |is_all: bool| {
            lists.into_iter().flat_map(move |(sets, is_on)| {
                let sets = sets
                    .iter()
                    .filter(move |set| (**set == Checks::ALL) == is_all);
                sets.flat_map(|set| set.iter())
                    .map(move |check| (check, Some(is_on)))
            })
        };
        for (check, is_on) in listed(true).chain(switches).chain(listed(false)) {
            checks.set(check, is_on.unwrap_or(checks.has(check)));
        }
        checks
    }

    /// `usual` are the checks that the program gets without options.
    pub fn to_config(&self, compat: bool, usual: Checks) -> Semantics {
        let mode = match compat {
            true => Semantics::compatible(),
            false => Semantics::default(),
        };
        Semantics {
            checks: self.checks(if compat { mode.checks } else { usual }),
            max_preemptions: self.max_preemptions,
            silent_assume: self.silent_klee_assume,
            defer_poison: self.defer_poison.unwrap_or(mode.defer_poison),
            allow_word_overread: self.allow_word_overread.unwrap_or(mode.allow_word_overread),
            own_definitions: self.own_definitions.unwrap_or(mode.own_definitions),
            allow_partial_symbolic: self
                .allow_partial_symbolic
                .unwrap_or(mode.allow_partial_symbolic),
            short_circuit_assume: self
                .short_circuit_assume
                .unwrap_or(mode.short_circuit_assume),
            realistic_files: self.realistic_files.unwrap_or(mode.realistic_files),
            symbolic_floats: self.symbolic_floats.unwrap_or(mode.symbolic_floats),
            commutes_floats: mode.commutes_floats,
            symbolic_sizes: self.symbolic_sizes.unwrap_or(mode.symbolic_sizes),
            survive_solver_failure: self
                .survive_solver_failure
                .unwrap_or(mode.survive_solver_failure),
            malloc_may_fail: self.malloc_may_fail,
            null_on_zero_malloc: self.return_null_on_zero_malloc,
            realloc_null_allocates: self
                .realloc_null_allocates
                .unwrap_or(mode.realloc_null_allocates),
            max_symbolic_array_size: unless_zero(self.max_sym_array_size),
            make_concrete_symbolic: unless_zero(self.make_concrete_symbolic),
            expand_tables: self.optimize_array.is_some(),
        }
    }

    /// Sets the differences that loading the program makes, in a `module` that has their defaults.
    pub fn apply(&self, module: &mut LoadConfig, compat: bool) {
        module.fixed_objects_change &= !compat;
        module.keep_branches = self
            .keep_branches
            .unwrap_or(!compat && module.keep_branches);
        module.keep_instructions = (self.keep_instructions)
            .unwrap_or(!compat && module.keep_instructions || self.runs_threads(compat));
        module.null_weak_variables = self
            .null_weak_variables
            .unwrap_or(!compat && module.null_weak_variables);
        module.source_parameter_names = self
            .source_parameter_names
            .unwrap_or(!compat && module.source_parameter_names);
    }
}
