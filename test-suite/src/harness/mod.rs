//! Turns each file under `programs/` into tests. `README.md` describes the format.
//!
//! Invariant: a file never passes by default. One that expects nothing, or misspells what it
//! expects, fails.

mod exploration;
mod script;
mod spec;
mod verdict;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use libtest_mimic::{Arguments, Trial};

use crate::toolchain;
use spec::{Spec, Variant};

const TEST_SUFFIXES: [&str; 5] = ["c", "cpp", "ll", "kquery", "test"];
/// Directories of this name hold files that tests use.
const INPUT_DIRECTORY: &str = "inputs";
/// Checks every answer of the solver's early stages against the last one.
const SELF_CHECK_FLAG: &str = "--debug-validate-solver";

/// One run of one file.
struct Case<'a> {
    source: &'a Path,
    spec: &'a Spec,
    variant: &'a Variant,
    /// An empty directory, which is the working directory of every command.
    scratch: &'a Path,
}

pub fn main() -> Result<ExitCode> {
    let arguments = Arguments::from_args();
    let root = toolchain::suite_directory().join("programs");
    let mut sources = Vec::new();
    find_sources(&root, &mut sources)?;
    sources.sort();
    let trials = sources.into_iter().flat_map(|source| trials(&root, source));
    Ok(libtest_mimic::run(&arguments, trials.collect()).exit_code())
}

fn find_sources(directory: &Path, sources: &mut Vec<PathBuf>) -> Result<()> {
    let entries = fs::read_dir(directory);
    for entry in entries.with_context(|| format!("cannot read {}", directory.display()))? {
        let path = entry?.path();
        let suffix = path.extension().unwrap_or_default();
        if path.is_dir() && !path.ends_with(INPUT_DIRECTORY) {
            find_sources(&path, sources)?;
        } else if TEST_SUFFIXES.iter().any(|known| suffix == *known) {
            sources.push(path);
        }
    }
    Ok(())
}

fn trials(root: &Path, source: PathBuf) -> Vec<Trial> {
    let name = source.strip_prefix(root).unwrap_or(&source).display();
    let spec = match Spec::read(&source) {
        Ok(spec) => Arc::new(spec),
        Err(error) => {
            let fail = move || Err(format!("{error:#}").into());
            return vec![Trial::test(name.to_string(), fail)];
        }
    };
    let trial = |variant: Variant| {
        let (source, spec) = (source.clone(), Arc::clone(&spec));
        Trial::test(format!("{name}{}", variant.label), move || {
            run(&source, &spec, &variant).map_err(|error| format!("{error:#}").into())
        })
    };
    spec.variants().into_iter().map(trial).collect()
}

fn run(source: &Path, spec: &Spec, variant: &Variant) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("klee-test-").tempdir()?;
    let case = Case {
        source,
        spec,
        variant,
        scratch: scratch.path(),
    };
    let explored = match &spec.exploration {
        Some(exploration) if !exploration.statuses.is_empty() => verdict::check(&case, exploration),
        Some(exploration) => exploration::check(&case, exploration),
        None => Ok(()),
    };
    explored
        .and_then(|()| script::run(&case))
        .and_then(|()| verdict::check_runs(&case))
        .map_err(|error| anyhow::anyhow!("{error:#}\nfiles kept in {}", scratch.keep().display()))
}
