//! How much work the merged search gets, and which strategy it tries next.
//!
//! Two series of attempts take turns. One unrolls loops ever deeper, which finds inputs, and proves
//! what ends. The other covers loops by induction, from ever more unrolled rounds. A long attempt of
//! the first is interrupted by those of the second, and so never has to start again.
//!
//! Invariant: all amounts are counted work, in about nanoseconds, and never read from a clock.

use crate::machine::{Failure, Strategy};

/// The paths work alone for this long, within which a small program ends.
const HEAD_START: u64 = 8_000_000;
/// The coverage has stalled once it has not grown for this long, and for this part of the whole run.
const LEAST_STALL: u64 = 4_000_000;
const STALLED_PART: u64 = 6;
/// The merged search's work for 32 parts of all other work: while the coverage has stalled, once it
/// has had its fair trial, and while the coverage grows, which any proof would have to wait for.
const LEADING_PARTS: u64 = 48;
const TRAILING_PARTS: u64 = 4;
const WAITING_PARTS: u64 = 1;
const FAIR_TRIAL: u64 = 4_000_000_000;
/// A program whose coverage has grown in more steps than this is ever less likely to get a proof, and
/// the lead shrinks.
const FEW_STEPS: u64 = 40;
/// An induction that passes its budget is made again with this many times as much.
const FIRST_BUDGET: u64 = 500_000_000;
const GROWTH: u64 = 4;
const BUDGET_WITHOUT_GUESSES: u64 = 100_000_000;

/// The depth, whether counted loops are unrolled, and the assumed rounds of each attempt by induction.
/// The first guesses no invariants, since a loop's own assertions are often all that it takes.
const INDUCTIONS: [(u32, bool, u32); 6] = [
    (2, false, 1),
    (2, false, 1),
    (2, true, 1),
    (4, false, 2),
    (16, true, 3),
    (64, true, 5),
];
const FIRST_DEPTH: u32 = 8;
/// The position of the series that unrolls.
const UNROLLING: usize = 0;

pub(super) struct Attempts {
    is_goal_only: bool,
    other_work: u64,
    other_work_at_new_coverage: u64,
    coverage_steps: u64,
    /// The work that it has earned and not yet done.
    credit: i64,
    /// The series that unrolls, and the one that uses induction.
    series: [Series; 2],
    running: usize,
    induction_budget: u64,
}

struct Series {
    /// How many of its attempts have been inconclusive, or `None` once it has none left.
    level: Option<u32>,
    work: u64,
}

impl Attempts {
    pub fn new(is_goal_only: bool) -> Self {
        let series = || Series {
            level: Some(0),
            work: 0,
        };
        Self {
            is_goal_only,
            other_work: 0,
            other_work_at_new_coverage: 0,
            coverage_steps: 0,
            credit: 0,
            series: [series(), series()],
            induction_budget: FIRST_BUDGET,
            running: UNROLLING,
        }
    }

    fn own_work(&self) -> u64 {
        self.series.iter().map(|series| series.work).sum()
    }

    pub fn earn(&mut self, work: u64) {
        self.other_work += work;
        let stall = self.other_work - self.other_work_at_new_coverage;
        let has_stalled =
            self.is_goal_only || stall >= LEAST_STALL.max(self.other_work / STALLED_PART);
        let parts = match has_stalled {
            _ if self.other_work < HEAD_START => 0,
            true if self.own_work() < FAIR_TRIAL => {
                let steps = self.coverage_steps.max(FEW_STEPS);
                (LEADING_PARTS * FEW_STEPS.pow(2) / steps.pow(2)).max(TRAILING_PARTS)
            }
            true => TRAILING_PARTS,
            false => WAITING_PARTS,
        };
        self.credit += (work * parts / 32) as i64;
    }

    /// Lets it go on until it has done this much work in all, however little the others do.
    pub fn grant(&mut self, total_work: u64) {
        self.credit = self.credit.max(total_work as i64 - self.own_work() as i64);
    }

    pub fn note_new_coverage(&mut self) {
        self.other_work_at_new_coverage = self.other_work;
        self.coverage_steps += u64::from(!self.is_goal_only);
    }

    pub fn charge(&mut self, work: u64) {
        self.series[self.running].work += work;
        self.credit -= work as i64;
    }

    pub fn is_due(&self) -> bool {
        self.credit > 0 && !self.are_over()
    }

    pub fn are_over(&self) -> bool {
        self.series.iter().all(|series| series.level.is_none())
    }

    /// Whether the running attempt unrolls, and should now wait for one by induction.
    pub fn is_induction_overdue(&self) -> bool {
        let [unrolling, induction] = &self.series;
        let lead = self.induction_budget / 2;
        self.running == UNROLLING
            && induction.level.is_some()
            && unrolling.work > induction.work + lead
    }

    /// Gives the strategy of the series that has done less. One must be [due](Self::is_due).
    pub fn start(&mut self) -> Strategy {
        let [unrolling, induction] = &self.series;
        let is_induction = induction.level.is_some()
            && (unrolling.level.is_none() || induction.work <= unrolling.work);
        self.running = is_induction.into();
        let level = self.series[self.running].level.unwrap_or(0);
        let budget = match (is_induction, level) {
            (true, 0) => BUDGET_WITHOUT_GUESSES,
            (true, _) => self.induction_budget,
            (false, _) => u64::MAX,
        };
        let (depth, unrolls_counted_loops, assumed_rounds) = match is_induction {
            true => INDUCTIONS[level as usize],
            false => (FIRST_DEPTH << (2 * level), true, 0),
        };
        Strategy {
            depth,
            unrolls_counted_loops,
            assumed_rounds,
            guesses_invariants: level > 0,
            budget,
        }
    }

    /// Takes in how the running attempt has ended: with `failure`, or else with a proof that may
    /// still wait for coverage.
    pub fn finish(&mut self, failure: Option<Failure>) {
        /// Starting an attempt counts as this much work.
        const START_WORK: u64 = 500_000;
        self.charge(START_WORK);
        let levels = [8, INDUCTIONS.len() as u32][self.running];
        // If this attempt has interrupted another, that one unrolls and now goes on.
        let series = &mut self.series[std::mem::replace(&mut self.running, UNROLLING)];
        match failure {
            Some(Failure::Stopped) => {}
            Some(Failure::OverBudget) if series.level > Some(0) => self.induction_budget *= GROWTH,
            Some(Failure::Hopeless(..)) => self
                .series
                .iter_mut()
                .for_each(|series| series.level = None),
            Some(Failure::Inconclusive(..) | Failure::OverBudget) | None => {
                series.level = series
                    .level
                    .map(|level| level + 1)
                    .filter(|level| *level < levels);
            }
        }
    }
}
