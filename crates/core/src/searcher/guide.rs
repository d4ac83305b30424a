//! What a path and the guided searcher tell each other between two turns.
//!
//! Invariant: it steers only the order of paths and the choice among their models, so a path that
//! is rebuilt without it is the same path.

use klee_expr::{Model, Term};
use klee_ir::Pc;
use klee_solver::Effort;

use crate::executor::ForkCause;

#[derive(Clone, Default)]
pub(crate) struct Guide {
    /// Set from a fork until the path's next turn.
    pub turning: Option<Turning>,
    /// For the next try at the path's pending goal.
    pub effort: Effort,
    /// What the solver did in the path's last turn, in instructions that take as long.
    pub solver_work: u32,
    /// Before a turn, inputs that the searcher would like the path to follow. After it, inputs that
    /// the path suggests for another.
    pub hint: Option<Model>,
}

/// One side of a fork.
#[derive(Clone)]
pub(crate) struct Turning {
    /// What holds on this side and not on the other.
    pub condition: Term,
    pub pc: Pc,
    pub cause: ForkCause,
    pub side: bool,
    /// Whether this is the side that the path's model did not take.
    pub is_detour: bool,
}
