//! What one run has recorded, or several together.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};

use klee_support::records::RecordError;
use klee_support::records::coverage::{self, SourceCoverage, normalise_path};
use klee_support::records::finding::Finding;
use klee_support::records::summary::{RunSummary, Status};

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("there is no run to report on")]
    NoRun,
    #[error("{} changed between the runs, so their lines cannot be added up", .0.display())]
    DifferentSources(PathBuf),
}

pub struct Results {
    pub summary: RunSummary,
    pub coverage: SourceCoverage,
    /// Each run's directory and findings, if there are several.
    runs: Vec<(PathBuf, Vec<Finding>)>,
    pub(crate) source_root: PathBuf,
}

impl Results {
    /// `source_root` is the top of the user's sources.
    pub fn read(directories: &[PathBuf], source_root: &Path) -> Result<Self, ReportError> {
        let (first, others) = directories.split_first().ok_or(ReportError::NoRun)?;
        let (mut summary, mut coverage) = read_run(first)?;
        let mut runs = Vec::new();
        if !others.is_empty() {
            runs.push((first.clone(), summary.findings.clone()));
        }
        for directory in others {
            let (more, more_coverage) = read_run(directory)?;
            require_same_sources(&coverage, &more_coverage)?;
            runs.push((directory.clone(), more.findings.clone()));
            coverage.merge(more_coverage);
            summary.merge(more, coverage.totals());
        }
        let root = path::absolute(source_root).unwrap_or_else(|_| source_root.to_owned());
        Ok(Self {
            summary,
            coverage,
            runs,
            source_root: direct(&root),
        })
    }

    pub(crate) fn run_count(&self) -> usize {
        self.runs.len().max(1)
    }

    /// The name of a finding's test, with its run's directory if there are several runs.
    pub(crate) fn test_of(&self, finding: &Finding) -> Option<String> {
        let name = finding.test_file()?;
        let run = (self.runs.iter()).find(|(_, findings)| findings.contains(finding));
        Some(run.map_or(name.clone(), |(directory, _)| {
            directory.join(name).display().to_string()
        }))
    }

    /// Where the compiler saw a file, or else where its name leads from the source root.
    pub(crate) fn locate(&self, directory: &str, name: &str) -> PathBuf {
        let recorded = self.source_root.join(directory).join(name);
        let parts: Vec<_> = recorded.components().collect();
        let moved = (1..parts.len())
            .map(|skipped| self.source_root.join(PathBuf::from_iter(&parts[skipped..])));
        let mut candidates = std::iter::once(recorded.clone()).chain(moved);
        let found = candidates.find(|path| path.is_file());
        direct(found.as_ref().unwrap_or(&recorded))
    }
}

/// `path` without `..`, which after a symbolic link does not undo the name before it.
fn direct(path: &Path) -> PathBuf {
    let shortened = normalise_path(path);
    match path.canonicalize() {
        Ok(real) if shortened.canonicalize().ok().as_ref() != Some(&real) => real,
        _ => shortened,
    }
}

fn read_run(directory: &Path) -> Result<(RunSummary, SourceCoverage), RecordError> {
    let summary = RunSummary::read(directory)?;
    // The first coverage is written after a second.
    let is_too_young =
        summary.status == Status::Running && !directory.join(coverage::FILE_NAME).exists();
    let coverage = match is_too_young {
        true => SourceCoverage::new(Vec::new()),
        false => SourceCoverage::read(directory)?,
    };
    Ok((summary, coverage))
}

fn require_same_sources(ours: &SourceCoverage, theirs: &SourceCoverage) -> Result<(), ReportError> {
    let checksums = |coverage: &SourceCoverage| -> HashMap<_, _> {
        let files = coverage.files.iter();
        files
            .filter_map(|file| Some((normalise_path(&file.path()), file.checksum?)))
            .collect()
    };
    let known = checksums(ours);
    let differs = |(path, sum): &(PathBuf, u32)| known.get(path).is_some_and(|known| known != sum);
    match checksums(theirs).into_iter().filter(differs).min() {
        Some((path, _)) => Err(ReportError::DifferentSources(path)),
        None => Ok(()),
    }
}
