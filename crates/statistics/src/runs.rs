//! Finds the output directories that the command line names, and reads their files.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Local, NaiveDateTime};
use klee_support::records::DatabaseError;
use klee_support::records::run_stats::{FILE_NAME, Reader};
use klee_support::records::summary;
use klee_support::run_files::INFO;
use klee_support::text;

pub struct Run {
    directory: PathBuf,
    /// The directory, less what all the runs' paths start with.
    pub(crate) name: String,
}

impl Run {
    pub(crate) fn read<T>(
        &self,
        read: impl FnOnce(&Reader) -> Result<T, DatabaseError>,
    ) -> Result<T> {
        let path = self.directory.join(FILE_NAME);
        Reader::open(&path)
            .and_then(|reader| read(&reader))
            .with_context(|| format!("Cannot read {}", path.display()))
    }

    pub fn has_finished(&self) -> bool {
        self.info("Finished: ").is_some()
    }

    pub(crate) fn started(&self) -> Option<DateTime<Local>> {
        let time = NaiveDateTime::parse_from_str(&self.info("Started: ")?, "%F %T").ok()?;
        time.and_local_timezone(Local).earliest()
    }

    fn info(&self, key: &str) -> Option<String> {
        let info = text::read_to_string(&self.directory.join(INFO)).ok()?;
        let value = info.lines().find_map(|line| line.strip_prefix(key));
        value.map(str::to_owned)
    }
}

/// Gives at least one run.
pub fn find(roots: &[PathBuf]) -> Result<Vec<Run>> {
    let mut directories = Vec::new();
    for root in roots {
        collect(root, &is_run, &mut directories);
    }
    ensure!(!directories.is_empty(), "No KLEE output directory found");
    let names = short_names(&directories);
    let runs = directories.into_iter().zip(names);
    Ok(runs
        .map(|(directory, name)| Run { directory, name })
        .collect())
}

/// The runs that have a `summary.json`: each once, although `klee-last` gives one of them a second name.
pub fn with_summaries(roots: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for root in roots {
        let before = found.len();
        collect(
            root,
            &|directory| directory.join(summary::FILE_NAME).exists(),
            &mut found,
        );
        ensure!(
            found.len() > before,
            "no run with a {} found in {}",
            summary::FILE_NAME,
            root.display()
        );
    }
    let mut seen = HashSet::new();
    found.sort_by_cached_key(|directory| (directory.is_symlink(), directory.clone()));
    found.retain(|directory| seen.insert(directory.canonicalize().ok()));
    Ok(found)
}

/// Adds `root` if it is a run, and otherwise the runs below it.
fn collect(root: &Path, is_run: &dyn Fn(&Path) -> bool, found: &mut Vec<PathBuf>) {
    match is_run(root) {
        true => found.push(root.to_owned()),
        false => search(root, is_run, found),
    }
}

fn is_run(directory: &Path) -> bool {
    directory.join(INFO).exists() && directory.join(FILE_NAME).exists()
}

/// Finds runs in KLEE's order: a directory's own as it lists them, then those further down.
fn search(directory: &Path, is_run: &dyn Fn(&Path) -> bool, found: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let children: Vec<_> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()))
        .map(|entry| entry.path())
        .collect();
    found.extend(children.iter().filter(|child| is_run(child)).cloned());
    for child in children.iter().filter(|child| !child.is_symlink()) {
        search(child, is_run, found);
    }
}

fn short_names(directories: &[PathBuf]) -> Vec<String> {
    if let [only] = directories {
        return vec![only.display().to_string()];
    }
    let paths: Vec<Vec<_>> = directories
        .iter()
        .map(|path| {
            path.components()
                .filter(|part| *part != Component::CurDir)
                .collect()
        })
        .collect();
    let is_common = |depth: &usize| {
        paths
            .iter()
            .all(|parts| depth + 1 < parts.len() && parts[*depth] == paths[0][*depth])
    };
    let common = (0..).take_while(is_common).count();
    let name = |parts: &Vec<Component>| match &parts[common..] {
        [] => ".".to_owned(),
        rest => PathBuf::from_iter(rest).display().to_string(),
    };
    paths.iter().map(name).collect()
}
