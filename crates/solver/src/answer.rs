//! What a solver can say.
//!
//! Invariant: a query that was not decided is [`Unknown`], never unsatisfiable.

use std::io;
use std::path::PathBuf;

use klee_expr::Model;

#[derive(Clone, Debug)]
pub enum Answer {
    /// The goal can hold. This is a model of it and of all the constraints.
    Sat(Model),
    Unsat,
    Unknown(Unknown),
}

/// Why one query has no answer. The solver can still take the next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unknown {
    #[error("the query timed out")]
    Timeout,
    #[error("the query was interrupted")]
    Interrupted,
    #[error("the query needs more effort than it was given")]
    Postponed,
    #[error("{0}")]
    Failed(String),
}

impl Unknown {
    /// The words for it in query logs and in kleaver's output.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Timeout => "SOLVER TIMEOUT",
            Self::Interrupted => "SOLVER INTERRUPTED",
            Self::Postponed => "SOLVER POSTPONED",
            Self::Failed(_) => "OPERATION FAILED",
        }
    }
}

/// Why a solver cannot be set up.
#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("cannot find the solver program '{0}'; install it or choose another solver")]
    MissingProgram(String),
    #[error("cannot write {}: {cause}", path.display())]
    Log { path: PathBuf, cause: io::Error },
}

/// A model, or `None` if there is none.
pub(crate) type Outcome = Result<Option<Model>, Unknown>;

impl From<Outcome> for Answer {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Ok(Some(model)) => Self::Sat(model),
            Ok(None) => Self::Unsat,
            Err(unknown) => Self::Unknown(unknown),
        }
    }
}
