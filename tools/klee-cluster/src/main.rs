//! `klee-cluster`: splits a run into work units, runs and merges them, by hand or on Slurm.
//!
//! Invariant: while jobs or a unit run, Ctrl-C and SIGTERM ask for an orderly end, and only a second
//! Ctrl-C ends the process at once. Splitting and merging are safe to kill.

mod options;

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::{CommandFactory, Parser};
use klee_cli as cli;
use klee_cluster::{Attempt, Control, Engine, Run};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use options::{Action, Options, Place};

type Outcome = Result<u8, Box<dyn Error>>;

fn main() -> ExitCode {
    cli::write_manual_if_asked(Options::command);
    let options = match Options::try_parse() {
        Ok(options) => options,
        // Bad usage does not get clap's status 2, which is the verdict that there is a bug.
        Err(error) => {
            _ = error.print();
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    ExitCode::from(act(options).unwrap_or_else(|error| {
        say(&format!("ERROR: {error}"));
        1
    }))
}

fn act(options: Options) -> Outcome {
    let engine = Engine::find(options.klee.as_deref())?;
    let control = Control {
        say: &say,
        stop: Arc::default(),
    };
    match options.action {
        Action::Slurm(options) => {
            stop_on_signals(&control.stop)?;
            let config = options.into_config(std::env::current_exe()?);
            return Ok(klee_cluster::explore(&config, &engine, &control)?);
        }
        Action::Split { place, units } => {
            let (run, directory) = (Run::open(&place.run)?, place.units());
            let (plan, is_new) = klee_cluster::split(&run, &directory, units, &[])?;
            let (paths, units, directory) = (plan.paths, plan.units, directory.display());
            let when = if is_new { "" } else { " already" };
            say(&format!(
                "{paths} paths are{when} in {units} units in \"{directory}\""
            ));
        }
        Action::Run(options) => {
            stop_on_signals(&control.stop)?;
            match klee_cluster::run_unit(&engine, &options.unit, &options.budget(), &control)? {
                Attempt::Published { unfinished } => say(&format!(
                    "the unit has its result, with {unfinished} unfinished paths"
                )),
                Attempt::Superfluous => say("the unit has the result of another attempt"),
            }
        }
        Action::Merge(place) => return merge(&place, &engine, &control),
    }
    Ok(0)
}

fn merge(place: &Place, engine: &Engine, control: &Control) -> Outcome {
    let run = Run::open(&place.run)?;
    match klee_cluster::merge(&run, &place.units())? {
        None => say("these units have been merged before"),
        Some(merged) => {
            merged.report(control);
            for unmerged in &merged.unmerged {
                let (unit, paths) = (unmerged.unit, unmerged.paths());
                let damage = unmerged.damage.as_ref();
                let problem = damage.map_or("it has no result".into(), ToString::to_string);
                say(&format!(
                    "WARNING: the {paths} paths of unit {unit} stay in the frontier: {problem}"
                ));
            }
        }
    }
    Ok(engine.conclude(&run, control)?)
}

fn stop_on_signals(stop: &Arc<AtomicBool>) -> io::Result<()> {
    let interrupted = Arc::<AtomicBool>::default();
    flag::register_conditional_shutdown(SIGINT, 1, Arc::clone(&interrupted))?;
    flag::register(SIGINT, interrupted)?;
    flag::register(SIGINT, Arc::clone(stop))?;
    flag::register(SIGTERM, Arc::clone(stop)).map(drop)
}

/// Unlike `eprintln!`, it does not panic on a closed pipe.
fn say(text: &str) {
    _ = io::stderr().write_all(format!("klee-cluster: {text}\n").as_bytes());
}
