//! Attacks merging, pruning and induction with programs that are nearly safe.
//!
//! Invariant: a run that says "complete" must have a test for every mark and every kind of fault that
//! some input reaches natively. One that runs out of time must still have told the truth.

mod grammar;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use klee_support::ktest::KTest;
use klee_test_suite::process;
use klee_test_suite::results::{self, Ending, Test};
use klee_test_suite::toolchain::{self, DEFAULT_CLANG, Language};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;

use super::build::LEVELS;
use super::compiler::Compiler;
use crate::campaign::{Campaign, Outcome, TOOL_LIMIT};

const BATCH: u64 = 50;
/// In the order of their bits in `complete/proofs.c`.
const FAULT_KINDS: [&str; 3] = ["div", "ptr", "assert"];
const ALWAYS: [&str; 2] = ["--only-output-states-covering-new", "--max-time=1"];
/// The options that are given at times, each with its chance in percent.
const OCCASIONAL: [(&str, u32); 5] = [
    ("--debug-merge-first", 80),
    ("--concrete-search=false", 70),
    ("--no-check=endless-loop", 40),
    ("--jobs=2", 10),
    ("--search=bfs", 10),
];

struct Builder {
    directory: PathBuf,
    for_host: Compiler,
    for_engine: Vec<Compiler>,
    symbolic_driver: PathBuf,
    native_driver: PathBuf,
    /// The seeds whose programs have been built.
    built: std::ops::Range<u64>,
}

/// What some native runs have reached, a bit for each mark and each kind of fault.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Reached {
    marks: u64,
    faults: u64,
}

pub fn compare(campaign: &Campaign, scratch: &mut TempDir) -> Result<()> {
    let (mut builder, mut endings) = (
        Builder::new(scratch.path().join("built"))?,
        BTreeMap::<_, usize>::new(),
    );
    let score = campaign.run(scratch, |seed, directory| {
        let source = builder.build(seed)?;
        fs::copy(&source, directory.join("program.c"))?;
        let mut random = SmallRng::seed_from_u64(!seed);
        let chosen = OCCASIONAL
            .iter()
            .filter(|(_, percent)| random.random_ratio(*percent, 100));
        let mut options = Vec::from_iter(chosen.map(|(option, _)| option.to_string()));
        options.extend_from_slice(&campaign.engine_options);
        match builder.check(&source, &options, &directory.join("output")) {
            Ok(ending) => {
                println!("seed {seed}: agrees: {ending}");
                *endings.entry(ending).or_default() += 1;
                Ok(Outcome::Agrees)
            }
            Err(difference) => {
                println!(
                    "seed {seed}: DIFFERS at {} {}: {difference:#}",
                    level_of(seed),
                    options.join(" ")
                );
                Ok(Outcome::Differs)
            }
        }
    })?;
    endings
        .iter()
        .for_each(|(ending, count)| println!("{count:>6} {ending}"));
    println!(
        "{} programs agree, {} differ",
        score.agreeing,
        score.differing.len()
    );
    score.require_agreement()
}

fn level_number(seed: u64) -> usize {
    usize::from(seed.is_multiple_of(3))
}

fn level_of(seed: u64) -> &'static str {
    LEVELS[level_number(seed)]
}

fn native_clang() -> Command {
    let mut clang = Command::new(format!("clang-{DEFAULT_CLANG}"));
    clang.args(["-O1", "-fsanitize=undefined", "-fsanitize-trap=undefined"]);
    clang
}

impl Builder {
    fn new(directory: PathBuf) -> Result<Self> {
        fs::create_dir(&directory)?;
        let mut native = native_clang();
        native.args(["-c", "-DNATIVE"]);
        let at_level = |level| {
            let mut driver = toolchain::bitcode_compiler(Language::C, DEFAULT_CLANG);
            driver.arg(level);
            Compiler::behind(driver, "c")
        };
        let for_engine: Vec<_> = LEVELS.into_iter().map(at_level).collect::<Result<_>>()?;
        let for_host = Compiler::behind(native, "c")?;
        Ok(Self {
            symbolic_driver: for_engine[0]
                .compile_driver("proofs.c", &directory)?
                .with_extension("bc"),
            native_driver: for_host
                .compile_driver("proofs.c", &directory)?
                .with_extension("o"),
            built: 0..0,
            directory,
            for_host,
            for_engine,
        })
    }

    fn source_of(&self, seed: u64) -> PathBuf {
        self.directory.join(format!("{seed}.c"))
    }

    /// Gives the seed's source, which has its bitcode beside it and is part of the native program.
    fn build(&mut self, seed: u64) -> Result<PathBuf> {
        if !self.built.contains(&seed) {
            for (old, extension) in self
                .built
                .clone()
                .flat_map(|old| ["c", "o", "bc"].map(|it| (old, it)))
            {
                fs::remove_file(self.source_of(old).with_extension(extension))?;
            }
            self.built =
                seed..seed.saturating_add(BATCH.min(2 * (self.built.end - self.built.start) + 1));
            let sources = Vec::from_iter(self.built.clone().map(|seed| self.source_of(seed)));
            for (seed, source) in self.built.clone().zip(&sources) {
                fs::write(source, grammar::program(seed))?;
            }
            for (level, compiler) in self.for_engine.iter().enumerate() {
                let seeds = self
                    .built
                    .clone()
                    .filter(|seed| level_number(*seed) == level);
                compiler.compile(&Vec::from_iter(seeds.map(|seed| self.source_of(seed))))?;
            }
            self.for_host.compile(&sources)?;
            let mut linker = native_clang();
            linker.args(sources.iter().map(|source| source.with_extension("o")));
            process::succeed(
                linker
                    .arg(&self.native_driver)
                    .arg("-o")
                    .arg(self.native_driver.with_extension("")),
                TOOL_LIMIT,
            )?;
        }
        Ok(self.source_of(seed))
    }

    /// Explores the program and holds its tests against the native runs. Gives how the run ended.
    fn check(&self, source: &Path, options: &[String], output: &Path) -> Result<&'static str> {
        let mut engine = Command::new(toolchain::tool_directory().join("klee"));
        engine
            .args(ALWAYS)
            .args(options)
            .arg("--link-llvm-lib")
            .arg(&self.symbolic_driver);
        engine
            .arg("--output-dir")
            .arg(output)
            .arg(source.with_extension("bc"));
        let said = process::succeed(&engine, TOOL_LIMIT)?.stderr;
        ensure!(
            !said.contains("internal error"),
            "the engine has a bug\n{said}"
        );
        let tests = results::tests_in(output)?;
        let (all, each) = self.run_natively(source, &tests)?;
        let mut found = Reached::default();
        for (test, reached) in tests.iter().zip(each) {
            let predicted = match &test.ending {
                Ending::Error { kind, .. } => Some(
                    1 << FAULT_KINDS
                        .iter()
                        .position(|it| it == kind)
                        .context(kind.clone())?,
                ),
                Ending::Exit => Some(0),
                Ending::Early => None,
            };
            let name = test.inputs.display();
            ensure!(
                predicted.is_none_or(|it| it == reached.faults),
                "{name} natively gives {reached:?}\n{said}"
            );
            found.marks |= reached.marks;
            found.faults |= predicted.unwrap_or(0);
        }
        if !said.contains("KLEE: exploration complete") {
            ensure!(
                said.contains("HaltTimer"),
                "the engine calls its run incomplete\n{said}"
            );
            return Ok("out of time");
        }
        let missed = (all.marks & !found.marks, all.faults & !found.faults);
        ensure!(
            missed == (0, 0),
            "no test reaches the marks {:#x} and the faults {:#x}\n{said}",
            missed.0,
            missed.1
        );
        Ok(
            match (
                said.contains("checked together"),
                said.contains("with induction"),
            ) {
                (true, true) => "complete by induction",
                (true, false) => "complete by merging",
                (false, _) => "complete by its paths",
            },
        )
    }

    /// What all inputs of 16 bits reach together, and what each test does.
    fn run_natively(&self, source: &Path, tests: &[Test]) -> Result<(Reached, Vec<Reached>)> {
        let mut native = Command::new(self.native_driver.with_extension(""));
        native.arg(source);
        for test in tests {
            let bytes = KTest::read(&test.inputs)?
                .objects
                .into_iter()
                .flat_map(|object| object.bytes);
            native.arg(String::from_iter(bytes.map(|byte| format!("{byte:02x}"))));
        }
        let printed = process::succeed(&native, TOOL_LIMIT)
            .context("the generated program is at fault")?
            .stdout;
        let parse = |line: &str| {
            let (marks, faults) = line.split_once(' ').context("a line has two numbers")?;
            Ok(Reached {
                marks: marks.parse()?,
                faults: faults.parse()?,
            })
        };
        let mut each = printed.lines().map(parse).collect::<Result<Vec<_>>>()?;
        Ok((each.remove(0), each))
    }
}
