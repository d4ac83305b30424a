//! Why sources did not become a run, or a run's results did not become what was asked for.

use std::io;
use std::path::{Path, PathBuf};

use klee_core::EngineError;
use klee_module::LoadError;
use klee_support::ktest::KTestError;
use klee_support::records::RecordError;
use klee_support::text::reason;

pub(crate) type Result<T = ()> = std::result::Result<T, DriverError>;

#[derive(Debug, thiserror::Error)]
pub enum DriverError {
    #[error("cannot {action} {}: {}", path.display(), reason(source))]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("cannot read {}: {source}", path.display())]
    Test { path: PathBuf, source: KTestError },
    #[error(
        "no clang 13 or later is on PATH; install the package clang-19, or name one with --clang"
    )]
    NoClang,
    #[error("cannot compile {0}")]
    Compile(String),
    #[error("{}: {problem}", path.display())]
    Malformed { path: PathBuf, problem: String },
    #[error("{symbol} is defined both in {first} and in {second}")]
    DefinedTwice {
        symbol: String,
        first: String,
        second: String,
    },
    #[error("no file defines {0}")]
    NoEntry(String),
    #[error("several files could be the program; name one of them: {0}")]
    SeveralEntries(String),
    /// The program that the build makes cannot be told or cannot be made. The text says how to go on.
    #[error("{0}")]
    Build(String),
    /// Options that do not fit each other or the program.
    #[error("{0}")]
    Usage(String),
    #[error("the native build failed; {0}")]
    NativeBuild(&'static str),
    #[error("no native build is possible, since {0}")]
    NoNativeBuild(String),
    #[error("klee-replay failed: {0}")]
    Replay(String),
    #[error("no test can be exported: {0}")]
    NothingToExport(String),
}

/// Names the file in an I/O error.
pub(crate) trait OrCannot<T> {
    fn or_cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> OrCannot<T> for io::Result<T> {
    fn or_cannot(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| DriverError::File {
            action,
            path: path.as_ref().to_owned(),
            source,
        })
    }
}

impl DriverError {
    pub(crate) fn malformed(path: &Path, problem: impl ToString) -> Self {
        Self::Malformed {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}
