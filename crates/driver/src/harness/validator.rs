//! Replays a task's error test as Test-Comp's validator does: in a native build by gcc.
//!
//! A path to the error may depend on uninitialised memory, on the x87's precision or on an order of
//! evaluation, and gcc's build then takes another. The run goes on until it has a test that does not.
//!
//! Invariant: this only chooses the suite's test. It never changes what the run reports.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

use klee_core::config::Validator;
use klee_replay::TIMEOUT_VARIABLE;
use klee_support::ktest::{KTest, KTestObject};

use super::task::as_exported;
use crate::error::{DriverError, OrCannot, Result};
use crate::native::Replayer;
use crate::sources::Unit;
use crate::{embedded, files, note, parallel, warn};

/// What uninitialised locals hold in each build, and the value of glibc's `MALLOC_PERTURB_` that
/// puts the same into the heap. A test that works with both hardly depends on either.
const FILLS: [(&str, &str); 2] = [("zero", "255"), ("pattern", "1")];
/// A task with more bytes of source takes gcc seconds, and gets only the first of those builds.
const LARGE_TASK: u64 = 1 << 20;
/// The engine has run the same path, and a processor is far faster.
const SECONDS_PER_RUN: &str = "2";
/// The first few paths get other values tried too. Each try costs two processes.
const PATHS_WITH_RETRIES: u32 = 4;
const RETRIES: u32 = 12;

pub(crate) struct GccValidator {
    units: Vec<Unit>,
    link_flags: Vec<OsString>,
    is_32_bit: bool,
    directory: PathBuf,
    replayer: Replayer,
    /// One for each fill; built when the first test comes. Empty if gcc cannot build the task.
    executables: OnceLock<Vec<PathBuf>>,
    record: Mutex<Record>,
}

#[derive(Default)]
struct Record {
    /// Whether the engine has followed a path to the error.
    has_path: bool,
    paths: u32,
    /// The inputs that reached the error in most builds, and in how many.
    best: Option<(usize, Vec<KTestObject>)>,
}

impl GccValidator {
    pub fn new(
        units: Vec<Unit>,
        link_flags: Vec<OsString>,
        is_32_bit: bool,
        scratch: &Path,
        replayer: Replayer,
    ) -> Self {
        Self {
            units,
            link_flags,
            is_32_bit,
            directory: scratch.join("gcc"),
            replayer,
            executables: OnceLock::new(),
            record: Mutex::default(),
        }
    }

    /// The inputs that did best, if any reached the error natively. Warns unless they are reliable.
    pub fn choice(&self) -> Option<Vec<KTestObject>> {
        let best = self.record().best.take();
        match &best {
            Some((count, _)) if *count == self.executables().len() => {}
            Some(_) => {
                warn("the test reaches the error under gcc only if uninitialised memory suits it")
            }
            None if !self.record().has_path => {}
            None => warn("no test was found that reaches the error under gcc too"),
        }
        best.map(|(_, inputs)| inputs)
    }

    fn record(&self) -> std::sync::MutexGuard<'_, Record> {
        self.record.lock().expect("no holder of the lock panics")
    }

    fn executables(&self) -> &[PathBuf] {
        self.executables.get_or_init(|| {
            self.build_all().unwrap_or_else(|error| {
                note(format_args!("the test is not checked with gcc: {error}"));
                Vec::new()
            })
        })
    }

    fn build_all(&self) -> Result<Vec<PathBuf>> {
        for files in [embedded::HEADER, embedded::REPLAY, embedded::TASK] {
            embedded::unpack(files, &self.directory)?;
        }
        let mut support = self.gcc(&self.directory);
        support.args(["-c", "-Iinclude", "-DKLEE_NATIVE", "-DKLEE_WATCH_CALLS"]);
        succeed(support.args([embedded::REPLAY[0].0, embedded::TASK[0].0]))?;
        let sizes = self.units.iter().filter_map(|it| it.path().metadata().ok());
        let is_large = sizes.map(|it| it.len()).sum::<u64>() > LARGE_TASK;
        parallel::map(
            if is_large { &FILLS[..1] } else { &FILLS },
            |_, (fill, _)| self.build(fill),
        )
        .into_iter()
        .collect()
    }

    fn build(&self, fill: &str) -> Result<PathBuf> {
        let (executable, mut link) = (self.directory.join(fill), self.gcc(&self.directory));
        for (index, unit) in self.units.iter().enumerate() {
            let object = self.directory.join(format!("{fill}{index}.o"));
            let mut compile = self.gcc(&unit.directory);
            compile.args(&unit.flags).args([
                "-O0",
                "-finstrument-functions",
                "-ffunction-sections",
            ]);
            compile.arg(format!("-ftrivial-auto-var-init={fill}"));
            succeed(compile.arg("-c").arg(unit.path()).arg("-o").arg(&object))?;
            link.arg(object);
        }
        link.args(["replay.o", "task.o", "-Wl,--gc-sections", "-pthread", "-lm"]);
        succeed(link.args(&self.link_flags).arg("-o").arg(&executable))?;
        Ok(executable)
    }

    /// The command that runs gcc. With `-m32` its code computes on the x87, as the validator's
    /// build does.
    fn gcc(&self, directory: &Path) -> Command {
        let mut gcc = Command::new("gcc");
        gcc.current_dir(directory).args(["-w", "-std=gnu11"]);
        gcc.args(self.is_32_bit.then_some("-m32"));
        gcc
    }

    /// Counts the builds in which the test reaches the error.
    fn count_hits(&self, test: &KTest) -> Result<usize> {
        let file = tempfile::Builder::new()
            .suffix(".ktest")
            .tempfile_in(&self.directory);
        let file = file.or_cannot("write in", &self.directory)?;
        let exported = KTest {
            args: test.args.clone(),
            objects: test.objects.iter().map(as_exported).collect(),
        };
        files::write(file.path(), exported.to_bytes())?;
        let mut hits = 0;
        for (executable, (_, perturbation)) in self.executables().iter().zip(FILLS) {
            let mut command = self.replayer.command();
            command
                .env(TIMEOUT_VARIABLE, SECONDS_PER_RUN)
                .env("MALLOC_PERTURB_", perturbation);
            let run = self
                .replayer
                .run(command, executable, &[file.path()])?
                .remove(0);
            let is_error =
                |line: &str| line.contains("Assertion `") && line.contains("reach_error");
            hits += usize::from(run.stderr.lines().any(is_error));
        }
        Ok(hits)
    }
}

impl Validator for GccValidator {
    fn accepts(&self, test: &KTest) -> bool {
        if self.executables().is_empty() {
            return true;
        }
        self.record().has_path = true;
        let hits = match self.count_hits(test) {
            Ok(hits) => hits,
            Err(error) => {
                note(format_args!("the test is not checked with gcc: {error}"));
                return true;
            }
        };
        let mut record = self.record();
        if hits > record.best.as_ref().map_or(0, |(best, _)| *best) {
            record.best = Some((hits, test.objects.clone()));
        }
        hits == self.executables().len()
    }

    fn gets_past_fault(&self, test: &KTest) -> bool {
        let builds = self.executables().len();
        let is_reliable = builds > 0 && self.count_hits(test).is_ok_and(|hits| hits == builds);
        if is_reliable {
            note("a gcc build survives this fault, and then reaches the error");
            self.record().best = Some((builds, test.objects.clone()));
        }
        is_reliable
    }

    fn retries(&self) -> u32 {
        let mut record = self.record();
        record.paths += 1;
        if record.paths == 1 {
            note("a gcc build does not reliably reach the error on this test; looking for another");
        }
        if record.paths <= PATHS_WITH_RETRIES {
            RETRIES
        } else {
            0
        }
    }
}

impl fmt::Debug for GccValidator {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("gcc")
    }
}

fn succeed(command: &mut Command) -> Result {
    let output = command
        .stdin(Stdio::null())
        .output()
        .or_cannot("run", "gcc")?;
    if output.status.success() {
        return Ok(());
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors
        .lines()
        .find(|line| line.contains("error") || line.contains("undefined"));
    Err(DriverError::Compile(format!(
        "the task ({})",
        cause.unwrap_or("gcc failed")
    )))
}
