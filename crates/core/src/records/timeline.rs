//! When each line of the user's own code first ran.
//!
//! Invariant: it only watches the engine's coverage, so it costs the workers nothing.

use std::time::Duration;

use klee_ir::{FileId, SiteId};
use klee_support::records::coverage::Share;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Records;
use super::own_code::{own_sites, user_bodies};

type LineId = (FileId, u32);

#[derive(Default)]
pub(super) struct Timeline {
    /// When each line first ran, in milliseconds of the run.
    first_hits: FxHashMap<LineId, u64>,
    /// The instructions of each line that has not run yet. Listed at the first update.
    open: Option<FxHashMap<LineId, Vec<SiteId>>>,
    pruned_lines: usize,
    coverage_version: u64,
}

pub(super) fn milliseconds(time: Duration) -> u64 {
    time.as_micros().div_ceil(1000) as u64
}

impl Timeline {
    pub fn first_hit(&self, line: LineId) -> Option<u64> {
        self.first_hits.get(&line).copied()
    }

    /// Gives the share of the lines that have run.
    pub fn update(&mut self, records: &Records) -> Share {
        let mut open = self.open.take().unwrap_or_else(|| self.list_lines(records));
        let version = records.coverage.version();
        if std::mem::replace(&mut self.coverage_version, version) != version {
            let now = milliseconds(records.wall_time());
            let has_run =
                |sites: &[SiteId]| sites.iter().any(|site| records.coverage.is_covered(*site));
            let fresh = open.extract_if(|_, sites| has_run(sites));
            self.first_hits.extend(fresh.map(|(line, _)| (line, now)));
        }
        let covered = self.first_hits.len();
        let total = covered + self.open.insert(open).len() + self.pruned_lines;
        Share {
            covered: covered as u64,
            total: total as u64,
        }
    }

    fn list_lines(&mut self, records: &Records) -> FxHashMap<LineId, Vec<SiteId>> {
        let program = &records.image.program;
        let mut lines = FxHashMap::<_, Vec<_>>::default();
        for (site, at) in user_bodies(program).flat_map(|(_, body)| own_sites(&records.image, body))
        {
            lines.entry((at.file, at.line)).or_default().push(site);
        }
        let pruned = program
            .pruned
            .iter()
            .filter(|pruned| !pruned.file.is_system_header());
        let pruned =
            pruned.flat_map(|pruned| pruned.lines.iter().map(|line| (&pruned.file, *line)));
        let mut pruned: FxHashSet<_> = pruned.collect();
        for &(file, line) in lines.keys() {
            pruned.remove(&(&program.files[file], line));
        }
        self.pruned_lines = pruned.len();
        lines.retain(|line, _| !self.first_hits.contains_key(line));
        lines
    }

    pub fn save(&mut self, records: &Records) -> Vec<(u32, u32, u64)> {
        self.update(records);
        let hits = self.first_hits.iter();
        hits.map(|(&(file, line), &time)| (file.raw(), line, time))
            .collect()
    }

    pub fn restore(&mut self, saved: &[(u32, u32, u64)]) {
        let hits = saved
            .iter()
            .map(|&(file, line, time)| ((FileId::from_raw(file), line), time));
        self.first_hits.extend(hits);
    }
}
