//! Loads the program and opens the output directory, before any path runs.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use klee_checkpoint::Store;
use klee_ir::Hazard;
use klee_module::combine::Symbols;
use klee_module::{Architecture, InputFile, Library, Loaded};
use klee_native::Host;
use klee_support::records::command::RunCommand;
use klee_support::{Console, OutputDirectory, path_file};

use super::checkpoints::{DiskQueue, Identity, ResumedRun, Saver};
use super::engine::Engine;
use super::work_queue::WorkQueue;
use crate::config::{Check, Config, ShownOutput};
use crate::coverage::Coverage;
use crate::error::EngineError;
use crate::halt::{Halt, Timer};
use crate::host::LinuxHost;
use crate::image::Image;
use crate::libraries;
use crate::machine::{self, FastCode};
use crate::oracle::RunKnowledge;
use crate::records::{self, Records};

/// Nothing is written until the program is known to load.
pub(crate) fn prepare(
    mut config: Config,
    identity: Option<Identity>,
    halt: &Halt,
) -> Result<(Engine, Option<ResumedRun>), EngineError> {
    let resumed = (config.checkpoints.resume.clone().zip(identity.as_ref()))
        .map(|(directory, identity)| ResumedRun::open(&directory, &mut config, identity))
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
        .extend(machine::overriding_names().map(String::from));
    module.replaceable_functions =
        machine::user_replaceable(config.semantics.own_definitions).collect();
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
        .extend(machine::replaceable_names().map(String::from));
    (module.check_div_zero, module.check_overshift) = (
        config.semantics.checks.has(Check::DivisionByZero),
        config.semantics.checks.has(Check::Overshift),
    );
    let (loaded, runtime) = libraries::load(module, &config.libraries, config.cache.as_deref())?;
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

    let is_part = earlier.as_ref().is_some_and(ResumedRun::is_part);
    let saver = Saver::new(&config.checkpoints, identity, is_part);
    let bindings = machine::bind(&program);
    let image = Image::new(config, program, bindings, replayed_path);
    Ok((assemble(image, console, output, saver, halt), earlier))
}

fn assemble(
    image: Image,
    console: Console,
    output: OutputDirectory,
    saver: Saver,
    halt: &Halt,
) -> Engine {
    let (image, console) = (Arc::new(image), Arc::new(console));
    let (coverage, knowledge) = (
        Arc::new(Coverage::new(&image.program)),
        RunKnowledge::default(),
    );
    let disk_queue = DiskQueue::new(Store::of_run(output.path()));
    let time_limit = image.config.external.time_limit;
    Engine {
        fast_code: FastCode::new(&image),
        host: LinuxHost::new(
            launcher_for(&image),
            time_limit,
            console.clone(),
            halt.clone(),
        ),
        records: Records::new(
            image.clone(),
            coverage.clone(),
            halt.clone(),
            knowledge.paths.clone(),
            disk_queue.paths.clone(),
            console,
            output,
        ),
        work_queue: WorkQueue::default(),
        finds: Default::default(),
        seen_states: Arc::default(),
        is_proved: false.into(),
        halt: halt.clone(),
        timer: Timer::default(),
        pause: Default::default(),
        image,
        coverage,
        knowledge,
        disk_queue,
        saver,
    }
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
pub(super) fn describe(engine: &Engine) -> Result<(), EngineError> {
    let (config, program) = (&engine.image.config, &engine.image.program);
    if config.debug.describe_allocator {
        let say = |text: &str| {
            (engine.records.console).message(format_args!("Deterministic allocator: {text}"))
        };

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
    for warning in machine::undefined_symbols(&engine.image) {
        engine.records.console.warning(warning);
    }
    let statistics = &config.statistics;
    if config.output.source || statistics.stats.is_some() || statistics.istats.is_some() {
        (engine.records.output).write("assembly.ll", program.assembly.as_bytes())?;
    }
    Ok(records::write_metadata(&engine.records)?)
}

fn read_path_file(path: &Path) -> Result<Vec<bool>, EngineError> {
    let path = path.to_owned();
    match std::fs::read(&path).map(|content| path_file::parse(&content)) {
        Ok(sides) => sides.map_err(|source| EngineError::PathFile { path, source }),
        Err(source) => Err(EngineError::Unreadable { path, source }),
    }
}

/// Sets up what starts the processes for native calls.
fn launcher_for(
    Image {
        config,
        program,
        environment,
        ..
    }: &Image,
) -> Host {
    let process = &config.process;
    let name = process.arguments.first().cloned().unwrap_or_default();
    Host::new(
        name,
        environment.entries(),
        crate::image::needs_host_cxx_library(config, program),
    )
    .confined(config.external.is_confined)
    .capturing(config.output.shown_output != ShownOutput::Raw)
}

/// The symbols that the engine and the libraries of a run would define for a program.
pub fn provided_symbols(
    config: &Config,
    architecture: Architecture,
) -> Result<BTreeSet<String>, EngineError> {
    let mut names = BTreeSet::from_iter(machine::builtin_names().map(String::from));
    let runtime = libraries::resolve(&config.libraries, architecture)?.libraries;
    for Library { path, .. } in runtime.iter().chain(&config.module.libraries) {
        match InputFile::open(path)?.index()? {
            Some(index) => names.extend(
                index
                    .iter()
                    .map(|(name, _)| String::from_utf8_lossy(name).into_owned()),
            ),
            None => {
                let Symbols { strong, weak, .. } = Symbols::of(path)?;
                names.extend(strong.into_iter().chain(weak));
            }
        }
    }
    Ok(names)
}
