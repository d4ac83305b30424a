//! Which edges and instructions any path has run.
//!
//! Invariant: exactly one path is told that it was first to take each edge.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use index_vec::IndexVec;
use klee_ir::{EdgeId, Program, SiteId, each_site};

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

pub(crate) fn edge_counters(program: &Program) -> Vec<EdgeCounter> {
    let counter = |edge: &klee_ir::Edge| EdgeCounter {
        taken: 0,
        instructions: edge.sites.end.raw() - edge.sites.start.raw(),
    };
    program.edges.iter().map(counter).collect()
}
