//! Names the turning that a path has just taken, in more and more detail.
//!
//! Invariant: the keys follow from the path's forks alone, never from addresses or time.

use std::hash::BuildHasher;

use klee_ir::Inst;
use rustc_hash::FxBuildHasher;

use crate::engine::Engine;
use crate::state::State;

/// The turning alone; with its caller and its round of a loop; with the turnings before it;
/// with the new code that the path last found, after which old turnings may lead somewhere new.
pub(super) const DETAILS: usize = 4;
/// The second of those.
pub(super) const IN_CONTEXT: usize = 1;
/// Rounds of a loop are told apart up to here, and by their magnitude after it.
const EXACT_ROUNDS: u16 = 24;

/// What a path remembers of its forks.
#[derive(Clone, Copy, Default)]
pub(super) struct Trail {
    /// Where in the user's code the last fork was.
    place: u32,
    /// The forks in a row at that place.
    rounds: u16,
    /// A byte for each of the last two turnings at other places.
    history: u16,
    last: u8,
}

pub(super) struct Keys {
    pub keys: [u64; DETAILS],
    pub is_in_library: bool,
}

impl Trail {
    /// Takes in the turning that `state` has just taken, or else where it stands.
    pub fn extend(&mut self, state: &State, engine: &Engine) -> Keys {
        let (pc, side) = (state.guide.turning.as_ref())
            .map_or((state.pc(), false), |turning| (turning.pc, turning.side));
        let is_case = matches!(engine.program.code[pc], Inst::Switch(_));
        let turning = hash((pc, side, is_case.then(|| state.pc())));
        let user_pc = engine.user_pc(state);
        let function = engine.program.site_at(pc).function;
        let is_in_library = engine.program.site_at(user_pc).function != function;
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
        let in_context = hash((turning, state.thread().call_path(), rounds));
        self.last = hash((turning, place, rounds)) as u8;

        Keys {
            keys: [
                turning,
                in_context,
                hash((turning, place, self.history)),
                hash((in_context, state.progress.last_new_coverage)),
            ],
            is_in_library,
        }
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
