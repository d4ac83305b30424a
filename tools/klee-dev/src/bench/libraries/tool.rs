//! The three ways to find inputs for a library.
//!
//! Invariant: none is given a dictionary, or any option that depends on the library. AFL++ cannot
//! start without a seed, and gets one byte.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::Options;
use super::build::Library;
use crate::bench::measure::{Measurement, TIMEOUT, measure_anywhere};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Tool {
    Ours,
    Libfuzzer,
    Afl,
}

pub struct Search<'a> {
    pub options: &'a Options,
    pub library: &'a Library,
    pub seed: u32,
    /// A new directory for all that the tool writes.
    pub directory: &'a Path,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ours => "ours",
            Self::Libfuzzer => "libFuzzer",
            Self::Afl => "AFL++",
        }
    }
}

impl Search<'_> {
    /// Gives the directory of the inputs that the tool has kept, and its peak of memory.
    pub fn by(&self, tool: Tool) -> Result<(PathBuf, u64)> {
        fs::create_dir(self.directory)?;
        let output = self.directory.join("output");
        Ok(match tool {
            Tool::Ours => (output.join("corpus"), self.engine(&output)?),
            Tool::Libfuzzer => (output.clone(), self.libfuzzer(&output)?),
            Tool::Afl => (output.join("default/queue"), self.afl(&output)?),
        })
    }

    fn measure(&self, command: &mut Command) -> Result<Measurement> {
        command.stderr(File::create(self.directory.join("log"))?);
        let limit = Duration::from_secs(self.options.seconds) + TIMEOUT;
        measure_anywhere(command, limit)?.context("it did not stop")
    }

    fn succeed(&self, command: &mut Command) -> Result<u64> {
        let Measurement {
            status, peak_bytes, ..
        } = self.measure(command)?;
        let log = String::from_utf8_lossy(&fs::read(self.directory.join("log"))?).into_owned();
        let last_words = log.lines().last().unwrap_or_default();
        ensure!(status.success(), "it ended with {status}: {last_words}");
        Ok(peak_bytes)
    }

    fn engine(&self, output: &Path) -> Result<u64> {
        let mut command = self.library.engine(self.options.seconds, output);
        command.args(&self.options.selection.engine_flags);
        command.arg(format!("--max-len={}", self.options.max_len));
        command.arg(format!("--rng-initial-seed={}", self.seed));
        self.succeed(command.args(self.library.words()?))
    }

    /// libFuzzer stops at a crash, and is then started again on its corpus for the time that is left.
    fn libfuzzer(&self, output: &Path) -> Result<u64> {
        fs::create_dir(output)?;
        let (started, mut peak_bytes) = (Instant::now(), 0);
        for restart in 0.. {
            let left = self
                .options
                .seconds
                .saturating_sub(started.elapsed().as_secs());
            if left == 0 {
                break;
            }
            let mut command = Command::new(self.library.directory.join("libfuzzer"));
            command.current_dir(self.directory).arg(output);
            command.arg(format!("-max_total_time={left}"));
            command.arg(format!("-max_len={}", self.options.max_len));
            command.arg(format!("-seed={}", self.seed + 1000 * restart));
            peak_bytes = self.measure(&mut command)?.peak_bytes.max(peak_bytes);
        }
        Ok(peak_bytes)
    }

    fn afl(&self, output: &Path) -> Result<u64> {
        let (seeds, binary) = (
            self.directory.join("seeds"),
            self.library.directory.join("afl"),
        );
        fs::create_dir(&seeds)?;
        fs::write(seeds.join("seed"), "a")?;
        let mut command = Command::new("afl-fuzz");
        let switches = [
            "NO_UI",
            "NO_AFFINITY",
            "SKIP_CPUFREQ",
            "I_DONT_CARE_ABOUT_MISSING_CRASHES",
        ];
        command.envs(switches.map(|name| (format!("AFL_{name}"), "1")));
        command.args([
            "-V",
            &self.options.seconds.to_string(),
            "-s",
            &self.seed.to_string(),
        ]);
        command.args(["-G", &self.options.max_len.to_string()]);
        command.arg("-i").arg(seeds).arg("-o").arg(output);
        self.succeed(command.arg("-c").arg(&binary).arg("--").arg(&binary))
    }
}
