//! Which edges and instructions any path has run, and how often those of one worker have.
//!
//! Invariant: exactly one path is told that it was first to take each edge.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use index_vec::IndexVec;
use klee_ir::{EdgeId, FunctionId, Pc, Program, SiteId, each_site};
use rustc_hash::FxHashMap;

pub(crate) struct Coverage {
    edges: IndexVec<EdgeId, AtomicBool>,
    sites: IndexVec<SiteId, AtomicBool>,
    covered_edges: AtomicU64,
}

impl Coverage {
    pub fn new(program: &Program) -> Self {
        Self {
            edges: program
                .edges
                .iter()
                .map(|_| AtomicBool::new(false))
                .collect(),
            sites: program
                .sites
                .iter()
                .map(|_| AtomicBool::new(false))
                .collect(),
            covered_edges: AtomicU64::new(0),
        }
    }

    /// Gives the instructions that this is first to cover, or `None` if the edge is not new.
    pub fn cover(&self, program: &Program, edge: EdgeId) -> Option<Vec<SiteId>> {
        if self.edges[edge].swap(true, Relaxed) {
            return None;
        }
        self.covered_edges.fetch_add(1, Relaxed);
        let sites = each_site(&program.edges[edge].sites);
        Some(
            sites
                .filter(|site| !self.sites[*site].swap(true, Relaxed))
                .collect(),
        )
    }

    pub fn is_covered(&self, site: SiteId) -> bool {
        self.sites[site].load(Relaxed)
    }

    pub fn is_taken(&self, edge: EdgeId) -> bool {
        self.edges[edge].load(Relaxed)
    }

    /// Grows whenever the coverage does.
    pub fn version(&self) -> u64 {
        self.covered_edges.load(Relaxed)
    }
}

/// How often one worker has taken an edge, beside what taking it costs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EdgeCounter {
    pub taken: u64,
    pub instructions: u32,
}

impl EdgeCounter {
    pub fn of(edge: &klee_ir::Edge) -> Self {
        Self {
            taken: 0,
            instructions: edge.sites.end.raw() - edge.sites.start.raw(),
        }
    }
}

/// What one worker's paths have done.
pub(crate) struct Counters {
    /// The counter of each edge, indexed by its id.
    pub edges: Vec<EdgeCounter>,
    pub instructions: u64,
    pub allocations: u64,
    pub indirect_calls: IndirectCalls,
}

/// How often each call through a pointer has entered each function, if that is wanted.
pub(crate) struct IndirectCalls(Option<FxHashMap<(Pc, FunctionId), u64>>);

impl IndirectCalls {
    pub fn count(&mut self, call: (Pc, FunctionId)) {
        if let Some(counts) = &mut self.0 {
            *counts.entry(call).or_default() += 1;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&(Pc, FunctionId), &u64)> {
        self.0.iter().flatten()
    }
}

impl Counters {
    pub fn new(program: &Program, follows_calls: bool) -> Self {
        Self {
            edges: program.edges.iter().map(EdgeCounter::of).collect(),
            instructions: 0,
            allocations: 0,
            indirect_calls: IndirectCalls(follows_calls.then(FxHashMap::default)),
        }
    }
}
