//! What can go wrong with work units. None of it costs a path.

use std::io;
use std::path::{Path, PathBuf};

use klee_checkpoint::CheckpointError;
use klee_support::{OutputError, text};

pub(crate) type Result<T = ()> = std::result::Result<T, ClusterError>;

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error("cannot {action} \"{}\": {}", path.display(), text::reason(source))]
    File {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("\"{}\" is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error(
        "\"{}\" has format version {found}, but this release reads version {known}",
        path.display()
    )]
    Version {
        path: PathBuf,
        found: u32,
        known: u32,
    },
    #[error("another klee-cluster is working on \"{}\"", .0.display())]
    InUse(PathBuf),
    #[error(
        "the units in \"{}\" are of another run, or this one has gone on since they were split \
         off; merging them would count paths twice",
        .0.display()
    )]
    Stale(PathBuf),
    #[error(
        "unit {unit} is missing or damaged: {cause}. The run still has all its paths; restore the \
         unit, or remove \"{}\" and start over from the run",
        units.display()
    )]
    LostUnit {
        units: PathBuf,
        unit: usize,
        cause: Box<Self>,
    },
    #[error("{0}")]
    Usage(String),
    #[error("klee failed: {0}")]
    Engine(String),
    #[error("{command} failed: {reason}")]
    Slurm {
        command: &'static str,
        reason: String,
    },
    #[error("{0} paths are still in the frontier because their units kept failing")]
    KeptFailing(u64),
}

impl ClusterError {
    pub(crate) fn damaged(path: &Path, reason: impl ToString) -> Self {
        Self::Damaged {
            path: path.to_owned(),
            reason: text::printable(&reason.to_string()),
        }
    }
}

pub(crate) trait OrCannot<T> {
    fn or_cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> OrCannot<T> for io::Result<T> {
    fn or_cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| ClusterError::File {
            action,
            path: path.to_owned(),
            source,
        })
    }
}
