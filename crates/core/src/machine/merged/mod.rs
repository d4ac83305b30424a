//! The merged search: runs the program from its start on all inputs at once, to prove that no path
//! has anything new to show.
//!
//! A *strand* is a state that stands for many paths. Strands run in the order of the control flow, and
//! those that meet are merged. A loop is unrolled, or covered whole by [induction]. Wherever a strand
//! would have a fault or a loss, or take a branch that has no test yet, it leaves an
//! [obligation](obligations) to show that no input gets there. An input that does is run by the
//! exploration like a find of the concrete search.
//!
//! Invariant: the strands and the obligations together stand for every input, and a strand has at
//! least all the behaviours of its inputs. Nothing here reports a finding or covers code, so an attempt
//! that fails or is given up leaves no trace.

// A strand, and how two differ and become one.
mod places;
mod strand;

// One attempt, and its work.
mod attempt;
mod obligations;
mod stepping;

// What a loop does.
mod cells;
mod equalities;
mod transition;

// What is proved of a loop.
mod exit;
mod guess;
mod invariants;
mod termination;

mod rounds;

mod skipping;

pub(crate) use self::attempt::{Attempt, Exploration, Failure, Proof, Setting, Strategy};
pub(crate) use self::rounds::prove;
pub(crate) use self::skipping::skip_rounds;
