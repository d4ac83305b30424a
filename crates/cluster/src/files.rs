//! File operations that are safe on a shared file system.
//!
//! Invariant: they rely only on what NFS makes atomic, `mkdir` and `rename`, and on its rule that
//! opening a file or directory sees all that was closed before.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use klee_checkpoint::Store;
use klee_support::text;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::error::{ClusterError, OrCannot, Result};

/// The format version of all the JSON files of this crate.
const VERSION: u32 = 1;
/// How much of a log an error quotes.
const TAIL_BYTES: u64 = 2000;
const TAIL_LINES: usize = 8;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Deserialize)]
struct NoFields {}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = text::read(path).or_cannot("read", path)?;
    let damaged = |error| ClusterError::damaged(path, error);
    let opening: Versioned<NoFields> = serde_json::from_slice(&bytes).map_err(damaged)?;
    if opening.version != VERSION {
        return Err(ClusterError::Version {
            path: path.to_owned(),
            found: opening.version,
            known: VERSION,
        });
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// Replaces the file in one step. Only one process may write it.
pub fn write_json(path: &Path, content: &impl Serialize) -> Result {
    let staging = path.with_extension("new");
    let record = Versioned {
        version: VERSION,
        content,
    };
    let replace = || {
        File::create(&staging)?.write_all(&serde_json::to_vec(&record)?)?;
        fs::rename(&staging, path)
    };
    replace().or_cannot("write", path)
}

pub fn names_in(directory: &Path) -> Result<Vec<OsString>> {
    let list = || -> io::Result<_> {
        let entries = fs::read_dir(directory)?;
        entries.map(|entry| Ok(entry?.file_name())).collect()
    };
    list().or_cannot("read", directory)
}

/// Lists the parent, since an NFS client remembers for a minute that a name was not there.
pub fn is_listed(directory: &Path, name: &str) -> bool {
    names_in(directory).is_ok_and(|names| names.iter().any(|listed| listed == name))
}

/// Gives `from` a second name. It suits only a file that nothing changes in place.
pub fn share(from: &Path, to: &Path) -> Result {
    // NFS may report that a link exists which this very call has made; a copy would empty it.
    if fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    _ = fs::remove_file(to);
    fs::copy(from, to).map(drop).or_cannot("copy", from)
}

/// A directory that no other process uses until it is published. Dropping it removes it.
pub struct StagingDirectory {
    directory: TempDir,
    target: PathBuf,
}

impl StagingDirectory {
    pub fn of(target: &Path) -> Result<Self> {
        let (parent, prefix) = place_of_drafts(target);
        let created = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent);
        Ok(Self {
            directory: created.or_cannot("create a directory in", parent)?,
            target: target.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Whether this directory became the target. If not, another was first.
    pub fn publish(self) -> Result<bool> {
        publish(self.path(), &self.target)
    }
}

/// Renames a directory that is not empty, unless `target` is such a directory already.
pub fn publish(staging: &Path, target: &Path) -> Result<bool> {
    Store::of_run(staging).sync()?;
    let Err(error) = fs::rename(staging, target) else {
        return Ok(true);
    };
    // A request that NFS sent twice fails although it has worked, so look at what is there.
    match names_in(target) {
        Ok(names) if !names.is_empty() => Ok(!staging.exists()),
        _ => Err(error).or_cannot("create", target),
    }
}

fn place_of_drafts(target: &Path) -> (&Path, OsString) {
    let parent = target.parent().filter(|it| !it.as_os_str().is_empty());
    let mut prefix = OsString::from(".");
    prefix.push(target.file_name().unwrap_or_default());
    prefix.push(".draft-");
    (parent.unwrap_or(Path::new(".")), prefix)
}

/// Removes what killed processes have left. One that stays only takes up room.
pub fn remove_drafts(target: &Path) {
    let (parent, prefix) = place_of_drafts(target);
    for name in names_in(parent).unwrap_or_default() {
        if name.as_bytes().starts_with(prefix.as_bytes()) {
            _ = fs::remove_dir_all(parent.join(name));
        }
    }
}

/// Removes a directory so that nobody finds half of it.
pub fn discard(directory: &Path) -> Result {
    let bin = StagingDirectory::of(directory)?;
    match fs::rename(directory, bin.path().join("discarded")) {
        Err(error) if directory.exists() => Err(error).or_cannot("remove", directory),
        _ => Ok(()),
    }
}

/// The last lines of a log, each indented on a line of its own.
pub fn tail(log: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(log) {
        _ = file.seek(SeekFrom::End(-(TAIL_BYTES as i64)));
        _ = file.take(TAIL_BYTES).read_to_end(&mut bytes);
    }
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    indented(&lines[lines.len().saturating_sub(TAIL_LINES)..])
}

/// Like [`tail`], but from the last line that starts with `start`, however many follow it.
pub fn lines_from(log: &Path, start: &str) -> String {
    let bytes = fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    let first = lines.iter().rposition(|line| line.starts_with(start));
    first.map_or_else(|| tail(log), |first| indented(&lines[first..]))
}

fn indented(lines: &[&str]) -> String {
    let indent = |line: &&str| format!("\n    {}", text::printable(line));
    lines.iter().map(indent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_draft_is_published() {
        let parent = tempfile::tempdir().unwrap();
        let target = parent.path().join("result");
        let rivals = ["first", "second"].map(|name| {
            let staging = StagingDirectory::of(&target).unwrap();
            fs::write(staging.path().join(name), "").unwrap();
            staging
        });
        assert_eq!(
            rivals.map(|staging| staging.publish().unwrap()),
            [true, false]
        );
        assert_eq!(names_in(&target).unwrap(), ["first"]);
        assert_eq!(names_in(parent.path()).unwrap(), ["result"]);
    }
}
