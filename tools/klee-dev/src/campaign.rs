//! Goes through the seeds of a generator of programs, until enough have been compared.
//!
//! Invariant: the files of a program that differs, or that could not be compared, are kept.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use tempfile::TempDir;

/// The limit on any one command, which only a hang reaches.
pub const TOOL_LIMIT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub struct Campaign {
    /// How many programs to compare, not counting those that are skipped
    #[arg(default_value_t = 100)]
    pub count: usize,
    /// The seed of the first program; the others follow it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Keep the files of every program, not only of those that differ
    #[arg(long)]
    keep: bool,
    /// More options for the engine
    #[arg(last = true)]
    pub engine_options: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Agrees,
    Skipped,
    Differs,
}

#[derive(Default)]
pub struct Score {
    pub agreeing: usize,
    pub skipped: usize,
    pub differing: Vec<u64>,
}

impl Campaign {
    /// `compare` gets each seed with an empty directory in `scratch`.
    pub fn run(
        &self,
        scratch: &mut TempDir,
        mut compare: impl FnMut(u64, &Path) -> Result<Outcome>,
    ) -> Result<Score> {
        let (mut score, mut seed) = (Score::default(), self.seed);
        while score.agreeing + score.differing.len() < self.count {
            let directory = scratch.path().join(seed.to_string());
            fs::create_dir(&directory)?;
            let outcome = compare(seed, &directory);
            if self.keep || !matches!(outcome, Ok(Outcome::Agrees | Outcome::Skipped)) {
                println!("kept {}", directory.display());
                scratch.disable_cleanup(true);
            } else {
                fs::remove_dir_all(&directory)?;
            }
            match outcome? {
                Outcome::Agrees => score.agreeing += 1,
                Outcome::Skipped => score.skipped += 1,
                Outcome::Differs => score.differing.push(seed),
            }
            seed = seed.wrapping_add(1);
        }
        Ok(score)
    }
}

impl Score {
    pub fn require_agreement(&self) -> Result<()> {
        let differing = &self.differing;
        ensure!(differing.is_empty(), "these seeds differ: {differing:?}");
        Ok(())
    }
}
