//! Covers the changed lines that the program's entry has not, by calling their functions directly.
//!
//! Invariant: the arguments are made up, so such a run gives tests and nothing else. It happens in the
//! scratch directory, and none of its faults, losses or coverage reaches the verdict.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use klee_core::config::{
    Check, CheckpointConfig, DebugConfig, Detour, Limits, OutputConfig, ReplayConfig, SearchConfig,
    SeedConfig, ShownOutput,
};
use klee_core::{Config, Halt};
use klee_module::SourceLines;
use klee_support::ktest::KTest;
use klee_support::records::coverage::SourceCoverage;
use klee_support::run_files::BUILT_MODULE;

use super::first_tests::first_tests;
use crate::clang::Clang;
use crate::error::{OrCannot, Result};
use crate::function::{CHOICE, DirectHarness, Workshop, call_directly};
use crate::harness::Harness;
use crate::sources::{Object, Sources, combine_compiled};
use crate::{files, firmware, note};

/// The directory, within the run's, of the harness and its tests.
const DIRECTORY: &str = "direct";
/// The entry has the first of so many parts of `--max-time` to itself, and direct calls get at most one
/// of so many.
const PARTS_UNTIL_DUE: u32 = 3;
const PARTS_FOR_CALLS: u32 = 2;
const TIME_PER_FUNCTION: Duration = Duration::from_secs(10);
const LONGEST: Duration = Duration::from_secs(60);
/// How long their run may take to halt, and how often it is asked whether it should.
const GRACE: Duration = Duration::from_secs(8);
const LOOK_INTERVAL: Duration = Duration::from_millis(20);
/// That of a main thread.
const STACK_SIZE: usize = 8 << 20;

/// The program whose functions are called.
#[derive(Debug)]
pub(crate) struct Subject {
    pub sources: Sources,
    pub objects: Vec<Object>,
    pub clang: Clang,
    pub scratch: PathBuf,
    pub max_links: u32,
}

#[derive(Debug)]
pub(crate) struct DirectCalls {
    subject: Subject,
    config: Config,
    /// That of the entry's run, and when it started.
    time_limit: Option<Duration>,
    started: OnceLock<Instant>,
    outcome: OnceLock<std::result::Result<Found, String>>,
}

/// A test that runs a line, and the function that it calls for that.
#[derive(Clone, Debug)]
pub(super) struct DirectTest {
    pub test: String,
    pub function: String,
}

/// By the canonical path of a file, and a line in it.
pub(super) type DirectTests = BTreeMap<(PathBuf, u32), DirectTest>;

#[derive(Debug, Default)]
struct Found {
    tests: DirectTests,
    texts: Vec<(String, String)>,
}

impl DirectCalls {
    /// `given` is the configuration from before the entry's harness changed it into `config`.
    pub fn plan(subject: Subject, given: Config, config: &mut Config) -> Arc<Self> {
        let calls = Arc::new(Self {
            config: for_coverage_alone(given, config, &subject.scratch),
            subject,
            time_limit: config.limits.time,
            started: OnceLock::new(),
            outcome: OnceLock::new(),
        });
        config.limits.detour = Some(calls.clone());
        calls
    }

    /// Makes the calls, if the entry's run has ended by itself before they were due.
    pub(super) fn catch_up(&self, missed: &SourceLines) {
        if self.outcome.get().is_none() {
            self.take(missed, &|| false);
        }
    }

    /// Copies the tests of the `missed` lines into the run's `directory`, with their harness.
    pub(super) fn keep(&self, missed: &SourceLines, directory: &Path) -> Result<DirectTests> {
        let found = match self.outcome.get().filter(|_| !missed.is_empty()) {
            Some(Ok(found)) => found,
            Some(Err(problem)) => {
                note(format_args!("no function is called directly: {problem}"));
                return Ok(DirectTests::new());
            }
            None => return Ok(DirectTests::new()),
        };
        let (mut tests, kept) = (found.tests.clone(), directory.join(DIRECTORY));
        tests.retain(|(file, line), _| missed.get(file).is_some_and(|it| it.contains(line)));
        if tests.is_empty() {
            return Ok(tests);
        }
        for (name, text) in &found.texts {
            files::write(&kept.join(name), text)?;
        }
        fs::copy(&self.config.module.input, kept.join(BUILT_MODULE))
            .or_cannot("write in", &kept)?;
        for DirectTest { test, .. } in tests.values_mut() {
            fs::copy(self.run_directory().join(&test), kept.join(&test))
                .or_cannot("write in", &kept)?;
            *test = format!("{DIRECTORY}/{test}");
        }
        Ok(tests)
    }

    fn run_directory(&self) -> PathBuf {
        self.subject.scratch.join(DIRECTORY)
    }

    /// Compiling and loading count as their time.
    fn call(&self, missed: &SourceLines, is_halted: &dyn Fn() -> bool) -> Result<Found> {
        let now = Instant::now();
        let allowed = self.time_limit.map_or(LONGEST, |limit| {
            let spent = self.started.get().map_or(Duration::ZERO, Instant::elapsed);
            (limit / PARTS_FOR_CALLS).min(limit.saturating_sub(spent))
        });
        if missed.is_empty() || allowed.is_zero() {
            return Ok(Found::default());
        }
        let Some(harness) = self.build(missed)? else {
            return Ok(Found::default());
        };
        let wanted = TIME_PER_FUNCTION * harness.functions.len() as u32;
        let (mut config, deadline) = (self.config.clone(), now + allowed.min(wanted));
        config.module.aim.clone_from(missed);
        config.limits.time = Some(deadline.saturating_duration_since(Instant::now()));
        config.output.directory = Some(self.run_directory());
        let is_over = || Instant::now() >= deadline || is_halted();
        if is_over() || !run_until(config, is_over)? {
            return Ok(Found::default());
        }
        Ok(Found {
            tests: tests_of(&self.run_directory(), missed, &harness.functions)?,
            texts: harness.texts,
        })
    }

    /// Writes the module.
    fn build(&self, missed: &SourceLines) -> Result<Option<DirectHarness>> {
        let Subject {
            sources,
            objects,
            clang,
            scratch,
            max_links,
        } = &self.subject;
        let workshop = Workshop {
            sources,
            clang,
            scratch,
        };
        let Some(harness) = call_directly(workshop, objects, missed, *max_links)? else {
            return Ok(None);
        };
        let triple = objects.first().map_or("", |it| &it.symbols.triple);
        let mut runtime = vec![Harness::Function.compile(clang, triple, &[], scratch)?];
        runtime.extend(firmware::library(triple, clang, scratch)?);
        let parts = Vec::from_iter(harness.objects.iter().map(|it| &*it.bitcode));
        let runtime = Vec::from_iter(runtime.iter().map(PathBuf::as_path));
        let module = combine_compiled(&parts, &runtime)?.module;
        files::write(&self.config.module.input, module)?;
        Ok(Some(harness))
    }
}

impl Detour for DirectCalls {
    fn start(&self) -> Option<Duration> {
        self.started.get_or_init(Instant::now);
        self.time_limit.map(|limit| limit / PARTS_UNTIL_DUE)
    }

    fn take(&self, missed: &SourceLines, is_halted: &dyn Fn() -> bool) {
        let outcome = self.call(missed, is_halted);
        _ = self.outcome.set(outcome.map_err(|it| it.to_string()));
    }
}

/// Keeps the user's libraries and semantics, and none of the entry's inputs, limits and outputs.
fn for_coverage_alone(mut config: Config, entry: &Config, scratch: &Path) -> Config {
    config.module.input = scratch.join(DIRECTORY).with_extension("bc");
    (config.module.entry_point, config.module.made_for) = ("main".into(), None);
    config.libraries.clone_from(&entry.libraries);
    config.process.run_in_directory = None;
    config.semantics.checks.set(Check::Leak, false);
    // The user may trust the entry with the machine, but has never seen these calls.
    config.external.is_confined = true;
    config.limits = Limits {
        halt_at_aim: true,
        memory_megabytes: config.limits.memory_megabytes,
        ..Limits::default()
    };
    config.search = SearchConfig {
        random_seed: config.search.random_seed,
        workers: NonZeroUsize::MIN,
        ..SearchConfig::default()
    };
    config.output = OutputConfig {
        is_silent: true,
        explain_findings: false,
        shown_output: ShownOutput::Muted,
        source: false,
        coverage: true,
        only_covering_new: true,
        ..OutputConfig::default()
    };
    (config.statistics.stats, config.statistics.istats) = (None, None);
    config.statistics.execution_tree = false;
    (config.seeding, config.replay) = (SeedConfig::default(), ReplayConfig::default());
    config.checkpoints = CheckpointConfig {
        at_halt: false,
        ..CheckpointConfig::default()
    };
    config.debug = DebugConfig::default();
    config
}

/// Gives whether the run has ended. One instruction on a huge block can take minutes, and the entry's
/// run must not wait for it.
fn run_until(config: Config, is_over: impl Fn() -> bool) -> Result<bool> {
    let (halt, (sender, receiver)) = (Halt::default(), mpsc::channel());
    let own = halt.clone();
    let run = move || _ = sender.send(klee_core::run(config, &own));
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
    thread.spawn(run).or_cannot("start", "a thread")?;
    let mut outcome = Err(RecvTimeoutError::Timeout);
    while matches!(outcome, Err(RecvTimeoutError::Timeout)) && !is_over() {
        outcome = receiver.recv_timeout(LOOK_INTERVAL);
    }
    halt.hurry();
    let outcome = outcome.or_else(|_| receiver.recv_timeout(GRACE));
    Ok(outcome.ok().transpose()?.is_some())
}

/// The first test that has run each of the `missed` lines.
fn tests_of(run: &Path, missed: &SourceLines, functions: &[String]) -> Result<DirectTests> {
    let (first, mut tests) = (first_tests(run, &[run.to_owned()]), DirectTests::new());
    let function_of = |test: &str| {
        let objects = KTest::read(&run.join(test)).ok()?.objects;
        let choice = objects.iter().find(|it| it.name == CHOICE.as_bytes())?;
        functions.get(usize::from(*choice.bytes.first()?)).cloned()
    };
    for file in SourceCoverage::read(run)?.files {
        let path = files::resolve(&file.path());
        let is_missed = |line| missed.get(&path).is_some_and(|it| it.contains(&line));
        for line in (file.lines.iter()).filter(|it| it.hits > 0 && is_missed(it.line)) {
            if let Some(test) = first.get(&(file.name.clone(), line.line)).cloned()
                && let Some(function) = function_of(&test)
            {
                tests.insert((path.clone(), line.line), DirectTest { test, function });
            }
        }
    }
    Ok(tests)
}
