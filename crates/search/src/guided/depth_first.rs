//! The share of the work in which the guided searcher finishes paths depth first.
//!
//! A run that writes a test for each path is meant to end. Once its coverage stands still, the order
//! no longer matters, and the newest path is the cheapest: its data is in the processor's cache, its
//! queries are like the last ones, and few paths have to wait.

/// The coverage stands still once it has not grown for this much work, and for as long as it had grown.
const LEAST_STALL: u64 = 20_000;
/// Depth first gets this many times the work of the other tactics until it is this far ahead, and
/// then as much as they do.
const LEADING_PARTS: u64 = 15;
const LEAD: u64 = 200_000_000;
/// One descent may finish paths for this much work.
pub(super) const ALLOWANCE: u64 = 4_000_000;

#[derive(Default)]
pub(super) struct DepthFirstShare {
    is_wanted: bool,
    spent: u64,
    work_at_new_coverage: u64,
}

impl DepthFirstShare {
    pub fn new(is_wanted: bool) -> Self {
        Self {
            is_wanted,
            ..Self::default()
        }
    }

    /// `work` is all that the searcher has done, this share included.
    pub fn is_due(&self, work: u64) -> bool {
        let (stall, other_work) = (work - self.work_at_new_coverage, work - self.spent);
        self.is_wanted
            && stall >= LEAST_STALL.max(self.work_at_new_coverage)
            && self.spent <= (LEADING_PARTS * other_work).min(other_work + LEAD)
    }

    pub fn note_new_coverage(&mut self, work: u64) {
        self.work_at_new_coverage = work;
    }

    pub fn charge(&mut self, work: u64) {
        self.spent += work;
    }
}

#[cfg(test)]
mod tests {
    use super::DepthFirstShare;

    #[test]
    fn depth_first_leads_only_a_short_run_whose_coverage_stands_still() {
        // The last column is its percentage of the work.
        let cases = [
            ("short", true, false, 1_000, 93),
            ("long", true, false, 1_000_000, 50),
            ("covering", true, true, 1_000, 0),
            ("not wanted", false, false, 1_000, 0),
        ];
        for (name, is_wanted, covers, descents, expected) in cases {
            let (mut share, step) = (DepthFirstShare::new(is_wanted), 100_000);
            for work in (0..descents).map(|descent| descent * step) {
                if covers {
                    share.note_new_coverage(work);
                }
                if share.is_due(work) {
                    share.charge(step);
                }
            }
            assert_eq!(100 * share.spent / (descents * step), expected, "{name}");
        }
    }
}
