//! Solves or reprints the queries of a KQuery file, with the engine's own solver chain.
//!
//! Invariant: the file is read as a stream, so memory does not grow with its length.

mod answer;
mod evaluate;
mod input;
mod options;
mod print;
mod recorded;
mod summary;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use klee_expr::{Terms, kquery};

use input::Statements;
use options::{Action, Builder, Options};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let parsed = klee_support::cli::parse::<Options>();
    for note in parsed.notes.iter().chain(&parsed.options.solver.notes()) {
        eprintln!("kleaver: note: {note}");
    }
    match run(&parsed.options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kleaver: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    (error.downcast_ref::<io::Error>())
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// Whether the file was free of faults.
fn run(options: &Options) -> Result<bool> {
    let action = options.action()?;
    let source = input::open(&options.file)?;
    let mut output = BufWriter::new(io::stdout());
    if action == Action::PrintTokens {
        kquery::dump_tokens(source, &mut output)?;
        output.flush()?;
        return Ok(true);
    }

    let terms = Terms::new();
    let keeps_shape = action != Action::Evaluate && options.builder == Builder::Default;
    let builder = if keeps_shape {
        terms.verbatim()
    } else {
        terms.clone()
    };
    let mut statements = Statements::new(&builder, source, options);
    let mut answers_agree = true;
    match action {
        Action::PrintAst => print::as_kquery(&mut statements, options, &mut output)?,
        Action::PrintSmtLib => print::as_smtlib(&mut statements, options, &mut output)?,
        _ => answers_agree = evaluate::all(&mut statements, &terms, options, &mut output)?,
    }
    output.flush()?;
    Ok(statements.finish()? && answers_agree)
}
