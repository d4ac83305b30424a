//! Answers the machine's questions about a path's inputs, and decides where the path forks.
//!
//! Invariant: a path is a function of the program and its log, so whatever else steers it goes
//! through the log. The solver and the source of chance are private to [`SolvingOracle`], whose
//! every answer is logged, and the host answers only the holder of a [`Permit`].
//!
//! It knows nothing of registers or memory: a fork gives a new [`PathCondition`], and the machine
//! copies the rest of the path.

mod condition;
mod deferring;
mod evaluating;
mod input;
mod inputs;
mod log;
mod loggable;
mod questions;
mod route;
mod seeding;
mod seeds;
mod solving;
mod strand;

use klee_expr::{InputSet, Model, Term};
use klee_ir::Pc;
use klee_solver::{Answer, Effort, Unknown};

pub(crate) use self::condition::PathCondition;
pub(crate) use self::deferring::DeferringOracle;
pub(crate) use self::evaluating::EvaluatingOracle;
pub(crate) use self::input::Input;
pub(crate) use self::inputs::{Inputs, PathInputs};
pub(crate) use self::log::{Cursor, Log, STRAYED, Saveable, for_each_saved, sample_of_relatives};
pub(crate) use self::loggable::Loggable;
pub(crate) use self::questions::{Lookup, Permit, Question};
pub(crate) use self::seeds::{Replay, Seed};
pub(crate) use self::solving::{PathCount, RunKnowledge, SolvingOracle};
use crate::event::{Event, ForkCause};
use crate::stop::{Fault, FaultKind, FaultPlace, Flow};
use crate::summary::Loss;

/// Every method takes the path that the question is about, and the site at which that path stands.
/// One that returns a [`Flow`] fails if the run halts meanwhile, and then leaves the path whole.
pub(crate) trait Oracle {
    /// Decides which sides of `condition` go on. It is no constant, and not evident from the path.
    fn fork(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        condition: &Term,
        cause: ForkCause,
    ) -> Flow<Decision>;

    /// Gives a second path with the same inputs, for a choice that the inputs do not decide.
    fn duplicate(&mut self, path: &mut PathCondition) -> PathCondition;

    /// Looks for a model of the path in which `goal` holds. Gives `None` if `effort` is not enough.
    fn satisfy(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        goal: &Term,
        effort: Effort,
    ) -> Flow<Option<Answer>>;

    /// Gives the least and the greatest value of a term of at most 64 bits, or a wider range if
    /// `effort` is not enough.
    fn bounds(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        term: &Term,
        effort: Effort,
    ) -> Flow<(u64, u64)>;

    /// Whether it takes no query to see that the term has only one value.
    fn is_fixed(&mut self, path: &mut PathCondition, site: &dyn Site, term: &Term) -> bool;

    /// Adds a constraint, and moves the path to `model`, which satisfies it along with the others.
    fn constrain(
        &mut self,
        path: &mut PathCondition,
        site: &dyn Site,
        condition: Term,
        model: Model,
    );

    /// Whether it takes no query to see that these bytes have at most `most` values together.
    fn have_few_values(
        &mut self,
        _: &mut PathCondition,
        _: &dyn Site,
        _: &InputSet,
        _most: usize,
    ) -> bool {
        false
    }

    /// Gives `true` about once in `rarity` times.
    fn by_chance(&mut self, _: &mut PathCondition, _: &dyn Site, _rarity: u32) -> bool {
        false
    }

    /// Looks for inputs of the path that meet `is_faulty`, without splitting them off.
    fn find_witness(
        &mut self,
        _: &mut PathCondition,
        _: &dyn Site,
        _is_faulty: Term,
    ) -> Flow<Witness> {
        Ok(Witness::None)
    }

    /// Whether any path of the run has had a witness for this place.
    fn has_witness(&mut self, _: &mut PathCondition, _: &dyn Site, _: FaultPlace) -> bool {
        false
    }

    fn note_witness(&mut self, _: &PathCondition, _: FaultPlace) {}

    /// Readies the path for its first turn after a fork: follows the searcher's `hint` if that is a
    /// model of it, and solves its pending goal. Gives `false` if the goal is still pending.
    fn take_up(&mut self, _: &mut PathCondition, _: &dyn Site, _hint: Option<Model>) -> Flow<bool> {
        Ok(true)
    }
}

/// The place in the running program at which a question is asked.
pub(crate) trait Site {
    fn pc(&self) -> Pc;

    /// A digest of the calls that led to the instruction.
    fn call_path(&self) -> u64;

    /// How many instructions the worker has run, on all its paths.
    fn instructions(&self) -> u64;

    fn notice(&self, event: Event);
}

/// What becomes of the two sides of a condition.
pub(crate) enum Decision {
    /// The path goes on alone, along this side.
    Only(bool),
    /// The path takes the true side, and the other path the false one.
    Both(PathCondition),
    /// The path takes this side. The other path is pending: it waits for its query.
    Postponed(bool, PathCondition),
    /// The path takes this side. The solver cannot tell whether the other exists, which so ends.
    Undecided(bool, PathCondition, Box<Fault>),
    /// Both sides exist, and both are past `--max-depth`.
    TooDeep(PathCondition),
}

/// A copy of a path that is restricted to the inputs which have a fault.
pub(crate) enum Witness {
    None,
    Found(PathCondition),
    /// The copy is pending: it waits for its query.
    Postponed(PathCondition),
    /// The solver cannot tell whether there is one, so the copy ends with this fault.
    Undecided(PathCondition, Box<Fault>),
}

/// The fault that ends a path whose query got no answer during `activity`.
pub(crate) fn solver_fault(why: &Unknown, activity: &str) -> Fault {
    let message = match why {
        Unknown::Failed(reason) => format!("Query failed ({activity}): {reason}"),
        Unknown::Timeout | Unknown::Interrupted | Unknown::Postponed => {
            format!("Query timed out ({activity}).")
        }
    };
    Fault::new(FaultKind::Solver, message).losing(Loss::SolverFailed)
}
