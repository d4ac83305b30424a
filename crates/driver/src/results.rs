//! The tests in a run's directory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use klee_core::{Finding, REPEATED_FAULT_TEXT};
use klee_support::ktest::KTest;
use klee_support::run_files::split_test_file;

use crate::error::{DriverError, OrCannot, Result};

#[derive(Clone, Debug)]
pub(crate) struct Test {
    /// The test's name, such as `test000001`.
    pub name: String,
    /// The `.ktest` file.
    pub path: PathBuf,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Exit,
    /// The engine did not follow the path to its end.
    Unfinished,
    /// A fault of the program, with its message.
    Bug(String),
}

impl Test {
    pub fn read(&self) -> Result<KTest> {
        KTest::read(&self.path).map_err(|source| DriverError::Test {
            path: self.path.clone(),
            source,
        })
    }

    pub fn bug(&self) -> Option<&str> {
        match &self.fate {
            Fate::Bug(message) => Some(message),
            Fate::Exit | Fate::Unfinished => None,
        }
    }
}

/// A run's tests, in the order of their numbers. One that only repeats another's fault is left out.
pub(crate) fn tests_in(directory: &Path, findings: &[Finding]) -> Result<Vec<Test>> {
    let (mut paths, mut fates) = (BTreeMap::new(), BTreeMap::new());
    let mut repeats = Vec::new();
    for entry in fs::read_dir(directory).or_cannot("read", directory)? {
        let path = entry.or_cannot("read", directory)?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some((number, suffix)) = split_test_file(&file) else {
            continue;
        };
        if suffix == "ktest" {
            let name = file.trim_end_matches(".ktest");
            paths.insert(number, (name.to_owned(), path.clone()));
        } else if suffix == "early" {
            fates.insert(number, Fate::Unfinished);
            if fs::read(&path).or_cannot("read", &path)? == REPEATED_FAULT_TEXT.as_bytes() {
                repeats.push(number);
            }
        } else if let Some(kind) = suffix.strip_suffix(".err") {
            fates.insert(number, fate_of(&path, kind, findings)?);
        }
    }
    // `klee_report_error` takes any suffix.
    for bug in findings.iter().filter(|finding| finding.is_bug) {
        fates.extend(bug.test.map(|test| (test, Fate::Bug(bug.message.clone()))));
    }
    paths.retain(|number, _| !repeats.contains(number));
    let tests = paths.into_iter().map(|(number, (name, path))| Test {
        name,
        path,
        fate: fates.remove(&number).unwrap_or(Fate::Exit),
    });
    Ok(tests.collect())
}

/// Under `--emit-all-errors`, many tests share one finding.
fn fate_of(error_file: &Path, kind: &str, findings: &[Finding]) -> Result<Fate> {
    let text = fs::read(error_file).or_cannot("read", error_file)?;
    let bug = findings.iter().find(|finding| {
        finding.is_bug
            && finding.kind == kind
            && text.starts_with(format!("Error: {}\n", finding.message).as_bytes())
    });
    Ok(bug.map_or(Fate::Unfinished, |bug| Fate::Bug(bug.message.clone())))
}
