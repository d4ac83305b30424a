//! Checks that the engine misses nothing, on generated programs whose every input can be run.
//!
//! Invariant: a seed names one program and the options that it is explored with. Whatever is not
//! compared is counted and shown.

mod build;
mod grammar;
mod outcomes;
mod program;
mod variant;

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;

use build::Drivers;
use program::Program;
use variant::Variant;

/// The limit on any one command, which only a hang reaches.
const TOOL_LIMIT: Duration = Duration::from_secs(120);
/// With fewer outcomes a program shows nothing, and with more it takes too long.
const USEFUL_OUTCOMES: RangeInclusive<usize> = 3..=300;

/// Runs random programs natively on all their inputs, and requires that the engine's tests reach
/// the same outcomes.
#[derive(Parser)]
struct Options {
    /// How many programs to compare, not counting those with too few or too many outcomes
    #[arg(default_value_t = 100)]
    count: usize,
    /// The seed of the first program; the others follow it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Take statements out of a program that differs, for as long as it still does
    #[arg(long)]
    reduce: bool,
    /// Keep the files of every program, not only of those that differ
    #[arg(long)]
    keep: bool,
    /// Check the generated programs with AddressSanitizer too, after a change to their grammar
    #[arg(long)]
    asan: bool,
    /// More options for the engine
    #[arg(last = true)]
    engine_options: Vec<String>,
}

enum Verdict<'v> {
    Skipped { outcomes: usize },
    Agrees { outcomes: usize, tests: usize },
    Differs(&'v Variant, anyhow::Error),
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut scratch = tempfile::Builder::new()
        .prefix("klee-complete-")
        .tempdir()?;
    let drivers = Drivers::build(scratch.path(), options.asan)?;
    let (mut agreeing, mut skipped, mut differing) = (0, 0, Vec::new());
    let (mut all_outcomes, mut all_tests) = (0, 0);
    let mut seed = options.seed;
    while agreeing + differing.len() < options.count {
        let (directory, start) = (scratch.path().join(seed.to_string()), Instant::now());
        let (program, variants) = (
            Program::generate(seed),
            Variant::all_for(seed, &options.engine_options),
        );
        // An error below is about the files, so they stay.
        let verdict = compare(&drivers, &program, &variants, USEFUL_OUTCOMES, &directory)
            .inspect_err(|_| scratch.disable_cleanup(true))?;
        let keep = options.keep || matches!(verdict, Verdict::Differs(..));
        match verdict {
            Verdict::Skipped { outcomes } => {
                println!("seed {seed}: skipped, has {outcomes} outcomes");
                skipped += 1;
            }
            Verdict::Agrees { outcomes, tests } => {
                let time = start.elapsed();
                println!("seed {seed}: agrees in {time:.1?}; {outcomes} outcomes, {tests} tests");
                agreeing += 1;
                all_outcomes += outcomes;
                all_tests += tests;
            }
            Verdict::Differs(variant, difference) => {
                println!("seed {seed}: DIFFERS at {variant}: {difference:#}");
                differing.push(seed);
                if options.reduce {
                    let reduced = reduce(&drivers, program, variant, &directory)?;
                    println!("reduced to {}", reduced.display());
                }
            }
        }
        if keep {
            println!("kept {}", directory.display());
            scratch.disable_cleanup(true);
        } else {
            fs::remove_dir_all(&directory)?;
        }
        seed = seed.wrapping_add(1);
    }
    println!(
        "{agreeing} programs agree, {} differ, {skipped} skipped; {all_outcomes} outcomes, {all_tests} tests confirmed",
        differing.len()
    );
    ensure!(differing.is_empty(), "these seeds differ: {differing:?}");
    Ok(())
}

/// Builds and runs `program` in `directory`, up to the first variant that differs.
fn compare<'v>(
    drivers: &Drivers,
    program: &Program,
    variants: &'v [Variant],
    wanted_outcomes: RangeInclusive<usize>,
    directory: &Path,
) -> Result<Verdict<'v>> {
    fs::create_dir_all(directory)?;
    let source = directory.join("program.c");
    fs::write(&source, program.text())?;
    let native = drivers.run_natively(&source)?;
    let (outcomes, mut tests) = (native.count(), 0);
    if !wanted_outcomes.contains(&outcomes) {
        return Ok(Verdict::Skipped { outcomes });
    }
    for same_level in variants.chunk_by(|one, other| one.level == other.level) {
        let bitcode = build::bitcode(&source, same_level[0].level)?;
        for variant in same_level {
            match variant.confirm(drivers, &bitcode, &native) {
                Ok(confirmed) => tests += confirmed,
                Err(difference) => return Ok(Verdict::Differs(variant, difference)),
            }
        }
    }
    Ok(Verdict::Agrees { outcomes, tests })
}

/// Tries to do without each statement, outer ones first. Returns the file with what is left.
fn reduce(
    drivers: &Drivers,
    mut program: Program,
    variant: &Variant,
    directory: &Path,
) -> Result<PathBuf> {
    let (variants, trial) = (std::slice::from_ref(variant), directory.join("trial"));
    for statement in program.statements.clone().into_iter().rev() {
        let Some(smaller) = program.without(statement) else {
            continue;
        };
        let verdict = compare(
            drivers,
            &smaller,
            variants,
            1..=*USEFUL_OUTCOMES.end(),
            &trial,
        )?;
        if matches!(verdict, Verdict::Differs(..)) {
            program = smaller;
        }
    }
    let reduced = directory.join("reduced.c");
    fs::write(&reduced, program.text())?;
    Ok(reduced)
}
