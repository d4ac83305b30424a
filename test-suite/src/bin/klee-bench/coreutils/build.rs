//! The cached builds of Coreutils, which `test-suite/coreutils/Makefile` makes.

use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::{process, toolchain};

pub struct Build {
    directory: PathBuf,
    /// The native build's target in the Makefile, and its directory.
    native: &'static str,
}

impl Build {
    /// Builds the bitcode and the `native` target, unless they are there.
    pub fn new(native: &'static str) -> Result<Self> {
        let jobs = format!("--jobs={}", thread::available_parallelism()?);
        let status = make().args([&jobs, "bitcode", native]).status();
        ensure!(
            status.context("cannot run make")?.success(),
            "cannot build Coreutils"
        );
        let answer = process::succeed(make().arg("directory"), Duration::from_secs(60))?;
        Ok(Self {
            directory: answer.stdout.trim_end().into(),
            native,
        })
    }

    /// The names of all programs, one on each line.
    pub fn programs(&self) -> Result<String> {
        Ok(klee_support::text::read_to_string(
            &self.directory.join("programs"),
        )?)
    }

    pub fn bitcode(&self, name: &str) -> PathBuf {
        self.directory.join(format!("bitcode/src/{name}.bc"))
    }

    /// Holds the native executables and their objects.
    pub fn native_directory(&self) -> PathBuf {
        self.directory.join(self.native).join("src")
    }
}

fn make() -> Command {
    let mut command = Command::new("make");
    command.args(["--silent", "--no-print-directory", "--directory"]);
    command.arg(toolchain::suite_directory().join("coreutils"));
    command
}
