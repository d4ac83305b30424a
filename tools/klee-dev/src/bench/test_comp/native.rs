//! Runs tests on gcc's build of a task, as the competition's validator does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use klee_test_suite::{process, toolchain};

use super::task::Task;
use crate::campaign::TOOL_LIMIT;

/// The status with which `test-comp/validator.c` says that the error was reached.
const REACHED: i32 = 107;
/// That file ends a run after a second, so only a stuck one gets this far.
const RUN_LIMIT: Duration = Duration::from_secs(10);

/// One test: the values that the task's calls for input get, in order, as C would write them.
pub type Case = Vec<String>;

pub struct Validator {
    executable: PathBuf,
}

/// The definitions that a task needs beside it.
pub fn support_file(name: &str) -> PathBuf {
    toolchain::suite_directory().join("test-comp").join(name)
}

impl Validator {
    /// Builds in the empty `directory`.
    pub fn build(task: &Task, directory: &Path, counts_branches: bool) -> Result<Self> {
        let gcc = || {
            let mut gcc = Command::new("gcc");
            gcc.current_dir(directory)
                .args(["-w", "-std=gnu11", "-O0"])
                .args(task.is_32_bit.then_some("-m32"));
            gcc.args(counts_branches.then_some("--coverage"));
            gcc
        };
        let mut compile = gcc();
        compile.args((!counts_branches).then_some("-finstrument-functions"));
        process::succeed(
            compile.arg("-c").arg(&task.source).args(["-o", "task.o"]),
            TOOL_LIMIT,
        )?;
        let mut link = gcc();
        link.arg("task.o").arg(support_file("validator.c"));
        process::succeed(
            link.args([
                "-lm",
                "-no-pie",
                "-Wl,--unresolved-symbols=ignore-all",
                "-o",
                "task",
            ]),
            TOOL_LIMIT,
        )?;
        Ok(Self {
            executable: directory.join("task"),
        })
    }

    /// Gives whether the test reaches the error.
    pub fn run(&self, case: &Case) -> Result<bool> {
        let values = self.executable.with_file_name("values");
        std::fs::write(&values, case.join("\n"))?;
        let mut task = Command::new(&self.executable);
        task.current_dir(values.parent().context("it is in a directory")?);
        Ok(process::run(&task, RUN_LIMIT)
            .is_ok_and(|finished| finished.status.code() == Some(REACHED)))
    }

    /// The percentage of the task's branches that the runs so far have taken.
    pub fn branches_taken(&self) -> Result<f64> {
        let mut gcov = Command::new("gcov");
        gcov.current_dir(self.executable.with_file_name("")).args([
            "--branch-probabilities",
            "--no-output",
            "task.o",
        ]);
        let printed = process::succeed(&gcov, TOOL_LIMIT)?.stdout;
        let mut shares = printed
            .lines()
            .filter_map(|line| line.strip_prefix("Taken at least once:")?.split_once('%'));
        // A task without branches has them all covered.
        Ok(shares
            .next()
            .map_or(Ok(100.0), |(percent, _)| percent.parse())?)
    }
}
