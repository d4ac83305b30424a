//! The loops of the program's functions, each worked out when it is first asked for.

use std::sync::OnceLock;

use index_vec::IndexVec;
use klee_ir::{ControlFlow, FunctionId, Inst, Pc, Program};
use rustc_hash::FxHashSet;

use super::Image;

const INPUT_FUNCTIONS: [&str; 5] = [
    "__klee_volatile_read",
    "klee_make_symbolic",
    "klee_int",
    "klee_range",
    "klee_choose",
];

pub(super) type ControlFlows = IndexVec<FunctionId, OnceLock<ControlFlow>>;

impl Image {
    /// The control flow of a defined function.
    pub fn control_flow(&self, function: FunctionId) -> &ControlFlow {
        self.control_flows[function].get_or_init(|| {
            let body = self.program.functions[function].body.as_ref();
            ControlFlow::of(&self.program, body.expect("the function is defined"))
        })
    }

    /// The heads of the user's loops in which a new input is made, at once or by a direct call.
    pub(super) fn find_input_loops(&self) -> FxHashSet<Pc> {
        let program = &self.program;
        let is_users = |pc: &Pc| !self.is_in_runtime(*pc);
        let calls = input_calls(program).into_iter().filter(is_users);
        let loops = calls.flat_map(|pc| {
            self.control_flow(program.site_at(pc).function)
                .loops_around(pc)
        });
        loops.map(|each| each.head).collect()
    }
}

/// The direct calls that may lead to a new input.
fn input_calls(program: &Program) -> Vec<Pc> {
    let callee = |(pc, inst): (Pc, &Inst)| Some((inst.direct_callee()?, pc));
    let mut calls = Vec::from_iter(program.code.iter_enumerated().filter_map(callee));
    calls.sort_unstable();
    let mut pending = Vec::from_iter(
        INPUT_FUNCTIONS
            .iter()
            .filter_map(|name| program.function_named(name)),
    );
    let (mut seen, mut found) = (FxHashSet::from_iter(pending.clone()), Vec::new());
    while let Some(function) = pending.pop() {
        let first = calls.partition_point(|(callee, _)| *callee < function);
        for &(_, pc) in calls[first..]
            .iter()
            .take_while(|(callee, _)| *callee == function)
        {
            let caller = program.site_at(pc).function;
            pending.extend(seen.insert(caller).then_some(caller));
            found.push(pc);
        }
    }
    found
}
