//! What a runner is given, and what it says of a run.

use klee_ir::{EdgeId, FunctionId, Pc};
use rustc_hash::FxHashMap;

use crate::memory::Memory;

#[derive(Clone, Default)]
pub struct Settings {
    pub arguments: Vec<Vec<u8>>,
    /// The entries of the environment, as `NAME=value`.
    pub environment: Vec<Vec<u8>>,
    pub checks_signed_overflow: bool,
    /// About the most bytes that the program's memory may take, with its shadow and its snapshot.
    pub memory_budget: usize,
    /// The forms of `new` and `delete` that call another form, which the program defines.
    pub replacements: FxHashMap<FunctionId, FunctionId>,
}

/// The builtins that depend on the host or on the engine's options.
pub trait System {
    /// Gives the result of the function `name`, or `None` if the call cannot be made here.
    /// `has_input` says that the arguments may come from a mutant.
    fn call(
        &self,
        name: &str,
        arguments: &[u64],
        memory: &mut Memory,
        has_input: bool,
    ) -> Option<u64>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit,
    /// The program has refused the input, as with a false assumption.
    Rejected,
    /// The input may be a bug.
    Fault,
    OutOfFuel,
    /// The run needs what only the engine has, such as threads, a native call or a very large block.
    Unsupported,
}

/// The outcome of anything that may end the run.
pub(crate) type Flow<T = ()> = Result<T, Ending>;

/// Two values that a run has compared, and found to differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Numbers { values: [u64; 2], bytes: u8, at: Pc },
    Texts([Vec<u8>; 2]),
}

/// What a counter of a run stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    /// An edge of a branch, a switch or an entry.
    Edge(EdgeId),
    /// A way in which a condition or a case of the user's can come out, though it has no edge of its own.
    Outcome,
    /// A hash of a comparison and of a number that it has found equal to another. A search of a table
    /// takes the same edges for each entry.
    Match,
}

impl Counted {
    pub fn edge(self) -> Option<EdgeId> {
        match self {
            Self::Edge(edge) => Some(edge),
            Self::Outcome | Self::Match => None,
        }
    }
}
