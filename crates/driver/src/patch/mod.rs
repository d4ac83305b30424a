//! The lines that a patch adds or changes, at which a run is aimed.
//!
//! Invariant: the patch has been applied. Its added lines are checked against the files, so that no
//! result is given for another line.

mod direct;
mod first_tests;
mod report;
mod unified;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klee_module::SourceLines;
use klee_support::text;

pub(crate) use self::direct::{DirectCalls, Subject};
use crate::error::{DriverError, OrCannot, Result};
use crate::function::git;
use crate::sources::Language;
use crate::{files, warn};

#[derive(Clone, Debug, Default)]
pub(crate) struct Patch {
    /// Where lines were only removed, the one after them counts.
    pub lines: SourceLines,
    pub direct_calls: Option<Arc<DirectCalls>>,
}

impl Patch {
    /// `source` is a file with a unified diff, or else a git revision to compare the working tree with.
    pub fn read(source: &OsStr) -> Result<Self> {
        let here = std::env::current_dir().or_cannot("find", "the current directory")?;
        let path = Path::new(source);
        let content = if path.exists() && !path.is_dir() {
            text::read(path).or_cannot("read", path)?
        } else {
            let options = [
                "diff",
                "--no-color",
                "--no-ext-diff",
                "--no-textconv",
                "--src-prefix=a/",
                "--dst-prefix=b/",
                "--end-of-options",
            ];
            let output = git(&here, |it| {
                it.args(["-c", "core.quotePath=false"])
                    .args(options)
                    .arg(source)
                    .arg("--")
            })?;
            text::normalise(&output.map_err(|problem| {
                DriverError::Usage(format!(
                    "--diff={} is neither a file nor a git revision: {problem}",
                    source.display()
                ))
            })?)
        };
        let content = String::from_utf8_lossy(&content);
        let changes =
            unified::parse(&content).map_err(|problem| DriverError::malformed(path, problem))?;
        let mut patch = Self::default();
        for change in changes
            .into_iter()
            .filter(|it| is_code(Path::new(&it.file)))
        {
            let Some(file) = locate(&change.file, &here) else {
                return Err(DriverError::malformed(
                    path,
                    format!(
                        "it changes {}, which is not here or in a directory above",
                        change.file
                    ),
                ));
            };
            let today = text::read(&file).or_cannot("read", &file)?;
            let today = String::from_utf8_lossy(&today);
            let today = Vec::from_iter(today.lines());
            let is_there = |(line, added): &(u32, &str)| {
                today
                    .get(*line as usize - 1)
                    .is_some_and(|it| it.trim_end() == added.trim_end())
            };
            if let Some((line, _)) = change.added.iter().find(|it| !is_there(it)) {
                return Err(DriverError::malformed(
                    path,
                    format!(
                        "{}:{line} is not the line that it adds; apply the patch first",
                        change.file
                    ),
                ));
            }
            let lines = change
                .added
                .iter()
                .map(|(line, _)| *line)
                .chain(change.after_removals);
            patch.lines.entry(file).or_default().extend(lines);
        }
        if patch.lines.is_empty() {
            warn(format_args!(
                "{} changes no line of C or C++",
                source.display()
            ));
        }
        Ok(patch)
    }

    fn has(&self, file: &Path, line: u32) -> bool {
        self.lines
            .get(&files::resolve(file))
            .is_some_and(|lines| lines.contains(&line))
    }
}

fn is_code(file: &Path) -> bool {
    let suffix = file.extension().and_then(OsStr::to_str).unwrap_or_default();
    Language::of(file).is_some_and(|it| it != Language::Bitcode)
        || matches!(suffix, "h" | "hh" | "hpp" | "hxx" | "inc" | "inl")
}

/// A patch names files from the top of a project, mostly after one directory such as `b`.
fn locate(name: &str, here: &Path) -> Option<PathBuf> {
    let names = [
        name.strip_prefix("b/"),
        Some(name),
        name.split_once('/').map(|(_, rest)| rest),
    ];
    let paths = here
        .ancestors()
        .flat_map(|directory| names.into_iter().flatten().map(|name| directory.join(name)));
    paths
        .filter(|path| path.is_file())
        .find_map(|path| path.canonicalize().ok())
}
