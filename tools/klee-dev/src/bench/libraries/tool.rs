//! The three ways to find inputs for a library.
//!
//! Invariant: none is given a dictionary, or any option that depends on the library. AFL++ cannot
//! start without a seed, and gets one byte where the others get none.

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

/// What a tool has left.
pub struct Harvest {
    /// The inputs that it has kept, and its seeds.
    pub inputs: Vec<PathBuf>,
    /// For this engine, those that it had after a third of the time.
    pub early_inputs: Option<Vec<PathBuf>>,
    pub peak_bytes: u64,
    /// For this engine, these are of the concrete search, in its own part of the time.
    pub runs_per_second: Option<f64>,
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
    pub fn by(&self, tool: Tool) -> Result<Harvest> {
        let (output, start) = (self.directory.join("output"), self.directory.join("seeds"));
        fs::create_dir_all(&start)?;
        let seeds = match self.options.seeds {
            true => files_in(&self.library.seeds())?,
            false => Vec::new(),
        };
        for (number, seed) in seeds.iter().enumerate() {
            fs::copy(seed, start.join(number.to_string()))?;
        }
        let (corpus, peak_bytes) = match tool {
            Tool::Ours => (output.join("corpus"), self.engine(&output, &start)?),
            Tool::Libfuzzer => (output.clone(), self.libfuzzer(&output, &start)?),
            Tool::Afl => (output.join("default/queue"), self.afl(&output, &start)?),
        };
        let (kept, log) = (files_in(&corpus)?, self.log()?);
        let early = (tool == Tool::Ours).then(|| self.early_among(&kept, &output));
        let number_after = |label: &str| {
            let (_, rest) = log.rsplit_once(label)?;
            rest.split_whitespace().next()?.parse::<f64>().ok()
        };
        Ok(Harvest {
            early_inputs: early
                .transpose()?
                .map(|early| [early, seeds.clone()].concat()),
            inputs: [kept, seeds].concat(),
            peak_bytes,
            runs_per_second: match tool {
                Tool::Ours => number_after(" runs=")
                    .zip(number_after(" seconds="))
                    .map(|(runs, time)| runs / time),
                Tool::Libfuzzer => number_after("stat::average_exec_per_sec:"),
                Tool::Afl => None,
            },
        })
    }

    /// The engine writes `assembly.ll` as it starts, and names each input after its test.
    fn early_among(&self, inputs: &[PathBuf], output: &Path) -> Result<Vec<PathBuf>> {
        let written = |name: &Path| fs::metadata(output.join(name))?.modified();
        let end =
            written(Path::new("assembly.ll"))? + Duration::from_secs(self.options.seconds) / 3;
        let mut early = Vec::new();
        for input in inputs {
            let test = Path::new(input.file_name().unwrap_or_default()).with_extension("ktest");
            early.extend((written(&test)? <= end).then(|| input.clone()));
        }
        Ok(early)
    }

    fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(self.directory.join("log"))?).into_owned())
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
        let log = self.log()?;
        let last_words = log.lines().last().unwrap_or_default();
        ensure!(status.success(), "it ended with {status}: {last_words}");
        Ok(peak_bytes)
    }

    fn engine(&self, output: &Path, seeds: &Path) -> Result<u64> {
        let mut command = self.library.engine(self.options.seconds, output);
        command.args(&self.options.selection.engine_flags);
        command.arg(format!("--max-len={}", self.options.max_len));
        command.arg(format!("--rng-initial-seed={}", self.seed));
        command.arg("--log=klee::search=info");
        command.args(self.library.words()?);
        self.succeed(command.args(self.options.seeds.then_some(seeds)))
    }

    /// libFuzzer stops at a crash, and is then started again on its corpus for the time that is left.
    fn libfuzzer(&self, output: &Path, seeds: &Path) -> Result<u64> {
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
            command.current_dir(self.directory).args([output, seeds]);
            command.arg("-print_final_stats=1");
            command.arg(format!("-max_total_time={left}"));
            command.arg(format!("-max_len={}", self.options.max_len));
            command.arg(format!("-seed={}", self.seed + 1000 * restart));
            peak_bytes = self.measure(&mut command)?.peak_bytes.max(peak_bytes);
        }
        Ok(peak_bytes)
    }

    fn afl(&self, output: &Path, seeds: &Path) -> Result<u64> {
        let binary = self.library.directory.join("afl");
        if !self.options.seeds {
            fs::write(seeds.join("seed"), "a")?;
        }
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

fn files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.retain(|it| it.is_file());
    Ok(files)
}
