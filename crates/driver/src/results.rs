//! The tests in a run's directory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use klee_core::Finding;
use klee_support::ktest::KTest;

use crate::error::{DriverError, OrCannot, Result};

#[derive(Clone, Debug)]
pub(crate) struct Test {
    /// Such as `test000001`.
    pub name: String,
    /// The `.ktest` file.
    pub path: PathBuf,
    pub ending: Ending,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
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
        match &self.ending {
            Ending::Bug(message) => Some(message),
            Ending::Exit | Ending::Unfinished => None,
        }
    }
}

/// In the order of their numbers.
pub(crate) fn tests_in(directory: &Path, findings: &[Finding]) -> Result<Vec<Test>> {
    let (mut paths, mut endings) = (BTreeMap::new(), BTreeMap::new());
    for entry in fs::read_dir(directory).or_cannot("read", directory)? {
        let path = entry.or_cannot("read", directory)?.path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let (name, suffix) = file.split_once('.').unwrap_or_default();
        let Some(Ok(number)) = name.strip_prefix("test").map(str::parse::<u64>) else {
            continue;
        };
        if suffix == "ktest" {
            paths.insert(number, (name.to_owned(), path.clone()));
        } else if suffix == "early" {
            endings.insert(number, Ending::Unfinished);
        } else if let Some(kind) = suffix.strip_suffix(".err") {
            endings.insert(number, ending_of(&path, kind, findings)?);
        }
    }
    // `klee_report_error` takes any suffix.
    for bug in findings.iter().filter(|finding| finding.is_bug) {
        endings.extend(
            bug.test
                .map(|test| (test, Ending::Bug(bug.message.clone()))),
        );
    }
    let tests = paths.into_iter().map(|(number, (name, path))| Test {
        name,
        path,
        ending: endings.remove(&number).unwrap_or(Ending::Exit),
    });
    Ok(tests.collect())
}

/// Under `--emit-all-errors`, many tests share one finding.
fn ending_of(error_file: &Path, kind: &str, findings: &[Finding]) -> Result<Ending> {
    let text = fs::read(error_file).or_cannot("read", error_file)?;
    let bug = findings.iter().find(|finding| {
        finding.is_bug
            && finding.kind == kind
            && text.starts_with(format!("Error: {}\n", finding.message).as_bytes())
    });
    Ok(bug.map_or(Ending::Unfinished, |bug| Ending::Bug(bug.message.clone())))
}
