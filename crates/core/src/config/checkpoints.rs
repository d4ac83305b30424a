//! When a run saves its unfinished paths, and where it takes them up again.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use klee_checkpoint::Source;

#[derive(Clone, Debug)]
pub struct CheckpointConfig {
    /// Save a checkpoint when the run halts. An `interval` and `resume` imply it.
    pub at_halt: bool,
    pub interval: Option<Duration>,
    /// Whether a run with checkpoints and no `interval` saves as often as is cheap.
    pub is_periodic: bool,
    /// The directory of the run to go on with, in place of a new one.
    pub resume: Option<PathBuf>,
    /// Explore nothing on resuming: only bring the records up to date with the checkpoint.
    pub only_settles: bool,
    /// The command line that made this configuration, for whoever resumes to make it again.
    pub command: Vec<OsString>,
    /// What the module was compiled from, if the user gave sources. A resumed run keeps the first's.
    pub sources: Vec<Source>,
    /// Whether the first run split paths on few values. Their logs need the same of a resumed one.
    pub splits_few_values: Option<bool>,
}

impl Default for CheckpointConfig {
    fn default() -> Self {
        Self {
            at_halt: true,
            interval: None,
            is_periodic: true,
            resume: None,
            only_settles: false,
            command: Vec::new(),
            sources: Vec::new(),
            splits_few_values: None,
        }
    }
}

impl CheckpointConfig {
    /// Whether the directory holds a checkpoint at all times, so that the run may be killed.
    pub(crate) fn is_standing(&self) -> bool {
        self.interval.is_some() || self.resume.is_some()
    }
}
