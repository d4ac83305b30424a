//! A run's unfinished paths and its accounts, as they are kept in `checkpoint/`.
//!
//! The directory holds the `manifest` (a line with the version and a checksum, then a
//! [`Checkpoint`] as JSON), a copy of the `module`, and the segments of the frontier.
//!
//! Invariant: a checkpoint is one moment of all workers. Each path of the program is either counted
//! in its [`Accounts`] or descends from exactly one of its [`SavedPath`]s.

mod pieces;
mod segment;
mod store;
#[cfg(test)]
mod tests;
mod tree;
pub mod wire;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use xxhash_rust::xxh3::{Xxh3 as Digest, xxh3_64 as digest};

pub use self::segment::{FrontierWriter, PathKind, SavedPath, Segment, shared_length};
pub use self::store::Store;
pub use self::tree::{NodeId, PathTree, TreeBuilder};
use klee_support::records::bounds::Bounds;
use klee_support::records::finding::Finding;
use klee_support::{Extent, text};

/// The version of the files' format. What is inside a path's log is tied to [`Header::engine`]
/// instead.
pub const VERSION: u32 = 2;
/// The oldest version that can be read. Each version has only widened what is allowed, so one
/// reader serves all.
const OLDEST_VERSION: u32 = 1;
/// No run counts this far, so what is added to a count that has been read cannot overflow.
const GREATEST_COUNT: u64 = 1 << 60;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub header: Header,
    pub accounts: Accounts,
    /// The run's own files at that moment. Resuming goes back to it.
    pub files: Extent,
    /// The segments of unfinished paths, which are none once the run has finished.
    pub frontier: Vec<Segment>,
}

/// What the run explores, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The digest of the module's file and the user's libraries.
    pub module: u64,
    /// The digest of the engine's build and of the module as it was linked with the runtime.
    pub engine: u64,
    /// The version of the engine, for messages.
    pub release: String,
    /// Each setting that decides what the program does, by name.
    pub semantics: BTreeMap<String, String>,
    pub invocation: Invocation,
    /// Whether other runs explore the rest of the program, as for a work unit. Such a run cannot
    /// judge its [held](PathKind::Held) paths, and leaves them in its last checkpoint.
    pub is_part: bool,
    /// Whether each path with a fault gets a test, and not only the first.
    pub emits_all_errors: bool,
}

/// How the run was started.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    pub directory: OsString,
    /// The command line of `klee`, with its options first.
    pub command: Vec<OsString>,
    /// All of the program's `argv`.
    pub arguments: Vec<OsString>,
    /// The program's `NAME=value` entries. An inherited variable whose value no path has read is
    /// only a `NAME`.
    pub environment: Vec<OsString>,
    /// How many addresses each entry takes in the program's memory, if the entries were inherited.
    #[serde(default)]
    pub rooms: Vec<u32>,
    /// The files that the module was compiled from, which are none for a run that was started on
    /// bitcode.
    #[serde(default)]
    pub sources: Vec<Source>,
}

/// A source file or a header of the user's, as it was compiled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub path: OsString,
    digest: u64,
}

impl Source {
    /// `None` unless it is a regular file that can be read.
    pub fn read(path: PathBuf) -> Option<Self> {
        let content = path.is_file().then(|| fs::read(&path))?.ok()?;
        Some(Self {
            path: path.into(),
            digest: digest(&content),
        })
    }

    /// A file that is gone has not changed: a run needs none of its sources to go on.
    pub fn has_changed(&self) -> bool {
        Self::read(self.path.clone().into()).is_some_and(|now| now != *self)
    }
}

impl Invocation {
    /// Adds the values that `part`, which is a part of the same run, has read.
    pub fn add_values_of(&mut self, part: &Self) {
        if self.rooms.is_empty() {
            return;
        }
        for (ours, theirs) in self.environment.iter_mut().zip(&part.environment) {
            if !ours.as_encoded_bytes().contains(&b'=') {
                ours.clone_from(theirs);
            }
        }
    }
}

/// What the run has done. Instructions and edges are numbered as [`Header::engine`] does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Accounts {
    pub instructions: u64,
    pub states: u64,
    /// How many of `states` did not come from a fork.
    pub unforked_states: u64,
    pub completed_paths: u64,
    pub partial_paths: u64,
    /// The highest number that a test has.
    pub numbered_tests: u64,
    pub generated_tests: u64,
    pub covered_edges: Vec<u32>,
    /// The faults that are not reported again, each by two instructions and a text.
    /// They end with those of `findings`, in the same order.
    pub reported_faults: Vec<(u32, u32, String)>,
    pub findings: Vec<Finding>,
    /// The losses, without the paths of the frontier. Entries may repeat, and then add up.
    pub losses: Vec<SavedLoss>,
    /// The engine's names for the assumptions that some path has met.
    pub met_assumptions: Vec<Value>,
    /// The bounds that paths have met. Those that follow from the settings are not among them.
    #[serde(default)]
    pub bounds: Bounds,
    /// What `run.stats` and `run.istats` go on from; null for nothing.
    pub statistics: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedLoss {
    /// The engine's name for it.
    pub loss: Value,
    pub instruction: u32,
    pub count: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum CheckpointError {
    #[error("\"{}\" holds no checkpoint", .0.display())]
    Missing(PathBuf),
    #[error("cannot read \"{}\": {}", path.display(), text::reason(source))]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write \"{}\": {}", path.display(), text::reason(source))]
    Write { path: PathBuf, source: io::Error },
    #[error("\"{}\" is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error(
        "\"{}\" has format version {version}, but this release reads versions {OLDEST_VERSION} to {VERSION}",
        path.display()
    )]
    Version { path: PathBuf, version: u32 },
}

impl Checkpoint {
    pub fn paths(&self) -> u64 {
        self.frontier.iter().map(Segment::paths).sum()
    }

    /// What shows, without the program, that no run has written this.
    pub fn flaw(&self) -> Option<&'static str> {
        if !self.frontier.iter().all(Segment::is_possible) {
            return Some("it names paths that no segment can hold");
        }
        let Invocation {
            environment, rooms, ..
        } = &self.header.invocation;
        if !rooms.is_empty() && rooms.len() != environment.len() {
            return Some("its environment is not whole");
        }
        let accounts = &self.accounts;
        let counts = [
            accounts.instructions,
            accounts.states,
            accounts.unforked_states,
            accounts.completed_paths,
            accounts.partial_paths,
            accounts.numbered_tests,
            accounts.generated_tests,
            greatest_number(&accounts.statistics),
        ];
        let losses = accounts.losses.iter().map(|loss| loss.count);
        let greatest = counts.into_iter().chain(losses).max();
        (greatest > Some(GREATEST_COUNT)).then_some("a count is greater than any run's")
    }
}

fn greatest_number(value: &Value) -> u64 {
    match value {
        Value::Array(items) => items.iter().map(greatest_number).max(),
        Value::Object(fields) => fields.values().map(greatest_number).max(),
        other => other.as_u64(),
    }
    .unwrap_or(0)
}
