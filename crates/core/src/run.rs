//! A run from end to end: load the program, explore it, and close the books.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use klee_ir::Hazard;
use klee_module::Loaded;
use klee_support::ktest::KTest;
use klee_support::records::command::RunCommand;
use klee_support::{Console, OutputDirectory, path_file};

use crate::config::{Check, Config};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::halt::{Halt, with_timer};
use crate::report::{InfoFile, write_xml_metadata};
use crate::saved::{Earlier, Identity, Opening, Saver};
use crate::seed::{Replay, Seed, read_tests};
use crate::start::initial_state;
use crate::summary::Summary;
use crate::worker::Worker;
use crate::{builtins, crew, libraries, native, records, watch};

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
    if replays.iter().any(crate::threads::has_schedule) {
        config.semantics.max_preemptions.get_or_insert(0);
    }
    let identity = identify(&config, is_replay)?;
    let (engine, earlier) = prepare(config, identity, halt)?;
    for directory in empty_directories {
        let directory = directory.display();
        (engine.console).warning(format_args!("no .ktest file to replay in {directory}"));
    }
    halt.set_work_at_stake(true);
    let outcome = open(&engine, earlier, seeds)
        .and_then(|opening| conduct(&engine, opening, is_replay.then_some(replays)))
        .inspect_err(|error| {
            engine.console.record_fatal(error);
            records::close(&engine, Some(error));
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

/// `None` for a run that writes no checkpoint.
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
    earlier: Option<Earlier>,
    seeds: Vec<KTest>,
) -> Result<Opening, EngineError> {
    if let Some(earlier) = earlier {
        return earlier.restore(engine, || read_seeds(&engine.config));
    }
    if engine.config.checkpoints.is_standing() {
        engine.saver.save_start(engine)?;
    }
    Ok(Opening::Start(seeds))
}

fn conduct(
    engine: &Engine,
    opening: Opening,
    replays: Option<Vec<KTest>>,
) -> Result<Summary, EngineError> {
    describe(engine)?;
    let mut worker = Worker::new(engine, 0)?;
    let info = InfoFile::start(engine, &worker.describe_searcher())?;
    if let Some(path) = &engine.config.process.run_in_directory {
        std::env::set_current_dir(path).map_err(|source| EngineError::Directory {
            path: path.clone(),
            source,
        })?;
    }
    engine.timer.start();
    let on_timeout = || engine.time_out();
    with_timer(engine.config.limits.time, on_timeout, || {
        records::keep(engine, || {
            let outcome = watch::during(engine, || match replays {
                None => explore(engine, &mut worker, opening),
                Some(replays) => replay(engine, &mut worker, replays),
            });
            worker.bench.post_records(engine);
            let saving = engine.saver.finish(engine);
            outcome.and(saving)
        })
    })?;
    if let Err(failure) = worker.bench.solver.flush_logs() {
        engine.console.warning(failure);
    }
    let summary = engine
        .ledger
        .summary(engine, engine.exchange.instructions());
    info.finish(engine, &summary)?;
    Ok(summary)
}

/// Nothing is written until the program is known to load.
pub(crate) fn prepare(
    mut config: Config,
    identity: Option<Identity>,
    halt: &Halt,
) -> Result<(Engine, Option<Earlier>), EngineError> {
    let resumed = (config.checkpoints.resume.as_ref().zip(identity.as_ref()))
        .map(|(directory, identity)| Earlier::open(directory, &config, identity))
        .transpose()?;
    let replayed_path = config
        .replay
        .path_file
        .as_deref()
        .map(read_path_file)
        .transpose()?;
    let module = &mut config.module;
    module.start_up_on_demand = !config.libraries.posix_runtime;
    module
        .engine_functions
        .extend(builtins::overriding_names().map(String::from));
    module.replaceable_functions =
        builtins::user_replaceable(config.semantics.own_definitions).collect();
    module.check_leaks = config.semantics.checks.has(Check::Leak);
    let hazards = [
        (Check::ArrayIndex, Hazard::ArrayIndex),
        (Check::VectorAlignment, Hazard::VectorAlignment),
        (Check::FloatCast, Hazard::FloatCast),
        (Check::ZeroCount, Hazard::ZeroCount),
    ];
    let checked = hazards
        .into_iter()
        .filter(|(check, _)| config.semantics.checks.has(*check));
    module.hazards = checked.map(|(_, hazard)| hazard).collect();
    module
        .keep
        .extend(builtins::replaceable_names().map(String::from));
    (module.check_div_zero, module.check_overshift) = (
        config.semantics.checks.has(Check::DivisionByZero),
        config.semantics.checks.has(Check::Overshift),
    );
    let (loaded, runtime) = libraries::load(module, &config.libraries)?;
    let Loaded {
        program,
        warnings,
        notes,
        bitcode,
    } = loaded;
    tracing::debug!(
        functions = program.functions.len(),
        instructions = program.code.len(),
        "module lowered"
    );

    let (earlier, mut output) = match resumed.zip(identity.as_ref()) {
        Some(((mut earlier, output), identity)) => {
            earlier.rewind(&mut config, identity, &program, &output)?;
            (Some(earlier), output)
        }
        None => (None, create_output(&config)?),
    };
    if identity.is_some() {
        output.survive_full_disk();
    }
    if config.checkpoints.is_standing() {
        output.write_tests_whole();
    }
    let console = Console::new(&output, config.output.warnings_only_to_file)?
        .escaping(config.output.explain_findings);
    if config.output.is_silent {
        console.mute();
    }
    runtime
        .notes
        .iter()
        .for_each(|note| console.stderr_only(format_args!("KLEE: NOTE: {note}")));
    console.stderr_only(format_args!(
        "KLEE: output directory is \"{}\"",
        output.path().display()
    ));
    console.message(format_args!(
        "Using {} solver backend",
        config.solver.backend
    ));
    notes.iter().for_each(|note| console.message(note));
    warnings.iter().for_each(|warning| console.warning(warning));
    if let Some(bitcode) = bitcode {
        (output.write("final.bc", &bitcode)).inspect_err(|error| console.record_fatal(error))?;
    }
    if config.search.merge && config.search.strategies.is_empty() {
        console.warning("--use-merge enabled. Using NURS_CovNew as default searcher.");
    }
    if config.debug.print_escaping_functions {
        let escaping = program
            .functions
            .iter()
            .filter(|function| function.is_address_taken)
            .map(|function| function.name.as_str());
        console.message(format_args!(
            "escaping functions: [{}]",
            escaping.collect::<Vec<_>>().join(", ")
        ));
    }
    config.solver.memory = config.limits.memory_megabytes.map(|_| Arc::default());
    config.solver.logs.directory = output.path().to_owned();
    for announcement in config.solver.logs.announcements() {
        console.message(announcement);
    }

    let is_part = earlier.as_ref().is_some_and(Earlier::is_part);
    let saver = Saver::new(&config.checkpoints, identity, is_part);
    let engine = Engine::new(
        config,
        program,
        replayed_path,
        console,
        output,
        halt.clone(),
        saver,
    );
    Ok((engine, earlier))
}

fn create_output(config: &Config) -> Result<OutputDirectory, EngineError> {
    let (input, made_for) = (&config.module.input, &config.module.made_for);
    let beside = made_for.as_ref().unwrap_or(input);
    let output = OutputDirectory::create(config.output.directory.as_deref(), beside)?;
    if made_for.is_some() {
        let path = input.clone();
        let module =
            std::fs::read(input).map_err(|source| EngineError::Unreadable { path, source })?;
        output.write("program.bc", &module)?;
    }
    if config.output.reproducer.is_some() {
        let directory = std::env::current_dir().unwrap_or_default();
        RunCommand::new(directory.into(), config.checkpoints.command.clone())
            .write(output.path())?;
    }
    Ok(output)
}

/// Writes what is known of the program before it runs.
fn describe(engine: &Engine) -> Result<(), EngineError> {
    let (config, program) = (&engine.config, &engine.program);
    if config.debug.describe_allocator {
        let say =
            |text: &str| (engine.console).message(format_args!("Deterministic allocator: {text}"));
        let space = &program.address_space;
        for (name, region) in [
            ("globals", &space.globals),
            ("constants", &space.constants),
            ("heap", &space.heap),
            ("stack", &space.stack),
        ] {
            let (start, size) = (region.start, (region.end - region.start) >> 30);
            say(&format!(
                "{name} (start-address={start:#x} size={size} GiB)"
            ));
        }
    }
    native::warn_of_undefined_symbols(engine);
    let statistics = &config.statistics;
    if config.output.source || statistics.stats.is_some() || statistics.istats.is_some() {
        (engine.output).write("assembly.ll", program.assembly.as_bytes())?;
    }
    Ok(write_xml_metadata(engine)?)
}

fn explore(engine: &Engine, worker: &mut Worker, opening: Opening) -> Result<(), EngineError> {
    let arguments: Vec<_> = engine
        .config
        .process
        .arguments
        .iter()
        .map(|argument| argument.as_bytes().to_vec())
        .collect();
    let mut state = initial_state(engine, &arguments)?;
    engine.shelf.set_root(&state);
    let Opening::Start(seeds) = opening else {
        return crew::explore(engine, worker, None);
    };
    if !seeds.is_empty() {
        engine
            .console
            .message(format_args!("KLEE: using {} seeds", seeds.len()));
        state.extras_mut().seeds = (0..).zip(seeds).map(Seed::new).collect();
    }
    crew::explore(engine, worker, Some(state))
}

fn replay(engine: &Engine, worker: &mut Worker, tests: Vec<KTest>) -> Result<(), EngineError> {
    let total = tests.len();
    for (number, test) in (1..).zip(tests) {
        let bytes: usize = test.objects.iter().map(|object| object.bytes.len()).sum();
        engine.console.stderr_only(format_args!(
            "KLEE: replaying: test {number} ({bytes} bytes) ({number}/{total})"
        ));
        let mut state = initial_state(engine, &test.args)?;
        state.extras_mut().replay = Some(Replay::new(test));
        engine.shelf.set_root(&state);
        crew::explore(engine, worker, Some(state))?;
    }
    Ok(())
}

fn read_path_file(path: &Path) -> Result<Vec<bool>, EngineError> {
    let path = path.to_owned();
    match std::fs::read(&path).map(|content| path_file::parse(&content)) {
        Ok(sides) => sides.map_err(|source| EngineError::PathFile { path, source }),
        Err(source) => Err(EngineError::Unreadable { path, source }),
    }
}

#[cfg(test)]
mod tests;
