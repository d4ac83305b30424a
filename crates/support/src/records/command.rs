//! `command.json`: how a run was started, so that its program can be built again.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::json::{self, Layout, RecordError};

pub const FILE_NAME: &str = "command.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunCommand {
    version: u32,
    pub directory: OsString,
    pub words: Vec<OsString>,
}

impl RunCommand {
    pub fn new(directory: OsString, words: Vec<OsString>) -> Self {
        Self {
            version: VERSION,
            directory,
            words,
        }
    }

    /// From a run's directory.
    pub fn read(run: &Path) -> Result<Self, RecordError> {
        json::read(run.join(FILE_NAME), VERSION)
    }

    pub fn write(&self, run: &Path) -> Result<(), RecordError> {
        json::write(&run.join(FILE_NAME), self, Layout::Compact)
    }
}
