//! Counts what the runs that agree have tried, so that a campaign shows what it did not.

use std::collections::BTreeMap;
use std::fmt;

use crate::complete::variant::{Confirmed, Variant};

#[derive(Default)]
pub struct Tally {
    runs: usize,
    tests: usize,
    searching_runs: usize,
    searches: u64,
    /// The runs with each level and option.
    settings: BTreeMap<String, usize>,
}

impl Tally {
    pub fn add(&mut self, variant: &Variant, confirmed: &Confirmed) {
        self.runs += 1;
        self.tests += confirmed.tests;
        self.searching_runs += usize::from(confirmed.searches > 0);
        self.searches += confirmed.searches;
        for setting in variant.settings() {
            *self.settings.entry(setting.to_owned()).or_default() += 1;
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (setting, runs) in &self.settings {
            writeln!(formatter, "{runs:>6} runs with {setting}")?;
        }
        write!(
            formatter,
            "{} runs confirmed {} tests; {} of them took {} queries to `sat` or the back end",
            self.runs, self.tests, self.searching_runs, self.searches
        )
    }
}
