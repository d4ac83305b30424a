//! The directory that receives one run's files.
//!
//! Invariant: every file lands directly inside it, whatever the analysed program puts into a suffix
//! and wherever the process moves its working directory.

mod headroom;
mod resuming;

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{self, Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use self::resuming::Backlog;
pub use self::resuming::Extent;
use crate::{run_files, text, whole_file};

const LATEST_LINK: &str = "klee-last";

#[derive(Debug)]
pub struct OutputDirectory {
    path: PathBuf,
    /// Files are opened relative to this, which spares the kernel a path walk per test.
    handle: File,
    link_failure: Option<OutputError>,
    writes_tests_whole: bool,
    backlog: Option<Backlog>,
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot create \"{}\": {}", path.display(), text::reason(source))]
    Create { path: PathBuf, source: io::Error },
    #[error("cannot write \"{}\": {}", path.display(), text::reason(source))]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot open \"{}\": {}", path.display(), text::reason(source))]
    Open { path: PathBuf, source: io::Error },
    #[error("another run is still working in \"{}\"", .0.display())]
    InUse(PathBuf),
}

impl OutputDirectory {
    /// Creates `requested`, or else the first free `klee-out-N` beside `input`, with `klee-last`
    /// pointing at it.
    pub fn create(requested: Option<&Path>, input: &Path) -> Result<Self, OutputError> {
        if let Some(requested) = requested {
            return Self::create_at(requested);
        }
        let parent = input.parent().unwrap_or(Path::new(""));
        let mut number = 0u64;
        loop {
            let name = format!("klee-out-{number}");
            match Self::create_at(&parent.join(&name)) {
                Ok(mut directory) => {
                    directory.link_failure = relink(&parent.join(LATEST_LINK), &name).err();
                    return Ok(directory);
                }
                Err(OutputError::Create { source, .. })
                    if source.kind() == ErrorKind::AlreadyExists =>
                {
                    number += 1;
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn create_at(path: &Path) -> Result<Self, OutputError> {
        let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let created = DirBuilder::new().mode(0o775).create(&path);
        match created.and_then(|()| File::open(&path)) {
            Ok(handle) => Self::claim(path, handle),
            Err(source) => Err(OutputError::Create { path, source }),
        }
    }

    /// Keeps other runs out, where the file system has locks.
    fn claim(path: PathBuf, handle: File) -> Result<Self, OutputError> {
        if let Err(TryLockError::WouldBlock) = handle.try_lock() {
            return Err(OutputError::InUse(path));
        }
        Ok(Self {
            path,
            handle,
            link_failure: None,
            writes_tests_whole: false,
            backlog: None,
        })
    }

    /// The directory's absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why `klee-last` does not point here although it should. The run can go on without it.
    pub(crate) fn link_failure(&self) -> Option<&OutputError> {
        self.link_failure.as_ref()
    }

    /// Creates or empties the file `name`.
    pub fn create_file(&self, name: &str) -> Result<File, OutputError> {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC | OFlags::CLOEXEC;
        rustix::fs::openat(&self.handle, name, flags, Mode::from_raw_mode(0o666))
            .map(File::from)
            .map_err(|errno| OutputError::Create {
                path: self.path.join(name),
                source: errno.into(),
            })
    }

    /// Opens the file `name` at its end, and creates it if need be.
    pub fn append_to(&self, name: &str) -> Result<File, OutputError> {
        let path = self.path.join(name);
        let opened = File::options().append(true).create(true).open(&path);
        opened.map_err(|source| OutputError::Create { path, source })
    }

    /// Makes `content` the whole of the file `name`, in one step.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<(), OutputError> {
        whole_file::write(&self.handle, name, content, 0o666).map_err(|source| OutputError::Write {
            path: self.path.join(name),
            source,
        })
    }

    fn write_in_place(&self, name: &str, content: &[u8]) -> Result<(), OutputError> {
        self.create_file(name)?
            .write_all(content)
            .map_err(|source| OutputError::Write {
                path: self.path.join(name),
                source,
            })
    }

    /// Writes the [file](run_files::test_file) of the test `id` that has this `suffix`.
    pub fn write_test(&self, id: u64, suffix: &str, content: &[u8]) -> Result<(), OutputError> {
        let name = run_files::test_file(id, suffix);
        let outcome = match self.writes_tests_whole {
            true => self.write(&name, content),
            false => self.write_in_place(&name, content),
        };
        self.count_test_file(content.len());
        outcome.or_else(|error| self.put_off(name, content, error))
    }
}

/// Points `link` at `target`. Anything there that is not a link is the user's, and stays.
fn relink(link: &Path, target: &str) -> Result<(), OutputError> {
    let cleared = if link.is_symlink() {
        fs::remove_file(link)
    } else {
        Ok(())
    };
    cleared
        .and_then(|()| symlink(target, link))
        .map_err(|source| OutputError::Create {
            path: link.to_owned(),
            source,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_numbered_beside_the_input() {
        let parent = tempfile::tempdir().unwrap();
        for name in ["klee-out-0", "klee-out-1"] {
            let directory = OutputDirectory::create(None, &parent.path().join("a.bc")).unwrap();
            assert_eq!(directory.path(), parent.path().join(name));
            let target = fs::read_link(parent.path().join(LATEST_LINK)).unwrap();
            assert_eq!(target, Path::new(name));
        }
    }

    #[test]
    fn a_file_named_like_the_link_is_kept() {
        let parent = tempfile::tempdir().unwrap();
        let link = parent.path().join(LATEST_LINK);
        fs::write(&link, "notes").unwrap();
        let directory = OutputDirectory::create(None, &parent.path().join("a.bc")).unwrap();
        assert!(directory.link_failure().is_some());
        assert_eq!(fs::read(link).unwrap(), b"notes");
    }

    #[test]
    fn an_existing_directory_is_refused() {
        let parent = tempfile::tempdir().unwrap();
        let error = OutputDirectory::create(Some(parent.path()), Path::new("-")).unwrap_err();
        let expected = format!("cannot create \"{}\": File exists", parent.path().display());
        assert_eq!(error.to_string(), expected);
    }

    #[test]
    fn any_suffix_stays_inside() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("out");
        let directory = OutputDirectory::create(Some(&path), Path::new("-")).unwrap();
        directory.write_test(7, "/../../x", b"text").unwrap();
        directory.write_test(8, &"é".repeat(300), b"").unwrap();
        assert_eq!(fs::read(path.join("test000007._.._.._x")).unwrap(), b"text");
        assert_eq!(fs::read_dir(path).unwrap().count(), 2);
    }
}
