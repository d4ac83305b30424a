//! The instructions on the lines that a run is aimed at.

use std::path::Path;

use klee_ir::{Program, SiteId};
use rustc_hash::FxHashMap;

use crate::config::SearchConfig;

/// A file's number, and a line in it.
type Line = (usize, u32);

#[derive(Default)]
pub(crate) struct AimedLines {
    lines: FxHashMap<SiteId, Line>,
    sites: FxHashMap<Line, Vec<SiteId>>,
}

impl AimedLines {
    pub fn new(program: &Program, search: &SearchConfig) -> Self {
        let mut aimed = Self::default();
        if search.aim.is_empty() {
            return aimed;
        }
        let wanted = Vec::from_iter(program.files.iter().map(|file| {
            let path = Path::new(&file.directory).join(&file.name);
            search.aim.get(&path.canonicalize().ok()?)
        }));
        for (id, site) in program.sites.iter_enumerated() {
            if let Some(at) = site.location.filter(|_| site.is_coverable)
                && wanted[at.file.index()].is_some_and(|lines| lines.contains(&at.line))
            {
                let line = (at.file.index(), at.line);
                aimed.lines.insert(id, line);
                aimed.sites.entry(line).or_default().push(id);
            }
        }
        aimed
    }

    /// Aims at one more instruction, apart from the others on its line.
    pub fn add(&mut self, site: SiteId) {
        let alone = (usize::MAX, site.raw());
        self.lines.insert(site, alone);
        self.sites.insert(alone, vec![site]);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// All instructions of the line that `site` is on, if the run is aimed at that line.
    pub fn sites_beside(&self, site: SiteId) -> Option<&[SiteId]> {
        Some(&self.sites[self.lines.get(&site)?])
    }
}
