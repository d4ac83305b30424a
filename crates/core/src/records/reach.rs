//! Where paths were cut short, and which code they might still have reached.
//!
//! Invariant: the answer errs on the side of "might". Every branch may go either way, every call
//! may return or unwind, and a call through a pointer may enter any function whose address is taken.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use index_vec::{IndexVec, index_vec};
use klee_ir::{Callee, EdgeId, FunctionId, Inst, Pc, Program, SiteId, Trap, each_site};
use klee_support::records::coverage::Sources;
use klee_support::records::summary::LossKind;

use super::Records;
use crate::image::{Binding, ControlEffect};
use crate::state::Process;

const MAIN: &str = "__klee_main";
/// The C library calls each of these once, through a pointer that nothing else is given.
const STARTERS: [&str; 2] = ["__klee_init", MAIN];

/// The places at which cut paths would have gone on.
#[derive(Default)]
pub(super) struct Frontier {
    /// A mark for each edge and then for each instruction. The table is made when the first path is
    /// cut.
    marks: OnceLock<Box<[AtomicU8]>>,
    /// How many losses of each kind have left their marks.
    pub traced: [AtomicU64; 3],
}

/// The nodes of the graph: edges, instructions, and two that stand for many.
#[derive(Clone, Copy)]
enum Node {
    Edge(EdgeId),
    Inst(Pc),
    CallThroughPointer,
    LongJump,
}

impl Node {
    fn index(self, program: &Program) -> usize {
        let (edges, code) = (program.edges.len(), program.code.len());
        match self {
            Self::Edge(edge) => edge.index(),
            Self::Inst(pc) => edges + pc.index(),
            Self::CallThroughPointer => edges + code,
            Self::LongJump => edges + code + 1,
        }
    }
}

fn starters(program: &Program) -> impl Iterator<Item = EdgeId> {
    let function = |name| program.function_named(name);
    let functions = STARTERS.into_iter().filter_map(function);
    functions.filter_map(|function| Some(program.functions[function].body.as_ref()?.entry))
}

impl Frontier {
    fn marks(&self, program: &Program) -> &[AtomicU8] {
        let count = Node::CallThroughPointer.index(program);
        (self.marks).get_or_init(|| (0..count).map(|_| AtomicU8::new(0)).collect())
    }

    /// Marks where each thread of `process` stands, and where each of its calls would come back to.
    pub fn mark(&self, program: &Program, process: &Process, source: Sources) {
        let marks = self.marks(program);
        let mark = |node: Node| {
            let mark = &marks[node.index(program)];
            if !Sources(mark.load(Relaxed)).contains(source) {
                mark.fetch_or(source.0, Relaxed);
            }
        };
        for thread in &process.threads {
            for (depth, (_, pc)) in thread.positions().enumerate() {
                match &program.code[pc] {
                    Inst::Call(call) if depth > 0 => {
                        let returns = call.unwind.into_iter().chain([call.next]);
                        returns.map(Node::Edge).for_each(mark);
                    }
                    _ => mark(Node::Inst(pc)),
                }
            }
        }
        let mut frames = process.threads.iter().flat_map(|thread| &thread.frames);
        if !frames.any(|frame| program.functions[frame.function].name == MAIN) {
            starters(program).map(Node::Edge).for_each(mark);
        }
    }

    pub fn mark_loss(&self, program: &Program, process: &Process, kind: LossKind) {
        self.mark(program, process, kind.into());
        self.traced[kind as usize].fetch_add(1, Relaxed);
    }

    /// The marks that stay when the unfinished paths are taken up again.
    pub fn lasting_marks(&self) -> Vec<(u32, u8)> {
        let marks = self.marks.get().into_iter().flatten();
        let lasting = marks.map(|mark| mark.load(Relaxed) & !Sources::UNFINISHED.0);
        (0..).zip(lasting).filter(|(_, mark)| *mark != 0).collect()
    }

    pub fn add_marks(&self, program: &Program, marks: &[(u32, u8)]) {
        for &(index, sources) in marks {
            if let Some(mark) = self.marks(program).get(index as usize) {
                mark.fetch_or(sources, Relaxed);
            }
        }
    }

    /// What leads to each instruction. Paths of the kinds `untraced` may have stood anywhere.
    pub fn reach(&self, records: &Records, untraced: Sources) -> IndexVec<SiteId, Sources> {
        let program = &records.image.program;
        let mut walk = Walk {
            records,
            sources: vec![Sources::NONE; Node::LongJump.index(program) + 1],
            pending: Vec::new(),
            everywhere: Sources::NONE,
        };
        let entry = program.functions[program.entry].body.iter();
        for edge in entry.map(|body| body.entry).chain(starters(program)) {
            walk.add(Node::Edge(edge), Sources::ENTRY | untraced);
        }
        let edges = program.edges.indices().map(Node::Edge);
        let nodes = edges.chain(program.code.indices().map(Node::Inst));
        for (node, mark) in nodes.zip(self.marks.get().into_iter().flatten()) {
            walk.add(node, Sources(mark.load(Relaxed)));
        }
        while let Some(node) = walk.pending.pop() {
            walk.step(node);
        }
        walk.by_site()
    }
}

struct Walk<'a> {
    records: &'a Records,
    sources: Vec<Sources>,
    pending: Vec<Node>,
    everywhere: Sources,
}

impl Walk<'_> {
    fn at(&self, node: Node) -> Sources {
        self.sources[node.index(&self.records.image.program)]
    }

    fn add(&mut self, node: Node, sources: Sources) {
        let known = &mut self.sources[node.index(&self.records.image.program)];
        if !known.contains(sources) {
            *known |= sources;
            self.pending.push(node);
        }
    }

    fn take(&mut self, edges: impl IntoIterator<Item = EdgeId>, sources: Sources) {
        for edge in edges {
            self.add(Node::Edge(edge), sources);
        }
    }

    fn step(&mut self, node: Node) {
        let (program, sources) = (&self.records.image.program, self.at(node));
        match node {
            Node::Edge(edge) => self.add(Node::Inst(program.edges[edge].target), sources),
            Node::Inst(pc) => self.run(pc, sources),
            Node::CallThroughPointer => {
                for (id, function) in program.functions.iter_enumerated() {
                    if function.is_address_taken && !STARTERS.contains(&function.name.as_str()) {
                        self.call(id, sources);
                    }
                }
            }
            Node::LongJump => {
                let is_setjmp = |callee: FunctionId| {
                    matches!(
                        self.records.image.bindings[callee],
                        Binding::Builtin(_, Some(ControlEffect::ReturnsTwice))
                    )
                };
                for inst in &program.code {
                    if let Inst::Call(call) = inst
                        && inst.direct_callee().is_some_and(is_setjmp)
                    {
                        self.take([call.next], sources);
                    }
                }
            }
        }
    }

    fn run(&mut self, pc: Pc, sources: Sources) {
        match &self.records.image.program.code[pc] {
            Inst::Call(call) => {
                self.take(call.unwind.into_iter().chain([call.next]), sources);
                match call.callee {
                    Callee::Direct(function) => self.call(function, sources),
                    Callee::Pointer(_) => self.add(Node::CallThroughPointer, sources),
                }
            }
            Inst::Trap(Trap::Unsupported(_)) => self.run_anything(pc, sources),
            inst if inst.is_terminator() => inst.visit_edges(|edge| self.take([edge], sources)),
            _ => self.add(Node::Inst(pc + 1), sources),
        }
    }

    /// Where an instruction that could not be lowered leads is not in the graph. One of the
    /// user's may lead anywhere; a library gets to the user's code only through pointers.
    fn run_anything(&mut self, pc: Pc, sources: Sources) {
        let program = &self.records.image.program;
        match &program.functions[program.site_at(pc).function].body {
            Some(body) if body.policy.has_trusted_calls => {
                self.add(Node::CallThroughPointer, sources)
            }
            _ => self.everywhere |= sources,
        }
    }

    fn call(&mut self, function: FunctionId, sources: Sources) {
        let program = &self.records.image.program;
        let body = &program.functions[function].body;
        match self.records.image.bindings[function] {
            Binding::Defined | Binding::Unvouched(_) => {
                self.take(body.as_ref().map(|body| body.entry), sources)
            }
            Binding::Replaced(replacement) => self.call(replacement, sources),
            // Natively it could call back.
            Binding::External => self.add(Node::CallThroughPointer, sources),
            Binding::Builtin(_, effect) => match effect {
                Some(ControlEffect::CallsPointer) => self.add(Node::CallThroughPointer, sources),
                Some(ControlEffect::LongJumps) => self.add(Node::LongJump, sources),
                Some(ControlEffect::Calls(name))
                    if let Some(callee) = program.function_named(name) =>
                {
                    self.call(callee, sources)
                }
                _ => {}
            },
        }
    }

    /// An instruction of the module may have lowered to nothing, so each gets what the ones
    /// before it in its block have.
    fn by_site(&self) -> IndexVec<SiteId, Sources> {
        let program = &self.records.image.program;
        let mut sites = index_vec![self.everywhere; program.sites.len()];
        for (pc, &site) in program.code_sites.iter_enumerated() {
            sites[site] |= self.at(Node::Inst(pc));
        }
        for (id, edge) in program.edges.iter_enumerated() {
            let mut sources = self.at(Node::Edge(id));
            for site in each_site(&edge.sites) {
                sources |= sites[site];
                sites[site] = sources;
            }
        }
        sites
    }
}
