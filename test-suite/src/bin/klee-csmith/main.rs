//! Compares the engine with native builds on Csmith's random programs.
//!
//! Invariant: a seed names one program. Whatever is not compared is counted and shown.

mod build;
mod compare;
mod program;
mod tally;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use klee_test_suite::toolchain::DEFAULT_CLANG;

use build::Driver;
use tally::{Confirmed, Tally};

/// The limit on any one command, which only a hang reaches.
const TOOL_LIMIT: Duration = Duration::from_secs(120);

/// Compares the engine with native builds on random programs, at -O0 and -O2, with concrete,
/// pinned and free inputs.
#[derive(Parser)]
struct Options {
    /// How many programs to compare, not counting those that do not end natively
    #[arg(default_value_t = 100)]
    count: usize,
    /// The seed of the first program; the others follow it
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Generate programs of Csmith's default size, which take several times as long
    #[arg(long)]
    full_size: bool,
    /// The version of clang that makes the bitcode
    #[arg(long, default_value_t = DEFAULT_CLANG)]
    clang: u32,
    /// Keep the files of every program, not only of those that differ
    #[arg(long)]
    keep: bool,
    /// More options for the engine
    #[arg(last = true)]
    engine_options: Vec<String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut scratch = tempfile::Builder::new().prefix("klee-csmith-").tempdir()?;
    let driver = Driver::build(scratch.path())?;
    let mut tally = Tally::default();
    let mut seed = options.seed;
    while tally.agreeing + tally.differing_seeds.len() < options.count {
        let directory = scratch.path().join(seed.to_string());
        fs::create_dir(&directory)?;
        let source = directory.join("program.c");
        let text = program::generate(seed, options.full_size, &directory)?;
        fs::write(&source, text)?;

        let start = Instant::now();
        let outcome = compare_program(&options, &driver, &source);
        let keep = options.keep || outcome.is_err();
        match outcome {
            Ok(runs) if runs.is_empty() => {
                println!("seed {seed}: skipped, does not end natively");
                tally.endless += 1;
            }
            Ok(runs) => {
                print!("seed {seed}: agrees in {:.1?};", start.elapsed());
                for (level, confirmed) in runs {
                    print!(" -{level} {confirmed:?}");
                    tally.add_run(level, confirmed);
                }
                println!();
                tally.agreeing += 1;
            }
            Err(difference) => {
                println!("seed {seed}: DIFFERS: {difference:#}");
                tally.differing_seeds.push(seed);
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
    println!("{tally}");
    let differing = &tally.differing_seeds;
    ensure!(differing.is_empty(), "these seeds differ: {differing:?}");
    ensure!(tally.covers_every_mode(), "some mode confirmed no test");
    Ok(())
}

/// The tests confirmed at each level, or no levels if the program does not end.
fn compare_program(
    options: &Options,
    driver: &Driver,
    source: &Path,
) -> Result<Vec<(&'static str, Confirmed)>> {
    let mut runs = Vec::new();
    for level in ["O0", "O2"] {
        let bitcode = build::compile(source, level, options.clang)?;
        let native = driver.link_natively(&bitcode)?;
        if runs.is_empty() && native.checksum(&driver.concrete_test)?.is_none() {
            break;
        }
        let confirmed = compare::confirm_tests(driver, &bitcode, &native, &options.engine_options)?;
        runs.push((level, confirmed));
    }
    Ok(runs)
}
