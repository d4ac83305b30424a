//! What libFuzzer's command line asks of a run: directories or files of inputs, and its flags.

use std::fs;
use std::path::{Path, PathBuf};

use super::directory::is_named_like_a_directory;
use crate::error::{DriverError, OrCannot, Result};
use crate::note;

#[derive(Clone, Debug, Default)]
pub struct Fuzzing {
    /// Directories, of which the first gets the new inputs. Or files, which are all that is run.
    pub corpus: Vec<PathBuf>,
    pub dictionary: Option<PathBuf>,
    /// How many inputs to try. Those of the corpus count, and are run even if they are more.
    pub runs: Option<u64>,
    /// The input of each bug is also written to this path, followed by `crash-` and its SHA-1.
    pub artifact_prefix: Option<PathBuf>,
}

impl Fuzzing {
    /// Whether any inputs are to be run before the exploration, or in its place.
    pub(crate) fn has_inputs(&self) -> bool {
        !self.corpus.is_empty() || self.dictionary.is_some() || self.runs == Some(0)
    }

    /// An option that is given and means something only to a libFuzzer harness.
    pub(crate) fn option_for_a_harness(&self) -> Option<&'static str> {
        let options = [
            (self.dictionary.is_some(), "--dictionary"),
            (self.runs.is_some(), "--max-runs"),
            (self.artifact_prefix.is_some(), "--artifact-prefix"),
        ];
        (options.into_iter()).find_map(|(is_given, name)| is_given.then_some(name))
    }

    /// For a program that is no libFuzzer harness, the directories hold tests to use as seeds.
    /// A resumed run does not need them.
    pub(crate) fn seed_directories(&self, is_resumed: bool) -> Result<&[PathBuf]> {
        match (self.corpus.iter()).find(|path| !is_resumed && !path.is_dir()) {
            None => Ok(&self.corpus),
            Some(stray) => Err(DriverError::Usage(format!(
                "'{}' is not an option, a source file or a directory of seeds; \
                 the program's own arguments go after --",
                stray.display()
            ))),
        }
    }

    /// Whether the paths are files. Creates the first directory if that is missing.
    pub(super) fn settle_paths(&self) -> Result<bool> {
        let is_file = |path: &&PathBuf| path.exists() && !path.is_dir();
        let file = self.corpus.iter().find(is_file);
        let mut new: Option<&Path> = None;
        for (position, path) in self.corpus.iter().enumerate() {
            let is_new = position == 0 && file.is_none() && is_named_like_a_directory(path);
            match (fs::metadata(path), file) {
                (Err(_), _) if is_new => new = Some(path),
                (Ok(found), Some(file)) if found.is_dir() => {
                    return Err(DriverError::Usage(format!(
                        "give either directories to explore from, such as {}, or files to run, \
                         such as {}",
                        path.display(),
                        file.display()
                    )));
                }
                (found, _) => _ = found.or_cannot("read", path)?,
            }
        }
        if let Some(path) = new {
            fs::create_dir_all(path).or_cannot("create", path)?;
            note(format_args!("created the corpus {}", path.display()));
        }
        Ok(file.is_some())
    }
}
