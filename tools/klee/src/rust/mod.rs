//! `klee FILE.rs`, `cargo klee`, and the jobs that `klee` does within their builds.

mod options;
mod words;

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use klee_cli as cli;
use klee_core::Halt;
use klee_driver::{Language, RustFile, RustRequest, RustSource};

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
    if let Some(done) = klee_driver::act_for_build(words) {
        return Some(done.map(|()| ExitCode::SUCCESS).map_err(Box::from));
    }
    let (tool, rest) = words.split_first()?;
    let part = |own| Words::part(&own, &cli::command::<Options>(), rest);
    if Path::new(tool).ends_with("cargo-klee") {
        cli::write_manual_if_asked(<CargoOptions as clap::CommandFactory>::command);
        return Some(run_package(part(cli::command::<CargoOptions>())));
    }
    rest.iter().find(|word| is_rust_file(word))?;
    let words = part(cli::command::<FileOptions>());
    words.start_with_rust_file().then(|| run_file(words))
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
    explore(RustSource::Packages(own.packages()), own.harnesses, words)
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
    explore(RustSource::File(file), own.harnesses, words)
}

fn explore(source: RustSource, own: HarnessOptions, words: Words) -> Outcome {
    // A mistake in an option is named once, and before the build.
    let engine: Options = parse(
        "klee",
        &[&words.for_all[..], &words.for_each, &words.for_fuzzing].concat(),
    );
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
        output_directory: engine.to_config(&[], &[])?.output.directory,
        fail_on: engine.sources.fail_on(),
        native: engine.to_request(&[])?,
    };
    let interrupted = halting::on_interrupt(&Halt::default())?;
    Ok(ExitCode::from(request.run(&interrupted)? as u8))
}
