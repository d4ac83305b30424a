//! Bad usage, in the words of LLVM's tools, which scripts match.

use std::error::Error as _;
use std::ffi::OsStr;
use std::fmt::Display;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command};

use super::EarlyExit;
use super::values::IllegalTimeSpan;

/// The least similarity, from 0 to 1, at which an option is offered for a misspelt one.
const SIMILAR_ENOUGH: f64 = 0.6;

pub(super) fn general(command: &Command, problem: impl Display) -> EarlyExit {
    EarlyExit::BadUsage(format!("{}: {problem}\n", command.get_name()))
}

pub(super) fn bad_value(command: &Command, option: &str, problem: impl Display) -> EarlyExit {
    general(command, format!("for the --{option} option: {problem}"))
}

pub(super) fn unknown_option(command: &Command, word: &OsStr, name: &str) -> EarlyExit {
    let tool = command.get_name();
    let mut problem = format!(
        "Unknown command line argument '{}'.  Try: '{tool} --help'",
        word.display()
    );
    let nearest = command
        .get_arguments()
        .filter_map(Arg::get_long)
        .map(|known| (strsim::normalized_damerau_levenshtein(name, known), known))
        .filter(|&(similarity, _)| similarity >= SIMILAR_ENOUGH)
        .max_by(|left, right| left.0.total_cmp(&right.0));
    if let Some((_, nearest)) = nearest {
        problem += &format!("\n{tool}: Did you mean '--{nearest}'?");
    }
    general(command, problem)
}

pub(super) fn from_clap(command: &Command, error: &clap::Error) -> EarlyExit {
    let context = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => text.as_str(),
        _ => "",
    };
    let (culprit, value) = (
        context(ContextKind::InvalidArg),
        context(ContextKind::InvalidValue),
    );
    // clap names an option as `--name <VALUE>`.
    let option = culprit
        .strip_prefix("--")
        .and_then(|usage| usage.split([' ', '=', '[']).next());
    match (error.kind(), option, error.source()) {
        (_, _, Some(cause)) if cause.is::<IllegalTimeSpan>() => {
            EarlyExit::BadUsage(format!("KLEE: ERROR: {cause}\n"))
        }
        (ErrorKind::ValueValidation, Some(option), Some(cause)) => {
            bad_value(command, option, cause)
        }
        (ErrorKind::InvalidValue, Some(option), _) if value.is_empty() => {
            bad_value(command, option, "requires a value!")
        }
        (ErrorKind::InvalidValue, Some(option), _) => {
            let problem = format!("Cannot find option named '{value}'!");
            bad_value(command, option, problem)
        }
        (ErrorKind::UnknownArgument, ..) => general(
            command,
            format!("Too many positional arguments specified! '{culprit}' is one too many."),
        ),
        _ => {
            let rendered = error.to_string();
            let summary = rendered.split("\n\n").next().unwrap_or_default();
            general(command, summary.trim_start_matches("error: ").trim_end())
        }
    }
}
