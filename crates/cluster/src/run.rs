//! The directory of the run that units are split from and merged into.
//!
//! Invariant: one `klee-cluster` at a time changes it, wherever the file system has locks.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use klee_checkpoint::Store;
use klee_support::run_files::BUILT_MODULE;
use klee_support::{OutputDirectory, OutputError};

use crate::error::{ClusterError, OrCannot, Result};
use crate::files;

/// A file open for writing, since NFS does not pass a directory's lock on to other hosts.
const LOCK: &str = ".cluster-lock";
/// The engine that a killed `klee-cluster` has left writing the records ends within this time.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Run {
    path: PathBuf,
    pub(crate) store: Store,
    _lock: File,
}

impl Run {
    pub fn open(path: &Path) -> Result<Self> {
        Store::of_run(path).read()?;
        let path = path.canonicalize().or_cannot("open", path)?;
        let lock_path = path.join(LOCK);
        let lock = File::options().append(true).create(true).open(&lock_path);
        let lock = lock.or_cannot("create", &lock_path)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(ClusterError::InUse(path));
        }
        Ok(Self {
            store: Store::of_run(&path),
            path,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps `klee` out of the directory.
    pub(crate) fn claim(&self) -> Result<OutputDirectory> {
        let started = Instant::now();
        loop {
            match OutputDirectory::open(&self.path) {
                Err(OutputError::InUse(_)) if started.elapsed() < LOCK_TIMEOUT => {
                    thread::sleep(Duration::from_millis(50));
                }
                claimed => return Ok(claimed?),
            }
        }
    }
}

/// Gives the directory `to`, which has a checkpoint, the module of the run or unit `from`.
pub(crate) fn share_module(from: &Path, to: &Path) -> Result {
    let module = |run| Store::of_run(run).module_path();
    files::share(&module(from), &module(to))?;
    if from.join(BUILT_MODULE).is_file() {
        files::share(&from.join(BUILT_MODULE), &to.join(BUILT_MODULE))?;
    }
    Ok(())
}
