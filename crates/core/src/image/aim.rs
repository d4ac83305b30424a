//! The instructions on the lines that a run is aimed at.

use std::path::Path;

use klee_ir::{Program, SiteId};
use rustc_hash::FxHashSet;

use crate::config::SearchConfig;

pub(super) fn aimed_sites(program: &Program, search: &SearchConfig) -> FxHashSet<SiteId> {
    if search.aim.is_empty() {
        return FxHashSet::default();
    }
    let lines = Vec::from_iter(program.files.iter().map(|file| {
        let path = Path::new(&file.directory).join(&file.name);
        search.aim.get(&path.canonicalize().ok()?)
    }));
    let sites = program.sites.iter_enumerated().filter(|(_, site)| {
        (site.location)
            .is_some_and(|at| lines[at.file.index()].is_some_and(|it| it.contains(&at.line)))
    });
    sites.map(|(id, _)| id).collect()
}
