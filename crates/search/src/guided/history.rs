//! Names the side of a fork that a path has just taken, in each of the ways that paths are grouped by.
//!
//! Invariant: the keys follow from the path's forks alone, never from addresses or time.

use std::hash::BuildHasher;

use klee_ir::{Inst, Program};
use rustc_hash::FxBuildHasher;

use crate::PathView;

/// The ways in which waiting paths are grouped.
#[derive(Clone, Copy)]
pub(super) enum Grouping {
    /// Paths are grouped by the side of the branch that they took.
    Branch,
    /// Paths are grouped by the side, the callers and the round of a loop.
    BranchInContext,
    /// Paths are grouped by the side and the two branches before it.
    BranchAndHistory,
    /// Paths are grouped in context and by the new code that they last found, after which an old branch
    /// may lead somewhere new.
    BranchAndCoverage,
}

impl Grouping {
    const ALL: [Self; 4] = [
        Self::Branch,
        Self::BranchInContext,
        Self::BranchAndHistory,
        Self::BranchAndCoverage,
    ];
}

pub(super) const GROUPINGS: usize = Grouping::ALL.len();
/// The position of [`Grouping::BranchInContext`] in a table by grouping.
pub(super) const IN_CONTEXT: usize = Grouping::BranchInContext as usize;
/// Rounds of a loop are told apart up to here, and by their magnitude after it.
const EXACT_ROUNDS: u16 = 24;

/// What a path remembers of its forks.
#[derive(Clone, Copy, Default)]
pub(super) struct ForkHistory {
    /// Where in the user's code the last fork was.
    place: u32,
    /// The forks in a row at that place.
    rounds: u16,
    /// A byte for each of the last two branches at other places.
    history: u16,
    last: u8,
}

pub(super) struct Keys {
    pub keys: [u64; GROUPINGS],
    pub is_in_library: bool,
}

impl ForkHistory {
    /// Takes in the branch that `path` has just taken, or else where it stands.
    pub fn extend(&mut self, path: &dyn PathView, program: &Program) -> Keys {
        let (pc, side) = path
            .last_fork()
            .map_or((path.pc(), false), |branch| (branch.pc, branch.side));
        let is_case = matches!(program.code[pc], Inst::Switch(_));
        let branch = hash((pc, side, is_case.then(|| path.pc())));
        let user_pc = path.user_pc();
        let function = program.site_at(pc).function;
        let is_in_library = program.site_at(user_pc).function != function;
        let place = if is_in_library { user_pc } else { pc }.raw();
        if place == self.place {
            self.rounds = self.rounds.saturating_add(1);
        } else {
            (self.place, self.rounds) = (place, 0);
            self.history = self.history << 8 | u16::from(self.last);
        }
        let rounds = match self.rounds {
            few @ ..=EXACT_ROUNDS => few,
            many => EXACT_ROUNDS + many.ilog2() as u16,
        };
        let in_context = hash((branch, path.call_path(), rounds));
        self.last = hash((branch, place, rounds)) as u8;

        Keys {
            keys: Grouping::ALL.map(|grouping| match grouping {
                Grouping::Branch => branch,
                Grouping::BranchInContext => in_context,
                Grouping::BranchAndHistory => hash((branch, place, self.history)),
                Grouping::BranchAndCoverage => {
                    hash((in_context, path.progress().last_new_coverage))
                }
            }),
            is_in_library,
        }
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
