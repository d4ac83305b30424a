//! What ends a whole run, as opposed to one path.

use std::io;
use std::path::PathBuf;

use klee_checkpoint::CheckpointError;
use klee_module::LoadError;
use klee_solver::SolverError;
use klee_support::OutputError;
use klee_support::ktest::KTestError;
use klee_support::path_file::PathFileError;
use klee_support::records::RecordError;
use klee_support::text::reason;

/// The caller prints it after `KLEE: ERROR: ` and exits with status 1.
#[derive(Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Library(#[from] LibraryError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Solver(#[from] SolverError),
    #[error("unable to open: {}: {source}", path.display())]
    Test { path: PathBuf, source: KTestError },
    #[error("unable to open: {}: {}", path.display(), reason(source))]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("seeds directory is empty: {}", .0.display())]
    NoSeeds(PathBuf),
    #[error("seeds cannot be combined with --replay-ktest-file or --replay-ktest-dir")]
    SeedsWithReplay,
    #[error("{}:{source}", path.display())]
    PathFile {
        path: PathBuf,
        source: PathFileError,
    },
    #[error("Unable to change directory to: {} - {}", path.display(), reason(source))]
    Directory { path: PathBuf, source: io::Error },
    #[error("Unable to load symbol({0}) while initializing globals")]
    UndefinedVariable(String),
    #[error("cannot read the host's variables: {0}")]
    Native(klee_native::Failure),
    #[error("no room for the program's arguments at the chosen heap address")]
    NoRoomForArguments,
    #[error("cannot start a worker thread: {}", reason(.0))]
    Thread(io::Error),
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    #[error("cannot resume from the checkpoint: {0}")]
    Mismatch(#[from] Mismatch),
    #[error("a run that {0} cannot have checkpoints")]
    NoCheckpoints(&'static str),
    #[error("{failure}; {advice}")]
    Unsaved { failure: String, advice: String },
    #[error("EXITING ON ERROR:\n{0}")]
    ExitOnError(String),
}

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error("{option} needs {problem}")]
    Missing {
        option: &'static str,
        problem: String,
    },
}

/// Why a checkpoint does not belong to this run.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("it is of another module than \"{0}\", or of other libraries")]
    Module(String),
    #[error("its copy of the module is damaged, or a --link-llvm-lib library has changed")]
    Copy,
    #[error("it was made with other semantics: {0}")]
    Semantics(String),
    #[error("it is part of a run that another release of the engine started")]
    PartOfOtherRelease,
}
