//! What a run keeps so that `--reproduce` can build its harness natively, from the files as they are then.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::native::{self, Build};
use super::product::Harness;
use crate::error::{DriverError, OrCannot, Result};
use crate::{Verdict, files, say};

const FILE_NAME: &str = "rust-build.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct RustRebuild {
    /// Where the command was given.
    pub directory: OsString,
    /// The whole command line of `klee` or `cargo klee`.
    pub words: Vec<OsString>,
    /// The [`Harness::product`] and the [`Harness::path`] of the run.
    product: String,
    harness: String,
    #[serde(skip)]
    run: PathBuf,
}

impl RustRebuild {
    pub(super) fn write(harness: &Harness, run: &Path) -> Result {
        let directory = env::current_dir().or_cannot("find", "the current directory")?;
        let record = Self {
            directory: directory.into(),
            words: env::args_os().collect(),
            product: harness.product.clone(),
            harness: harness.path.clone(),
            run: run.into(),
        };
        let path = run.join(FILE_NAME);
        let text = serde_json::to_vec(&record).map_err(|it| DriverError::malformed(&path, it))?;
        files::write(&path, text)
    }

    /// Gives `None` for a run that was not of Rust.
    pub fn read(run: &Path) -> Result<Option<Self>> {
        let path = run.join(FILE_NAME);
        if !path.exists() {
            return Ok(None);
        }
        let text = fs::read(&path).or_cannot("read", &path)?;
        let record =
            serde_json::from_slice(&text).map_err(|it| DriverError::malformed(&path, it))?;
        Ok(Some(Self {
            run: run.into(),
            ..record
        }))
    }

    /// Puts a new native build into the run's directory.
    pub(super) fn build(&self, build: Build) -> Result<Verdict> {
        say(native::BUILDING);
        native::place_executable(&build()?, &self.product, &self.harness, &self.run)?;
        Ok(Verdict::Pass)
    }
}
