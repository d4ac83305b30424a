//! One program, compiled at one size, and this engine's runs on it.

use std::fs::File;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::toolchain::{self, DEFAULT_CLANG, Language};
use klee_test_suite::{process, results};
use tempfile::TempDir;

use crate::bench::comparison::TMPFS;
use crate::bench::measure::measure_anywhere;

const LIMIT: Duration = Duration::from_secs(600);

pub struct Program {
    directory: TempDir,
    flags: Vec<String>,
}

pub struct Run {
    pub seconds: f64,
    pub peak_bytes: u64,
    pub completed_paths: u64,
    pub unfinished_paths: u64,
}

impl Program {
    /// Compiles the test suite's file `source` with these macros. Each run will get `flags`.
    pub fn compile(source: &str, macros: &[(&str, u32)], flags: &[String]) -> Result<Self> {
        let directory = tempfile::tempdir_in(TMPFS).context("cannot use tmpfs")?;
        let mut compiler = toolchain::bitcode_compiler(Language::C, DEFAULT_CLANG);
        compiler.args(
            macros
                .iter()
                .map(|(name, value)| format!("-D{name}={value}")),
        );
        compiler.arg(toolchain::suite_directory().join(source));
        process::succeed(
            compiler.arg("-o").arg(directory.path().join("program.bc")),
            LIMIT,
        )?;
        let flags = flags.to_vec();
        Ok(Self { directory, flags })
    }

    /// Follows every path. Writing their tests would measure the file system.
    pub fn explore(&self, workers: u32) -> Result<Run> {
        self.run(&["--write-no-tests", &format!("--jobs={workers}")])
    }

    /// Goes breadth first and stops when the first path ends, so that all the others are live.
    pub fn hold_all_paths(&self) -> Result<Run> {
        self.run(&[
            "--search=bfs",
            "--max-tests=1",
            "--dump-states-on-halt=false",
            "--checkpoint-on-halt=false",
        ])
    }

    fn run(&self, flags: &[&str]) -> Result<Run> {
        let scratch = tempfile::tempdir_in(self.directory.path())?;
        let log = scratch.path().join("log");
        let mut command = Command::new(toolchain::tool_directory().join("klee"));
        command.arg("--max-memory=0").args(flags).args(&self.flags);
        command
            .arg("--output-dir")
            .arg(scratch.path().join("output"));
        command.arg(self.directory.path().join("program.bc"));
        let measured = measure_anywhere(command.stderr(File::create(&log)?), LIMIT)?;
        let measured = measured.context("the engine did not finish")?;
        let (status, stderr) = (measured.status, klee_support::text::read_to_string(&log)?);
        ensure!(status.success(), "{command:?}: {status}\n{stderr}");
        Ok(Run {
            seconds: measured.time.as_secs_f64(),
            peak_bytes: measured.peak_bytes,
            completed_paths: results::summary_count(&stderr, "completed paths")?,
            unfinished_paths: results::summary_count(&stderr, "partially completed paths")?,
        })
    }
}

impl Run {
    /// The paths that were live when the run stopped, or that ended in it.
    pub fn paths(&self) -> u64 {
        self.completed_paths + self.unfinished_paths
    }
}
