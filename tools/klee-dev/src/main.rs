//! `klee-dev`: the benchmarks, and the generators of programs that test the engine.
//!
//! It is for work on the engine, reads its inputs from the checkout, and is never installed.

mod bench;
mod campaign;
mod complete;
mod corrupt;
mod csmith;
mod kani;

use anyhow::Result;
use clap::Parser;

/// Measures the engine, and tests it on generated programs and damaged files.
#[derive(Parser)]
#[command(name = "klee-dev")]
enum Command {
    Bench(bench::CommandLine),
    Complete(complete::Options),
    Corrupt(corrupt::Options),
    Csmith(csmith::Options),
    Kani(kani::Options),
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Bench(options) => bench::run(options),
        Command::Complete(options) => complete::run(options),
        Command::Corrupt(options) => corrupt::run(options),
        Command::Csmith(options) => csmith::run(options),
        Command::Kani(options) => kani::run(options),
    }
}
