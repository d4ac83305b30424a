//! All that a searcher can see of a path, and of the run.

use std::ops::ControlFlow;

use klee_expr::{Model, Term};
use klee_ir::{EdgeId, Pc, Program, SiteId};
use klee_solver::Effort;

index_vec::define_index_type! {
    /// A live path's place in its worker's pool. Places are small numbers, and are reused.
    pub struct PathId = u32;
}

/// A live path, between two of its turns.
pub trait PathView {
    /// The instruction that runs next.
    fn pc(&self) -> Pc;

    /// The innermost instruction of the user's own code.
    fn user_pc(&self) -> Pc;

    /// Visits the instruction that each frame is at, innermost first.
    fn visit_stack(&self, visit: &mut dyn FnMut(Pc) -> ControlFlow<()>);

    /// A digest of the calls that led to the running frame.
    fn call_path(&self) -> u64;

    fn progress(&self) -> Progress;

    /// The side that the path has just taken, if its last turn ended with a fork.
    fn last_fork(&self) -> Option<ForkSide<'_>>;

    /// The effort of the next try at its query, if the path waits for one and so may not exist.
    fn pending_effort(&self) -> Option<Effort>;

    /// The rank of the first seed that follows the path, if any does.
    fn seed_rank(&self) -> Option<u32>;

    fn model(&self) -> &Model;

    fn constraints(&self) -> Vec<Term>;
}

/// The numbers that a path is weighed by.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// How often the path has forked at branches and switches.
    pub depth: u32,
    pub instructions: u64,
    /// The value of `instructions` when the path last covered new code.
    pub last_new_coverage: u64,
    pub solver_seconds: f32,
    /// What the solver did in the path's last turn, in instructions that take as long.
    pub solver_work: u32,
}

/// One side of a fork.
#[derive(Clone, Copy)]
pub struct ForkSide<'a> {
    /// What holds on this side and not on the other.
    pub condition: &'a Term,
    pub pc: Pc,
    pub side: bool,
    /// Whether this is the side that the path's model did not take.
    pub is_flipped: bool,
}

pub trait CoverageView {
    /// Whether any path of the run has run the instruction.
    fn is_covered(&self, site: SiteId) -> bool;

    /// Whether the run is aimed at some instructions, which then count before all others.
    fn has_aim(&self) -> bool {
        false
    }

    /// Whether the instruction is on a line that the run is aimed at, and of which nothing has run.
    fn is_aimed_at(&self, _site: SiteId) -> bool {
        false
    }

    /// A number that grows whenever the coverage does.
    fn version(&self) -> u64;

    /// How often this worker's paths have taken the edge.
    fn times_taken(&self, edge: EdgeId) -> u64;
}

/// What a searcher may look at beside a path.
pub struct View<'a> {
    pub program: &'a Program,
    pub coverage: &'a dyn CoverageView,
    /// How many instructions this worker's paths have run.
    pub instructions: u64,
}

/// Gives the entry of a table by path, which grows as needed.
pub(crate) fn entry<T: Default>(table: &mut Vec<T>, id: PathId) -> &mut T {
    if table.len() <= id.index() {
        table.resize_with(id.index() + 1, T::default);
    }
    &mut table[id.index()]
}
