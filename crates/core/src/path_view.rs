//! Shows paths and coverage to the searchers, through the narrow views that those are written for.

use std::ops::ControlFlow;

use klee_expr::{Model, Term};
use klee_ir::{EdgeId, Pc, SiteId};
use klee_search::{CoverageView, ForkSide, PathView, Progress, View};
use klee_solver::Effort;

use crate::coverage::{Counters, Coverage};
use crate::image::Image;
use crate::state::State;

/// The run as one worker sees it.
pub(crate) struct RunView<'a> {
    pub image: &'a Image,
    pub coverage: &'a Coverage,
    pub counters: &'a Counters,
}

pub(crate) struct StateView<'a> {
    image: &'a Image,
    state: &'a State,
}

impl RunView<'_> {
    pub fn view(&self) -> View<'_> {
        View {
            program: &self.image.program,
            coverage: self,
            instructions: self.counters.instructions,
        }
    }

    pub fn path<'a>(&'a self, state: &'a State) -> StateView<'a> {
        let image = self.image;
        StateView { image, state }
    }
}

impl CoverageView for RunView<'_> {
    fn is_covered(&self, site: SiteId) -> bool {
        self.coverage.is_covered(site)
    }

    fn has_aim(&self) -> bool {
        self.image.is_steered()
    }

    fn is_aimed_at(&self, site: SiteId) -> bool {
        let goal = self.image.goals.get(&site).map(std::slice::from_ref);
        let line = goal.or_else(|| self.image.aim.sites_beside(site));
        line.is_some_and(|sites| !sites.iter().any(|it| self.coverage.is_covered(*it)))
    }

    fn version(&self) -> u64 {
        self.coverage.version()
    }

    fn times_taken(&self, edge: EdgeId) -> u64 {
        self.counters.edges[edge.index()].taken
    }
}

impl PathView for StateView<'_> {
    fn pc(&self) -> Pc {
        self.state.pc()
    }

    fn user_pc(&self) -> Pc {
        self.image.user_pc(self.state.thread())
    }

    fn visit_stack(&self, visit: &mut dyn FnMut(Pc) -> ControlFlow<()>) {
        _ = (self.state.thread().positions()).try_for_each(|(_, pc)| visit(pc));
    }

    fn call_path(&self) -> u64 {
        self.state.thread().call_path()
    }

    fn progress(&self) -> Progress {
        let (guidance, search) = (&self.state.condition.guidance, &self.state.search);
        Progress {
            depth: guidance.depth,
            instructions: self.state.process.instructions,
            last_new_coverage: search.last_new_coverage,
            solver_seconds: guidance.solver_seconds,
            solver_work: search.solver_work,
        }
    }

    fn last_fork(&self) -> Option<ForkSide<'_>> {
        let fork = self.state.condition.guidance.last_fork.as_ref()?;
        Some(ForkSide {
            condition: &fork.condition,
            pc: fork.pc,
            side: fork.side,
            is_flipped: fork.is_flipped,
        })
    }

    fn pending_effort(&self) -> Option<Effort> {
        let condition = &self.state.condition;
        condition.is_pending().then_some(condition.guidance.effort)
    }

    fn seed_rank(&self) -> Option<u32> {
        Some(self.state.condition.inputs().seeds().first()?.rank)
    }

    fn model(&self) -> &Model {
        self.state.condition.model()
    }

    fn constraints(&self) -> Vec<Term> {
        self.state.condition.constraints().to_vec()
    }
}
