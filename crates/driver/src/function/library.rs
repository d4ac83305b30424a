//! Checks every public function of a library, within one budget.
//!
//! All harnesses are in one module, and each function has runs of its own that start at its entry.

mod guesses;
mod headers;
mod probe;
mod slices;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use klee_core::config::ProgressStyle;
use klee_core::{Config, Halt, Summary};
use klee_module::interface::Function;

use self::guesses::Guesses;
use self::headers::Headers;
use self::probe::Probe;
use self::slices::Slicer;
use super::assembly::Assembly;
use super::report::{Outcome, Outcomes, doubt_bugs};
use super::survey::{Survey, Workshop};
use super::{Harnessed, Sizes, omitting, provided_symbols};
use crate::error::{DriverError, Result};
use crate::patch::Patch;
use crate::sources::Language;
use crate::{files, note, parallel};

/// The budget, unless `--max-time` is given.
pub(crate) const USUAL_TIME: Duration = Duration::from_secs(60);
/// How the name of each harness of C or C++ starts.
const ENTRY_PREFIX: &str = "klee_check";
/// Most functions end at once, so the first round gives each no more than this.
const LONGEST_FIRST_RUN: Duration = Duration::from_secs(1);
/// How long a run may take beyond its time, to load and to write its records.
const GRACE: Duration = Duration::from_secs(8);
/// That of a main thread.
const STACK_SIZE: usize = 8 << 20;
const SHORTEST_RUN: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub name: String,
    /// `FILE:LINE` of its definition.
    pub position: String,
    /// The function of the module that calls it, or why there is none.
    pub entry: std::result::Result<String, String>,
    /// How many things its harness makes up that no caller may produce: objects with pointers,
    /// callbacks and the results of stubs.
    pub doubts: u32,
    pub guesses: Guesses,
}

pub(crate) struct Library(pub Vec<Check>);

/// The functions that have a changed line: for each, the last one that starts before it.
fn changed_functions<'a>(survey: &'a Survey, patch: &Patch) -> BTreeSet<&'a String> {
    let defined = survey
        .api
        .functions
        .iter()
        .filter(|it| it.is_defined && !it.is_system);
    let placed =
        Vec::from_iter(defined.filter_map(|it| Some((files::resolve(it.file.as_ref()?), it))));
    let lines = patch
        .lines
        .iter()
        .flat_map(|(file, lines)| lines.iter().map(move |line| (file, *line)));
    let around = lines.filter_map(|(file, line)| {
        let before = placed
            .iter()
            .filter(|(home, it)| home == file && it.line <= line);
        before.max_by_key(|(_, it)| it.line)
    });
    around.map(|(_, function)| &function.symbol).collect()
}

pub(super) fn compile(
    workshop: Workshop,
    config: &Config,
    sizes: Sizes,
    patch: Option<&Patch>,
) -> Result<Harnessed> {
    let compiled = workshop
        .sources
        .compile_all(workshop.clang, workshop.scratch)?;
    let has_named = compiled.units().any(|it| it.is_named);
    let roots = compiled.units().filter(|it| {
        if has_named {
            it.is_named
        } else {
            it.is_in_library
        }
    });
    let roots = BTreeSet::from_iter(roots.map(|it| it.unit.path()));
    let survey = workshop.survey(compiled.link(|unit| roots.contains(&unit.path()))?, &[])?;
    let (provided, changed) = (
        provided_symbols(&survey, workshop, config)?,
        patch.map(|it| changed_functions(&survey, it)),
    );
    let mut assembly = Assembly::new(&survey, sizes, &provided);
    assembly.prefers_constructors = true;

    let headers = Headers::read(&survey);
    let is_wanted = |function: &&Function| {
        let unit = &survey.objects[function.unit].unit;
        let is_own = unit.language != Language::Bitcode
            && roots.contains(&unit.path())
            && function.file.is_some();
        let is_entry = matches!(
            function.symbol.as_str(),
            "main" | crate::harness::FUZZER_ENTRY
        );
        function.is_defined
            && function.is_public
            && is_own
            && !is_entry
            && !headers.is_private(function)
    };
    let here = std::env::current_dir().unwrap_or_default();
    let (mut checks, mut seen) = (Vec::new(), BTreeSet::new());
    for function in survey.api.functions.iter().filter(is_wanted) {
        let call = assembly.call(function, &[]);
        let file = function.file.as_deref().unwrap_or(&here);
        let position = format!(
            "{}:{}",
            file.strip_prefix(&here).unwrap_or(file).display(),
            function.line
        );
        let is_untouched = changed
            .as_ref()
            .is_some_and(|it| !it.iter().any(|it| call.reached.contains(*it)));
        if is_untouched || !seen.insert((position.clone(), &function.name)) {
            continue;
        }
        let entry = format!("{ENTRY_PREFIX}{}", checks.len());
        let writer = assembly.writer(function.unit);
        writer.add(omitting::OPENING.into());
        let written = writer.define_check(&entry, &call);
        writer.add(omitting::CLOSING.into());
        let (doubts, guesses) = written.as_ref().map_or(Default::default(), |written| {
            let reached = survey.reach(call.reached.iter().chain(&written.constructors).cloned());
            let stubs = assembly.add_stubs(function.unit, &reached);
            let guesses = Guesses::new(&survey, &headers, function, written, stubs > 0);
            (written.doubts + stubs, guesses)
        });
        checks.push(Check {
            name: function.name.clone(),
            position,
            guesses,
            entry: written.map(|_| entry),
            doubts,
        });
    }
    if checks.is_empty() {
        let which = if patch.is_some() {
            " that reaches a changed line"
        } else {
            ""
        };
        return Err(DriverError::NoEntry(format!("a public function{which}")));
    }
    let objects = assembly.build(workshop, &[], None)?.0;
    let is_built = |entry: &String| objects.iter().any(|it| it.symbols.defines(entry));
    for Check { entry, .. } in &mut checks {
        if entry.as_ref().is_ok_and(|it| !is_built(it)) {
            *entry = Err("its harness does not compile; --function shows why".into());
        }
    }
    Ok(Harnessed {
        objects,
        text: None,
        library: Some(Library(checks)),
    })
}

/// How much longer than their time the runs take, mostly to load. The last functions need that left for them.
#[derive(Default)]
struct Overruns {
    microseconds: AtomicU64,
    runs: AtomicU64,
}

impl Overruns {
    fn measure<T>(&self, time: Duration, run: impl FnOnce() -> T) -> T {
        let (start, outcome) = (Instant::now(), run());
        let overrun = start.elapsed().saturating_sub(time);
        (self.microseconds).fetch_add(overrun.as_micros() as u64, Relaxed);
        self.runs.fetch_add(1, Relaxed);
        outcome
    }

    fn usual(&self) -> Duration {
        Duration::from_micros(self.microseconds.load(Relaxed) / self.runs.load(Relaxed).max(1))
    }
}

impl Library {
    /// Each round runs the functions that ran out of time in the one before, with more of it.
    pub fn run(&self, config: &Config, directory: &Path, halt: &Halt) -> Outcomes {
        let budget = config.limits.time.unwrap_or(USUAL_TIME);
        let (deadline, count) = (Instant::now() + budget, self.0.len());
        note(format_args!(
            "checking {count} function{} in {budget:?} (--max-time)",
            if count == 1 { "" } else { "s" }
        ));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut outcomes = Vec::from_iter(
            self.0
                .iter()
                .enumerate()
                .map(|(number, check)| Outcome::new(check.clone(), number)),
        );
        let (slicer, overruns) = (Slicer::new(config), Overruns::default());
        let mut longest = LONGEST_FIRST_RUN;
        for round in 0.. {
            let mut open = Vec::from_iter((0..count).filter(|at| outcomes[*at].needs_time()));
            let share = |waiting: usize| {
                let left = deadline.saturating_duration_since(Instant::now());
                left.mul_f64(cores.min(waiting) as f64 / waiting.max(1) as f64)
            };
            // A run starts afresh, so it is worth making only with more time than the last had.
            let spent = open
                .iter()
                .map(|at| outcomes[*at].allowed)
                .max()
                .unwrap_or_default();
            // If there is not enough for all, it goes to those that have found the most new code, and
            // at first to those that are given data.
            let tests = |at: &usize| outcomes[*at].finished().map(|it| it.generated_tests);
            let lacks_data = |at: &usize| self.0[*at].guesses.freedoms.data.is_empty();
            open.sort_by_key(|at| (Reverse(tests(at).unwrap_or(u64::MAX)), lacks_data(at)));
            while round > 0
                && share(open.len()) < 2 * spent.max(SHORTEST_RUN) + overruns.usual()
                && open.pop().is_some()
            {}
            if open.is_empty() || halt.is_requested() {
                break;
            }
            // Each core takes the next in that order.
            let taken = AtomicUsize::new(0);
            let runs = parallel::map(&open, |_, _| {
                let rank = taken.fetch_add(1, Relaxed);
                let (at, time) = (open[rank], share(open.len() - rank));
                let time = (time.saturating_sub(overruns.usual()))
                    .clamp(SHORTEST_RUN, longest.max(SHORTEST_RUN));
                let has_time = Instant::now() < deadline && !halt.is_requested();
                let run = || run_one(&outcomes[at], &slicer, directory, time);
                has_time.then(|| (at, time, overruns.measure(time, run)))
            });
            for (at, time, summary) in runs.into_iter().flatten() {
                (outcomes[at].allowed, outcomes[at].summary) = (time, Some(summary));
            }
            longest = budget;
        }
        Outcomes(outcomes)
    }
}

fn run_one(
    outcome: &Outcome,
    slicer: &Slicer,
    directory: &Path,
    time: Duration,
) -> std::result::Result<Summary, String> {
    let Check {
        name,
        entry,
        guesses,
        ..
    } = &outcome.check;
    let (config, _module) = slicer.configure(&entry.clone()?)?;
    let directory = directory.join(&outcome.directory);
    let run = run_quietly(config.clone(), &directory, time)?;
    let mut summary = run.clone();
    doubt_bugs(&mut summary, |finding| {
        // The harnesses of Rust do not say what their inputs are.
        let is_described = config.module.entry_point.starts_with(ENTRY_PREFIX);
        let probe = Probe::new(&config, &directory, finding).filter(|_| is_described);
        let guess = guesses.behind(name, finding, &run, probe.as_ref())?;
        Some(format!(", {guess}"))
    });
    Ok(summary)
}

/// One run on one core, which prints nothing and replaces `directory`.
pub(super) fn run_quietly(
    mut config: Config,
    directory: &Path,
    time: Duration,
) -> std::result::Result<Summary, String> {
    // The caller keeps the module, if anyone does.
    config.module.made_for = None;
    config.limits.time = Some(time);
    config.search.workers = NonZeroUsize::MIN;
    config.checkpoints = Default::default();
    config.output.directory = Some(directory.to_owned());
    config.output.reproducer = None;
    config.output.progress = ProgressStyle::None;
    (
        config.output.is_silent,
        config.output.source,
        config.output.dump_states_on_halt,
    ) = (true, false, false);
    _ = fs::remove_dir_all(directory);
    // One instruction on a huge block can take minutes, and the others' budget must not wait for it.
    let (sender, receiver) = mpsc::channel();
    let run = move || {
        _ = sender
            .send(klee_core::run(config, &Halt::default()).map_err(|error| error.to_string()));
    };
    let thread = std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(run);
    thread.map_err(|error| format!("cannot start a thread: {error}"))?;
    let outcome = receiver.recv_timeout(time.saturating_add(GRACE));
    outcome.unwrap_or_else(|_| Err("its run did not end in time".into()))
}
