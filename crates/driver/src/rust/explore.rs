//! Runs the engine on each harness, in a process and a directory of its own.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use klee_core::Config;
use klee_support::OutputDirectory;
use klee_support::run_files::BUILT_MODULE;
use klee_support::{posix, programs};

use super::outcome::{self, Outcome};
use super::product::{Harness, Kind};
use super::{RustRebuild, RustRequest, RustSource, native};
use crate::error::{DriverError, OrCannot, Result};
use crate::function::fitting::LONGEST_COMPARISON;
use crate::{Verdict, parallel};

/// The longest name of a harness's directory, which leaves room for a number and a suffix.
const LONGEST_NAME: usize = 200;
/// With these, an error value of many crates would capture a backtrace.
pub const BACKTRACE_VARIABLES: [&str; 2] = ["RUST_BACKTRACE", "RUST_LIB_BACKTRACE"];

pub(super) fn run_all(
    request: &RustRequest,
    harnesses: &[Harness],
    interrupted: &AtomicBool,
    build_natively: native::Build,
) -> Result<Verdict> {
    let started = Instant::now();
    let is_file = matches!(request.source, RustSource::File(_));
    // Such a file is one program, which runs as a C file does. So does a function.
    let is_one_program = matches!(harnesses, [only] if only.kind == Kind::Function || is_file && only.kind != Kind::Proof);
    let home = create_home(request)?;
    if is_one_program {
        fs::remove_dir(&home).or_cannot("create", &home)?;
    } else {
        outcome::announce(harnesses.len());
    }
    let shows_output = request.shows_output || is_one_program;
    let run = |number: usize, harness| {
        let directory = match is_one_program {
            true => home.clone(),
            false => home.join(directory_name(harnesses, number)),
        };
        let outcome = match interrupted.load(Relaxed) {
            true => Outcome::not_started(harness, directory),
            false => explore(request, harness, directory, shows_output)?,
        };
        if !is_one_program {
            outcome.print_line();
        }
        Ok(outcome)
    };
    let outcomes: Result<Vec<_>> = match shows_output {
        true => (0..).zip(harnesses).map(|(at, it)| run(at, it)).collect(),
        false => (parallel::map(harnesses, |at, _| run(at, &harnesses[at])).into_iter()).collect(),
    };
    let mut outcomes = outcomes?;
    if !shows_output {
        outcomes.iter().for_each(Outcome::print_details);
    }
    native::write_tests(request, &outcomes)?;
    if request.native.confirm && !interrupted.load(Relaxed) {
        native::confirm(request, &mut outcomes, build_natively)?;
    }
    if !is_one_program {
        outcome::print_totals(&outcomes, started.elapsed(), &home);
    }
    Ok(outcome::worst_verdict(&outcomes, request.fail_on))
}

/// Makes the directory that has the runs of all harnesses.
pub(super) fn create_home(request: &RustRequest) -> Result<PathBuf> {
    let parent = match &request.source {
        RustSource::Packages(packages) if request.output_directory.is_none() => packages.home()?,
        _ => path::absolute(".").or_cannot("find", "the current directory")?,
    };
    fs::create_dir_all(&parent).or_cannot("create", &parent)?;
    let created = OutputDirectory::create(request.output_directory.as_deref(), &parent.join("run"));
    let created = created.map_err(|error| DriverError::Usage(error.to_string()))?;
    Ok(created.path().to_owned())
}

fn directory_name(harnesses: &[Harness], number: usize) -> String {
    let name = harnesses[number].name.replace("::", ".").replace('/', "_");
    match name.len() > LONGEST_NAME {
        true => format!(
            "{}-{number}",
            &name[..name.floor_char_boundary(LONGEST_NAME)]
        ),
        false => name,
    }
}

fn explore<'h>(
    request: &RustRequest,
    harness: &'h Harness,
    directory: PathBuf,
    shows_output: bool,
) -> Result<Outcome<'h>> {
    let mut klee = command(request, harness, &directory);
    let log = directory.with_added_extension("log");
    if !shows_output {
        let file = File::create(&log).or_cannot("write", &log)?;
        klee.stdout(file.try_clone().or_cannot("write", &log)?);
        klee.stderr(file).stdin(Stdio::null());
    }
    let status = klee.status().or_cannot("run", klee.get_program())?;
    // The next build replaces the module, and a resumed run needs it.
    let kept = directory.join(BUILT_MODULE);
    if directory.is_dir() && !kept.exists() {
        fs::copy(&harness.module, &kept).or_cannot("write", &kept)?;
    }
    if directory.is_dir() {
        RustRebuild::write(harness, &directory)?;
    }
    let printed = fs::read(&log)
        .ok()
        .filter(|_| !shows_output)
        .unwrap_or_default();
    Ok(Outcome::read(harness, directory, status, &printed))
}

fn command(request: &RustRequest, harness: &Harness, directory: &Path) -> Command {
    let mut klee = Command::new(programs::engine());
    klee.arg(super::kit::flag("--output-dir=", directory));
    klee.args(words(request, harness));
    for variable in BACKTRACE_VARIABLES {
        klee.env_remove(variable);
    }
    klee
}

/// That of a run of the harness within this process.
pub(super) fn configuration(request: &RustRequest, harness: &Harness) -> Result<Config> {
    (request.configure)(&words(request, harness)).map_err(DriverError::Usage)
}

/// The engine's command line. The user's options follow ours, and so override them.
fn words(request: &RustRequest, harness: &Harness) -> Vec<OsString> {
    let mut words = vec![
        format!("--rust-harness={}", harness.name).into(),
        "--check=signed-overflow,float-cast,zero-count".into(),
    ];
    match harness.kind {
        Kind::Proof | Kind::Function => {
            words.push(format!("--entry-point={}", harness.entry()).into());
            words.push("--only-output-states-covering-new".into());
        }
        // A leak is safe Rust, but cargo-fuzz reports it.
        Kind::FuzzTarget => {
            words.push("--check=leak".into());
            words.extend_from_slice(&request.fuzzing_options);
        }
        Kind::Main => {}
    }
    if request.has_real_hashes && mentions(&harness.module, "__klee_rust_map_hash") {
        words.push("--function-alias=__klee_rust_map_hash:__klee_rust_real_hash".into());
    }
    let is_for_model = |word: &OsString| posix::is_model_option(word.as_encoded_bytes());
    if request.arguments.iter().any(is_for_model) {
        words.push("--posix-runtime".into());
    }
    // Each further difference would only be another example.
    if request.native.functions.against.is_some() {
        words.push("--halt-at-bug".into());
        if request.time_limit.is_none() {
            words.push(format!("--max-time={}s", LONGEST_COMPARISON.as_secs()).into());
        }
    }
    words.extend_from_slice(&request.engine_options);
    let own_limit = harness
        .time_limit
        .map(|it| format!("--max-time={}s", it.as_secs()));
    words.extend(own_limit.map(OsString::from));
    // A proof shows that no path fails, and not which statements some path reaches.
    if !harness.covers.is_empty() {
        words.push("--fewer-paths=false".into());
    }
    words.extend(["--".into(), harness.module.clone().into()]);
    words.extend_from_slice(&request.arguments);
    words
}

fn mentions(module: &Path, symbol: &str) -> bool {
    fs::read(module).is_ok_and(|bytes| memchr::memmem::find(&bytes, symbol.as_bytes()).is_some())
}
