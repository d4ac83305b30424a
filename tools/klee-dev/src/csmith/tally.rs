//! Counts what was compared and what was not.
//!
//! Invariant: each run of the engine counts once in each mode, as agreeing or as unfinished.

use std::collections::BTreeMap;
use std::fmt;

/// The order is that of the modes in `csmith/driver.c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    Concrete,
    Pinned,
    Free,
}

impl Mode {
    pub const ALL: [Self; 3] = [Self::Concrete, Self::Pinned, Self::Free];

    pub fn from_choice(choice: u8) -> Self {
        *Self::ALL.get(usize::from(choice)).unwrap_or(&Self::Free)
    }
}

/// For each mode, how many of one run's tests the native build confirmed.
pub type Confirmed = [usize; Mode::ALL.len()];

#[derive(Default)]
pub struct Tally {
    rows: BTreeMap<(&'static str, Mode), Row>,
}

#[derive(Default)]
struct Row {
    programs: usize,
    tests: usize,
    unfinished: usize,
}

impl Tally {
    pub fn add_run(&mut self, level: &'static str, confirmed: Confirmed) {
        for (mode, tests) in Mode::ALL.into_iter().zip(confirmed) {
            let row = self.rows.entry((level, mode)).or_default();
            row.tests += tests;
            match tests {
                0 => row.unfinished += 1,
                _ => row.programs += 1,
            }
        }
    }

    /// Whether every mode confirmed some test at every level.
    pub fn covers_every_mode(&self) -> bool {
        !self.rows.is_empty() && self.rows.values().all(|row| row.tests > 0)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            formatter,
            "level  mode      programs     tests  over budget"
        )?;
        for ((level, mode), row) in &self.rows {
            let mode = format!("{mode:?}").to_lowercase();
            writeln!(
                formatter,
                "-{level:<5} {mode:<9} {:>8} {:>9} {:>12}",
                row.programs, row.tests, row.unfinished
            )?;
        }
        Ok(())
    }
}
