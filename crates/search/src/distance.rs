//! How many instructions a path is from code that no path has covered.
//!
//! The distances are a guide, not a fact: calls count as one step, and the table is refreshed only
//! when enough work has been done to pay for it.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use klee_ir::{Inst, Pc, Program};
use rustc_hash::FxHashSet;

use super::{PathView, View};

const UNREACHABLE: u32 = u32::MAX;
/// Asking for a distance stands for a fork, which costs about as much as this many steps of a refresh.
const WORK_PER_QUESTION: u64 = 100;
/// A walk back from the aim ends after about this many instructions.
const MOST_BEFORE_AIM: usize = 1 << 13;

#[derive(Default)]
pub struct Distances {
    /// Each step of the code as (to, from, enters a callee), in order.
    steps: Vec<(Pc, Pc, bool)>,
    /// Where the steps to each instruction start.
    first_steps: Vec<u32>,
    /// The instructions that the run is still aimed at, once they have been looked for.
    aim: Option<Vec<Pc>>,
    to_return: Vec<u32>,
    to_uncovered: Vec<u32>,
    coverage_version: u64,
    work_since_refresh: u64,
}

impl Distances {
    pub fn nearest_uncovered(&mut self, path: &dyn PathView, view: &View) -> Option<u32> {
        self.refresh(view);
        let (mut nearest, mut travelled) = (UNREACHABLE, 0_u32);
        let mut is_caller = false;
        path.visit_stack(&mut |pc| {
            let pc = match &view.program.code[pc] {
                Inst::Call(call) if is_caller => view.program.edges[call.next].target,
                _ => pc,
            };
            nearest = nearest.min(travelled.saturating_add(self.to_uncovered[pc.index()]));
            travelled = travelled.saturating_add(self.to_return[pc.index()]);
            is_caller = true;
            match travelled >= nearest {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        (nearest != UNREACHABLE).then_some(nearest)
    }

    fn refresh(&mut self, view: &View) {
        let (program, coverage) = (view.program, view.coverage);
        self.work_since_refresh += WORK_PER_QUESTION;
        self.index_steps(program);
        if self.to_return.is_empty() {
            self.to_return = self.distances_to(program, false, |pc| {
                matches!(program.code[pc], Inst::Return { .. })
            });
        } else if coverage.version() == self.coverage_version
            || self.work_since_refresh < program.code.len() as u64
        {
            return;
        }
        (self.coverage_version, self.work_since_refresh) = (coverage.version(), 0);
        self.to_uncovered = self.distances_to(program, true, |pc| {
            let site = program.code_sites[pc];
            let is_wanted = !coverage.has_aim() || coverage.is_aimed_at(site);
            is_wanted && program.sites[site].is_coverable && !coverage.is_covered(site)
        });
    }

    /// Goes backwards from the instructions that the run is aimed at, the nearest first. `visit` is
    /// given each instruction with its distance, and says whether to go on to those before it.
    pub(crate) fn walk_back_from_aim(
        &mut self,
        view: &View,
        mut visit: impl FnMut(Pc, u32) -> bool,
    ) {
        let program = view.program;
        self.index_steps(program);
        let is_aimed_at = |pc: &Pc| view.coverage.is_aimed_at(program.code_sites[*pc]);
        // A line that has run never becomes an aim again.
        let aim = (self.aim).get_or_insert_with(|| program.code.indices().collect());
        aim.retain(is_aimed_at);
        let mut seen = FxHashSet::from_iter(aim.iter().copied());
        let mut pending = VecDeque::from_iter(aim.iter().map(|pc| (*pc, 0)));
        let most = aim.len() + MOST_BEFORE_AIM;
        while let Some((to, distance)) = pending.pop_front() {
            if visit(to, distance) && seen.len() < most {
                let before = self.steps_to(to).iter().map(|(_, from, _)| *from);
                pending.extend(
                    before
                        .filter(|pc| seen.insert(*pc))
                        .map(|pc| (pc, distance + 1)),
                );
            }
        }
    }

    fn steps_to(&self, to: Pc) -> &[(Pc, Pc, bool)] {
        &self.steps
            [self.first_steps[to.index()] as usize..self.first_steps[to.index() + 1] as usize]
    }

    fn index_steps(&mut self, program: &Program) {
        if !self.first_steps.is_empty() {
            return;
        }
        for (from, inst) in program.code.iter_enumerated() {
            let mut step = |to, enters| self.steps.push((to, from, enters));
            inst.visit_edges(|edge| step(program.edges[edge].target, false));
            if !inst.is_terminator() {
                step(from + 1, false);
            }
            if let Some(callee) = inst.direct_callee()
                && let Some(body) = &program.functions[callee].body
            {
                step(program.edges[body.entry].target, true);
            }
        }
        self.steps.sort();
        let mut position = 0;
        for pc in 0..=program.code.len() {
            position += self.steps[position..]
                .iter()
                .take_while(|(to, ..)| to.index() < pc)
                .count();
            self.first_steps.push(position as u32);
        }
    }

    fn distances_to(
        &self,
        program: &Program,
        through_calls: bool,
        is_goal: impl Fn(Pc) -> bool,
    ) -> Vec<u32> {
        let mut distances = vec![UNREACHABLE; program.code.len()];
        let mut frontier: VecDeque<Pc> = program.code.indices().filter(|pc| is_goal(*pc)).collect();
        frontier.iter().for_each(|goal| distances[goal.index()] = 1);
        while let Some(to) = frontier.pop_front() {
            for &(_, from, enters) in self.steps_to(to) {
                if distances[from.index()] == UNREACHABLE && (through_calls || !enters) {
                    distances[from.index()] = distances[to.index()] + 1;
                    frontier.push_back(from);
                }
            }
        }
        distances
    }
}
