//! Keeps the process near `--max-memory`, first by not forking and then by ending paths.
//!
//! Freed memory is reused but seldom given back, so the resident size does not fall when paths
//! end. The number of paths that filled the memory is the measure of what fits.

use std::fs::File;
use std::os::unix::fs::FileExt;

const PAGE_SIZE: u64 = 4096;
const MEGABYTE: u64 = 1 << 20;

pub(crate) struct MemoryCap {
    statm: File,
    bytes: u64,
    inhibits_forks: bool,
    /// How many paths fit, once that is known.
    ceiling: Option<usize>,
    /// The size at which paths were last ended.
    last_cull: u64,
}

/// Paths that have to end now.
pub(crate) struct Cull {
    pub paths: usize,
    pub used_megabytes: u64,
}

impl MemoryCap {
    /// `None` if the system does not say how much memory the process uses.
    pub fn new(megabytes: u64, inhibits_forks: bool) -> Option<Self> {
        let statm = File::open("/proc/self/statm").ok()?;
        Some(Self {
            statm,
            bytes: megabytes.saturating_mul(MEGABYTE),
            inhibits_forks,
            ceiling: None,
            last_cull: 0,
        })
    }

    pub fn forbids_forks(&self, live_paths: usize) -> bool {
        self.inhibits_forks && self.ceiling.is_some_and(|ceiling| live_paths >= ceiling)
    }

    pub fn review(&mut self, live_paths: usize) -> Option<Cull> {
        self.review_usage(self.used_bytes()?, live_paths)
    }

    fn review_usage(&mut self, used: u64, live_paths: usize) -> Option<Cull> {
        let percent = |count: u64| self.bytes / 100 * count;
        if used < percent(85) {
            (self.ceiling, self.last_cull) = (None, 0);
            return None;
        }
        if used >= percent(95) {
            self.ceiling.get_or_insert(live_paths);
        }
        let has_grown = used > self.bytes.max(self.last_cull + percent(1) / 2);
        let has_refilled = self.last_cull != 0
            && !self.inhibits_forks
            && self
                .ceiling
                .is_some_and(|ceiling| live_paths > ceiling + ceiling / 4);
        if live_paths == 0 || !(has_grown || has_refilled) {
            return None;
        }
        let paths = live_paths.div_ceil(if used > percent(105) { 2 } else { 4 });
        (self.ceiling, self.last_cull) = (Some(live_paths - paths), used);
        Some(Cull {
            paths,
            used_megabytes: used / MEGABYTE,
        })
    }

    /// The resident size. Mapped libraries count for at most half the cap, so a small one leaves room to run.
    fn used_bytes(&self) -> Option<u64> {
        let mut buffer = [0; 128];
        let length = self.statm.read_at(&mut buffer, 0).ok()?;
        let mut fields = str::from_utf8(&buffer[..length])
            .ok()?
            .split(' ')
            .skip(1)
            .map(|pages| pages.parse::<u64>().ok());
        let (resident, mapped) = (fields.next()?? * PAGE_SIZE, fields.next()?? * PAGE_SIZE);
        Some(resident.saturating_sub(mapped) + mapped.min(self.bytes / 2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forks_stop_first_and_paths_end_only_while_memory_grows() {
        let mut cap = MemoryCap::new(100, true).unwrap();
        let mut review = |megabytes, live| {
            (
                cap.review_usage(megabytes * MEGABYTE, live)
                    .map(|cull| cull.paths),
                cap.forbids_forks(live),
            )
        };
        assert_eq!(review(50, 500), (None, false));
        assert_eq!(review(96, 1000), (None, true));
        assert_eq!(review(96, 900), (None, false));
        assert_eq!(review(101, 1000), (Some(250), true));
        assert_eq!(review(101, 700), (None, false));
        assert_eq!(review(106, 700), (Some(350), true));
        assert_eq!(review(20, 2000), (None, false));
    }
}
