//! The ways in which the engine is run on a program.
//!
//! Invariant: no option here may change the set of outcomes, or make a run incomplete.

use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use klee_support::ktest::KTest;
use klee_test_suite::results::{self, Ending, Test};
use klee_test_suite::{process, toolchain};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::campaign::TOOL_LIMIT;
use crate::complete::build::{self, Builder, LEVELS};
use crate::complete::outcomes::{Claim, Prediction};
use crate::complete::subject::Subject;

/// All faults of one kind happen at one instruction, in the driver.
const ALWAYS: [&str; 2] = ["--emit-all-errors", "--write-program-output"];
const SEARCHERS: [&str; 11] = [
    "dfs",
    "bfs",
    "random-state",
    "random-path",
    "nurs:covnew",
    "nurs:md2u",
    "nurs:depth",
    "nurs:rp",
    "nurs:icnt",
    "nurs:cpicnt",
    "nurs:qc",
];
const WORKERS: [u32; 4] = [1, 2, 3, 16];
const MERGING: [&[&str]; 4] = [
    &[],
    &["--use-merge"],
    &["--use-merge"],
    &["--use-merge", "--use-incomplete-merge"],
];
/// The options that are given only at times, each with the number of runs in which it is chosen
/// once.
const OCCASIONAL: [(&str, u32); 3] = [
    ("--optimize", 15),
    ("--use-batching-search", 6),
    ("--switch-type=simple", 6),
];
/// The stages that are left out at times, for a program with at most so many outcomes. With two
/// bytes of input they leave `sat` little to do.
const DISABLED_STAGES: [(&str, usize); 4] = [
    ("enumeration", 40),
    (BEFORE_SAT, 20),
    (BEFORE_SAT, 20),
    (
        "byte-sets,ranges,cache,algebra,sums,enumeration,guesses,relaxation,window,tables,sat",
        8,
    ),
];
const BEFORE_SAT: &str =
    "byte-sets,ranges,cache,algebra,sums,enumeration,guesses,relaxation,window,tables";

pub struct Variant {
    level: &'static str,
    options: Vec<String>,
}

pub struct Confirmed {
    pub tests: usize,
    /// The queries that reached `sat` or the back end.
    pub searches: u64,
}

impl Variant {
    /// For each level, the options that `seed` chooses. `extra` is added to all.
    pub fn all_for(seed: u64, subject: &Subject, extra: &[String]) -> [Self; 2] {
        let mut random = SmallRng::seed_from_u64(!seed);
        LEVELS.map(|level| {
            let mut options = chosen_options(subject, &mut random);
            options.extend_from_slice(extra);
            Self { level, options }
        })
    }

    pub fn settings(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.level).chain(self.options.iter().map(String::as_str))
    }

    /// Explores the subject, and holds the tests against its native outcomes.
    pub fn confirm(&self, builder: &Builder, subject: &Subject) -> Result<Confirmed> {
        let output = subject
            .source
            .with_file_name(format!("output{}", self.level));
        if output.exists() {
            fs::remove_dir_all(&output)?;
        }
        let mut engine = Command::new(toolchain::tool_directory().join("klee"));
        engine.args(ALWAYS).args(&self.options);
        engine.arg("--link-llvm-lib").arg(&builder.symbolic_driver);
        engine.arg("--output-dir").arg(&output);
        let mut finished = process::run(
            engine.arg(build::bitcode(&subject.source, self.level)),
            TOOL_LIMIT,
        )?;
        finished.stdout.clear();
        let check = || {
            ensure!(finished.status.success(), "the engine failed");
            let tests = results::tests_in(&output)?;
            subject
                .native
                .check(&tests.iter().map(claim_of).collect::<Result<Vec<_>>>()?)?;
            let is_complete = finished.stderr.contains("KLEE: exploration complete");
            ensure!(is_complete, "the engine calls its run incomplete");
            let info = fs::read_to_string(output.join("info"))?;
            Ok(Confirmed {
                tests: tests.len(),
                searches: results::summary_count(&info, "total queries")?,
            })
        };
        check().or_else(|difference| bail!("{difference:#}\n{finished}"))
    }
}

fn chosen_options(subject: &Subject, random: &mut SmallRng) -> Vec<String> {
    let is_default = random.random_ratio(1, 4);
    let searcher = (SEARCHERS.choose(random)).filter(|_| !is_default && random.random_ratio(3, 4));
    let workers = WORKERS.choose(random).filter(|_| !is_default);
    let mut options = vec![
        format!("--search={}", searcher.unwrap_or(&"guided")),
        format!("--jobs={}", workers.unwrap_or(&1)),
    ];
    if is_default {
        return options;
    }
    let occasional = OCCASIONAL
        .iter()
        .filter(|(_, runs)| random.random_ratio(1, *runs));
    options.extend(occasional.map(|(option, _)| option.to_string()));
    if let Some(merging) = MERGING
        .choose(random)
        .filter(|_| subject.program.has_merge_region())
    {
        options.extend(merging.iter().map(ToString::to_string));
    }
    // On floats a search can run out of budget, and the run is then rightly incomplete.
    if let Some((stages, most_outcomes)) = DISABLED_STAGES.choose(random)
        && !subject.program.has_floats
        && subject.native.count() <= *most_outcomes
        && random.random()
    {
        options.push(format!("--disable-solver-stage={stages}"));
    }
    options
}

fn claim_of(test: &Test) -> Result<Claim> {
    let name = || test.inputs.display().to_string();
    let objects = KTest::read(&test.inputs).with_context(name)?.objects;
    let input = objects.iter().find(|object| object.name == b"input");
    let bytes = input
        .with_context(|| format!("{} has no input", name()))?
        .bytes
        .iter();
    let prediction = match &test.ending {
        Ending::Exit => {
            let printed = fs::read_to_string(test.inputs.with_extension("stdout"));
            Prediction::Exit(printed.with_context(name)?.trim_end().to_owned())
        }
        Ending::Error { kind, .. } => Prediction::Fault(kind.clone()),
        Ending::Early => bail!("{} ends early", name()),
    };
    Ok(Claim {
        input: bytes.rfold(0, |number, byte| number << 8 | usize::from(*byte)),
        prediction,
    })
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.settings()).join(" "))
    }
}
