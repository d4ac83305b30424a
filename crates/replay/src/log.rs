//! The tool's own lines, among the program's on standard error.
//!
//! Invariant: each is one write, so that the program's output cannot split it.

use std::fmt::Display;
use std::io::{self, Write};

/// Opens each line, before `NOTE: `, `WARNING: ` or `ERROR: `.
pub const PREFIX: &str = "KLEE-REPLAY: ";

fn say(level: &str, text: impl Display) {
    // Nowhere is left to report that standard error has gone.
    let _ = io::stderr().write_all(format!("{PREFIX}{level}: {text}\n").as_bytes());
}

pub(crate) fn note(text: impl Display) {
    say("NOTE", text);
}

pub(crate) fn warn(text: impl Display) {
    say("WARNING", text);
}

pub fn error(error: &anyhow::Error) {
    say("ERROR", format_args!("{error:#}"));
}
