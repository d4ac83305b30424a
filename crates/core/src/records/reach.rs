//! Where paths were cut short, and which code they might still have reached.
//!
//! Invariant: the answer errs on the side of "might", as the program's graph does.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use index_vec::{IndexVec, index_vec};
use klee_ir::{Program, SiteId, each_site};
use klee_support::records::coverage::Sources;
use klee_support::records::summary::LossKind;

use super::Records;
use crate::image::graph::{Node, continuations, has_started, starters};
use crate::state::Process;

/// The places at which cut paths would have gone on.
#[derive(Default)]
pub(super) struct Frontier {
    /// A mark for each edge and then for each instruction. The table is made when the first path is
    /// cut.
    marks: OnceLock<Box<[AtomicU8]>>,
    /// How many losses of each kind have left their marks.
    pub traced: [AtomicU64; 3],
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
            continuations(program, thread).for_each(mark);
        }
        if !has_started(program, &process.threads) {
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
            sources: vec![Sources::NONE; Node::count(program)],
            pending: Vec::new(),
        };
        let entry = program.functions[program.entry].body.iter();
        for edge in entry.map(|body| body.entry).chain(starters(program)) {
            walk.add(Node::Edge(edge), Sources::ENTRY | untraced);
        }
        for (node, mark) in Node::all(program).zip(self.marks.get().into_iter().flatten()) {
            walk.add(node, Sources(mark.load(Relaxed)));
        }
        while let Some(node) = walk.pending.pop() {
            let sources = walk.at(node);
            (records.image).visit_successors(node, &mut |next| walk.add(next, sources));
        }
        walk.by_site()
    }
}

struct Walk<'a> {
    records: &'a Records,
    sources: Vec<Sources>,
    pending: Vec<Node>,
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

    /// An instruction of the module may have lowered to nothing, so each gets what the ones
    /// before it in its block have.
    fn by_site(&self) -> IndexVec<SiteId, Sources> {
        let program = &self.records.image.program;
        let mut sites = index_vec![self.at(Node::Anywhere); program.sites.len()];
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
