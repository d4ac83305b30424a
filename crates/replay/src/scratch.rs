//! The directory in which one test runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use klee_support::text;

use crate::log::{note, warn};

/// Stays on disk unless it is removed.
pub struct Scratch {
    /// Only the user can enter it.
    private: PathBuf,
    path: PathBuf,
}

impl Scratch {
    /// A directory that holds files and in which nothing runs.
    pub fn for_files() -> Result<Self> {
        Self::create(None)
    }

    /// A directory with the usual mode of 0755, which a program can see. It lies in a private one.
    pub fn for_run() -> Result<Self> {
        Self::create(Some("run"))
    }

    fn create(inner: Option<&str>) -> Result<Self> {
        let directory = tempfile::Builder::new()
            .prefix("klee-replay-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir();
        let path = directory.context("cannot make a scratch directory")?.keep();
        let private = path.canonicalize()?;
        let mut path = private.clone();
        if let Some(inner) = inner {
            path.push(inner);
            fs::create_dir(&path)
                .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o755)))
                .context("cannot make a scratch directory")?;
        }
        note(format_args!(
            "Storing KLEE replay files in {}",
            path.display()
        ));
        Ok(Self { private, path })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn remove(self) {
        let name = self.path.display();
        note(format_args!("removing {name}"));
        unlock(&self.private);
        if let Err(error) = fs::remove_dir_all(&self.private) {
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
