//! The directory in which one test runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use klee_support::text;

use crate::log::{note, warn};

/// Stays on disk unless it is removed.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn create() -> Result<Self> {
        let directory = tempfile::Builder::new()
            .prefix("klee-replay-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        let path = directory.context("cannot make a scratch directory")?.keep();
        let path = path.canonicalize()?;
        note(format_args!(
            "Storing KLEE replay files in {}",
            path.display()
        ));
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn remove(self) {
        let name = self.0.display();
        note(format_args!("removing {name}"));
        unlock(&self.0);
        if let Err(error) = fs::remove_dir_all(&self.0) {
            warn(format_args!(
                "cannot remove {name}: {}",
                text::reason(&error)
            ));
        }
    }
}

/// Gives the owner back the rights to every directory, never following a link out of the tree.
fn unlock(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let is_directory = path.symlink_metadata().is_ok_and(|status| status.is_dir());
        if is_directory && fs::set_permissions(&path, Permissions::from_mode(0o700)).is_ok() {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            pending.extend(entries.map(|entry| entry.path()));
        }
    }
}
