//! Divides a worker's work between its paths and its concrete search, by what each has found lately.
//!
//! Invariant: all amounts are counted work, in about nanoseconds, and never read from a clock.

/// The paths work alone for this long, within which a small program ends. If each of them is to get a
/// test, the user expects them to end, and they have longer.
const HEAD_START: u64 = 100_000_000;
const HEAD_START_FOR_ALL_PATHS: u64 = 4_000_000_000;
/// The concrete search is stuck once it has gone without a find for this long, and for this many
/// times as long as it had taken until its last one.
const LEAST_TRIAL: u64 = 100_000_000;
const TRIAL_PER_SUCCESS: u64 = 2;
/// The concrete search's work for 16 parts of the paths' work: while it finds, while it is stuck and
/// the paths multiply or wait for hard queries, and while it is stuck and they may come to an end.
const LEADING_PARTS: u64 = 80;
const EVEN_PARTS: u64 = 16;
const TRAILING_PARTS: u64 = 1;
/// The value of [`Shares::paths_success`] when the paths have covered all recent new code. Each find
/// moves it by this fraction of the way.
const ALL_SUCCESS: u64 = 1024;
const SUCCESS_MEMORY: u64 = 8;
/// One long query earns the concrete search at most this much.
const MOST_CREDIT: u64 = 4_000_000_000;

#[derive(Default)]
pub(super) struct Shares {
    tests_each_path: bool,
    paths: u64,
    concrete: u64,
    /// The work that the concrete search has earned and not yet done.
    credit: i64,
    /// The value of `concrete` at its last find.
    concrete_at_find: u64,
    /// The value of `concrete` at that find, or when the paths last covered new code.
    concrete_at_news: u64,
    /// How much of the recent new code the paths and their solver have covered, and not mutants.
    paths_success: u64,
    /// The most paths that have been live at once, and the value of `paths` at that time.
    most_live_paths: (usize, u64),
}

impl Shares {
    pub fn new(tests_each_path: bool) -> Self {
        Self {
            tests_each_path,
            ..Self::default()
        }
    }

    /// `is_in_vain` says that the work went into a query that still has no answer.
    pub fn charge_paths(&mut self, work: u64, live_paths: usize, is_in_vain: bool) {
        self.paths += work;
        if live_paths > self.most_live_paths.0 {
            self.most_live_paths = (live_paths, self.paths);
        }
        let earned = work * self.concrete_parts(is_in_vain) / 16;
        self.credit = (self.credit + earned as i64).min(MOST_CREDIT as i64);
    }

    fn concrete_parts(&self, is_in_vain: bool) -> u64 {
        let trial = LEAST_TRIAL + TRIAL_PER_SUCCESS * self.concrete_at_find;
        let is_stuck = self.concrete - self.concrete_at_news >= trial;
        let are_multiplying = self.paths - self.most_live_paths.1 < self.paths / 8;
        match (self.tests_each_path, is_stuck) {
            (true, _) if self.paths <= HEAD_START_FOR_ALL_PATHS => 0,
            (true, false) => EVEN_PARTS,
            (false, _) if self.paths <= HEAD_START => 0,
            (false, false) => {
                LEADING_PARTS - (LEADING_PARTS - EVEN_PARTS) * self.paths_success / ALL_SUCCESS
            }
            (false, true) if are_multiplying || is_in_vain => EVEN_PARTS,
            (_, true) => TRAILING_PARTS,
        }
    }

    pub fn charge_concrete(&mut self, work: u64) {
        self.concrete += work;
        self.credit -= work as i64;
    }

    /// The work of the paths, and that of the concrete search.
    pub fn milliseconds(&self) -> [u64; 2] {
        [self.paths, self.concrete].map(|work| work / 1_000_000)
    }

    pub fn is_concrete_due(&self) -> bool {
        self.credit > 0
    }

    pub fn note_concrete_find(&mut self) {
        (self.concrete_at_find, self.concrete_at_news) = (self.concrete, self.concrete);
    }

    /// New code is new ground for mutants too.
    pub fn note_find_of_paths(&mut self) {
        self.concrete_at_news = self.concrete;
        self.paths_success += (ALL_SUCCESS - self.paths_success) / SUCCESS_MEMORY;
    }

    pub fn note_coverage_by_mutant(&mut self) {
        self.paths_success -= self.paths_success / SUCCESS_MEMORY;
    }
}

#[cfg(test)]
mod tests {
    use super::Shares;

    #[test]
    fn the_concrete_search_leads_while_it_finds_and_trails_when_the_paths_may_end() {
        // The last column is its work in seconds, beside a hundred of the paths'.
        let cases = [
            ("finding", false, true, false, 499),
            ("stuck, paths multiply", false, false, true, 99),
            ("stuck, paths do not", false, false, false, 6),
            ("finding, a test for each path", true, true, true, 96),
            ("stuck, a test for each path", true, false, true, 6),
        ];
        for (name, tests_each_path, finds, paths_multiply, expected) in cases {
            let mut shares = Shares::new(tests_each_path);
            for turn in 0..100_000 {
                shares.charge_paths(1_000_000, if paths_multiply { turn } else { 1 }, false);
                while shares.is_concrete_due() {
                    shares.charge_concrete(1_000_000);
                    if finds {
                        shares.note_concrete_find();
                    }
                }
            }
            assert_eq!(shares.milliseconds()[1] / 1000, expected, "{name}");
        }
    }
}
