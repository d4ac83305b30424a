//! The solver and printing options that `klee` and `kleaver` share.
//!
//! They have a crate of their own so that `klee-solver` knows no command line, and `klee-cli` no solver.

use std::path::PathBuf;
use std::str::FromStr;

use klee_cli::{self as cli, NoEffect, TimeSpan, name_in, one_of};
use klee_expr::kquery;
use klee_expr::smtlib::{self, Abbreviation, Constants};
use klee_solver::{Backend, LogConfig, QueryLog, SolverConfig, StageKind};

const PRINTING: &str = "Printing of constraints";

const ABBREVIATIONS: &[(&str, Abbreviation)] = &[
    ("none", Abbreviation::None),
    ("let", Abbreviation::Let),
    ("named", Abbreviation::Named),
];

const BASES: &[(&str, Constants)] = &[
    ("bin", Constants::Binary),
    ("hex", Constants::Hexadecimal),
    ("dec", Constants::Decimal),
];

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Solver")]
#[command(args = cli::no_effect(&[
    NoEffect::Choice("metasmt-backend", &["stp", "z3", "btor", "cvc4", "yices2"]),
    NoEffect::Choice("stp-sat-solver", &["minisat", "simpleminisat", "cryptominisat", "riss"]),
    NoEffect::Flag("cex-cache-superset"),
    NoEffect::Flag("cex-cache-try-all"),
    NoEffect::Flag("const-array-opt"),
    NoEffect::Flag("ignore-stp-failures"),
    NoEffect::Flag("solver-optimize-divides"),
    NoEffect::Flag("use-construct-hash-metasmt"),
    NoEffect::Flag("use-construct-hash-stp"),
    NoEffect::Flag("use-construct-hash-z3"),
    NoEffect::Flag("use-forked-solver"),
    NoEffect::Flag("use-visitor-hash"),
    NoEffect::Number("debug-z3-verbosity"),
    NoEffect::Real("array-value-ratio"),
    NoEffect::Real("array-value-symb-ratio"),
    NoEffect::Text("debug-z3-log-api-interaction"),
]))]
pub struct SolverOptions {
    /// The solver that ends the chain: boolector, z3, cvc5, smtlib:COMMAND or dummy.
    #[arg(long, value_name = "SOLVER")]
    #[arg(default_value = name_in(&backends(), SolverConfig::default().backend))]
    solver_backend: BackendChoice,
    /// Give up on a query after this long; 0 is never.
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = SolverConfig::default().max_query_time.into())]
    max_solver_time: TimeSpan,
    /// Log all queries, or those that reach the core solver, as KQuery or SMT-LIB.
    #[arg(long, value_name = "LOG", value_delimiter = ',')]
    #[arg(value_parser = one_of(&QueryLog::ALL.map(|log| (log.name(), log))))]
    use_query_log: Vec<QueryLog>,
    /// Log only queries that take longer than this.
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = TimeSpan(LogConfig::default().min_query_time))]
    min_query_time_to_log: TimeSpan,
    /// Log queries that time out, however short they were.
    #[arg(long)]
    #[arg(default_value_t = LogConfig::default().always_log_timeouts)]
    log_timed_out_queries: bool,
    /// Log each query before solving it, so that a crash leaves it behind.
    #[arg(long)]
    log_partial_queries_early: bool,
    /// Compress the query logs with gzip.
    #[arg(long)]
    compress_query_log: bool,

    /// Leave these stages out of the chain.
    #[arg(long, value_name = "STAGE", value_delimiter = ',', hide = true)]
    #[arg(value_parser = one_of(&optional_stages()))]
    disable_solver_stage: Vec<StageKind>,
    /// The conflicts after which the SAT stage leaves a query to the back end.
    #[arg(long, value_name = "N", hide = true)]
    #[arg(default_value_t = SolverConfig::default().conflict_budget)]
    sat_conflict_budget: u32,
    /// Use the cache stage.
    #[arg(long, hide = true)]
    #[arg(default_value_t = SolverConfig::default().stages.contains(StageKind::Cache))]
    use_branch_cache: bool,
    /// Use the guesses stage.
    #[arg(long, hide = true)]
    #[arg(default_value_t = SolverConfig::default().stages.contains(StageKind::Guesses))]
    use_cex_cache: bool,
    /// Keep the stages before the core solver even with the dummy back end.
    #[arg(long, hide = true)]
    use_fast_cex_solver: bool,
    /// Show a query only the constraints that are connected to it.
    #[arg(long, hide = true)]
    #[arg(default_value_t = SolverConfig::default().independence)]
    use_independent_solver: bool,
    /// Check every answer against Boolector and every model by evaluation.
    #[arg(long, hide = true)]
    debug_validate_solver: bool,
    /// The same as --debug-validate-solver.
    #[arg(long, hide = true)]
    #[arg(aliases = ["debug-z3-validate-models", "debug-cex-cache-check-binding"])]
    debug_assignment_validating_solver: bool,
    /// Check each answer of the core solver against this one.
    #[arg(long, value_name = "SOLVER", default_value = "none", hide = true)]
    debug_crosscheck_core_solver: CrosscheckChoice,
    /// Write the scripts that are sent to an SMT-LIB solver to this file.
    #[arg(long, value_name = "FILE", hide = true)]
    debug_z3_dump_queries: Option<PathBuf>,

    /// How SMT-LIB text names a term that is used twice.
    #[arg(long, value_name = "MODE", help_heading = PRINTING)]
    #[arg(default_value = name_in(ABBREVIATIONS, Abbreviation::default()))]
    #[arg(value_parser = one_of(ABBREVIATIONS))]
    smtlib_abbreviation_mode: Abbreviation,
    /// How SMT-LIB text writes constants.
    #[arg(long, value_name = "BASE", help_heading = PRINTING)]
    #[arg(default_value = name_in(BASES, Constants::default()), value_parser = one_of(BASES))]
    smtlib_display_constants: Constants,
    /// Indent SMT-LIB text and add comments.
    #[arg(long, help_heading = PRINTING)]
    smtlib_human_readable: bool,
    /// Join reads of neighbouring bytes into ReadLSB and ReadMSB.
    #[arg(long, help_heading = PRINTING)]
    #[arg(default_value_t = kquery::Style::default().multibyte_reads)]
    pc_multibyte_reads: bool,
    /// Print the width of booleans too.
    #[arg(long, help_heading = PRINTING)]
    pc_all_widths: bool,
    /// Print every constant with its width.
    #[arg(long, help_heading = PRINTING)]
    pc_all_const_widths: bool,
    /// Print a width as w32, not 32.
    #[arg(long, help_heading = PRINTING)]
    #[arg(default_value_t = kquery::Style::default().prefix_width)]
    pc_prefix_width: bool,
    /// Print a width after its operator and a space, not joined to it.
    #[arg(long, help_heading = PRINTING)]
    #[arg(default_value_t = kquery::Style::default().width_as_arg)]
    pc_width_as_arg: bool,
}

fn optional_stages() -> Vec<(&'static str, StageKind)> {
    let stages = StageKind::ALL.into_iter();
    let optional = stages.filter(|stage| *stage != StageKind::Backend);
    optional.map(|stage| (stage.name(), stage)).collect()
}

/// The back ends that have a name of their own.
fn backends() -> [(&'static str, Backend); 4] {
    [
        ("boolector", Backend::Boolector),
        ("z3", Backend::z3()),
        ("cvc5", Backend::cvc5()),
        ("dummy", Backend::Dummy),
    ]
}

#[derive(Clone, Debug)]
struct BackendChoice {
    backend: Backend,
    /// The solver of KLEE's that was asked for, if `backend` stands in for it.
    replaces: Option<&'static str>,
}

impl FromStr for BackendChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = backends().into_iter().find(|(name, _)| *name == text);
        let (backend, replaces) = match (text, named) {
            (_, Some((_, backend))) => (backend, None),
            ("stp", _) => (Backend::Boolector, Some("STP")),
            ("metasmt", _) => (Backend::Boolector, Some("metaSMT")),
            _ => (process(text)?, None),
        };
        Ok(Self { backend, replaces })
    }
}

fn process(text: &str) -> Result<Backend, String> {
    let command = (text.strip_prefix("smtlib:"))
        .ok_or_else(|| format!("Cannot find option named '{text}'!"))?;
    let mut words = shlex::split(command)
        .ok_or_else(|| format!("'{command}' has an unclosed quotation!"))?
        .into_iter();
    Ok(Backend::Process {
        program: words
            .next()
            .ok_or("'smtlib:' must be followed by a command!")?,
        arguments: words.collect(),
    })
}

#[derive(Clone, Debug)]
struct CrosscheckChoice(Option<BackendChoice>);

impl FromStr for CrosscheckChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let choice = (text != "none").then(|| text.parse());
        choice.transpose().map(Self)
    }
}

impl SolverOptions {
    /// The caller still has to set `logs.directory`, which starts as the current directory.
    pub fn to_config(&self) -> SolverConfig {
        let crosscheck = self.debug_crosscheck_core_solver.0.as_ref();
        SolverConfig {
            stages: (StageKind::ALL.into_iter())
                .filter(|stage| self.uses(*stage))
                .collect(),
            independence: self.use_independent_solver,
            conflict_budget: self.sat_conflict_budget,
            backend: self.solver_backend.backend.clone(),
            max_query_time: self.max_solver_time.limit(),
            max_query_megabytes: None,
            memory: None,
            check_stages: self.debug_validate_solver || self.debug_assignment_validating_solver,
            crosscheck: crosscheck.map(|choice| choice.backend.clone()),
            logs: LogConfig {
                logs: self.use_query_log.clone(),
                compress: self.compress_query_log,
                min_query_time: self.min_query_time_to_log.0,
                always_log_timeouts: self.log_timed_out_queries,
                before_solving: self.log_partial_queries_early,
                script_dump: self.debug_z3_dump_queries.clone(),
                kquery_style: self.kquery_style(),
                smtlib_style: self.smtlib_style(),
                ..LogConfig::default()
            },
        }
    }

    fn uses(&self, stage: StageKind) -> bool {
        let wanted = match (stage, &self.solver_backend.backend) {
            (_, Backend::Dummy) if !self.use_fast_cex_solver => false,
            // Whoever names another solver wants that one to do the searching.
            (_, backend) if stage.searches() => *backend == Backend::Boolector,
            (StageKind::Cache, _) => self.use_branch_cache,
            (StageKind::Guesses, _) => self.use_cex_cache,
            _ => true,
        };
        wanted && !self.disable_solver_stage.contains(&stage)
    }

    pub fn kquery_style(&self) -> kquery::Style {
        kquery::Style {
            multibyte_reads: self.pc_multibyte_reads,
            all_widths: self.pc_all_widths,
            all_const_widths: self.pc_all_const_widths,
            prefix_width: self.pc_prefix_width,
            width_as_arg: self.pc_width_as_arg,
        }
    }

    pub fn smtlib_style(&self) -> smtlib::Style {
        smtlib::Style {
            abbreviation: self.smtlib_abbreviation_mode,
            constants: self.smtlib_display_constants,
            human_readable: self.smtlib_human_readable,
            literal_reads: false,
        }
    }

    /// One line for each solver that was asked for and is replaced, for the tool to print as a note.
    pub fn notes(&self) -> Vec<String> {
        (std::iter::once(&self.solver_backend).chain(&self.debug_crosscheck_core_solver.0))
            .filter_map(|choice| choice.replaces)
            .map(|solver| format!("{solver} is not built in; using Boolector in its place"))
            .collect()
    }
}
