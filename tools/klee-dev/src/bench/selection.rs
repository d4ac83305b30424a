//! What the benchmarks on real programs let their user choose, and where their output goes.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::bench::comparison::TMPFS;

#[derive(clap::Args)]
pub struct Selection {
    /// The programs to explore; all by default
    names: Vec<String>,
    /// Keep the engines' output in this new directory
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// More options for this engine
    #[arg(last = true)]
    pub engine_flags: Vec<String>,
}

impl Selection {
    pub fn among<'k>(&self, known: &[&'k str]) -> Result<Vec<&'k str>> {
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

    pub fn workspace(&self) -> Result<Workspace> {
        let Some(kept) = &self.keep else {
            let directory = tempfile::tempdir_in(TMPFS).context("cannot use tmpfs")?;
            return Ok(Workspace::Temporary(directory));
        };
        fs::create_dir(kept).with_context(|| format!("cannot create {}", kept.display()))?;
        Ok(Workspace::Kept(path::absolute(kept)?))
    }
}

pub enum Workspace {
    Temporary(TempDir),
    Kept(PathBuf),
}

impl Workspace {
    pub fn path(&self) -> &Path {
        match self {
            Self::Temporary(directory) => directory.path(),
            Self::Kept(path) => path,
        }
    }
}
