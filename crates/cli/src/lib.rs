//! LLVM's command-line conventions on top of clap's derive, for `klee` and `kleaver`.
//!
//! One dash or two, `=false` on booleans, the last value wins, integers in any base, `@file`,
//! `--`, and LLVM's wording for bad usage. Invariant: an option is declared once, as an ordinary
//! clap field, and its help and its row in the reference come from that declaration.
//!
//! # Declaring options
//!
//! ```
//! use klee_cli::{self as cli, NoEffect, TimeSpan};
//!
//! #[derive(clap::Args)]
//! // The topic under which `--help` lists the fields.
//! #[command(next_help_heading = "Solver")]
//! // Options of KLEE that mean nothing here. Their values are checked, and using one gives a note.
//! #[command(args = cli::no_effect(&[
//!     NoEffect::Flag("use-forked-solver"),
//!     NoEffect::Number("debug-z3-verbosity"),
//!     NoEffect::Choice("stp-sat-solver", &["minisat", "riss"]),
//! ]))]
//! struct SolverOptions {
//!     /// A boolean that is off by default. `Option<bool>` tells whether it was given.
//!     #[arg(long)]
//!     compress_query_log: bool,
//!     /// A boolean that is on by default; `hide` leaves it to `--help-hidden`.
//!     #[arg(long, default_value_t = true, hide = true)]
//!     use_cex_cache: bool,
//!     /// `u32`, `u64`, `usize` and `i64` take every base. Their `value_parser` is replaced, so a
//!     /// number with rules of its own needs a type of its own, with `FromStr`.
//!     #[arg(long, value_name = "N", default_value_t = 8)]
//!     recent_models: u32,
//!     /// A time span. `.limit()` is `None` for zero.
//!     #[arg(long, value_name = "TIME", default_value = "0")]
//!     max_solver_time: TimeSpan,
//!     /// A `Vec` accumulates; add `value_delimiter = ','` to split it too.
//!     #[arg(long)]
//!     use_query_log: Vec<Log>,
//! }
//!
//! #[derive(Clone, clap::ValueEnum)]
//! enum Log {
//!     #[value(name = "all:kquery")]
//!     AllKQuery,
//! }
//!
//! /// The first line of `--help`.
//! #[derive(clap::Parser)]
//! #[command(name = "kleaver")]
//! struct Options {
//!     /// Options may follow FILE, unless a last positional has `trailing_var_arg = true`.
//!     #[arg(value_name = "FILE", default_value = "-")]
//!     file: std::path::PathBuf,
//!     #[command(flatten)]
//!     solver: SolverOptions,
//! }
//!
//! // A tool calls `cli::parse::<Options>()`, which prints and exits on help or bad usage.
//! let words = ["kleaver", "-use-cex-cache=0", "a.kquery", "--use-forked-solver"];
//! let parsed = cli::try_parse_from::<Options>(words).unwrap();
//! assert!(!parsed.options.solver.use_cex_cache);
//! assert_eq!(parsed.notes, ["--use-forked-solver has no effect in this engine"]);
//! ```

mod help;
mod manual;
mod no_effect;
mod response_file;
#[cfg(test)]
mod tests;
mod usage_error;
mod values;
mod words;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process;

use clap::{Command, Parser};

pub use help::{FIRST_TOPIC, reference};
pub use manual::write_manual_if_asked;
pub use no_effect::{NoEffect, no_effect};
pub use values::{Jobs, TimeSpan, boolean, name_in, one_of, unsigned};
pub use words::option_at;

#[derive(Debug)]
pub struct Parsed<Options> {
    pub options: Options,
    /// One line for each [`NoEffect`] option that was given, for the tool to print as a note.
    pub notes: Vec<String>,
    /// The command line, with each `@file` replaced by its words.
    pub words: Vec<OsString>,
}

/// A command line that asks for no work. Each text ends with a newline.
#[derive(Debug, PartialEq, Eq)]
pub enum EarlyExit {
    /// Help or the version: standard output, status 0.
    Information(String),
    /// Standard error, status 1.
    BadUsage(String),
}

impl EarlyExit {
    pub fn exit(self) -> ! {
        // A reader that has seen enough, such as `head`, is no failure.
        let (_, status) = match self {
            Self::Information(text) => (io::stdout().write_all(text.as_bytes()), 0),
            Self::BadUsage(text) => (io::stderr().write_all(text.as_bytes()), 1),
        };
        process::exit(status)
    }
}

/// Whether a tool's output ended because its reader had seen enough, which is no failure.
pub fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    (error.downcast_ref::<io::Error>())
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Parses this process's command line, or prints help or the mistake and exits.
pub fn parse<Options: Parser>() -> Parsed<Options> {
    parse_with(|_, words| Ok(words.to_vec()))
}

/// Turns a command line that has a grammar of its own into one of options and positionals.
pub type Rewrite = fn(&Command, &[OsString]) -> Result<Vec<OsString>, String>;

/// Parses as [`parse`] does, after a rewrite.
pub fn parse_with<Options: Parser>(rewrite: Rewrite) -> Parsed<Options> {
    write_manual_if_asked(|| manual::in_full(Options::command()));
    try_parse_with(std::env::args_os(), rewrite).unwrap_or_else(|early| early.exit())
}

/// Parses `words`, of which the first is the program's name.
pub fn try_parse_from<Options: Parser>(
    words: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<Parsed<Options>, EarlyExit> {
    try_parse_with(words, |_, words| Ok(words.to_vec()))
}

/// Parses as [`try_parse_from`] does, after a rewrite.
fn try_parse_with<Options: Parser>(
    words: impl IntoIterator<Item = impl Into<OsString>>,
    rewrite: Rewrite,
) -> Result<Parsed<Options>, EarlyExit> {
    let mut command = command::<Options>();
    let words = response_file::expand(words.into_iter().map(Into::into))
        .map_err(|problem| usage_error::general(&command, problem))?;
    let rewritten =
        rewrite(&command, &words).map_err(|problem| usage_error::general(&command, problem))?;
    let spelled_for_clap = words::respell(&command, &rewritten)?;
    let mut matches = command
        .try_get_matches_from_mut(spelled_for_clap)
        .map_err(|error| usage_error::from_clap(&command, &error))?;
    let notes = no_effect::notes(&command, &matches);
    let options = Options::from_arg_matches_mut(&mut matches)
        .map_err(|error| usage_error::from_clap(&command, &error))?;
    Ok(Parsed {
        options,
        notes,
        words,
    })
}

/// The definition of `Options`, with LLVM's rules for values.
pub fn command<Options: Parser>() -> Command {
    Options::command()
        .disable_help_flag(true)
        .disable_version_flag(true)
        .args_override_self(true)
        .mut_args(values::follow_llvm)
}
