//! Compares the engine with native builds on Csmith's random programs.
//!
//! Invariant: a seed names one program. Whatever is not compared is counted and shown.
//!
//! Each program is compiled at `-O0` and `-O2`, and one run of the engine explores three modes:
//!
//! | Mode | The global variables | What must hold |
//! |---|---|---|
//! | concrete | Keep their initial values | One path, with the native checksum |
//! | pinned | Are symbolic, but held to those values by inequalities | The same, and the solver finds no other checksum |
//! | free | Are symbolic, for the first few forks | Each test has the checksum of its native replay |
//!
//! Any error that the engine reports is a difference too, but for an endless loop whose native replay
//! does not end either. A program that runs long natively is skipped.
//! A mode that does not end within the limits is over budget; `-- --max-instructions=N` raises them.

mod build;
mod compare;
mod program;
mod tally;

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use klee_test_suite::toolchain::DEFAULT_CLANG;

use crate::campaign::{Campaign, Outcome, TOOL_LIMIT};
use build::Driver;
use tally::{Confirmed, Tally};

/// Compares the engine with native builds on random programs, at -O0 and -O2, with concrete,
/// pinned and free inputs.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    campaign: Campaign,
    /// Generate programs of Csmith's default size, which take several times as long
    #[arg(long)]
    full_size: bool,
    /// The version of clang that makes the bitcode
    #[arg(long, default_value_t = DEFAULT_CLANG)]
    clang: u32,
}

pub fn run(options: Options) -> Result<()> {
    let mut scratch = tempfile::Builder::new().prefix("klee-csmith-").tempdir()?;
    let driver = Driver::build(scratch.path())?;
    let mut tally = Tally::default();
    let score = options.campaign.run(&mut scratch, |seed, directory| {
        let source = directory.join("program.c");
        fs::write(
            &source,
            program::generate(seed, options.full_size, directory)?,
        )?;
        let start = Instant::now();
        Ok(match compare_program(&options, &driver, &source) {
            Ok(runs) if runs.is_empty() => {
                println!("seed {seed}: skipped, does not end natively");
                Outcome::Skipped
            }
            Ok(runs) => {
                print!("seed {seed}: agrees in {:.1?};", start.elapsed());
                for (level, confirmed) in runs {
                    print!(" -{level} {confirmed:?}");
                    tally.add_run(level, confirmed);
                }
                println!();
                Outcome::Agrees
            }
            Err(difference) => {
                println!("seed {seed}: DIFFERS: {difference:#}");
                Outcome::Differs
            }
        })
    })?;
    println!(
        "{tally}{} programs agree, {} differ, and {} were skipped because they do not end natively",
        score.agreeing,
        score.differing.len(),
        score.skipped
    );
    score.require_agreement()?;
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
        let native = driver.link_natively(&bitcode, options.clang)?;
        if runs.is_empty() && native.checksum(&driver.concrete_test)?.is_none() {
            break;
        }
        let confirmed =
            compare::confirm_tests(driver, &bitcode, &native, &options.campaign.engine_options)?;
        runs.push((level, confirmed));
    }
    Ok(runs)
}
