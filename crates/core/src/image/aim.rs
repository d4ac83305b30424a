//! The instructions on the lines that a run is aimed at.

use std::path::{Path, PathBuf};

use klee_ir::{Program, SiteId, SourceFile};
use klee_module::SourceLines;
use rustc_hash::FxHashMap;

/// The position of a file among those of the aim, and a line in it.
type Line = (usize, u32);

#[derive(Default)]
pub(crate) struct AimedLines {
    files: Vec<PathBuf>,
    lines: FxHashMap<SiteId, Line>,
    sites: FxHashMap<Line, Vec<SiteId>>,
    /// The lines of the functions that loading has dropped, since nothing calls them.
    dropped: Vec<Line>,
}

impl AimedLines {
    pub fn new(program: &Program, aim: &SourceLines) -> Self {
        let mut aimed = Self::default();
        if aim.is_empty() {
            return aimed;
        }
        aimed.files.extend(aim.keys().cloned());
        let mut known = FxHashMap::default();
        let mut find = |file: &SourceFile| {
            *known.entry(file.clone()).or_insert_with(|| {
                let path = Path::new(&file.directory).join(&file.name);
                let path = path.canonicalize().ok()?;
                Some((aimed.files.binary_search(&path).ok()?, aim.get(&path)?))
            })
        };
        let wanted = Vec::from_iter(program.files.iter().map(&mut find));
        for (id, site) in program.sites.iter_enumerated() {
            if let Some(at) = site.location.filter(|_| site.is_coverable)
                && let Some((file, lines)) = wanted[at.file.index()]
                && lines.contains(&at.line)
            {
                aimed.lines.insert(id, (file, at.line));
                aimed.sites.entry((file, at.line)).or_default().push(id);
            }
        }
        for function in &program.pruned {
            if let Some((file, lines)) = find(&function.file) {
                let own = function.lines.iter().filter(|it| lines.contains(it));
                let own = own.map(|line| (file, *line));
                (aimed.dropped).extend(own.filter(|it| !aimed.sites.contains_key(it)));
            }
        }
        aimed
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// All instructions of the line that `site` is on, if the run is aimed at that line.
    pub fn sites_beside(&self, site: SiteId) -> Option<&[SiteId]> {
        Some(&self.sites[self.lines.get(&site)?])
    }

    /// Whether each line that is in the program has run.
    pub fn is_reached(&self, is_covered: impl Fn(&SiteId) -> bool) -> bool {
        (self.sites.values()).all(|sites| sites.iter().any(&is_covered))
    }

    /// The lines that have code, of which none has run.
    pub fn missed(&self, is_covered: impl Fn(&SiteId) -> bool) -> SourceLines {
        let unrun = (self.sites.iter()).filter(|(_, sites)| !sites.iter().any(&is_covered));
        let mut missed = SourceLines::new();
        for (file, line) in unrun.map(|(line, _)| line).chain(&self.dropped) {
            let lines = missed.entry(self.files[*file].clone()).or_default();
            lines.insert(*line);
        }
        missed
    }
}
