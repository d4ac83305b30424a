//! The options of `klee`, one file for each topic.
//!
//! Invariant: an option is declared once, in the file that also says where it goes in the
//! [`Config`]. Its doc comment is its help and its row in `docs/options.md`.

mod allocator;
mod checkpoints;
mod debug;
mod env_file;
mod external;
mod findings;
mod functions;
mod fuzzer_flags;
mod fuzzing;
mod limits;
mod misplaced;
mod module;
mod no_effect;
mod output;
mod resumed_words;
mod search;
mod seeds;
mod semantics;
mod source_words;
mod sources;
mod start;
mod statistics;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::{io, slice};

use klee_cli::{self as cli, name_in, one_of};
use klee_core::Config;
use klee_driver::{DriverError, Request};
use klee_module::LoadConfig;
use klee_solver_options::SolverOptions;
use klee_support::known_findings::KnownFindingsError;
use klee_support::text;

pub use self::resumed_words::with_saved_command;

/// Explores the paths of a C, C++ or Rust program and writes a test for each.
#[derive(Debug, clap::Parser)]
#[command(name = "klee", args = cli::no_effect(no_effect::OPTIONS))]
pub struct Options {
    /// C or C++ source files or a Test-Comp .yml file, among which options and flags such as -I and -D may stand. Or a .rs file. Or one file
    /// of bitcode, textual IR or an archive of bitcode; - is standard input.
    #[arg(value_name = "FILE")]
    #[arg(default_value_os_t = LoadConfig::default().input.into())]
    file: OsString,
    /// For the program: every word after bitcode, and after sources those from -- or --sym-* on.
    #[arg(value_name = "ARGUMENT", trailing_var_arg = true)]
    arguments: Vec<OsString>,
    /// The module is a Rust program that klee has linked, and the run is of this harness.
    #[arg(long, value_name = "NAME", hide = true, help_heading = sources::TOPIC)]
    rust_harness: Option<PathBuf>,
    /// The run compares two versions of a Rust function, and ends at the first finding.
    #[arg(long, hide = true, help_heading = sources::TOPIC)]
    halt_at_bug: bool,

    #[command(flatten)]
    pub sources: sources::SourceOptions,
    #[command(flatten)]
    pub functions: functions::FunctionOptions,
    #[command(flatten)]
    pub findings: findings::FindingOptions,
    #[command(flatten)]
    pub fuzzing: fuzzing::FuzzingOptions,
    #[command(flatten)]
    start: start::StartOptions,
    #[command(flatten)]
    module: module::ModuleOptions,
    #[command(flatten)]
    semantics: semantics::SemanticsOptions,
    #[command(flatten)]
    allocator: allocator::AllocatorOptions,
    #[command(flatten)]
    output: output::OutputOptions,
    #[command(flatten)]
    pub limits: limits::LimitOptions,
    #[command(flatten)]
    checkpoints: checkpoints::CheckpointOptions,
    #[command(flatten)]
    search: search::SearchOptions,
    #[command(flatten)]
    seeds: seeds::SeedOptions,
    #[command(flatten)]
    external: external::ExternalOptions,
    #[command(flatten)]
    statistics: statistics::StatisticsOptions,
    #[command(flatten)]
    pub solver: SolverOptions,
    #[command(flatten)]
    pub debug: debug::DebugOptions,
}

/// Options that are each well formed but cannot be followed.
#[derive(Debug, thiserror::Error)]
pub enum OptionError {
    #[error("--watchdog used without --max-time")]
    WatchdogWithoutTime,
    #[error("--{0}-write-after-instructions needs --{0}-write-interval=0")]
    TwoCadences(&'static str),
    #[error("--only-files and --skip-files need --compile-commands")]
    PatternsWithoutCommands,
    #[error("--build-target and --ignore-flag need --compile-commands")]
    ChoicesWithoutCommands,
    #[error("--fail-on=changed needs --diff")]
    ChangesWithoutPatch,
    #[error("put {option} before {file}; or, if it is meant for the program, put -- before {file}")]
    Misplaced { option: String, file: String },
    #[error(transparent)]
    KnownFindings(#[from] KnownFindingsError),
    #[error("KLEE_COMPAT: {0}")]
    CompatVariable(String),
    #[error("Error opening --env-file: {}: {}", path.display(), text::reason(source))]
    EnvironmentFile { path: PathBuf, source: io::Error },
    #[error("cannot read --env-file {}: {source}", path.display())]
    EnvironmentLine {
        path: PathBuf,
        source: env_file::BadLine,
    },
}

/// The variables that `klee` itself was started with.
pub type Environment = [(OsString, OsString)];

/// Reads this process's command line, or prints help or the mistake and exits.
pub fn parse() -> cli::Parsed<Options> {
    cli::parse_with(source_words::rewrite)
}

/// Reads the command line that a run has saved.
pub fn parse_again(words: &[OsString]) -> Result<Options, String> {
    let words = source_words::rewrite(&cli::command::<Options>(), words)?;
    let parsed = cli::try_parse_from::<Options>(words);
    Ok(parsed.unwrap_or_else(|early| early.exit()).options)
}

impl Options {
    /// Whether the program is in a file, and does not come from standard input.
    pub fn has_file(&self) -> bool {
        self.file != "-"
    }

    /// Takes the sources, the property and the data model from the task's file, if there is one.
    pub fn read_task(&mut self) -> Result<(), DriverError> {
        if let Some(program) = self.sources.read_task()? {
            self.file = program.into();
        }
        Ok(())
    }

    /// What is to happen before and after the run.
    pub fn to_request(&self, environment: &Environment) -> Result<Request, OptionError> {
        let compat = self.semantics.is_compat(environment)?;
        let request = self.functions.add_to(self.sources.to_request(compat)?);
        if self.sources.fails_on_changed_lines() && request.patch.is_none() {
            return Err(OptionError::ChangesWithoutPatch);
        }
        Ok(Request {
            entry: self.start.entry_point.clone(),
            companions: self.start.companions(),
            fuzzing: self.fuzzing.to_request(),
            detects_harness: !compat && Request::default().detects_harness,
            resumed: self.checkpoints.resume.clone(),
            ..request
        })
    }

    /// `words` is the whole command line, for the record.
    pub fn to_config(
        &self,
        words: &[OsString],
        environment: &Environment,
    ) -> Result<Config, OptionError> {
        let compat = self.semantics.is_compat(environment)?;
        let mut config = Config {
            libraries: self.start.libraries(
                compat,
                self.semantics.runs_threads(compat),
                environment,
            ),
            semantics: self
                .semantics
                .to_config(compat, self.sources.usual_checks()),
            external: self.external.to_config(compat),
            limits: self.limits.to_config(compat)?,
            search: self.search.for_mode(compat),
            seeding: self.seeds.seeding(),
            replay: self.seeds.replay(),
            output: self.output.to_config(&self.solver),
            statistics: self.statistics.to_config()?,
            debug: self.debug.to_config(),
            solver: self.solver.to_config(),
            ..Config::default()
        };
        config.module.input = self.file.clone().into();
        config.process.arguments = [slice::from_ref(&self.file), &self.arguments].concat();
        config.output.command_line = words.join(OsStr::new(" ")).display().to_string();
        self.start.apply(&mut config, environment, compat)?;
        self.fuzzing.apply(&mut config);
        self.module.apply(&mut config);
        config.module.check_entry_parameters &= !compat;
        self.semantics.apply(&mut config.module, compat);
        self.allocator.apply(&mut config);
        self.checkpoints.apply(&mut config, words, compat);
        (self.output).apply(&mut config.output, compat, self.debug.log.is_some());
        (self.findings).apply(&mut config.output, compat, self.sources.are_given())?;
        self.functions.apply(&mut config);
        config.limits.halt_at_bug |= self.halt_at_bug;
        config.semantics.commutes_floats |= self.halt_at_bug;
        config.output.program_name.clone_from(&self.rust_harness);
        let can_be_built = !compat && self.has_file() && self.rust_harness.is_none();
        let tool = words.first().filter(|_| can_be_built);
        config.output.reproducer = tool.map(|typed| findings::own_name(typed));
        Ok(config)
    }
}

/// The value of one of `klee`'s own variables. An empty one counts as unset.
fn variable<'a>(environment: &'a Environment, name: &str) -> Option<&'a OsStr> {
    let entry = environment.iter().find(|(key, _)| key == name);
    entry
        .map(|(_, value)| value.as_os_str())
        .filter(|value| !value.is_empty())
}

/// A count as a limit, where zero means none.
fn unless_zero<Count: Default + PartialEq>(count: Count) -> Option<Count> {
    (count != Count::default()).then_some(count)
}
