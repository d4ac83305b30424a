//! `cargo klee`: becomes the `klee` beside it, which under this name explores a package's harnesses.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use klee_support::{programs, say, text};

fn main() -> ExitCode {
    let mut words = env::args_os().skip(1).peekable();
    // Cargo passes the name of the subcommand first.
    words.next_if(|word| word == "klee");
    let engine = programs::engine();
    let error = Command::new(&engine).arg0("cargo-klee").args(words).exec();
    let (engine, reason) = (engine.display(), text::reason(&error));
    say(format_args!(
        "ERROR: cannot run {engine}: {reason}; install klee too"
    ));
    ExitCode::FAILURE
}
