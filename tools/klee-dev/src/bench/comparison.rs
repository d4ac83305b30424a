//! Runs one program on both sides.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::process;
use klee_test_suite::replay::NativeBuild;
use klee_test_suite::results::{self, Ending, Test};
use klee_test_suite::toolchain::{self, Language};

use crate::bench::measure::{Measurement, measure};
use crate::bench::{Options, POSIX_START_UP};

pub const UPSTREAM_SOLVERS: [&str; 2] = ["stp", "z3"];
/// The newest clang whose bitcode upstream fully supports.
pub const COMMON_CLANG: u32 = 16;
pub const TMPFS: &str = "/dev/shm";
const LIMIT: Duration = Duration::from_secs(600);
/// A side's runs are repeated for as long as they fit into this.
const REPETITION_BUDGET: Duration = Duration::from_secs(6);
const MOST_REPETITIONS: usize = 21;
/// The workload with one long path, whose native run is therefore comparable.
const INTERPRETER_WORKLOAD: &str = "concrete";

pub struct Comparison {
    pub name: String,
    pub source: PathBuf,
    pub ours: Side,
    pub upstream: Side,
    pub upstream_solver: String,
    pub native_time: Option<Duration>,
    /// How many tests were replayed, of how many.
    pub replayed: Option<(usize, usize)>,
}

/// One engine's results on one program.
pub struct Side {
    pub peak_bytes: u64,
    pub completed_paths: u64,
    pub error_kinds: BTreeSet<String>,
    first_time: Duration,
    repeated_times: Vec<Duration>,
    engine: Engine,
}

/// A way to run an engine. Its output directory holds the latest run.
struct Engine {
    executable: PathBuf,
    flags: Vec<String>,
    bitcode: PathBuf,
    output: PathBuf,
}

impl Comparison {
    pub fn run(options: &Options, name: &str, source: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir_in(TMPFS).context("cannot use tmpfs")?;
        let bitcode = scratch.path().join("program.bc");
        let mut compiler = toolchain::bitcode_compiler(Language::C, COMMON_CLANG);
        process::succeed(compiler.arg(source).arg("-o").arg(&bitcode), LIMIT)?;

        let mut flags = Vec::new();
        if name == POSIX_START_UP {
            flags.extend(["--libc=uclibc", "--posix-runtime"].map(str::to_owned));
        }
        let engine = Engine {
            executable: toolchain::tool_directory().join("klee"),
            flags: flags.clone(),
            bitcode: bitcode.clone(),
            output: scratch.path().join("ours"),
        };
        let mut ours = Side::first_run(engine, LIMIT)?.context("this engine did not finish")?;
        let (upstream_solver, mut upstream) = fastest_upstream(options, &flags, &bitcode)?;
        for _ in 0..MOST_REPETITIONS {
            ours.repeat_if_short()?;
            upstream.repeat_if_short()?;
        }

        let (mut native_time, mut replayed) = (None, None);
        if options.replay || name == INTERPRETER_WORKLOAD {
            let tests = results::tests_in(&ours.engine.output)?;
            // tmpfs is often mounted without the right to execute.
            let build_directory = tempfile::tempdir()?;
            let executable = build_directory.path().join("native");
            let native = NativeBuild::new(source, &[], &tests, executable, LIMIT)?;
            if name == INTERPRETER_WORKLOAD {
                native_time = Some(time_natively(&native, &tests)?);
            }
            if options.replay {
                replayed = Some((replay(&native, &tests)?, tests.len()));
            }
        }
        Ok(Self {
            name: name.to_owned(),
            ours,
            upstream,
            upstream_solver,
            source: source.to_owned(),
            native_time,
            replayed,
        })
    }

    /// How many times as fast as upstream this engine is.
    pub fn speed_up(&self) -> f64 {
        self.upstream.time().div_duration_f64(self.ours.time())
    }
}

/// Tries each solver for as long as the best one so far took.
fn fastest_upstream(options: &Options, flags: &[String], bitcode: &Path) -> Result<(String, Side)> {
    let chosen = options.upstream_solver.as_deref();
    let mut best: Option<(String, Side)> = None;
    for solver in UPSTREAM_SOLVERS {
        if chosen.is_some_and(|chosen| chosen != solver) {
            continue;
        }
        let engine = Engine {
            executable: path::absolute(&options.upstream)?,
            flags: [flags, &[format!("--solver-backend={solver}")]].concat(),
            bitcode: bitcode.to_owned(),
            output: bitcode.with_file_name(solver),
        };
        let limit = best.as_ref().map_or(LIMIT, |(_, side)| side.first_time);
        if let Some(side) = Side::first_run(engine, limit)? {
            best = Some((solver.to_owned(), side));
        }
    }
    best.context("upstream did not finish")
}

fn time_natively(native: &NativeBuild, tests: &[Test]) -> Result<Duration> {
    let test = tests.iter().find(|test| test.ending == Ending::Exit);
    let mut command = native.command(&test.context("no path completed")?.inputs)?;
    let mut times = Vec::new();
    for _ in 0..MOST_REPETITIONS {
        let measured = measure(&mut command, LIMIT)?;
        times.push(measured.context("the native build did not finish")?.time);
    }
    median(times).context("the native build never ran")
}

/// Confirms `tests` on all cores, and returns how many made a prediction to confirm.
fn replay(native: &NativeBuild, tests: &[Test]) -> Result<usize> {
    let confirm_all = |share: &[Test]| -> Result<usize> {
        let confirmed = share
            .iter()
            .map(|test| native.confirm(test).map(usize::from));
        confirmed.sum()
    };
    let share_size = tests.len() / thread::available_parallelism()? + 1;
    thread::scope(|scope| {
        let shares = tests.chunks(share_size);
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(move || confirm_all(share)))
            .collect();
        let counts = workers.into_iter().map(|worker| worker.join());
        counts
            .map(|count| count.expect("a replay does not panic"))
            .sum()
    })
}

fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort();
    times.get(times.len() / 2).copied()
}

impl Side {
    fn first_run(engine: Engine, limit: Duration) -> Result<Option<Self>> {
        let Some((measured, stderr)) = engine.run(limit)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            peak_bytes: measured.peak_bytes,
            completed_paths: results::summary_count(&stderr, "completed paths")?,
            error_kinds: results::error_kinds(&results::tests_in(&engine.output)?),
            first_time: measured.time,
            repeated_times: Vec::new(),
            engine,
        }))
    }

    /// Repeats a run that is short enough to be done at least three more times.
    fn repeat_if_short(&mut self) -> Result<()> {
        let next_total = self.repeated_times.len() as u32 + 1;
        if self.first_time * next_total.max(3) <= REPETITION_BUDGET {
            let run = self.engine.run(LIMIT)?;
            let (measured, _) = run.context("a repeated run did not finish")?;
            self.repeated_times.push(measured.time);
        }
        Ok(())
    }

    /// The median of the repetitions, for which the first run was the warm-up, or else that run.
    pub fn time(&self) -> Duration {
        median(self.repeated_times.clone()).unwrap_or(self.first_time)
    }
}

impl Engine {
    /// The measurement and standard error, unless the run went over `limit`.
    fn run(&self, limit: Duration) -> Result<Option<(Measurement, String)>> {
        if self.output.exists() {
            fs::remove_dir_all(&self.output)?;
        }
        let log = self.output.with_extension("stderr");
        let mut command = Command::new(&self.executable);
        command.args(&self.flags).arg("--output-dir");
        command.args([&self.output, &self.bitcode]);
        let Some(measured) = measure(command.stderr(File::create(&log)?), limit)? else {
            return Ok(None);
        };
        let stderr = klee_support::text::read_to_string(&log)?;
        let status = measured.status;
        ensure!(status.success(), "{command:?}: {status}\n{stderr}");
        Ok(Some((measured, stderr)))
    }
}
