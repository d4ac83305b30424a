//! The part of a path that says how promising it is. It never steers execution.

use klee_checkpoint::wire::{Reader, put_number};
use klee_ir::EdgeId;

#[derive(Clone, Default)]
pub(crate) struct SearchData {
    /// Whether the path has been first to cover some code since it was forked off.
    pub has_covered_new: bool,
    /// The path's count of instructions when it last covered new code.
    pub last_new_coverage: u64,
    /// What the solver did in the path's last turn, in instructions that take as long.
    pub solver_work: u32,
    /// How long the path's instructions have taken, if that is limited.
    pub running_seconds: f32,
    /// The edge that a strand of the merged search has just taken.
    pub last_edge: Option<EdgeId>,
}

impl SearchData {
    pub(super) fn merge(&mut self, other: &Self) {
        let Self {
            has_covered_new,
            last_new_coverage: _,
            solver_work: _,
            running_seconds: _,
            last_edge: _,
        } = self;
        *has_covered_new |= other.has_covered_new;
    }

    pub(super) fn save(&self, out: &mut Vec<u8>) {
        let Self {
            has_covered_new,
            last_new_coverage,
            solver_work: _,
            running_seconds: _,
            last_edge: _,
        } = self;
        put_number(out, (*has_covered_new).into());
        put_number(out, *last_new_coverage);
    }

    pub(super) fn restore(&mut self, saved: &mut Reader) -> Option<()> {
        self.has_covered_new = saved.number()? != 0;
        self.last_new_coverage = saved.number()?;
        Some(())
    }
}
