//! How far each place in the program is from a failing assertion, for a run that has that as its goal.
//!
//! Invariant: a path that has no distance cannot reach the goal, whatever its inputs are.

use std::collections::VecDeque;

use klee_ir::{FunctionId, Inst, Program, SiteId};
use klee_memory::Thread;
use rustc_hash::FxHashSet;

use super::graph::{Node, continuations, has_started, starters};
use super::{Binding, ControlEffect, Image};

const UNREACHABLE: u32 = u32::MAX;

pub(crate) struct GoalDistances {
    /// The fewest steps from each node of the program's graph.
    steps: Vec<u32>,
    from_start: u32,
}

impl GoalDistances {
    pub fn new(image: &Image) -> Self {
        let program = &image.program;
        let mut arrows = Vec::new();
        for from in Node::all(program) {
            image.visit_successors(from, &mut |to| {
                arrows.push((to.index(program), from.index(program)))
            });
        }
        arrows.sort_unstable();
        let mut steps = vec![UNREACHABLE; Node::count(program)];
        let goals = [Node::FailedAssertion, Node::Anywhere].map(|node| node.index(program));
        goals.iter().for_each(|goal| steps[*goal] = 0);
        let mut frontier = VecDeque::from(goals);
        while let Some(to) = frontier.pop_front() {
            let first = arrows.partition_point(|(end, _)| *end < to);
            for &(_, from) in arrows[first..].iter().take_while(|(end, _)| *end == to) {
                if steps[from] == UNREACHABLE {
                    steps[from] = steps[to] + 1;
                    frontier.push_back(from);
                }
            }
        }
        let starts = starters(program).map(|edge| steps[Node::Edge(edge).index(program)]);
        Self {
            from_start: starts.min().unwrap_or(UNREACHABLE),
            steps,
        }
    }

    /// The fewest steps from where any thread stands or will return to.
    pub fn of(&self, program: &Program, threads: &[Thread]) -> Option<u32> {
        let nodes = threads
            .iter()
            .flat_map(|thread| continuations(program, thread));
        let mut distances = nodes.map(|node| self.steps[node.index(program)]);
        let found = distances.find(|steps| *steps != UNREACHABLE);
        found.or_else(|| {
            (self.from_start != UNREACHABLE && !has_started(program, threads))
                .then_some(self.from_start)
        })
    }
}

impl Image {
    /// The calls by which an assertion of the program's own code fails.
    pub(super) fn failing_calls(&self) -> FxHashSet<SiteId> {
        let program = &self.program;
        let fails = |inst: &Inst| {
            inst.direct_callee()
                .is_some_and(|it| self.fails_at_once(it))
        };
        let calls = program.code.iter_enumerated().filter(|(_, it)| fails(it));
        let sites = calls.map(|(pc, _)| program.code_sites[pc]);
        sites.filter(|it| program.sites[*it].is_coverable).collect()
    }

    fn fails_at_once(&self, function: FunctionId) -> bool {
        let is_failure = |function: FunctionId| {
            let binding = self.bindings[function];
            matches!(
                binding,
                Binding::Builtin(_, Some(ControlEffect::FailsAssertion))
            )
        };
        let Binding::Replaced(replacement) = self.bindings[function] else {
            return is_failure(function);
        };
        let bodies = self.program.functions[replacement].body.iter();
        let mut code = bodies.flat_map(|body| &self.program.code[body.code.clone()]);
        code.find_map(Inst::direct_callee).is_some_and(is_failure)
    }
}
