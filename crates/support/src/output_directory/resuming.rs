//! Takes a run's directory back to the moment of a checkpoint.
//!
//! Invariant: at that moment each test up to the last is whole, on disk or in the [`Extent`].

use std::fs::{self, File};
use std::path::{self, Path};
use std::sync::{Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::headroom::Headroom;
use super::{OutputDirectory, OutputError};
use crate::run_files::{LOGS, split_test_file};
use crate::whole_file;

/// How far a run's files had got.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Extent {
    /// The lengths of `messages.txt` and `warnings.txt`.
    pub log_lengths: [u64; 2],
    /// The names and contents of the tests' files that a full disk had no room for.
    pub unwritten: Vec<(String, Vec<u8>)>,
}

#[derive(Debug, Default)]
pub(super) struct Backlog {
    headroom: Headroom,
    first_failure: OnceLock<String>,
    files: Mutex<Vec<(String, Vec<u8>)>>,
}

impl OutputDirectory {
    /// The directory of an earlier run.
    pub fn open(path: &Path) -> Result<Self, OutputError> {
        let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
        match File::open(&path) {
            Ok(handle) => Self::claim(path, handle),
            Err(source) => Err(OutputError::Open { path, source }),
        }
    }

    /// Makes each later test appear whole or not at all, even if the run is killed. That is not the
    /// default, since writing 32,768 tests so took 14% more processor time.
    pub fn write_tests_whole(&mut self) {
        self.writes_tests_whole = true;
    }

    /// From now on a test that the disk has no room for is no error, and waits in the [`Extent`].
    pub fn survive_full_disk(&mut self) {
        self.backlog = Some(Backlog {
            headroom: Headroom::new(&self.handle),
            ..Backlog::default()
        });
    }

    pub(super) fn count_test_file(&self, bytes: usize) {
        if (self.backlog.as_ref()).is_some_and(|backlog| backlog.headroom.count_file(bytes)) {
            self.look_at_disk();
        }
    }

    /// Sets [`Self::lack_of_space`] if the disk is nearly full. Writing tests does this by itself.
    pub fn look_at_disk(&self) {
        if let Some(backlog) = &self.backlog
            && let Some(shortage) = backlog.headroom.shortage(&self.handle)
        {
            let failure = || format!("the disk of \"{}\" has {shortage}", self.path.display());
            backlog.first_failure.get_or_init(failure);
        }
    }

    /// What is wrong, once the disk is nearly full or a test has had to wait.
    pub fn lack_of_space(&self) -> Option<&str> {
        Some(self.backlog.as_ref()?.first_failure.get()?)
    }

    pub(super) fn put_off(
        &self,
        name: String,
        content: &[u8],
        error: OutputError,
    ) -> Result<(), OutputError> {
        _ = fs::remove_file(self.path.join(&name));
        match (&self.backlog, &error) {
            (
                Some(backlog),
                OutputError::Create { source, .. } | OutputError::Write { source, .. },
            ) if whole_file::is_lack_of_space(source) => {
                backlog.first_failure.get_or_init(|| error.to_string());
                let mut files = backlog.files.lock().unwrap_or_else(PoisonError::into_inner);
                files.push((name, content.to_vec()));
                Ok(())
            }
            _ => Err(error),
        }
    }

    pub fn extent(&self) -> Extent {
        let length = |name| fs::metadata(self.path.join(name)).map_or(0, |file| file.len());
        let unwritten = self.backlog.as_ref().map(|backlog| {
            let files = backlog.files.lock().unwrap_or_else(PoisonError::into_inner);
            files.clone()
        });
        Extent {
            log_lengths: LOGS.map(length),
            unwritten: unwritten.unwrap_or_default(),
        }
    }

    /// Removes the tests after `last_test` and the messages after `extent`, and writes what is due.
    pub fn rewind(&self, last_test: u64, extent: &Extent) -> Result<(), OutputError> {
        let is_later =
            |name: &str| split_test_file(name).is_some_and(|(number, _)| number > last_test);
        let cleared = whole_file::remove_files(&self.path, is_later)
            .and_then(|()| whole_file::remove_leftovers(&self.path));
        cleared.map_err(|source| OutputError::Write {
            path: self.path.clone(),
            source,
        })?;
        for (name, length) in LOGS.into_iter().zip(extent.log_lengths) {
            let log = self.append_to(name)?;
            if log.metadata().is_ok_and(|log| log.len() > length) {
                log.set_len(length).map_err(|source| OutputError::Write {
                    path: self.path.join(name),
                    source,
                })?;
            }
        }
        let is_test = |name: &str| split_test_file(name).is_some() && !name.contains('/');
        let mut due = extent.unwritten.iter().filter(|(name, _)| is_test(name));
        due.try_for_each(|(name, content)| self.write(name, content))
    }
}
