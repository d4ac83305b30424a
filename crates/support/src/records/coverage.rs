//! `coverage.json`: how often each line of the user's code ran, what it cost, and what might
//! still have led to it.
//!
//! Invariant: it holds facts that add up, and no verdicts. [`Line::reason`] draws those, so they
//! stay sound when runs are merged.

use std::ops::{AddAssign, BitOr, BitOrAssign};
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::json::{self, Layout, RecordError};
use super::summary::LossKind;
use crate::text;

pub const FILE_NAME: &str = "coverage.json";
pub const VERSION: u32 = 1;
const LARGEST_SOURCE: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceCoverage {
    pub version: u32,
    /// The files, in order of their paths.
    pub files: Vec<SourceFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub directory: String,
    /// The [`checksum`] of its text during the run, if that could be read.
    pub checksum: Option<u32>,
    /// The functions, in order of line and name.
    pub functions: Vec<Function>,
    /// The lines that have code, in order.
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// The function's name as the linker knows it.
    pub name: String,
    pub line: u32,
    pub calls: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Line {
    pub line: u32,
    /// How often the line's most frequent instruction ran. What paths ran before they parted counts
    /// once.
    #[serde(skip_serializing_if = "is_default")]
    pub hits: u64,
    /// The time from the start of the run to the first hit, to about a tenth of a second.
    #[serde(skip_serializing_if = "is_default")]
    pub first_hit_milliseconds: Option<u64>,
    /// For each branch on the line, how often each of its sides was taken.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Vec<u64>>,
    /// The forks here, and in the library code that is called from here. The next two fields count
    /// the same way.
    #[serde(skip_serializing_if = "is_default")]
    pub forks: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub queries: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub solver_microseconds: u64,
    /// From where the line could still be reached. It is recorded for lines without hits.
    #[serde(skip_serializing_if = "is_default")]
    pub reached_from: Sources,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The kinds of place from which control flow and calls lead to some code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sources(pub u8);

impl Sources {
    pub const NONE: Self = Self(0);
    pub const ENTRY: Self = Self(1);
    /// Where a path ended at a fault that the native program may survive.
    pub const FINDING: Self = Self(2);
    pub const CONCRETIZED: Self = Self(4);
    pub const DROPPED: Self = Self(8);
    pub const UNFINISHED: Self = Self(16);

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl From<LossKind> for Sources {
    fn from(kind: LossKind) -> Self {
        match kind {
            LossKind::Concretized => Self::CONCRETIZED,
            LossKind::Dropped => Self::DROPPED,
            LossKind::Unfinished => Self::UNFINISHED,
        }
    }
}

impl BitOr for Sources {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Sources {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Why a line did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    OutOfTime,
    Concretized,
    Dropped,
    BehindFinding,
    Infeasible,
    NeverReached,
}

impl Line {
    /// `None` if the line ran. Of several reasons, the one that is cheapest to remove.
    pub fn reason(&self) -> Option<Reason> {
        let reasons = [
            (Sources::UNFINISHED, Reason::OutOfTime),
            (Sources::CONCRETIZED, Reason::Concretized),
            (Sources::DROPPED, Reason::Dropped),
            (Sources::FINDING, Reason::BehindFinding),
            (Sources::ENTRY, Reason::Infeasible),
        ];
        let first = (reasons.into_iter()).find(|(source, _)| self.reached_from.contains(*source));
        (self.hits == 0).then(|| first.map_or(Reason::NeverReached, |(_, reason)| reason))
    }

    fn merge(&mut self, other: Self) {
        add(&mut self.hits, other.hits);
        let first_hits = [self.first_hit_milliseconds, other.first_hit_milliseconds];
        self.first_hit_milliseconds = first_hits.into_iter().flatten().min();
        add(&mut self.forks, other.forks);
        add(&mut self.queries, other.queries);
        add(&mut self.solver_microseconds, other.solver_microseconds);
        self.reached_from |= other.reached_from;
        let counts = self.branches.iter_mut().flatten();
        for (count, more) in counts.zip(other.branches.iter().flatten()) {
            add(count, *more);
        }
        let known = self.branches.len();
        self.branches.extend(other.branches.into_iter().skip(known));
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub lines: Share,
    /// The covered branches, where each side of a branch counts.
    pub branches: Share,
    pub functions: Share,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub covered: u64,
    pub total: u64,
}

impl Share {
    fn of(counts: impl Iterator<Item = u64>) -> Self {
        counts.fold(Self::default(), |share, count| Self {
            covered: share.covered + u64::from(count != 0),
            total: share.total + 1,
        })
    }

    /// Rounded down to a tenth, so that 100 means all. `None` if there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        let tenths = (u128::from(self.covered) * 1000).checked_div(self.total.into())?;
        Some(tenths as f64 / 10.0)
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.covered += other.covered;
        self.total += other.total;
    }
}

impl SourceFile {
    pub fn path(&self) -> PathBuf {
        Path::new(&self.directory).join(&self.name)
    }

    pub fn totals(&self) -> Totals {
        let sides = self.lines.iter().flat_map(|line| &line.branches).flatten();
        Totals {
            lines: Share::of(self.lines.iter().map(|line| line.hits)),
            branches: Share::of(sides.copied()),
            functions: Share::of(self.functions.iter().map(|function| function.calls)),
        }
    }

    fn merge(&mut self, other: Self) {
        self.checksum = self.checksum.or(other.checksum);
        merge_sorted(
            &mut self.functions,
            other.functions,
            |function| (function.line, function.name.clone()),
            |function, other| add(&mut function.calls, other.calls),
        );
        merge_sorted(&mut self.lines, other.lines, |line| line.line, Line::merge);
    }
}

impl SourceCoverage {
    /// A file that was reached under several names becomes one.
    pub fn new(files: Vec<SourceFile>) -> Self {
        let mut coverage = Self {
            version: VERSION,
            files: Vec::new(),
        };
        coverage.add(files);
        coverage
    }

    /// Reads the coverage from a run's directory.
    pub fn read(directory: &Path) -> Result<Self, RecordError> {
        json::read(directory.join(FILE_NAME), VERSION)
    }

    /// Replaces the file in a run's directory in one step.
    pub fn write(&self, directory: &Path) -> Result<(), RecordError> {
        json::write(&directory.join(FILE_NAME), self, Layout::Compact)
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for file in self.files.iter().map(SourceFile::totals) {
            totals.lines += file.lines;
            totals.branches += file.branches;
            totals.functions += file.functions;
        }
        totals
    }

    /// Adds a run that followed other paths through the same sources.
    pub fn merge(&mut self, other: Self) {
        self.add(other.files);
    }

    fn add(&mut self, mut files: Vec<SourceFile>) {
        files.sort_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        let key = |file: &SourceFile| normalise_path(&file.path());
        merge_sorted(&mut self.files, files, key, SourceFile::merge);
    }
}

/// A record has no checksum, so a count that has been read may be any number.
pub(super) fn add(total: &mut u64, more: u64) {
    *total = total.saturating_add(more);
}

fn merge_sorted<T, Key: Ord>(
    items: &mut Vec<T>,
    more: Vec<T>,
    key: impl Fn(&T) -> Key,
    merge: impl Fn(&mut T, T),
) {
    let mut all = std::mem::take(items);
    all.extend(more);
    all.sort_by_cached_key(&key);
    for item in all {
        match items.last_mut().filter(|last| key(last) == key(&item)) {
            Some(last) => merge(last, item),
            None => items.push(item),
        }
    }
}

/// The path without `.` and `..`, whether or not the file exists.
pub fn normalise_path(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if direct.file_name().is_some() => _ = direct.pop(),
            _ => direct.push(part),
        }
    }
    direct
}

/// FNV-1a of a [normalised](text::normalise) text, to notice that a source was edited.
pub fn checksum(text: &[u8]) -> u32 {
    text.iter().fold(0x811c_9dc5, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

/// The [normalised](text::normalise) text of a source. Debug information can name anything, so
/// only a regular file of a sane size is read.
pub fn read_source(path: &Path) -> Option<Vec<u8>> {
    let status = path.metadata().ok()?;
    (status.is_file() && status.len() <= LARGEST_SOURCE).then(|| text::read(path).ok())?
}

/// The lines of a source, without their line ends.
pub fn source_lines(normalised: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = normalised.split_inclusive(|byte| *byte == b'\n');
    lines.map(|line| line.strip_suffix(b"\n").unwrap_or(line))
}
