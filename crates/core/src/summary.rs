//! What a run found, and what it left unexplored.
//!
//! Invariant: a run with no [`Loss`] has followed every feasible path within its bounds to
//! its end.

use std::fmt;
use std::path::PathBuf;

use klee_support::records::bounds::Bounds;
pub use klee_support::records::finding::Finding;
use klee_support::records::summary::{LossKind, LossRecord};
use serde::{Deserialize, Deserializer, Serialize};

/// The `.early` file of a test that is kept for its coverage, and that fails as an earlier test does.
pub const REPEATED_FAULT_TEXT: &str = "The input ends in a fault that has been reported.\n";

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub output_directory: PathBuf,
    pub instructions: u64,
    pub completed_paths: u64,
    pub partial_paths: u64,
    pub generated_tests: u64,
    /// The findings, one for each place and message, in order.
    pub findings: Vec<Finding>,
    /// Most frequent first.
    pub losses: Vec<LossCount>,
    /// What the result holds for.
    pub bounds: Bounds,
}

impl Summary {
    pub fn is_complete(&self) -> bool {
        self.losses.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct LossCount {
    pub loss: Loss,
    /// `FILE:LINE` in the user's code, or the function's name without debug information.
    pub position: String,
    pub count: u64,
}

/// A way in which inputs went unexplored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Loss {
    /// A symbolic value was fixed, for this reason.
    Concretized(#[serde(deserialize_with = "read_reason")] Reason),
    /// A feasible side of a branch was not followed, for this reason.
    ForkSkipped(#[serde(deserialize_with = "read_reason")] Reason),
    /// The program got an answer that the real system might not give, so a later fault of the path
    /// may be no bug.
    Approximated(String),
    /// Something was left unexplored or unchecked, but the path still runs as it would natively.
    LeftOut(String),
    /// A path ended at a fault that came after an approximation.
    DoubtfulFault,
    /// Every path was dropped, so the run has checked nothing.
    Vacuous,
    SolverFailed,
    Unsupported,
    ExternalCallFailed,
    Misuse,
    InternalError,
    Halted,
    DepthLimit,
    MemoryLimit,
    StackLimit,
    /// Paths ended at a bug that the user has accepted.
    KnownFinding,
}

type Reason = &'static str;

/// A checkpoint has few distinct reasons, so they can stay for the life of the process.
fn read_reason<'de, D: Deserializer<'de>>(source: D) -> Result<Reason, D::Error> {
    Ok(String::deserialize(source)?.leak())
}

impl Loss {
    pub fn kind(&self) -> LossKind {
        match self {
            Self::Concretized(_) => LossKind::Concretized,
            Self::Halted => LossKind::Unfinished,
            _ => LossKind::Dropped,
        }
    }
}

impl From<&LossCount> for LossRecord {
    fn from(lost: &LossCount) -> Self {
        Self {
            kind: lost.loss.kind(),
            description: lost.loss.to_string(),
            position: lost.position.clone(),
            count: lost.count,
        }
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Concretized(reason) => write!(out, "symbolic value fixed ({reason})"),
            Self::ForkSkipped(reason) => write!(out, "fork skipped ({reason})"),
            Self::Approximated(what) | Self::LeftOut(what) => out.write_str(what),
            Self::DoubtfulFault => out.write_str("path met a fault that may be no bug"),
            Self::Vacuous => out.write_str(
                "no input reaches the program's end: assumptions or klee_silent_exit drop them all",
            ),
            Self::SolverFailed => out.write_str("solver gave no answer"),
            Self::Unsupported => out.write_str("path ended at an unsupported operation"),
            Self::ExternalCallFailed => out.write_str("path ended at an external call"),
            Self::Misuse => out.write_str("path ended by a user error"),
            Self::InternalError => out.write_str("path ended by an internal error"),
            Self::Halted => out.write_str("path unfinished at the halt"),
            Self::DepthLimit => out.write_str("path cut by --max-depth"),
            Self::MemoryLimit => out.write_str("path cut by --max-memory"),
            Self::StackLimit => out.write_str("path cut by --max-stack-frames"),
            Self::KnownFinding => out.write_str("paths end at a known finding"),
        }
    }
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
