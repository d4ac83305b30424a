//! Keeps the process near `--max-memory`, by evicting paths, or in KLEE's way: first by not
//! forking and then by ending paths.
//!
//! Freed memory is reused but seldom given back, so the resident size does not fall when paths
//! end. The number of paths that filled the memory is the measure of what fits.

use std::fs::File;
use std::os::unix::fs::FileExt;

use klee_solver::MemoryGauge;

use crate::config::AtMemoryCap;

const PAGE_SIZE: u64 = 4096;
pub(crate) const MEGABYTE: u64 = 1 << 20;
/// However low the cap, paths that cannot be evicted may take this much before they are ended.
const TOLERANCE: u64 = 100 * MEGABYTE;
/// The sizes, in percent of the cap, below which more paths fit, at which eviction starts, and above
/// which fewer fit. The rest is for evicting itself, and for what the allocator gives back late.
const ROOMY: u64 = 68;
const FULL: u64 = 75;
const TIGHT: u64 = 82;
/// Paths that together take less than this are not worth a trip to the disk.
const LEAST_EVICTION: u64 = 4 * MEGABYTE;
/// A worker evicts beyond this many paths however much room there is, or saving them at a halt would
/// take longer than a user waits for Ctrl-C.
const MOST_PATHS: usize = 1 << 20;
/// Within one instruction, the process's size is read whenever it may have grown by this much.
const STEP: u64 = MEGABYTE;

/// Asks the system how large the process is.
pub(crate) struct SizeReader(File);

/// The size of the process, in bytes.
pub(crate) struct ProcessSize {
    pub addresses: u64,
    resident: u64,
    /// The resident pages that files back.
    mapped: u64,
    /// The addresses of private, writable memory.
    pub data: u64,
}

pub(crate) struct MemoryCap {
    size: SizeReader,
    bytes: u64,
    policy: AtMemoryCap,
    /// The size before there were any paths.
    baseline: u64,
    /// How many paths fit, once that is known.
    ceiling: Option<usize>,
    /// The size at which paths were last ended or evicted.
    last_cull: u64,
    /// Evicting takes memory too, which must not pass for the growth of paths.
    has_just_evicted: bool,
    /// The most that one step of a path may take, among the paths that ran since the last review.
    largest_copy: u64,
}

pub(crate) enum Relief {
    Kill(Cull),
    Evict {
        paths: usize,
        /// What has to happen if none can be evicted.
        otherwise: Option<Cull>,
    },
}

/// Paths that have to end now.
pub(crate) struct Cull {
    pub paths: usize,
    pub used_megabytes: u64,
}

/// What one long instruction has taken so far.
#[derive(Default)]
pub(crate) struct Growth {
    /// An estimate of what has come since the last look.
    unseen: u64,
    /// The size of the process at the first look.
    start: Option<u64>,
}

impl SizeReader {
    pub fn open() -> Option<Self> {
        File::open("/proc/self/statm").ok().map(Self)
    }

    pub fn read(&self) -> Option<ProcessSize> {
        let mut buffer = [0; 128];
        let length = self.0.read_at(&mut buffer, 0).ok()?;
        let fields = str::from_utf8(&buffer[..length]).ok()?.split(' ');
        let mut fields = fields.map_while(|pages| Some(pages.parse::<u64>().ok()? * PAGE_SIZE));
        Some(ProcessSize {
            addresses: fields.next()?,
            resident: fields.next()?,
            mapped: fields.next()?,
            data: fields.nth(2)?,
        })
    }
}

impl MemoryCap {
    /// Gives a cap of `megabytes`, or `None` if the system does not say how much memory the process
    /// uses.
    pub fn new(megabytes: u64, policy: AtMemoryCap) -> Option<Self> {
        let cap = Self {
            size: SizeReader::open()?,
            bytes: megabytes.saturating_mul(MEGABYTE),
            policy,
            baseline: 0,
            ceiling: None,
            last_cull: 0,
            has_just_evicted: false,
            largest_copy: 0,
        };
        Some(Self {
            baseline: cap.used_bytes()?,
            ..cap
        })
    }

    pub fn forbids_forks(&self, live_paths: usize) -> bool {
        self.policy == AtMemoryCap::InhibitAndKill
            && self.ceiling.is_some_and(|ceiling| live_paths >= ceiling)
    }

    /// Keeps room for `bytes` to move into a block of twice their size, between two reviews.
    pub fn expect_copy(&mut self, bytes: u64) {
        self.largest_copy = self.largest_copy.max(2 * bytes);
    }

    pub fn review(&mut self, live_paths: usize) -> Option<Relief> {
        let used = self.used_bytes()? + std::mem::take(&mut self.largest_copy);
        match self.policy {
            AtMemoryCap::Evict => self.review_for_eviction(used, live_paths),
            _ => self.review_usage(used, live_paths).map(Relief::Kill),
        }
    }

    /// How many paths may come back from disk now: at least one if there is none.
    pub fn room_for_paths(&self, live_paths: usize) -> usize {
        let used = self.used_bytes().unwrap_or(0);
        match (self.ceiling, live_paths) {
            (Some(ceiling), _) if live_paths > ceiling / 4 => 0,
            (Some(ceiling), _) => (ceiling / 4).max(1),
            (None, 0) => usize::MAX,
            // Well below where eviction starts, so that paths do not go back and forth.
            (None, _) if used >= self.bytes / 5 * 2 => 0,
            (None, _) => ((self.bytes / 2 - used) / self.path_size(used, live_paths)) as usize,
        }
    }

    /// Whether there is memory to spare for more than paths.
    pub fn is_roomy(&self) -> bool {
        self.used_bytes().unwrap_or(0) < self.bytes / 100 * TIGHT
    }

    /// Whether one path could have this many bytes, with the memory to itself.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.baseline.saturating_add(bytes) <= self.hard_limit()
    }

    /// Whether an instruction that is about to take `cost` more bytes has passed the cap by using
    /// up all the room that evicting leaves. Its path has to end then.
    pub fn is_overrun_by(&mut self, growth: &mut Growth, cost: u64) -> bool {
        growth.unseen += cost;
        if growth.unseen < STEP {
            return false;
        }
        growth.unseen = 0;
        let used = self.used_bytes().unwrap_or(0);
        let taken = used.saturating_sub(*growth.start.get_or_insert(used));
        let is_overrun = used > self.hard_limit() && taken > self.bytes / 100 * (100 - FULL);
        if is_overrun {
            // What it leaves behind must not pass for the growth of other paths.
            self.last_cull = self.last_cull.max(used);
        }
        is_overrun
    }

    /// Tells the solvers how much room a query has.
    pub fn report_to(&self, gauge: &MemoryGauge) {
        gauge.set(self.used_bytes().unwrap_or(0), self.hard_limit());
    }

    fn hard_limit(&self) -> u64 {
        self.bytes.max(self.baseline + TOLERANCE)
    }

    /// Too much, if anything.
    fn path_size(&self, used: u64, live_paths: usize) -> u64 {
        (used.saturating_sub(self.baseline) / live_paths.max(1) as u64).max(1)
    }

    /// Whenever the paths reach the ceiling, half of them go. It comes down while memory grows.
    fn review_for_eviction(&mut self, used: u64, live_paths: usize) -> Option<Relief> {
        let percent = |count: u64| self.bytes / 100 * count;
        if std::mem::take(&mut self.has_just_evicted) {
            self.last_cull = self.last_cull.max(used);
        }
        if used < percent(ROOMY) {
            self.last_cull = 0;
        }
        let has_grown = used >= percent(FULL).max(self.last_cull + percent(1));
        let fitting = match self.ceiling {
            _ if has_grown => self.ceiling.unwrap_or(live_paths).min(live_paths),
            _ if live_paths > MOST_PATHS => MOST_PATHS,
            Some(ceiling) if live_paths > ceiling && used < percent(ROOMY) => {
                self.ceiling = Some(MOST_PATHS.min(ceiling + ceiling.div_ceil(8)));
                return None;
            }
            Some(ceiling) if live_paths > ceiling => ceiling,
            _ => return None,
        };
        self.last_cull = self.last_cull.max(used);
        let fewest = (LEAST_EVICTION / self.path_size(used, live_paths)).clamp(2, 1024) as usize;
        let excess = if used > percent(TIGHT) {
            fitting / 4
        } else {
            0
        };
        let ceiling = (fitting - excess).max(fewest);
        let paths = live_paths.saturating_sub(ceiling / 2);
        (self.ceiling, self.has_just_evicted) = (Some(ceiling), paths > 0);
        let is_hopeless = has_grown && used > self.hard_limit();
        let otherwise = (is_hopeless && live_paths > 0).then_some(Cull {
            paths: live_paths.div_ceil(2),
            used_megabytes: used / MEGABYTE,
        });
        Some(Relief::Evict { paths, otherwise })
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
            && self.policy == AtMemoryCap::Kill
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
        let ProcessSize {
            resident, mapped, ..
        } = self.size.read()?;
        Some(resident.saturating_sub(mapped) + mapped.min(self.bytes / 2))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forks_stop_first_and_paths_end_only_while_memory_grows() {
        let mut cap = MemoryCap::new(100, AtMemoryCap::InhibitAndKill).unwrap();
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

    #[test]
    fn paths_are_evicted_before_they_are_too_many_to_save_quickly() {
        let mut cap = MemoryCap::new(100_000, AtMemoryCap::Evict).unwrap();
        for (live, evicted) in [(MOST_PATHS, 0), (MOST_PATHS + 2, MOST_PATHS / 2 + 2)].repeat(2) {
            let paths = match cap.review_for_eviction(1000 * MEGABYTE, live) {
                Some(Relief::Evict { paths, .. }) => paths,
                _ => 0,
            };
            assert_eq!(paths, evicted);
        }
    }

    #[test]
    fn half_the_paths_go_whenever_they_fill_the_memory() {
        let mut cap = MemoryCap::new(200, AtMemoryCap::Evict).unwrap();
        cap.baseline = 20 * MEGABYTE;
        let mut review = |megabytes, live| match cap.review_for_eviction(megabytes * MEGABYTE, live)
        {
            Some(Relief::Evict { paths, otherwise }) => Some((paths, otherwise.is_some())),
            _ => None,
        };
        assert_eq!(review(140, 900), None);
        assert_eq!(review(151, 1000), Some((500, false)));
        assert_eq!(review(155, 500), None, "evicting took that");
        assert_eq!(review(155, 1010), Some((510, false)));
        assert_eq!(review(155, 600), None);
        assert_eq!(review(170, 800), Some((500, false)), "they have grown");
        assert_eq!(review(170, 300), None);
        assert_eq!(review(205, 1), Some((0, true)), "one path fills it");
    }
}
