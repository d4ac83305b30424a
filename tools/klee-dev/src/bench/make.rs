//! Runs the Makefiles that fetch real programs and build them in the user's cache.

use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::{process, toolchain};

/// The Makefile in this directory of the test suite.
pub struct Makefile(pub &'static str);

impl Makefile {
    /// Builds `targets`, unless they are there, and returns the directory that holds them.
    pub fn build(&self, targets: &[&str]) -> Result<PathBuf> {
        let jobs = format!("--jobs={}", thread::available_parallelism()?);
        let status = self.command().arg(jobs).args(targets).status();
        let status = status.context("cannot run make")?;
        ensure!(status.success(), "cannot build the {}", self.0);
        Ok(self.ask("directory")?.trim_end().into())
    }

    /// What `target` prints.
    pub fn ask(&self, target: &str) -> Result<String> {
        Ok(process::succeed(self.command().arg(target), Duration::from_secs(60))?.stdout)
    }

    fn command(&self) -> Command {
        let mut command = Command::new("make");
        command.args(["--silent", "--no-print-directory", "--directory"]);
        command.arg(toolchain::suite_directory().join(self.0));
        command
    }
}
