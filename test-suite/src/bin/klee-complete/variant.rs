//! The ways in which the engine is run on a program.
//!
//! Invariant: no option here may change the set of outcomes, or make a run incomplete.

use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use klee_support::ktest::KTest;
use klee_test_suite::results::{self, Ending, Test};
use klee_test_suite::{process, toolchain};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::TOOL_LIMIT;
use crate::build::Drivers;
use crate::outcomes::{Claim, Outcomes, Prediction};

const LEVELS: [&str; 2] = ["-O0", "-O2"];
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
const OCCASIONAL: [&str; 3] = [
    "--optimize",
    "--use-batching-search",
    "--switch-type=simple",
];

pub struct Variant {
    pub level: &'static str,
    options: Vec<String>,
}

impl Variant {
    /// For each level, the default options and some that `seed` chooses. `extra` is added to all.
    pub fn all_for(seed: u64, extra: &[String]) -> Vec<Self> {
        let mut random = SmallRng::seed_from_u64(!seed);
        let mut variants = Vec::new();
        for level in LEVELS {
            for mut options in [Vec::new(), chosen_options(&mut random)] {
                options.extend_from_slice(extra);
                variants.push(Self { level, options });
            }
        }
        variants
    }

    /// Explores `bitcode` and holds the tests against `outcomes`. Returns how many there are.
    pub fn confirm(&self, drivers: &Drivers, bitcode: &Path, outcomes: &Outcomes) -> Result<usize> {
        let output = bitcode.with_file_name("output");
        if output.exists() {
            fs::remove_dir_all(&output)?;
        }
        let mut engine = Command::new(toolchain::tool_directory().join("klee"));
        engine.args(ALWAYS).args(&self.options);
        engine.arg("--link-llvm-lib").arg(&drivers.symbolic);
        engine.arg("--output-dir").arg(&output).arg(bitcode);
        let mut finished = process::run(&engine, TOOL_LIMIT)?;
        finished.stdout.clear();
        let check = || {
            ensure!(finished.status.success(), "the engine failed");
            let tests = results::tests_in(&output)?;
            outcomes.check(&tests.iter().map(claim_of).collect::<Result<Vec<_>>>()?)?;
            let is_complete = finished.stderr.contains("KLEE: exploration complete");
            ensure!(is_complete, "the engine calls its run incomplete");
            Ok(tests.len())
        };
        check().or_else(|difference| bail!("{difference:#}\n{finished}"))
    }
}

fn chosen_options(random: &mut SmallRng) -> Vec<String> {
    let mut options = Vec::new();
    if random.random_ratio(3, 4) {
        options.extend(
            SEARCHERS
                .choose(random)
                .map(|name| format!("--search={name}")),
        );
    }
    options.extend(
        WORKERS
            .choose(random)
            .map(|count| format!("--jobs={count}")),
    );
    let merging = MERGING.choose(random).copied().unwrap_or_default();
    let occasional = OCCASIONAL.iter().filter(|_| random.random_ratio(1, 6));
    options.extend(
        merging
            .iter()
            .chain(occasional)
            .map(|&option| option.to_owned()),
    );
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
        formatter.write_str(self.level)?;
        self.options
            .iter()
            .try_for_each(|option| write!(formatter, " {option}"))
    }
}
