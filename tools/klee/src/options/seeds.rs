//! Starting from, or repeating, earlier tests.

use std::path::PathBuf;

use klee_cli::TimeSpan;
use klee_core::config::{ReplayConfig, SeedConfig};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Seeds and replay")]
pub struct SeedOptions {
    /// Follow the path of this .ktest file first, and explore from there.
    #[arg(long, value_name = "FILE")]
    seed_file: Vec<PathBuf>,
    /// Take each .ktest file in this directory as a seed.
    #[arg(long, value_name = "DIR")]
    seed_dir: Vec<PathBuf>,
    /// Drop the paths that no seed takes.
    #[arg(long)]
    only_replay_seeds: bool,
    /// Halt when the seeds are used up.
    #[arg(long)]
    only_seed: bool,
    /// Stop favouring the seeds' paths after this long; 0 is never.
    #[arg(long, value_name = "TIME")]
    #[arg(default_value_t = SeedConfig::default().time.into())]
    seed_time: TimeSpan,
    /// Write a test for a seed's path even if it covers no new code.
    #[arg(long)]
    #[arg(default_value_t = SeedConfig::default().always_output)]
    always_output_seeds: bool,
    /// Pad a seed's short or missing objects with zeros.
    #[arg(long)]
    allow_seed_extension: bool,
    /// Cut a seed's long objects.
    #[arg(long)]
    allow_seed_truncation: bool,
    /// Match a seed's objects by name, not by position.
    #[arg(long)]
    named_seed_matching: bool,
    /// Run concretely on this test, with its stored arguments.
    #[arg(long, value_name = "FILE")]
    replay_ktest_file: Vec<PathBuf>,
    /// Run concretely on each .ktest file in this directory.
    #[arg(long, value_name = "DIR")]
    replay_ktest_dir: Vec<PathBuf>,
    /// Take the branches that this .path file lists.
    #[arg(long, value_name = "FILE")]
    replay_path: Option<PathBuf>,
}

impl SeedOptions {
    pub fn seeding(&self) -> SeedConfig {
        SeedConfig {
            files: self.seed_file.clone(),
            directories: self.seed_dir.clone(),
            joins_search: false,
            only_replay: self.only_replay_seeds,
            only_seed: self.only_seed,
            time: self.seed_time.limit(),
            always_output: self.always_output_seeds,
            allow_extension: self.allow_seed_extension,
            allow_truncation: self.allow_seed_truncation,
            match_by_name: self.named_seed_matching,
        }
    }

    pub fn replay(&self) -> ReplayConfig {
        ReplayConfig {
            ktest_files: self.replay_ktest_file.clone(),
            ktest_directories: self.replay_ktest_dir.clone(),
            keeps_objects: false,
            path_file: self.replay_path.clone(),
        }
    }
}
