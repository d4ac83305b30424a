//! One engine's run on one Coreutils program.
//!
//! Invariant: the program has the name, the environment and the empty directory that it will have
//! when its tests are replayed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::results::{self, Test};

use crate::bench::comparison::TMPFS;
use crate::bench::measure::{Measurement, TIMEOUT, measure_anywhere};

/// klee-replay makes its directories in `TMPDIR`, so both runs see one kind of file system.
pub const ENVIRONMENT: [(&str, &str); 3] = [
    ("PATH", "/usr/bin:/bin"),
    ("LC_ALL", "C"),
    ("TMPDIR", TMPFS),
];

pub struct Exploration {
    pub measured: Measurement,
    pub completed_paths: u64,
    pub tests: Vec<Test>,
}

pub struct Explorer {
    pub engine: PathBuf,
    pub flags: Vec<String>,
    pub time: Duration,
    /// Whether standard output is symbolic, and so not recorded.
    pub has_symbolic_output: bool,
}

impl Explorer {
    /// Explores `bitcode` as the program `name`, in the new `directory`.
    pub fn explore(&self, name: &str, bitcode: &Path, directory: &Path) -> Result<Exploration> {
        let (output, log) = (directory.join("output"), directory.join("log"));
        fs::create_dir_all(directory.join("empty"))?;
        fs::copy(bitcode, directory.join(name))?;
        let variables = ENVIRONMENT.map(|(name, value)| format!("{name}={value}\n"));
        fs::write(directory.join("environment"), variables.concat())?;

        let mut command = Command::new(&self.engine);
        command
            .current_dir(directory)
            .args(["--env-file=environment", "--run-in-dir=empty"])
            .arg("--output-dir")
            .arg(&output)
            .arg(format!("--max-time={}s", self.time.as_secs()))
            .args(&self.flags)
            .arg(format!("./{name}"))
            .args(symbolic_inputs(name).split(' '))
            .args(self.has_symbolic_output.then_some("--sym-stdout"))
            .stderr(File::create(&log)?);
        let measured = measure_anywhere(&mut command, self.time + TIMEOUT)?;
        let measured = measured.context("the engine did not stop")?;
        let stderr = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
        ensure!(
            measured.status.success(),
            "the engine ended with {}: {}",
            measured.status,
            stderr.lines().last().unwrap_or_default()
        );
        // The log holds whatever every path printed, which can be a great deal.
        fs::remove_file(log)?;
        let info = fs::read(output.join("info"))?;
        Ok(Exploration {
            measured,
            completed_paths: results::summary_count(
                &String::from_utf8_lossy(&info),
                "completed paths",
            )?,
            tests: results::tests_in(&output)?,
        })
    }
}

fn symbolic_inputs(name: &str) -> &'static str {
    match name {
        "expr" => "--sym-args 0 1 10 --sym-args 0 3 2",
        "test" => "--sym-args 0 5 3 --sym-files 2 8 --sym-stdin 8",
        "tr" => "--sym-args 0 1 6 --sym-args 0 2 10 --sym-stdin 8",
        _ => "--sym-args 0 1 10 --sym-args 0 2 2 --sym-files 1 8 --sym-stdin 8",
    }
}
