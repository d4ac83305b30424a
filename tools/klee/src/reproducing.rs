//! `--reproduce` and `--gdb`: builds the program of an earlier run natively, and runs one finding.

use std::error::Error;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use klee_driver::{Reproduction, Request, RustRebuild};
use klee_support::records::command::RunCommand;
use klee_support::records::finding::Verdict;
use klee_support::text::reason;

use crate::options::{self, Environment, Options};

/// Of the `given` options, those that concern native builds and runs count.
pub fn run(
    test: &Path,
    given: &Options,
    environment: &Environment,
) -> Result<ExitCode, Box<dyn Error>> {
    let reproduction = Reproduction::of(test)?;
    let request = given.to_request(environment)?;
    if !request.sources.is_empty() || given.has_file() {
        return Err(
            "--reproduce and --gdb build the files of the test's run, and take no other".into(),
        );
    }
    if let Some(earlier) = RustRebuild::read(&reproduction.run)? {
        enter(Path::new(&earlier.directory))?;
        crate::rust::rebuild(earlier)?;
    } else if !reproduction.is_built() || !request.sources.flags.is_empty() {
        build(&reproduction, &request, environment)?;
    }
    if given.findings.gdb.is_some() {
        reproduction.debug(&request)?;
    }
    Ok(ExitCode::from(match reproduction.replay(&request)? {
        Verdict::NotConfirmed => 0,
        Verdict::NotChecked => 1,
        Verdict::Confirmed => 2,
    }))
}

/// `directory` is where the run was started.
fn enter(directory: &Path) -> Result<(), String> {
    std::env::set_current_dir(directory).map_err(|error| {
        let (directory, reason) = (directory.display(), reason(&error));
        format!("cannot build the program in {directory}, where the run was started: {reason}")
    })
}

fn build(
    reproduction: &Reproduction,
    given: &Request,
    environment: &[(OsString, OsString)],
) -> Result<(), Box<dyn Error>> {
    let command = RunCommand::read(&reproduction.run)?;
    enter(Path::new(&command.directory))?;
    let mut first = options::parse_again(&command.words)?;
    first.read_task()?;
    first.findings.known_findings = None;
    let mut request = first.to_request(environment)?;
    request
        .sources
        .flags
        .extend_from_slice(&given.sources.flags);
    request.clang = given.clang.clone().or(request.clang);
    Ok(reproduction.build(&request, &first.to_config(&command.words, environment)?)?)
}
