//! Solves or reprints the queries of a KQuery file, with the engine's own solver chain.
//!
//! Invariant: the status is 1 if the file has a fault or an answer contradicts its record or,
//! in an audit, Boolector.

mod options;
mod print;
mod summary;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::Result;
use klee_cli as cli;
use klee_expr::{Terms, kquery};
use klee_queries::{Input, Statements};
use klee_solver::Audit;

use options::{Action, Builder, Options};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let parsed = cli::parse::<Options>();
    for note in parsed.notes.iter().chain(&parsed.options.solver.notes()) {
        eprintln!("kleaver: note: {note}");
    }
    match run(&parsed.options) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if cli::is_closed_pipe(error.as_ref()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kleaver: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether the file was free of faults.
fn run(options: &Options) -> Result<bool> {
    let action = options.action()?;
    let input = Input::open(&options.file)?;
    let mut output = BufWriter::new(io::stdout());
    if action == Action::PrintTokens {
        kquery::dump_tokens(input.source, &mut output)?;
        output.flush()?;
        return Ok(true);
    }

    let terms = Terms::new();
    let keeps_shape = matches!(action, Action::PrintAst | Action::PrintSmtLib)
        && options.builder == Builder::Default;
    let builder = if keeps_shape {
        terms.verbatim()
    } else {
        terms.clone()
    };
    let mut statements = Statements::new(&builder, input, options.clear_array_decls_after_query);
    let mut answers_agree = true;
    match action {
        Action::PrintAst => print::as_kquery(&mut statements, options, &mut output)?,
        Action::PrintSmtLib => print::as_smtlib(&mut statements, options, &mut output)?,
        Action::Audit => {
            let config = options.to_evaluation().solver;
            let mut audit = Audit::new(&config, terms.clone(), options.to_quotas())?;
            answers_agree = klee_queries::audit(&mut statements, &terms, &mut audit);
            summary::write_audit(&audit, &mut output)?;
        }
        _ => answers_agree = evaluate(&mut statements, &terms, options, &mut output)?,
    }
    output.flush()?;
    Ok(statements.finish()? && answers_agree)
}

/// Whether no answer contradicted its record.
fn evaluate(
    statements: &mut Statements,
    terms: &Terms,
    options: &Options,
    output: &mut impl Write,
) -> Result<bool> {
    let totals = klee_queries::evaluate(statements, terms, &options.to_evaluation(), output)?;
    summary::write_totals(&totals.statistics, output)?;
    if options.print_stages {
        summary::write_stages(&totals.statistics, output)?;
    }
    if options.check_answers {
        summary::write_comparison(totals.comparison, output)?;
    }
    Ok(totals.comparison.differing == 0)
}
