//! A run from end to end: load the program, explore it, and close the books.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use klee_module::{Loaded, load};
use klee_solver::SolverStatistics;
use klee_support::ktest::KTest;
use klee_support::{Console, OutputDirectory, text};

use crate::config::Config;
use crate::engine::Engine;
use crate::error::EngineError;
use crate::halt::{Halt, with_timer};
use crate::report::{InfoFile, write_xml_metadata};
use crate::seed::{Replay, Seed, read_tests};
use crate::start::initial_state;
use crate::summary::Summary;
use crate::worker::Worker;
use crate::{builtins, crew, libraries, native, records};

/// Explores the program that `config` names and writes its tests. Progress goes to stderr.
pub fn run(mut config: Config, halt: &Halt) -> Result<Summary, EngineError> {
    let seeds = read_tests(
        &config.seeding.files,
        &config.seeding.directories,
        |directory| Err(EngineError::NoSeeds(directory)),
    )?;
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
    let engine = prepare(config, halt)?;
    for directory in empty_directories {
        let directory = directory.display();
        (engine.console).warning(format_args!("no .ktest file to replay in {directory}"));
    }
    conduct(&engine, seeds, is_replay.then_some(replays))
        .inspect_err(|error| engine.console.record_fatal(error))
}

fn conduct(
    engine: &Engine,
    seeds: Vec<KTest>,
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
    let on_timeout = || {
        engine.console.message("HaltTimer invoked");
        engine.halt.request();
    };
    let mut solvers = with_timer(engine.config.limits.time, on_timeout, || {
        records::keep(engine, || {
            let outcome = match replays {
                None => explore(engine, &mut worker, seeds),
                Some(replays) => replay(engine, &mut worker, replays),
            };
            worker.bench.post_records(engine);
            outcome
        })
    })?;
    if let Err(failure) = worker.bench.solver.flush_logs() {
        engine.console.warning(failure);
    }
    solvers += &worker.bench.solver.statistics();
    let summary = engine
        .ledger
        .summary(engine, engine.exchange.instructions());
    info.finish(engine, &summary, &solvers)?;
    Ok(summary)
}

/// Nothing is written until the program is known to load.
fn prepare(mut config: Config, halt: &Halt) -> Result<Engine, EngineError> {
    let replayed_path = config
        .replay
        .path_file
        .as_deref()
        .map(read_path_file)
        .transpose()?;
    let runtime = libraries::resolve(&config.libraries)?;
    let module = &mut config.module;
    module.libraries.extend(runtime.libraries);
    module.start_up = runtime.start_up;
    module.start_up_on_demand = !config.libraries.posix_runtime;
    module
        .engine_functions
        .extend(builtins::overriding_names().map(String::from));
    module
        .keep
        .extend(builtins::replaceable_names().map(String::from));
    (module.check_div_zero, module.check_overshift) = (
        config.semantics.check_div_zero,
        config.semantics.check_overshift,
    );
    let Loaded {
        program,
        warnings,
        notes,
        bitcode,
    } = load(module)?;
    tracing::debug!(
        functions = program.functions.len(),
        instructions = program.code.len(),
        "module lowered"
    );

    let output = OutputDirectory::create(config.output.directory.as_deref(), &config.module.input)?;
    let console = Console::new(&output, config.output.warnings_only_to_file)?;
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
    config.solver.logs.directory = output.path().to_owned();
    for announcement in config.solver.logs.announcements() {
        console.message(announcement);
    }

    let engine = Engine::new(
        config,
        program,
        replayed_path,
        console,
        output,
        halt.clone(),
    );
    Ok(engine)
}

/// Writes what is known of the program before it runs.
fn describe(engine: &Engine) -> Result<(), EngineError> {
    let (config, program) = (&engine.config, &engine.program);
    if config.debug.describe_allocator {
        let say =
            |text: &str| (engine.console).message(format_args!("Deterministic allocator: {text}"));
        say("Using unlimited quarantine");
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

fn explore(
    engine: &Engine,
    worker: &mut Worker,
    seeds: Vec<KTest>,
) -> Result<SolverStatistics, EngineError> {
    let arguments: Vec<_> = engine
        .config
        .process
        .arguments
        .iter()
        .map(|argument| argument.as_bytes().to_vec())
        .collect();
    let mut state = initial_state(engine, &arguments)?;
    if !seeds.is_empty() {
        engine
            .console
            .message(format_args!("KLEE: using {} seeds", seeds.len()));
        state.extras_mut().seeds = seeds.into_iter().map(Seed::new).collect();
    }
    crew::explore(engine, worker, state)
}

fn replay(
    engine: &Engine,
    worker: &mut Worker,
    tests: Vec<KTest>,
) -> Result<SolverStatistics, EngineError> {
    let (total, mut solvers) = (tests.len(), SolverStatistics::default());
    for (number, test) in (1..).zip(tests) {
        let bytes: usize = test.objects.iter().map(|object| object.bytes.len()).sum();
        engine.console.stderr_only(format_args!(
            "KLEE: replaying: test {number} ({bytes} bytes) ({number}/{total})"
        ));
        let mut state = initial_state(engine, &test.args)?;
        state.extras_mut().replay = Some(Replay::new(test));
        solvers += &crew::explore(engine, worker, state)?;
    }
    Ok(solvers)
}

fn read_path_file(path: &Path) -> Result<Vec<bool>, EngineError> {
    let content = text::read_to_string(path).map_err(|source| EngineError::Unreadable {
        path: path.to_owned(),
        source,
    })?;
    let lines = (1..)
        .zip(content.lines().map(str::trim))
        .filter(|(_, side)| !side.is_empty());
    lines
        .map(|(line, side)| match side {
            "0" | "1" => Ok(side == "1"),
            _ => Err(EngineError::PathFile {
                path: path.to_owned(),
                line,
            }),
        })
        .collect()
}
