//! The benchmarks on Coreutils: coverage beside upstream, and a sweep that checks every program.
//!
//! Invariant: a generated test runs natively only inside klee-replay's sandbox, and upstream, whose
//! POSIX model writes to the host, only ever explores the five compared programs.

mod build;
mod coverage;
mod exploration;
mod native;
mod sweep;

use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::comparison::TMPFS;

#[derive(clap::Subcommand)]
pub enum Mode {
    /// Compare the two engines' coverage of echo, expr, printf, test and tr
    Coreutils {
        /// Upstream's klee executable
        upstream: PathBuf,
        /// How long each program is explored
        #[arg(long, default_value_t = 60)]
        seconds: u64,
        #[command(flatten)]
        selection: Selection,
    },
    /// Explore every Coreutils program, and check each test against a native run
    CoreutilsSweep {
        /// How long each program is explored
        #[arg(long, default_value_t = 10)]
        seconds: u64,
        #[command(flatten)]
        selection: Selection,
    },
}

#[derive(clap::Args)]
pub struct Selection {
    /// The programs to explore; all by default
    names: Vec<String>,
    /// Keep the engines' output in this new directory
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// More options for this engine
    #[arg(last = true)]
    engine_flags: Vec<String>,
}

impl Mode {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Coreutils {
                upstream,
                seconds,
                selection,
            } => coverage::compare(
                &path::absolute(upstream)?,
                Duration::from_secs(seconds),
                &selection,
            ),
            Self::CoreutilsSweep { seconds, selection } => {
                sweep::run(Duration::from_secs(seconds), &selection)
            }
        }
    }
}

impl Selection {
    fn among<'k>(&self, known: &[&'k str]) -> Result<Vec<&'k str>> {
        for name in &self.names {
            ensure!(
                known.contains(&name.as_str()),
                "no program is called {name}; there are {}",
                known.join(", ")
            );
        }
        let is_wanted =
            |name: &&str| self.names.is_empty() || self.names.iter().any(|wanted| wanted == name);
        Ok(known.iter().copied().filter(is_wanted).collect())
    }

    fn workspace(&self) -> Result<Workspace> {
        let Some(kept) = &self.keep else {
            let directory = tempfile::tempdir_in(TMPFS).context("cannot use tmpfs")?;
            return Ok(Workspace::Temporary(directory));
        };
        fs::create_dir(kept).with_context(|| format!("cannot create {}", kept.display()))?;
        Ok(Workspace::Kept(path::absolute(kept)?))
    }
}

enum Workspace {
    Temporary(TempDir),
    Kept(PathBuf),
}

impl Workspace {
    fn path(&self) -> &Path {
        match self {
            Self::Temporary(directory) => directory.path(),
            Self::Kept(path) => path,
        }
    }
}
