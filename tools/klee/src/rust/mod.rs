//! `klee FILE.rs`, `cargo klee`, and the jobs that `klee` does within their builds.

mod options;
mod words;

use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use klee_cli as cli;
use klee_core::{Config, Halt};
use klee_driver::{BACKTRACE_VARIABLES, Language, RustFile, RustRebuild, RustRequest, RustSource};

use self::options::{CargoOptions, FileOptions, HarnessOptions};
use self::words::{Words, is_rust_file};
use crate::halting;
use crate::options::Options;

type Outcome<T = ExitCode> = Result<T, Box<dyn Error>>;

/// As under `cargo test`, a failure fails the command, and no harness keeps it waiting for ever.
const DEFAULT_FAIL_ON: &str = "--fail-on=error,incomplete";
const DEFAULT_TIME: &str = "--max-time=60s";

/// Gives `None` for a command line that has nothing to do with Rust.
pub fn run(words: &[OsString]) -> Option<Outcome> {
    match klee_driver::act_for_build(words) {
        Some(done) => Some(done.map(|()| ExitCode::SUCCESS).map_err(Box::from)),
        None => run_command(words, None),
    }
}

/// Makes the native build of an earlier run again. The current directory must be that run's.
pub fn rebuild(earlier: RustRebuild) -> Outcome<()> {
    let outcome = run_command(&earlier.words.clone(), Some(earlier));
    outcome
        .ok_or("the run's command is not one for Rust")?
        .map(drop)
}

fn run_command(words: &[OsString], rebuild: Option<RustRebuild>) -> Option<Outcome> {
    let (tool, rest) = words.split_first()?;
    let part = |own| Words {
        rebuild,
        ..Words::part(&own, &cli::command::<Options>(), rest)
    };
    if Path::new(tool).ends_with("cargo-klee") {
        cli::write_manual_if_asked(<CargoOptions as clap::CommandFactory>::command);
        return Some(run_package(part(cli::command::<CargoOptions>())));
    }
    rest.iter().find(|word| is_rust_file(word))?;
    let words = part(cli::command::<FileOptions>());
    if words.start_with_rust_file() {
        return Some(run_file(words));
    }
    let against = parse::<Options>("klee", &words.for_all).functions.against;
    let port = against.filter(|it| is_rust_file(it) && !words.positional.is_empty())?;
    Some(run_port(port.into(), words))
}

/// Compares a function of the C files on the command line with the one of `port`.
fn run_port(port: PathBuf, words: Words) -> Outcome {
    let own: FileOptions = parse("klee", &words.own);
    if let Some(other) = own
        .files
        .iter()
        .find(|it| Language::of(it) != Some(Language::C))
    {
        return Err(format!(
            "a Rust port is compared with C files, which {} is not",
            other.display()
        )
        .into());
    }
    let file = RustFile::new(port, own.edition, own.rustc_flag, Vec::new(), Vec::new())?;
    explore(RustSource::File(file), own.harnesses, words, own.files)
}

fn parse<Parsed: clap::Parser>(tool: &str, words: &[OsString]) -> Parsed {
    let words = [tool.into()].into_iter().chain(words.iter().cloned());
    let parsed = cli::try_parse_from(words).unwrap_or_else(|early| early.exit());
    parsed.options
}

fn run_package(mut words: Words) -> Outcome {
    let mut own: CargoOptions = parse("cargo-klee", &words.own);
    own.harnesses.harness.append(&mut own.filters);
    words.for_each.insert(0, DEFAULT_TIME.into());
    if !parse::<Options>("klee", &words.for_all)
        .sources
        .fail_on()
        .is_set()
    {
        words.for_all.push(DEFAULT_FAIL_ON.into());
    }
    explore(
        RustSource::Packages(own.packages()),
        own.harnesses,
        words,
        Vec::new(),
    )
}

fn run_file(mut words: Words) -> Outcome {
    let mut own: FileOptions = parse("klee", &words.own);
    let (path, mut c_files) = (own.files.remove(0), Vec::new());
    for file in own.files {
        match Language::of(&file) {
            Some(Language::C | Language::Cxx) => c_files.push(file),
            _ if is_rust_file(file.as_os_str()) => {
                return Err("name one .rs file, which brings its modules with `mod`".into());
            }
            _ => words.for_fuzzing.extend(["--corpus".into(), file.into()]),
        }
    }
    let flags = parse::<Options>("klee", &words.for_all)
        .to_request(&[])?
        .sources
        .flags;
    let file = RustFile::new(path, own.edition, own.rustc_flag, c_files, flags)?;
    explore(RustSource::File(file), own.harnesses, words, Vec::new())
}

fn configure(words: &[OsString]) -> Result<Config, String> {
    let is_kept = |(name, _): &(OsString, _)| BACKTRACE_VARIABLES.iter().all(|it| name != it);
    let environment = Vec::from_iter(std::env::vars_os().filter(is_kept));
    let words = [&["klee".into()], words].concat();
    let parsed = crate::options::parse_again(&words)?;
    (parsed.to_config(&words, &environment)).map_err(|error| error.to_string())
}

/// `originals` are the C files that `source` is a port of.
fn explore(
    source: RustSource,
    own: HarnessOptions,
    words: Words,
    originals: Vec<PathBuf>,
) -> Outcome {
    // A mistake in an option is named once, and before the build.
    let engine: Options = parse(
        "klee",
        &[&words.for_all[..], &words.for_each, &words.for_fuzzing].concat(),
    );
    let (config, mut native) = (engine.to_config(&[], &[])?, engine.to_request(&[])?);
    let against = native.functions.against.iter().map(PathBuf::from);
    native.sources.files = originals;
    (native.sources.files).extend(against.filter(|it| Language::of(it) == Some(Language::C)));
    if words.rebuild.is_some() {
        (native.functions.harness_file, native.confirm) = (None, false);
    }
    let typed = std::env::args_os().map(|it| it.to_string_lossy().into_owned());
    let request = RustRequest {
        source,
        action: own.action(),
        filters: own.harness,
        is_exact: own.exact,
        shows_output: own.no_capture,
        has_real_hashes: own.real_hashes,
        engine_options: words.for_each,
        fuzzing_options: words.for_fuzzing,
        arguments: words.arguments,
        output_directory: config.output.directory,
        fail_on: engine.sources.fail_on(),
        native,
        time_limit: config.limits.time,
        command_line: Vec::from_iter(typed).join(" "),
        configure,
        rebuild: words.rebuild,
    };
    let halt = Halt::default();
    let interrupted = halting::on_interrupt(&halt)?;
    Ok(ExitCode::from(request.run(&halt, &interrupted)? as u8))
}
