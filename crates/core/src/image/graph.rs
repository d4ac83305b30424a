//! The whole program as one graph: where each instruction may lead, across calls.
//!
//! Invariant: it errs on the side of "may". Every branch may go either way, every call may return or
//! unwind, and a call through a pointer may enter any function whose address is taken.

use klee_ir::{Callee, EdgeId, FunctionId, Inst, Pc, Program, Trap};
use klee_memory::Thread;

use super::{Binding, ControlEffect, Image};

const MAIN: &str = "__klee_main";
/// The C library calls each of these once, through a pointer that nothing else is given.
const STARTERS: [&str; 2] = ["__klee_init", MAIN];

/// An edge, an instruction, or one of a few nodes that stand for many.
#[derive(Clone, Copy)]
pub(crate) enum Node {
    Edge(EdgeId),
    Inst(Pc),
    CallThroughPointer,
    LongJump,
    FailedAssertion,
    /// Where an instruction of the user's leads that could not be lowered.
    Anywhere,
}

impl Node {
    const SHARED: [Self; 4] = [
        Self::CallThroughPointer,
        Self::LongJump,
        Self::FailedAssertion,
        Self::Anywhere,
    ];

    /// All nodes, in the order of their indices.
    pub fn all(program: &Program) -> impl Iterator<Item = Self> {
        let edges = program.edges.indices().map(Self::Edge);
        (edges.chain(program.code.indices().map(Self::Inst))).chain(Self::SHARED)
    }

    pub fn count(program: &Program) -> usize {
        Self::Anywhere.index(program) + 1
    }

    pub fn index(self, program: &Program) -> usize {
        let (edges, code) = (program.edges.len(), program.code.len());
        match self {
            Self::Edge(edge) => edge.index(),
            Self::Inst(pc) => edges + pc.index(),
            Self::CallThroughPointer => edges + code,
            Self::LongJump => edges + code + 1,
            Self::FailedAssertion => edges + code + 2,
            Self::Anywhere => edges + code + 3,
        }
    }
}

/// The entries of the functions that the C library starts the program with.
pub(crate) fn starters(program: &Program) -> impl Iterator<Item = EdgeId> {
    let function = |name| program.function_named(name);
    let functions = STARTERS.into_iter().filter_map(function);
    functions.filter_map(|function| Some(program.functions[function].body.as_ref()?.entry))
}

/// Whether the C library has called the program's `main`, so that no starter is still to come.
pub(crate) fn has_started(program: &Program, threads: &[Thread]) -> bool {
    let mut frames = threads.iter().flat_map(|thread| &thread.frames);
    frames.any(|frame| program.functions[frame.function].name == MAIN)
}

/// Where a thread stands, and where each of its calls would come back to, innermost first.
pub(crate) fn continuations<'a>(
    program: &'a Program,
    thread: &'a Thread,
) -> impl Iterator<Item = Node> {
    let positions = thread.positions().enumerate();
    let nodes = positions.flat_map(|(depth, (_, pc))| match &program.code[pc] {
        Inst::Call(call) if depth > 0 => {
            [Some(call.next), call.unwind].map(|it| it.map(Node::Edge))
        }
        _ => [Some(Node::Inst(pc)), None],
    });
    nodes.flatten()
}

impl Image {
    pub fn visit_successors(&self, node: Node, visit: &mut impl FnMut(Node)) {
        let program = &self.program;
        match node {
            Node::Edge(edge) => visit(Node::Inst(program.edges[edge].target)),
            Node::Inst(pc) => self.visit_after(pc, visit),
            Node::CallThroughPointer => {
                for (id, function) in program.functions.iter_enumerated() {
                    if function.is_address_taken && !STARTERS.contains(&function.name.as_str()) {
                        self.visit_callee(id, visit);
                    }
                }
            }
            Node::LongJump => {
                let is_setjmp = |callee: FunctionId| {
                    let binding = self.bindings[callee];
                    matches!(
                        binding,
                        Binding::Builtin(_, Some(ControlEffect::ReturnsTwice))
                    )
                };
                for inst in &program.code {
                    if let Inst::Call(call) = inst
                        && inst.direct_callee().is_some_and(is_setjmp)
                    {
                        visit(Node::Edge(call.next));
                    }
                }
            }
            Node::FailedAssertion | Node::Anywhere => {}
        }
    }

    fn visit_after(&self, pc: Pc, visit: &mut impl FnMut(Node)) {
        let (program, inst) = (&self.program, &self.program.code[pc]);
        inst.visit_edges(|edge| visit(Node::Edge(edge)));
        match inst {
            Inst::Call(call) => match call.callee {
                Callee::Direct(function) => self.visit_callee(function, visit),
                Callee::Pointer(_) => visit(Node::CallThroughPointer),
            },
            // A library gets to the user's code only through pointers.
            Inst::Trap(Trap::Unsupported(_)) => visit(
                match &program.functions[program.site_at(pc).function].body {
                    Some(body) if body.policy.has_trusted_calls => Node::CallThroughPointer,
                    _ => Node::Anywhere,
                },
            ),
            _ if inst.is_terminator() => {}
            _ => visit(Node::Inst(pc + 1)),
        }
    }

    fn visit_callee(&self, function: FunctionId, visit: &mut impl FnMut(Node)) {
        match self.bindings[function] {
            Binding::Defined | Binding::Unvouched(_) => {
                let body = self.program.functions[function].body.iter();
                body.for_each(|body| visit(Node::Edge(body.entry)));
            }
            Binding::Replaced(replacement) => self.visit_callee(replacement, visit),
            // Natively it could call back.
            Binding::External => visit(Node::CallThroughPointer),
            Binding::Builtin(_, effect) => match effect {
                Some(ControlEffect::CallsPointer) => visit(Node::CallThroughPointer),
                Some(ControlEffect::Restarts) => {
                    self.visit_callee(self.program.entry, visit);
                    starters(&self.program).for_each(|edge| visit(Node::Edge(edge)));
                    visit(Node::CallThroughPointer);
                }
                Some(ControlEffect::LongJumps) => visit(Node::LongJump),
                Some(ControlEffect::FailsAssertion) => visit(Node::FailedAssertion),
                Some(ControlEffect::Calls(name))
                    if let Some(callee) = self.program.function_named(name) =>
                {
                    self.visit_callee(callee, visit)
                }
                _ => {}
            },
        }
    }
}
