//! The files of a program as they were at a git revision.
//!
//! Invariant: the repository, its index and its working tree are only read.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{DriverError, OrCannot, Result};
use crate::files;
use crate::sources::{Unit, takes_path};

/// Runs git in `directory`. Gives its output, or the first line of its complaint.
pub(crate) fn git(
    directory: &Path,
    set_up: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<std::result::Result<Vec<u8>, String>> {
    let mut command = Command::new("git");
    set_up(command.arg("-C").arg(directory).stdin(Stdio::null()));
    let output = command.output().or_cannot("run", "git")?;
    Ok(match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr)
            .lines()
            .next()
            .unwrap_or("git knows no such revision")
            .to_owned()),
    })
}

/// A copy of a repository's files.
pub(crate) struct Checkout {
    repository: PathBuf,
    copy: PathBuf,
}

impl Checkout {
    /// `file` is any file in the repository.
    pub fn new(revision: &OsStr, file: &Path, scratch: &Path) -> Result<Self> {
        let refuse = |problem| {
            DriverError::Usage(format!(
                "--against={} is neither a source file nor a git revision: {problem}",
                revision.display()
            ))
        };
        let line = |bytes: Vec<u8>| OsString::from_vec(bytes.trim_ascii_end().to_vec());
        let top = git(file.parent().unwrap_or(file), |it| {
            it.args(["rev-parse", "--show-toplevel"])
        })?;
        let repository = files::resolve(Path::new(&line(top.map_err(refuse)?)));
        let name = [revision, "^{tree}".as_ref()].join(OsStr::new(""));
        let tree = git(&repository, |it| {
            it.args(["rev-parse", "--quiet", "--verify", "--end-of-options"])
                .arg(name)
        })?;
        let (tree, index, copy) = (
            line(tree.map_err(refuse)?),
            scratch.join("revision.index"),
            scratch.join("revision"),
        );
        let prefix = ["--prefix=".as_ref(), copy.as_os_str(), "/".as_ref()].join(OsStr::new(""));
        git(&repository, |it| {
            it.env("GIT_INDEX_FILE", &index).arg("read-tree").arg(tree)
        })?
        .map_err(refuse)?;
        git(&repository, |it| {
            it.env("GIT_INDEX_FILE", &index)
                .args(["checkout-index", "--all"])
                .arg(prefix)
        })?
        .map_err(refuse)?;
        Ok(Self { repository, copy })
    }

    /// The revision's form of a file or a directory, if it has one.
    pub fn former(&self, path: &Path) -> Option<PathBuf> {
        Some(
            self.copy
                .join(files::resolve(path).strip_prefix(&self.repository).ok()?),
        )
        .filter(|it| it.exists())
    }

    /// The unit with the revision's source and headers. What git does not have, such as a generated
    /// header, stays today's.
    pub fn unit(&self, unit: &Unit) -> Option<Unit> {
        let today = unit.path();
        let mut flags = Vec::new();
        let mut words = unit.flags.iter();
        while let Some(flag) = words.next() {
            let path = takes_path(flag).then(|| words.next()).flatten();
            let former = path.and_then(|path| self.former(&unit.directory.join(path)));
            flags.extend(
                former
                    .iter()
                    .flat_map(|former| [flag.clone(), former.into()]),
            );
            if !former.is_some_and(|it| it.is_file() || flag.as_bytes().ends_with(b"sysroot")) {
                flags.extend([flag].into_iter().chain(path).cloned());
            }
        }
        flags.extend(["-idirafter".into(), today.parent()?.into()]);
        Some(Unit {
            file: self.former(&today)?,
            flags,
            expanded: None,
            ..unit.clone()
        })
    }

    pub fn is_in_repository(&self, unit: &Unit) -> bool {
        unit.path().starts_with(&self.repository)
    }
}
