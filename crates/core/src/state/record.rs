//! The part of a path that its test and its finding show, beside the inputs.

use klee_checkpoint::wire::{Reader, put_number};
use klee_expr::Term;
use klee_ir::{Pc, Program, SiteId};
use rpds::{ListSync, RedBlackTreeSetSync, VectorSync};
use serde::{Deserialize, Serialize};
use triomphe::Arc;

use super::doubts::Doubts;
use crate::printing::Printed;
use crate::shared::Shared;
use crate::stop::{Fault, FaultPlace};

#[derive(Clone, Default)]
pub(crate) struct TestRecord {
    /// The side taken at each conditional branch, newest first, if paths are written or replayed.
    pub branches: ListSync<bool>,
    /// The sides of those branches that forked.
    pub forked_branches: ListSync<bool>,
    /// What this path was first to cover, if that is written.
    pub covered_sites: Vec<SiteId>,
    pub printed: Printed,
    /// What the path exited with, if that is written.
    pub exit_status: Option<Term>,
    /// The calls that an option has made fail, each by its name and its place in the user's code.
    pub failed_calls: Vec<(String, Pc)>,
    pub doubts: Doubts,
    /// The assumptions that the path has met, in the order in which it first did.
    pub met_assumptions: VectorSync<AssumptionPlace>,
    /// The fault whose witness this pending path becomes, if its query has a solution.
    pub awaited_fault: Option<Arc<Fault>>,
    /// The places that have had a witness on this path, if each path gets its own.
    pub witnessed: RedBlackTreeSetSync<FaultPlace>,
}

/// Names an assumption. It depends only on the program, so it means the same to every worker and to
/// every part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum AssumptionPlace {
    /// A call of `klee_assume`, by a digest of its place and its callers' in the source.
    Call(u64),
    /// Stands for everything that drops paths. It is met by any path that is not dropped.
    WholeRun,
}

impl TestRecord {
    /// Whether a later fault of the path would be a bug as it stands.
    pub fn is_plain(&self) -> bool {
        self.failed_calls.is_empty() && self.doubts == Doubts::default()
    }

    pub(super) fn can_merge_with(&self, other: &Self) -> bool {
        let Self {
            printed,
            failed_calls,
            doubts,
            // The merged path keeps its own model, and so the branches that this takes.
            branches: _,
            forked_branches: _,
            covered_sites: _,
            // The absorbed path is concluded, which counts the assumptions that it has met.
            met_assumptions: _,
            // At worst the merged path gets a second witness for a place.
            witnessed: _,
            // A path at the end of a merge region has neither of these.
            exit_status: _,
            awaited_fault: _,
        } = self;
        printed.has_same_record(&other.printed)
            && *failed_calls == other.failed_calls
            && *doubts == other.doubts
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.covered_sites.extend(&other.covered_sites);
    }

    /// Writes what depends on other paths. A replay gives back the rest.
    pub(super) fn save(&self, out: &mut Vec<u8>) {
        let Self {
            covered_sites,
            branches: _,
            forked_branches: _,
            printed: _,
            exit_status: _,
            failed_calls: _,
            doubts: _,
            met_assumptions: _,
            awaited_fault: _,
            witnessed: _,
        } = self;
        put_number(out, covered_sites.len() as u64);
        for site in covered_sites {
            put_number(out, site.index() as u64);
        }
    }

    pub(super) fn restore(
        record: &mut Shared<Self>,
        saved: &mut Reader,
        program: &Program,
    ) -> Option<()> {
        let site = |number: u64| {
            (number < program.sites.len() as u64).then(|| SiteId::new(number as usize))
        };
        let sites = (0..saved.number()?).map(|_| site(saved.number()?));
        let sites: Vec<_> = sites.collect::<Option<_>>()?;
        if record.covered_sites != sites {
            record.make_mut().covered_sites = sites;
        }
        Some(())
    }
}
