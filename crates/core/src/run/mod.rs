//! A run from end to end: load the program, explore it, and close the books.

mod attempts;
mod checkpoints;
mod concrete;
mod concrete_system;
mod engine;
mod merging;
mod prepare;
mod rebuild;
mod seeds;
mod shared_finds;
mod shares;
mod start;
mod watch;
mod work_queue;
mod worker;
mod workers;

#[cfg(test)]
mod tests;

use std::path::Path;

use klee_support::ktest::KTest;

use self::checkpoints::{Identity, ResumedRun, StartingPoint};
pub use self::concrete::{ConcreteRun, ConcreteRunner};
use self::engine::Engine;
pub use self::prepare::provided_symbols;
use self::prepare::{describe, prepare};
use self::seeds::read_tests;
use self::start::initial_state;
use self::worker::Worker;
use crate::config::Config;
use crate::error::EngineError;
use crate::halt::{Halt, with_timer};
use crate::oracle::{Replay, Seed};
use crate::records::{self, InfoFile};
use crate::summary::Summary;

/// Explores the program that `config` names and writes its tests. Progress goes to stderr.
pub fn run(mut config: Config, halt: &Halt) -> Result<Summary, EngineError> {
    // Seeds serve only the start of an exploration, and may be gone by the time it is resumed.
    let seeds = match config.checkpoints.resume {
        None => read_seeds(&config)?,
        Some(_) => Vec::new(),
    };
    // A run may well have written no test, so there being none to replay is no error.
    let mut empty_directories = Vec::new();
    let replays = read_tests(
        &config.replay.ktest_files,
        &config.replay.ktest_directories,
        |directory| {
            empty_directories.push(directory);
            Ok(())
        },
    )?;
    let is_replay = !replays.is_empty() || !empty_directories.is_empty();
    if !seeds.is_empty() && is_replay {
        return Err(EngineError::SeedsWithReplay);
    }
    if replays.iter().any(crate::schedule::has_schedule) {
        config.semantics.max_preemptions.get_or_insert(0);
    }
    let identity = identify(&config, is_replay)?;
    let (engine, earlier) = prepare(config, identity, halt)?;
    for directory in empty_directories {
        let directory = directory.display();
        (engine.records.console).warning(format_args!("no .ktest file to replay in {directory}"));
    }
    halt.set_work_at_stake(true);
    let outcome = open(&engine, earlier, seeds)
        .and_then(|opening| conduct(&engine, opening, is_replay.then_some(replays)))
        .inspect_err(|error| {
            engine.records.console.record_fatal(error);
            records::close(&engine.records, Some(error));
        });
    drop(engine);
    halt.set_work_at_stake(false);
    outcome
}

fn read_seeds(config: &Config) -> Result<Vec<KTest>, EngineError> {
    let seeding = &config.seeding;
    read_tests(&seeding.files, &seeding.directories, |directory| {
        Err(EngineError::NoSeeds(directory))
    })
}

/// Gives what identifies the run in a checkpoint, or `None` if it writes none.
fn identify(config: &Config, is_replay: bool) -> Result<Option<Identity>, EngineError> {
    let is_standing = config.checkpoints.is_standing();
    if is_standing && is_replay {
        return Err(EngineError::NoCheckpoints("replays tests"));
    }
    if is_replay || !(is_standing || config.checkpoints.at_halt) {
        return Ok(None);
    }
    let path = config.module.input.clone();
    match (Identity::of(config), is_standing) {
        (None, true) => Err(match std::fs::File::open(&path) {
            Err(source) if path != Path::new("-") => EngineError::Unreadable { path, source },
            _ => EngineError::NoCheckpoints("does not read its module from a file"),
        }),
        (identity, _) => Ok(identity),
    }
}

fn open(
    engine: &Engine,
    earlier: Option<ResumedRun>,
    seeds: Vec<KTest>,
) -> Result<StartingPoint, EngineError> {
    if let Some(earlier) = earlier {
        return earlier.restore(engine.parts(), || read_seeds(&engine.image.config));
    }
    if engine.image.config.checkpoints.is_standing() {
        engine.saver.save_start(engine.parts())?;
    }
    Ok(StartingPoint::Start(seeds))
}

fn conduct(
    engine: &Engine,
    opening: StartingPoint,
    replays: Option<Vec<KTest>>,
) -> Result<Summary, EngineError> {
    describe(engine)?;
    let mut worker = Worker::new(engine, 0)?;
    let info = InfoFile::start(&engine.records, &worker.describe_searcher())?;
    if let Some(path) = &engine.image.config.process.run_in_directory {
        std::env::set_current_dir(path).map_err(|source| EngineError::Directory {
            path: path.clone(),
            source,
        })?;
    }
    engine.timer.start();
    let on_timeout = || engine.time_out();
    with_timer(engine.image.config.limits.time, on_timeout, || {
        records::keep(&engine.records, || {
            let outcome = watch::during(engine, || match replays {
                None => engine.with_detour(|| explore(engine, &mut worker, opening)),
                Some(replays) => replay(engine, &mut worker, replays),
            });
            worker.post_as_idle();
            let saving = engine.saver.finish(engine.parts());
            outcome.and(saving)
        })
    })?;
    if let Err(failure) = worker.oracle.flush_logs() {
        engine.records.console.warning(failure);
    }
    let summary = records::summary(&engine.records);
    info.finish(&engine.records, &summary)?;
    Ok(summary)
}

fn explore(
    engine: &Engine,
    worker: &mut Worker,
    opening: StartingPoint,
) -> Result<(), EngineError> {
    let mut state = initial_state(engine, &engine.image.config.process.argument_bytes())?;
    engine.disk_queue.set_root(&state);
    let StartingPoint::Start(seeds) = opening else {
        return workers::explore(engine, worker, None);
    };
    if !seeds.is_empty() {
        engine
            .records
            .console
            .message(format_args!("KLEE: using {} seeds", seeds.len()));
        let seeds = (0..).zip(seeds).map(Seed::new).collect();
        state.condition.inputs_mut().set_seeds(seeds);
    }
    workers::explore(engine, worker, Some(state))
}

fn replay(engine: &Engine, worker: &mut Worker, tests: Vec<KTest>) -> Result<(), EngineError> {
    let total = tests.len();
    for (number, test) in (1..).zip(tests) {
        let bytes: usize = test.objects.iter().map(|object| object.bytes.len()).sum();
        engine.records.console.stderr_only(format_args!(
            "KLEE: replaying: test {number} ({bytes} bytes) ({number}/{total})"
        ));
        let mut state = initial_state(engine, &test.args)?;
        state.condition.inputs_mut().replay = Some(Replay::new(test));
        engine.disk_queue.set_root(&state);
        workers::explore(engine, worker, Some(state))?;
    }
    Ok(())
}
