//! How this engine's time and memory change with more workers, more paths and a larger heap.
//!
//! Invariant: one run goes at a time, and a figure counts only if the run had all the paths that
//! it should have.

mod program;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};

use crate::bench::report::{self, megabytes};
use program::{Program, Run};

const LEAST_SPEED_UP: f64 = 1.8;
const MOST_BYTES: u64 = 1_000_000_000;
const MOST_GROWTH: f64 = 1.5;

/// The workloads for two workers, with their N in a full and in a small run.
const PARALLEL: [(&str, u32, u32); 3] = [("sort", 8, 5), ("parser", 11, 4), ("states", 21, 10)];
const HEAP_BLOCKS: u32 = 1000;

#[derive(clap::Args)]
pub struct Options {
    /// The measurements to make
    #[arg(default_values = ["workers", "states", "growth"])]
    parts: Vec<Part>,
    /// How often each timed run is made; the fastest counts
    #[arg(long, default_value = "3", value_name = "N")]
    runs: NonZeroUsize,
    /// Try the benchmark on tiny programs, and judge nothing
    #[arg(long)]
    small: bool,
    /// More options for this engine
    #[arg(last = true)]
    engine_flags: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Two workers against one
    Workers,
    /// The memory of a million live states
    States,
    /// The cost of a path at 16 times the paths, and at ten times the heap
    Growth,
}

pub fn measure(options: &Options) -> Result<()> {
    let mut misses = Vec::new();
    for part in &options.parts {
        misses.extend(match part {
            Part::Workers => options.workers()?,
            Part::States => options.states()?,
            Part::Growth => options.growth()?,
        });
        println!();
    }
    report::fail_on(if options.small { &[] } else { &misses })
}

/// Each part prints its figures and returns the targets that it missed.
impl Options {
    fn workers(&self) -> Result<Vec<String>> {
        println!("| program | paths | one worker, s | two, s | speed-up |");
        println!("|---|---|---|---|---|");
        let mut misses = Vec::new();
        for (name, full, small) in PARALLEL {
            let size = if self.small { small } else { full };
            let program = self.compile(&format!("workloads/{name}.c"), &[("N", size)])?;
            let (one, two) = (self.fastest(&program, 1)?, self.fastest(&program, 2)?);
            let (paths, speed_up) = (one.paths(), one.seconds / two.seconds);
            ensure!(
                two.paths() == paths,
                "{name}: one worker has {paths} paths, and two have {}",
                two.paths()
            );
            println!(
                "| {name}, N = {size} | {paths} | {:.2} | {:.2} | {speed_up:.2} |",
                one.seconds, two.seconds
            );
            if speed_up < LEAST_SPEED_UP {
                misses.push(format!(
                    "two workers are under {LEAST_SPEED_UP} times as fast on {name}"
                ));
            }
        }
        Ok(misses)
    }

    fn states(&self) -> Result<Vec<String>> {
        let depth = if self.small { 10 } else { 20 };
        let run = self
            .compile("workloads/states.c", &[("N", depth)])?
            .hold_all_paths()?;
        expect_live(&run, 1 << depth)?;
        let (states, peak) = (run.paths(), megabytes(run.peak_bytes));
        println!("{states} live states take {peak} MB, the engine's own included");
        let miss = || format!("the live states take over {} MB", megabytes(MOST_BYTES));
        Ok(Vec::from_iter((run.peak_bytes > MOST_BYTES).then(miss)))
    }

    fn growth(&self) -> Result<Vec<String>> {
        println!("| program | paths | heap blocks | time per path, µs | bytes per state |");
        println!("|---|---|---|---|---|");
        let base = self.costs("base", 0, HEAP_BLOCKS)?;
        let mut misses = Vec::new();
        let mut growths = Vec::new();
        // Paths are equally deep, and so all live at once, only if they are a power of two.
        for (name, more_forks, blocks) in [
            ("16 times the paths", 4, HEAP_BLOCKS),
            ("ten times the heap", 0, 10 * HEAP_BLOCKS),
        ] {
            let costs = self.costs(name, more_forks, blocks)?;
            for (index, cost) in ["time per path", "memory per state"].iter().enumerate() {
                let growth = costs[index] / base[index];
                growths.push(format!(
                    "At {name}, the {cost} is {growth:.2} times the base's"
                ));
                if growth > MOST_GROWTH {
                    misses.push(format!("the {cost} grows by over half at {name}"));
                }
            }
        }
        println!("\n{}", growths.join("\n"));
        Ok(misses)
    }

    /// The seconds per path and the bytes per state, beyond what two paths over the same heap take.
    fn costs(&self, name: &str, more_forks: u32, blocks: u32) -> Result<[f64; 2]> {
        let compile = |depth| {
            let macros = [("N", depth), ("BLOCKS", blocks)];
            self.compile("scaling/growth.c", &macros)
        };
        let depth = if self.small { 8 } else { 16 } + more_forks;
        let paths = 1 << depth;
        let (program, idle) = (compile(depth)?, self.fastest(&compile(1)?, 1)?);
        let (explored, held) = (self.fastest(&program, 1)?, program.hold_all_paths()?);
        let completed = explored.completed_paths;
        ensure!(completed == paths, "{completed} of {paths} paths completed");
        expect_live(&held, paths)?;
        let seconds = (explored.seconds - idle.seconds) / paths as f64;
        let bytes = held.peak_bytes.saturating_sub(idle.peak_bytes) as f64 / paths as f64;
        println!(
            "| {name} | {paths} | {blocks} | {:.1} | {bytes:.0} |",
            seconds * 1e6
        );
        Ok([seconds, bytes])
    }

    fn compile(&self, source: &str, macros: &[(&str, u32)]) -> Result<Program> {
        Program::compile(source, macros, &self.engine_flags)
    }

    fn fastest(&self, program: &Program, workers: u32) -> Result<Run> {
        let mut fastest = program.explore(workers)?;
        for _ in 1..self.runs.get() {
            let run = program.explore(workers)?;
            if run.seconds < fastest.seconds {
                fastest = run;
            }
        }
        Ok(fastest)
    }
}

/// The first path may end just before the last ones fork.
fn expect_live(run: &Run, paths: u64) -> Result<()> {
    let live = run.unfinished_paths;
    ensure!(
        live >= paths - paths / 20,
        "only {live} of {paths} paths were live at once"
    );
    Ok(())
}
