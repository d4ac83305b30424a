//! The files in a run's `checkpoint/` directory.
//!
//! Invariant: the manifest is replaced in one step, after all that it names is written, and only
//! then is anything removed. Whenever the process ends, the directory holds a whole checkpoint.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::fs::{FallocateFlags, fallocate, syncfs};
use xxhash_rust::xxh3::xxh3_64;

use super::segment::FILE_PREFIX;
use super::{Checkpoint, CheckpointError, OLDEST_VERSION, SavedPath, Segment, VERSION, pieces};
use klee_support::{text, whole_file};

const DIRECTORY: &str = "checkpoint";
const MANIFEST: &str = "manifest";
const MODULE: &str = "module";
const RESERVE: &str = "reserve";
/// The files' permissions. Only the owner may read them, since they may hold a secret that the
/// program has read.
const MODE: u32 = 0o600;
const SIGNATURE: &str = "klee-checkpoint";

#[derive(Clone, Debug)]
pub struct Store {
    run: PathBuf,
    path: PathBuf,
}

impl Store {
    /// The store of the run in this directory. Nothing is created until something is written.
    pub fn of_run(run: &Path) -> Self {
        Self {
            run: run.to_owned(),
            path: run.join(DIRECTORY),
        }
    }

    /// The copy of the file that the run was started on.
    pub fn module_path(&self) -> PathBuf {
        self.path.join(MODULE)
    }

    pub fn write_module(&self, content: &[u8]) -> Result<(), CheckpointError> {
        // The loader reads it by its name, so it cannot be in pieces.
        (self.open_directory())
            .and_then(|directory| whole_file::write(&directory, MODULE, content, MODE))
            .map_err(|source| self.unwritable(MODULE, source))
    }

    /// Reads the manifest alone.
    pub fn read(&self) -> Result<Checkpoint, CheckpointError> {
        let content = match self.read_file(MANIFEST) {
            Err(CheckpointError::Read { source, .. })
                if matches!(
                    source.kind(),
                    ErrorKind::NotFound | ErrorKind::NotADirectory
                ) =>
            {
                return Err(CheckpointError::Missing(self.run.clone()));
            }
            content => content?,
        };
        let (version, checksum, body) = split_manifest(&content)
            .ok_or_else(|| self.damaged(MANIFEST, "it does not start as a checkpoint does"))?;
        if !(OLDEST_VERSION..=VERSION).contains(&version) {
            return Err(CheckpointError::Version {
                path: self.path.join(MANIFEST),
                version,
            });
        }
        if Some(xxh3_64(body)) != checksum {
            return Err(self.damaged(MANIFEST, "its checksum is wrong"));
        }
        let checkpoint: Checkpoint = serde_json::from_slice(body)
            .map_err(|error| self.damaged_manifest(&error.to_string()))?;
        match checkpoint.flaw() {
            Some(flaw) => Err(self.damaged_manifest(flaw)),
            None => Ok(checkpoint),
        }
    }

    /// The error for a manifest that has the right checksum and still cannot be true.
    pub fn damaged_manifest(&self, reason: &str) -> CheckpointError {
        self.damaged(MANIFEST, reason)
    }

    /// Checks that these segments are there and undamaged.
    pub fn verify(&self, frontier: &[Segment]) -> Result<(), CheckpointError> {
        self.visit(frontier, |_, _| Ok(()))
    }

    /// Gives the paths of these segments in order, with one segment in memory at a time. Each comes
    /// with how many bytes of its log are known to be those of the path before it.
    pub fn visit(
        &self,
        frontier: &[Segment],
        mut visit: impl FnMut(&SavedPath, usize) -> Result<(), CheckpointError>,
    ) -> Result<(), CheckpointError> {
        (frontier.iter()).try_for_each(|segment| self.visit_segment(segment, &mut visit))
    }

    /// Reads each path with a copy of its whole log, which suits only a small frontier.
    pub fn read_paths(&self, frontier: &[Segment]) -> Result<Vec<SavedPath>, CheckpointError> {
        let mut paths = Vec::new();
        self.visit(frontier, |path, _| {
            paths.push(path.clone());
            Ok(())
        })?;
        Ok(paths)
    }

    /// Makes this the run's checkpoint, and removes the segments that it does not name.
    pub fn write(&self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        let body = serde_json::to_vec(checkpoint)
            .map_err(|error| self.unwritable(MANIFEST, error.into()))?;
        let opening = format!("{SIGNATURE} {VERSION} {:016x}\n", xxh3_64(&body));
        self.write_file(MANIFEST, &[opening.as_bytes(), &body].concat())?;
        self.keep_only(&checkpoint.frontier);
        Ok(())
    }

    /// Removes all other segments. One that stays only takes up room.
    pub fn keep_only(&self, frontier: &[Segment]) {
        let kept: HashSet<_> = frontier.iter().map(Segment::file_name).collect();
        _ = whole_file::remove_files(&self.path, |name| {
            name.starts_with(FILE_PREFIX) && !kept.contains(name)
        });
        _ = pieces::remove_orphans(&self.path);
        _ = whole_file::remove_leftovers(&self.path);
    }

    /// Removes the manifest first, so that no checkpoint lacks its module.
    pub fn remove_checkpoint(&self) {
        _ = fs::remove_file(self.path.join(MANIFEST));
        _ = fs::remove_file(self.module_path());
    }

    pub fn remove_segment(&self, segment: &Segment) {
        _ = fs::remove_file(self.path.join(segment.file_name()));
    }

    /// Removes the directory, unless it holds anything.
    pub fn remove_if_empty(&self) {
        _ = fs::remove_dir(&self.path);
    }

    /// Waits until all that has been written is safe from a crash of the machine.
    pub fn sync(&self) -> Result<(), CheckpointError> {
        let synced = File::open(&self.run).and_then(|run| Ok(syncfs(run)?));
        synced.map_err(|source| self.unwritable(MANIFEST, source))
    }

    /// Sets room aside for a checkpoint on a disk that has filled up, if the disk has it.
    pub fn reserve(&self, bytes: u64) {
        _ = fs::create_dir(&self.path);
        let path = self.path.join(RESERVE);
        if let Ok(file) = File::options().append(true).create(true).open(path) {
            _ = fallocate(file, FallocateFlags::empty(), 0, bytes);
        }
    }

    pub fn release_reserve(&self) {
        _ = fs::remove_file(self.path.join(RESERVE));
    }

    pub(super) fn read_file(&self, name: &str) -> Result<Vec<u8>, CheckpointError> {
        let path = self.path.join(name);
        pieces::read(&self.path, name).map_err(|source| CheckpointError::Read { path, source })
    }

    fn open_directory(&self) -> io::Result<File> {
        fs::create_dir_all(&self.path).and_then(|()| File::open(&self.path))
    }

    pub(super) fn write_file(&self, name: &str, content: &[u8]) -> Result<(), CheckpointError> {
        (self.open_directory())
            .and_then(|directory| pieces::write(&directory, name, content, MODE))
            .map_err(|source| self.unwritable(name, source))
    }

    fn unwritable(&self, name: &str, source: io::Error) -> CheckpointError {
        CheckpointError::Write {
            path: self.path.join(name),
            source,
        }
    }

    pub(super) fn damaged(&self, name: &str, reason: &str) -> CheckpointError {
        CheckpointError::Damaged {
            path: self.path.join(name),
            reason: text::printable(reason),
        }
    }
}

/// The version, the checksum, and the text that it is of. Another version need not have a checksum.
fn split_manifest(content: &[u8]) -> Option<(u32, Option<u64>, &[u8])> {
    let end = content.iter().position(|byte| *byte == b'\n')?;
    let opening = str::from_utf8(&content[..end]).ok()?;
    let mut words = opening.strip_prefix(SIGNATURE)?.split_whitespace();
    let version = words.next()?.parse().ok()?;
    let checksum = (words.next()).and_then(|word| u64::from_str_radix(word, 16).ok());
    Some((version, checksum, &content[end + 1..]))
}
