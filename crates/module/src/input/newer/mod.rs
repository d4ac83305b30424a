//! Modules from an LLVM that is newer than the one that the engine links.
//!
//! The producer's own LLVM prints the module, and the text is rewritten into what ours reads.
//!
//! Invariant: only hints and debug facts are dropped. Any other unknown construct is refused by name.

mod intrinsics;
mod tokens;

mod printer;
mod rewrite;

pub use printer::print;

use std::borrow::Cow;

use crate::error::{FileProblem, first_line};
use crate::llvm::{Context, Module};

/// How many unknown fields of debug records are dropped, at one parse each, before giving up.
const MOST_UNKNOWN_FIELDS: usize = 16;

/// Parses textual IR of any release. The error is LLVM's own message.
pub fn parse<'c>(context: &'c Context, text: &[u8], name: &str) -> Result<Module<'c>, String> {
    let mut fields = Vec::from(rewrite::NEW_DEBUG_FIELDS.map(Cow::from));
    loop {
        let reason = match context.parse_text(&rewrite::rewrite(text, &fields), name) {
            Ok(module) => return Ok(module),
            Err(reason) => reason,
        };
        let is_new = |field: &&str| !fields.iter().any(|known| known == field);
        match unknown_field(&reason).filter(is_new) {
            Some(field) if fields.len() < rewrite::NEW_DEBUG_FIELDS.len() + MOST_UNKNOWN_FIELDS => {
                fields.push(field.to_owned().into());
            }
            _ => return Err(reason),
        }
    }
}

/// Only debug records have named fields.
fn unknown_field(reason: &str) -> Option<&str> {
    let (_, rest) = reason
        .lines()
        .next()?
        .split_once("error: invalid field '")?;
    rest.strip_suffix('\'')
}

/// Why text that a newer LLVM has printed, and that is therefore valid, could not be parsed.
pub fn refusal(version: u32, reason: &str) -> FileProblem {
    FileProblem::UnknownConstruct {
        version,
        construct: word_at_error(reason).unwrap_or_else(|| first_line(reason)),
    }
}

/// LLVM quotes the line of an error, and puts a caret below the place.
pub fn word_at_error(reason: &str) -> Option<String> {
    let mut lines = reason.lines().skip(1);
    let (line, marks) = (lines.next()?, lines.next()?);
    let rest = line.get(marks.find('^')?..)?;
    let word = rest.split([' ', ',', '(', ')']).next()?;
    (!word.is_empty()).then(|| word.escape_debug().take(80).collect())
}
