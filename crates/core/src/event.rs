//! What the machine and the oracle tell the rest of the engine while a path runs.
//!
//! Invariant: an event has no answer, so whoever hears it cannot steer the path.

use std::fmt::Display;
use std::time::{Duration, Instant};

use klee_ir::EdgeId;
use klee_solver::{Answer, SolverStatistics};
use klee_support::records::bounds::BoundKind;

use crate::printing::Stream;
use crate::summary::Loss;

pub(crate) enum Event<'a> {
    /// The path has been copied into the path `sibling`, which took `time`.
    Forked {
        sibling: u64,
        cause: ForkCause,
        time: Duration,
    },
    /// A limit keeps the path to one side of a branch.
    ForkSkipped(ForkLimit),
    /// Inputs go unexplored from where the path stands.
    Lost(Loss),
    /// The verdict holds only within this bound.
    Bound(BoundKind, &'a str),
    /// The solver is about to be asked, and may take long.
    QueryStarted {
        at: Instant,
        statistics: Statistics<'a>,
    },
    QueryEnded {
        at: Instant,
        time: Duration,
        answer: Option<&'a Answer>,
        statistics: Statistics<'a>,
    },
    /// The search for a symbolic pointer's object took this long.
    PointerResolved(Duration),
    ExternalCall,
    /// This event and the next two come only if the run watches every instruction.
    EdgeTaken(EdgeId),
    StepStarted,
    StepEnded,
    /// Of the warnings that have the same `key`, only the first is shown.
    Warning {
        key: Option<&'a str>,
        text: &'a dyn Display,
    },
    /// A line for the user that belongs in no file.
    Remark(&'a dyn Display),
    /// A line for the user that starts with `NOTE`.
    Note(&'a dyn Display),
    /// The program asks for its stack to be shown.
    StackTraceWanted,
    /// The program has printed text that can be shown now.
    Printed(Stream, &'a [u8]),
}

/// Reads the solver's statistics, which most queries' events have no use for.
pub(crate) type Statistics<'a> = &'a dyn Fn() -> SolverStatistics;

/// The operation at which a path forks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ForkCause {
    Conditional,
    Switch,
    Call,
    MemoryAccess,
    ResolvePointer,
    Allocation,
    /// Whether `realloc` frees or allocates.
    Reallocation,
    /// Whether a pointer to be freed is null.
    Release,
    GetValue,
    /// Whether the path goes on or has a fault.
    Check,
}

impl ForkCause {
    /// Whether it is one of the program's own branches. Only those count towards the limits on
    /// forks, since skipping a check would hide a fault.
    pub fn is_branch(self) -> bool {
        matches!(self, Self::Conditional | Self::Switch)
    }
}

/// What can keep a path from following a feasible side of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ForkLimit {
    Seeds,
    StaticShare,
    MemoryCap,
    Disabled,
    MaxForks,
}

impl ForkLimit {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Seeds => "no seed takes it",
            Self::StaticShare => "--max-static-*-pct reached",
            Self::MemoryCap => "memory cap exceeded",
            Self::Disabled => "fork disabled on current path",
            Self::MaxForks => "max-forks reached",
        }
    }
}
