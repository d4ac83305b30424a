//! Compiles a crate with generated code inside its modules, where that can name what is private.
//!
//! Invariant: the user's files are only read. rustc gets a copy in which every line keeps its number,
//! and reports it under the original's name. A piece of generated code that does not compile is left
//! out, with the reason beside it, so that the others still run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use super::kit::flag;
use crate::error::{DriverError, OrCannot, Result};
use crate::files;

/// Names the directory of the overlay, for the rustc wrapper of a build.
pub(super) const VARIABLE: &str = "KLEE_OVERLAY";
const FILE_NAME: &str = "overlay.json";
/// How many directories above a changed file are still seen from the copy, as by `include!("../x")`.
const LEVELS_ABOVE: usize = 4;

/// A source file, with the replacements to make in it.
pub(super) struct Edited {
    pub text: String,
    /// They do not overlap.
    pub edits: Vec<(Range<usize>, String)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Overlay {
    pub directory: PathBuf,
    /// The root files of the crates that are compiled from the copy.
    pub roots: Vec<PathBuf>,
    /// Further flags for those crates.
    pub flags: Vec<OsString>,
    /// Whether it is of the old one of two versions, whose crates must not be taken for the new one's.
    pub is_former: bool,
}

/// What rustc said of a crate that does not compile.
pub(super) struct Failure {
    /// Lines of JSON.
    pub diagnostics: String,
}

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    rendered: String,
}

impl Failure {
    pub fn errors(&self) -> impl Iterator<Item = String> {
        let lines = self.diagnostics.lines();
        lines.filter_map(|line| match serde_json::from_str::<Diagnostic>(line) {
            Ok(diagnostic) => {
                (diagnostic.level.starts_with("error")).then_some(diagnostic.rendered)
            }
            Err(_) => (!line.starts_with('{')).then(|| format!("{line}\n")),
        })
    }
}

impl Overlay {
    pub fn of_this_build() -> Result<Option<Self>> {
        let Some(directory) = env::var_os(VARIABLE) else {
            return Ok(None);
        };
        let path = Path::new(&directory).join(FILE_NAME);
        let text = fs::read(&path).or_cannot("read", &path)?;
        serde_json::from_slice(&text).map_err(|error| DriverError::malformed(&path, error))
    }

    fn piece(&self, number: usize) -> PathBuf {
        self.directory.join(format!("pieces/piece-{number}.rs"))
    }

    /// Gives the text that puts the piece into a module.
    pub fn add_piece(&self, number: usize, text: &str) -> Result<String> {
        files::write(&self.piece(number), text)?;
        Ok(format!("include!({:?});", self.piece(number)))
    }

    /// The compiler's error, if the piece has been left out.
    pub fn error_of(&self, number: usize) -> Option<String> {
        fs::read_to_string(self.piece(number).with_extension("error")).ok()
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        let below_root = path.strip_prefix("/").unwrap_or(path);
        self.directory.join("copy").join(below_root)
    }

    /// Writes the edited files, and links to all that is around them.
    pub fn write(&self, edited: BTreeMap<PathBuf, Edited>) -> Result {
        let paths = Vec::from_iter(edited.keys().cloned());
        for (path, mut file) in edited {
            file.edits.sort_by_key(|(range, _)| range.start);
            for (range, replacement) in file.edits.into_iter().rev() {
                file.text.replace_range(range, &replacement);
            }
            files::write(&self.copy_of(&path), file.text)?;
        }
        let around = paths
            .iter()
            .flat_map(|it| it.ancestors().skip(1).take(LEVELS_ABOVE));
        for directory in std::collections::BTreeSet::from_iter(around) {
            for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
                // This fails for what has just been written.
                _ = symlink(entry.path(), self.copy_of(&entry.path()));
            }
        }
        let path = self.directory.join(FILE_NAME);
        let text = serde_json::to_vec(self).map_err(|it| DriverError::malformed(&path, it))?;
        files::write(&path, text)
    }

    /// What rustc gets in place of `word`, if that names the root of one of the crates.
    pub fn root_for(&self, word: &Path) -> Option<PathBuf> {
        word.extension().filter(|it| *it == "rs")?;
        let path = files::resolve(word);
        self.roots.contains(&path).then(|| self.copy_of(&path))
    }

    /// Runs a rustc that has been given a root of the copy, and prints its errors as JSON. Gives what
    /// it printed in the end.
    pub fn compile(&self, rustc: &mut Command) -> Result<std::result::Result<String, Failure>> {
        let here = files::resolve(Path::new("."));
        let remap = |from: PathBuf, to: &str| {
            let mut remapping = flag("--remap-path-prefix=", from);
            remapping.push(to);
            remapping
        };
        // The last that fits is used. A finding is never blamed on a file under `/rustc`.
        rustc.args([
            remap(self.directory.join("copy"), "=/"),
            remap(self.copy_of(&here), "="),
            remap(self.directory.join("pieces"), "=/rustc/klee/harness"),
        ]);
        rustc.args(&self.flags).arg("--cap-lints=allow");
        loop {
            let output = rustc.output().or_cannot("run", "rustc")?;
            let diagnostics = String::from_utf8_lossy(&output.stderr).into_owned();
            if output.status.success() {
                return Ok(Ok(diagnostics));
            }
            let failure = Failure { diagnostics };
            if !self.leave_out_pieces(&failure)? {
                return Ok(Err(failure));
            }
        }
    }

    /// Empties the pieces that the errors are in, and tells whether there were any.
    fn leave_out_pieces(&self, failure: &Failure) -> Result<bool> {
        let mut has_changed = false;
        for error in failure.errors() {
            let after = error.split("/rustc/klee/harness/piece-").nth(1);
            let number = after.and_then(|it| it.split('.').next()?.parse().ok());
            if let Some(number) = number.filter(|it| self.error_of(*it).is_none()) {
                files::write(&self.piece(number), "")?;
                files::write(&self.piece(number).with_extension("error"), error)?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}
