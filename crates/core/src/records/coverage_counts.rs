//! Counts the covered instructions and branches of each of the user's files, and of the libraries.

use std::collections::BTreeMap;

use klee_ir::{EdgeId, FileId, Inst, Location, Program, SiteId, each_site};
use klee_support::records::{Covered, FileCoverage};

use crate::coverage::Coverage;

const WITHOUT_SOURCE: &str = "(no debug information)";

/// Whose code a range of instructions is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    User(Option<FileId>),
    /// The runtime libraries, and the system's headers.
    Libraries,
}

pub(super) struct CoverageCounts {
    parts: BTreeMap<Owner, Part>,
}

#[derive(Default)]
struct Part {
    sites: Vec<SiteId>,
    branches: Vec<[EdgeId; 2]>,
}

impl CoverageCounts {
    pub fn new(program: &Program) -> Self {
        let mut parts = BTreeMap::<_, Part>::new();
        let is_system_header = Vec::from_iter(program.files.iter().map(|it| it.is_system_header()));
        for body in program.functions.iter().flat_map(|function| &function.body) {
            let is_in_header = |at: Location| is_system_header[at.file.index()];
            let owner = |site: SiteId| {
                let location = program.sites[site].location;
                match body.is_library || location.or(body.start).is_some_and(is_in_header) {
                    true => Owner::Libraries,
                    false => Owner::User(location.map(|at| at.file)),
                }
            };
            for site in each_site(&body.sites).filter(|site| program.sites[*site].is_coverable) {
                parts.entry(owner(site)).or_default().sites.push(site);
            }
            let code = program.code[body.code.clone()].iter();
            for (inst, &site) in code.zip(&program.code_sites[body.code.clone()]) {
                if let Some(sides) = source_branch(program, inst) {
                    parts.entry(owner(site)).or_default().branches.push(sides);
                }
            }
        }
        Self { parts }
    }

    /// Counts by file what `coverage` has covered. With `None`, the counts are those at the start of
    /// the run.
    pub fn take(&self, program: &Program, coverage: Option<&Coverage>) -> Vec<FileCoverage> {
        let file_coverage = |(owner, part): (&Owner, &Part)| FileCoverage {
            file: match *owner {
                Owner::User(Some(file)) => Some(program.files[file].name.clone()),
                Owner::User(None) => Some(WITHOUT_SOURCE.to_owned()),
                Owner::Libraries => None,
            },
            covered: part.count(coverage),
        };
        self.parts.iter().map(file_coverage).collect()
    }
}

impl Part {
    fn count(&self, coverage: Option<&Coverage>) -> Covered {
        let mut covered = Covered {
            instructions: self.sites.len() as u64,
            branches: self.branches.len() as u64,
            ..Covered::default()
        };
        let Some(coverage) = coverage else {
            return covered;
        };
        let sites = self.sites.iter().filter(|site| coverage.is_covered(**site));
        covered.covered_instructions = sites.count() as u64;
        for sides in &self.branches {
            let [on_true, on_false] = sides.map(|edge| coverage.is_taken(edge));
            covered.full_branches += u64::from(on_true && on_false);
            covered.partial_branches += u64::from(on_true != on_false);
        }
        covered
    }
}

/// The branches that only lowering made lead to no instruction of the module.
pub(super) fn source_branch(program: &Program, inst: &Inst) -> Option<[EdgeId; 2]> {
    let Inst::Branch {
        on_true, on_false, ..
    } = *inst
    else {
        return None;
    };
    let leads_to_source = |edge: &EdgeId| !program.edges[*edge].sites.is_empty();
    Some([on_true, on_false]).filter(|sides| sides.iter().all(leads_to_source))
}
