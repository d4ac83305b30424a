//! `klee`: turns a command line into a [`Config`](klee_core::Config) and runs the engine on it.
//!
//! Invariant: everything that belongs to the process (signals, the environment, the allocator,
//! the panic hook, the exit status) is handled here, so that the engine stays a library.

mod allocator;
mod halting;
mod options;
mod reproducing;
mod rust;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;

use klee_cli::Parsed;
use klee_core::{EngineError, Halt};
use klee_driver::{Program, Verdict};
use klee_support::say;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use options::Options;

fn main() {
    allocator::fit_to_limits();
    hide_reported_panics();
    let for_rust = rust::run(&Vec::from_iter(std::env::args_os()));
    let status = match for_rust.unwrap_or_else(|| run(options::parse())) {
        Ok(status) => status,
        Err(error) => {
            if let Some(EngineError::Load(error)) = error.downcast_ref() {
                for warning in error.warnings() {
                    say(format_args!("WARNING: {warning}"));
                }
            }
            say(format_args!("ERROR: {}", error.to_string().trim_end()));
            ExitCode::FAILURE
        }
    };
    _ = io::stdout().flush();
    // The exit handlers of LLVM and the allocator only give back memory, and take a twentieth of a
    // short run.
    let number = (0..=u8::MAX).find(|number| status == ExitCode::from(*number));
    signal_hook::low_level::exit(number.unwrap_or(1).into())
}

fn run(parsed: Parsed<Options>) -> Result<ExitCode, Box<dyn Error>> {
    halting::survive_file_size_limit()?;
    let environment: Vec<_> = std::env::vars_os().collect();
    if let Some(test) = parsed.options.findings.test_to_run() {
        return reproducing::run(test, &parsed.options, &environment);
    }
    (parsed.options).check_placement(&parsed.words, &environment)?;
    let mut parsed = options::with_saved_command(parsed)?;
    parsed.options.read_task()?;
    parsed.notes.extend(parsed.options.fuzzing.notes());
    let options = &parsed.options;
    let mut config = options.to_config(&parsed.words, &environment)?;
    for note in parsed.notes.iter().chain(&options.solver.notes()) {
        say(format_args!("NOTE: {note}"));
    }
    if let Some(targets) = &options.debug.log {
        start_log(targets.clone());
    }
    let request = options.to_request(&environment)?;
    let _bitcode_of_companions = klee_driver::compile_companions(&request, &mut config)?;
    let mut program = Program::prepare(request, &mut config)?;
    if program.as_ref().is_some_and(Program::is_fuzzed) {
        options.check_harness_arguments(&parsed.words)?;
    }
    let (fail_on, exits_on_error) = (options.sources.fail_on(), config.limits.exit_on_error);
    if exits_on_error && (fail_on.is_set() || program.as_ref().is_some_and(Program::needs_results))
    {
        // An orderly halt leaves the summary that these need.
        (config.limits.exit_on_error, config.limits.halt_at_bug) = (false, true);
    }
    let halt = Halt::default();
    let interrupted = halting::on_interrupt(&halt)?;
    if let Some(limit) = config.limits.time.filter(|_| options.limits.watchdog) {
        halting::start_watchdog(limit, &halt);
    }
    let (known, is_listed) = (
        config.output.known_findings.clone(),
        config.output.explain_findings,
    );
    let of_all = program
        .as_mut()
        .map(|it| it.check_all_functions(&config, &halt));
    let of_all = of_all.transpose()?.flatten();
    let is_one_run = of_all.is_none();
    let mut summary = of_all.map_or_else(|| klee_core::run(config, &halt), Ok)?;
    if let Some(program) = program.as_mut().filter(|_| is_one_run) {
        if interrupted.load(Relaxed) {
            program.skip_native_runs();
        }
        program.finish(&mut summary)?;
    }
    if let Some(file) = &options.findings.known_findings {
        klee_driver::list_unmatched(&summary, &known, file);
    }
    if is_listed && is_one_run {
        klee_driver::list_findings(&summary);
    }
    let has_new_finding = summary.findings.iter().any(|it| it.accepted.is_none());
    if exits_on_error && !fail_on.fails_on_bugs() && has_new_finding {
        return Ok(ExitCode::FAILURE);
    }
    if options.sources.fails_on_changed_lines()
        && program.is_some_and(|it| it.has_bug_in_patch(&summary))
    {
        return Ok(ExitCode::from(Verdict::Bug as u8));
    }
    match fail_on.judge(&summary) {
        Verdict::NothingChecked => Err(
            "no path ran to its end, so --fail-on has checked nothing; see the errors above".into(),
        ),
        verdict => Ok(ExitCode::from(verdict as u8)),
    }
}

/// Keeps a panic off standard error if it ends as an ordinary error, such as for a damaged module.
fn hide_reported_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !klee_module::is_reported_as_error(panic) {
            print(panic);
        }
    }));
}

fn start_log(targets: Targets) {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(LevelFilter::TRACE)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .with_writer(io::stderr);
    subscriber.finish().with(targets).init();
}
