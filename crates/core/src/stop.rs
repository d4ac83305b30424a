//! Why a path stops running.
//!
//! Invariant: each reason says whose fault it is: the program's, the harness's or the engine's.

use klee_expr::Term;
use klee_ir::Pc;
use klee_memory::Origin;
use klee_support::records::finding::Operation;

pub(crate) use crate::fault_kind::FaultKind;
use crate::summary::Loss;

/// The result of anything that may end the running path.
pub(crate) type Flow<T = ()> = Result<T, Stop>;

#[derive(Clone, Debug)]
pub(crate) enum Stop {
    /// The program exited.
    Exit,
    /// The program asked for the path to be dropped, or it cannot happen: no test.
    Silent,
    /// The goal of a pending path has no solution, so there never was such a path.
    Infeasible,
    /// A `klee_assume` that cannot hold here: an error only if it holds on no other path either.
    FalseAssumption,
    /// The path has closed a merge region, and waits for the others in it.
    AwaitMerge(RegionId),
    /// Another path or a proof accounts for all that the path could still do.
    Subsumed,
    /// A limit ended the path.
    Early(Early),
    Fault(Box<Fault>),
    /// The run is halting. The path is intact, at the start of its instruction.
    Interrupted,
}

/// One opening of a merge region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RegionId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Early {
    Halt,
    Depth,
    Memory,
    StackSize,
}

impl Early {
    pub fn message(self) -> &'static str {
        match self {
            Self::Halt => "Execution halting.",
            Self::Depth => "max-depth exceeded.",
            Self::Memory => "Memory limit exceeded.",
            Self::StackSize => "Maximum stack size reached.",
        }
    }

    pub fn loss(self) -> Loss {
        match self {
            Self::Halt => Loss::Halted,
            Self::Depth => Loss::DepthLimit,
            Self::Memory => Loss::MemoryLimit,
            Self::StackSize => Loss::StackLimit,
        }
    }
}

/// What ends a path with an `.err` file.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub suffix: String,
    /// Set if the program may be fine and its path goes on natively, so that inputs stay unexplored.
    pub loss: Option<Loss>,
    pub detail: Detail,
    /// The access that failed, for the finding.
    pub attempt: Option<Attempt>,
    /// The instruction to blame, if it is not where the path stands.
    pub culprit: Option<Pc>,
    /// Conditions that make the test easier to confirm natively, best first.
    pub preferences: Vec<Term>,
    /// Whether the path that ends is only a witness, and another goes on in its place.
    pub is_survived: bool,
    /// Why it may be no bug.
    pub doubt: Option<Doubt>,
}

/// Tells apart the faults that each get a witness.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FaultPlace {
    /// The line of the user's that the fault is blamed on.
    pub blamed: Pc,
    pub responsible_call: Option<Pc>,
    /// The instruction that met the fault.
    pub pc: Pc,
    pub kind: FaultKind,
    /// A doubtful witness cannot stand for a path that has a real bug there.
    pub is_doubtful: bool,
}

/// An answer that a path got, and that the native program might not get.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Doubt {
    /// The description of the loss.
    pub what: std::sync::Arc<str>,
    pub at: Pc,
}

/// What a faulty access set out to do, kept as terms until the fault is reported.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    pub operation: Operation,
    pub address: Term,
    pub size: Option<Term>,
    pub origin: Option<Origin>,
}

/// The `Info:` part of an error file. It is rendered only if the fault is reported.
#[derive(Clone, Debug)]
pub(crate) enum Detail {
    None,
    Text(String),
    Address {
        address: Term,
        origin: Option<Origin>,
    },
    /// The instruction that made the poison.
    Source(Pc),
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            suffix: kind.suffix().to_owned(),
            loss: None,
            detail: Detail::None,
            attempt: None,
            culprit: None,
            preferences: Vec::new(),
            is_survived: false,
            doubt: None,
        }
    }

    /// A misuse of `klee.h`, a seed or a replay file.
    pub fn user(message: impl Into<String>) -> Self {
        Self::new(FaultKind::User, message).losing(Loss::Misuse)
    }

    /// Gives the fault for something that the engine cannot run.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(FaultKind::Execution, message).losing(Loss::Unsupported)
    }

    pub fn memory(message: &str) -> Self {
        Self::new(FaultKind::Ptr, format!("memory error: {message}"))
    }

    /// A finding with a file suffix of its own.
    pub fn reported(suffix: impl Into<String>, message: impl Into<String>) -> Self {
        let suffix = suffix.into();
        Self {
            // The runtime reports its misuse this way.
            loss: matches!(&*suffix, "user" | "user.err").then_some(Loss::Misuse),
            suffix,
            ..Self::new(FaultKind::ReportError, message)
        }
    }

    pub fn division_by_zero() -> Self {
        Self::reported("div.err", "divide by zero")
    }

    pub fn false_assumption() -> Self {
        Self::user("invalid klee_assume call (provably false)")
    }

    /// A false assumption that no other path has got past either.
    pub fn unmet_assumption() -> Self {
        let note = "\tno input meets this assumption each time that it is made from here\n";
        Self::false_assumption().with_detail(Detail::Text(note.into()))
    }

    pub fn overshift() -> Self {
        Self::reported("overshift.err", "overshift error")
    }

    pub fn losing(self, loss: Loss) -> Self {
        Self {
            loss: Some(loss),
            ..self
        }
    }

    pub fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub fn preferring(self, preferences: Vec<Term>) -> Self {
        Self {
            preferences,
            ..self
        }
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}
