//! What a run found, and what it left unexplored.
//!
//! Invariant: a run with no [`Loss`] has followed every feasible path to its end.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub output_directory: PathBuf,
    pub instructions: u64,
    pub completed_paths: u64,
    pub partial_paths: u64,
    pub generated_tests: u64,
    /// The faults that were reported, in order.
    pub findings: Vec<Finding>,
    /// Most frequent first.
    pub losses: Vec<LossCount>,
}

impl Summary {
    pub fn is_complete(&self) -> bool {
        self.losses.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub kind: crate::FaultKind,
    pub message: String,
    /// `FILE:LINE`, or the function's name without debug information.
    pub position: String,
    /// The number in the names of the test's files.
    pub test: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct LossCount {
    pub loss: Loss,
    /// `FILE:LINE` in the user's code, or the function's name without debug information.
    pub position: String,
    pub count: u64,
}

/// A way in which inputs went unexplored.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Loss {
    /// A symbolic value was fixed, for this reason.
    Concretized(&'static str),
    /// A feasible side of a branch was not followed, for this reason.
    ForkSkipped(&'static str),
    /// The program got an answer that the real system might not give.
    Approximated(String),
    SolverFailed,
    Unsupported,
    ExternalCallFailed,
    Misuse,
    InternalError,
    Halted,
    DepthLimit,
    MemoryLimit,
    StackLimit,
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Concretized(reason) => write!(out, "symbolic value fixed ({reason})"),
            Self::ForkSkipped(reason) => write!(out, "fork skipped ({reason})"),
            Self::Approximated(what) => out.write_str(what),
            Self::SolverFailed => out.write_str("solver gave no answer"),
            Self::Unsupported => out.write_str("path ended at an unsupported operation"),
            Self::ExternalCallFailed => out.write_str("path ended at an external call"),
            Self::Misuse => out.write_str("path ended by a user error"),
            Self::InternalError => out.write_str("path ended by an internal error"),
            Self::Halted => out.write_str("path unfinished at the halt"),
            Self::DepthLimit => out.write_str("path cut by --max-depth"),
            Self::MemoryLimit => out.write_str("path cut by --max-memory"),
            Self::StackLimit => out.write_str("path cut by --max-stack-frames"),
        }
    }
}
