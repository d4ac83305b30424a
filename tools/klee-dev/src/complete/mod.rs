//! Checks that the engine misses nothing, on generated programs whose every input can be run.
//!
//! Invariant: a seed names one program and the options that it is explored with. Whatever is not
//! compared is counted and shown.
//!
//! An *outcome* is the place of a deliberate fault, or else a hash of the marked branches taken and of
//! a few computed bits. A program with too few or too many is skipped. The others are explored at `-O0`
//! and `-O2`, with options that the seed chooses, and each run must meet three conditions:
//!
//! - Its tests reach every outcome that some input has natively.
//! - Each test has natively the kind of error, or the hash and the result, that the engine predicted.
//! - It says that exploration was complete.

mod build;
mod compiler;
mod faults;
mod grammar;
mod outcomes;
mod program;
mod proofs;
mod subject;
mod tally;
mod variant;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use crate::campaign::{Campaign, Outcome};
use build::Builder;
use program::Program;
use subject::{Prefetcher, Subject};
use tally::Tally;
use variant::Variant;

/// Runs random programs natively on all their inputs, and requires that the engine's tests reach
/// the same outcomes.
#[derive(clap::Args)]
pub struct Options {
    /// Take statements out of a program that differs, for as long as it still does
    #[arg(long)]
    reduce: bool,
    /// Check the generated programs with AddressSanitizer too, after a change to their grammar
    #[arg(long)]
    asan: bool,
    /// Plant faults in C and C++ sources, and compare the verdict with sanitized native runs
    #[arg(long, conflicts_with_all = ["reduce", "asan"])]
    faults: bool,
    /// Attack merging, pruning and induction with loops and state machines that are nearly safe
    #[arg(long, conflicts_with_all = ["reduce", "asan", "faults"])]
    proofs: bool,
    #[command(flatten)]
    campaign: Campaign,
}

pub fn run(options: Options) -> Result<()> {
    let mut scratch = tempfile::Builder::new()
        .prefix("klee-complete-")
        .tempdir()?;
    if options.faults {
        return faults::compare(&options.campaign, &mut scratch);
    }
    if options.proofs {
        return proofs::compare(&options.campaign, &mut scratch);
    }
    let builder = Builder::new(scratch.path(), options.asan)?;
    let mut prefetcher = Prefetcher::new(scratch.path().join("ahead"));
    let (mut all_outcomes, mut tally) = (0, Tally::default());
    let score = options.campaign.run(&mut scratch, |seed, directory| {
        let subject = prefetcher.next(&builder, seed, directory)?;
        let (outcomes, start) = (subject.native.count(), Instant::now());
        if !subject.is_useful() {
            println!("seed {seed}: skipped, has {outcomes} outcomes");
            return Ok(Outcome::Skipped);
        }
        for variant in Variant::all_for(seed, &subject, &options.campaign.engine_options) {
            match variant.confirm(&builder, &subject) {
                Ok(confirmed) => tally.add(&variant, &confirmed),
                Err(difference) => {
                    println!("seed {seed}: DIFFERS at {variant}: {difference:#}");
                    if options.reduce {
                        let reduced = reduce(&builder, subject.program, &variant, directory)?;
                        println!("reduced to {}", reduced.display());
                    }
                    return Ok(Outcome::Differs);
                }
            }
        }
        println!(
            "seed {seed}: agrees in {:.1?}; {outcomes} outcomes",
            start.elapsed()
        );
        all_outcomes += outcomes;
        Ok(Outcome::Agrees)
    })?;
    println!(
        "{tally}\n{} programs agree, {} differ, {} skipped; {all_outcomes} outcomes",
        score.agreeing,
        score.differing.len(),
        score.skipped
    );
    score.require_agreement()
}

/// Tries to do without each statement, outer ones first. Returns the file with what is left.
fn reduce(
    builder: &Builder,
    mut program: Program,
    variant: &Variant,
    directory: &Path,
) -> Result<PathBuf> {
    for statement in program.statements.clone().into_iter().rev() {
        let Some(smaller) = program.without(statement) else {
            continue;
        };
        for trial in Subject::prepare(builder, vec![(smaller, directory.join("trial"))])? {
            if trial.is_affordable() && variant.confirm(builder, &trial).is_err() {
                program = trial.program;
            }
        }
    }
    let reduced = directory.join("reduced.c");
    fs::write(&reduced, program.text())?;
    Ok(reduced)
}
