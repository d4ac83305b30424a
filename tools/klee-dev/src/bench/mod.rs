//! Compares this engine with upstream KLEE on `workloads/` and on real programs.
//!
//! Invariant: both sides get the same bitcode, a single core and a directory on tmpfs, and they
//! run in turn or side by side, so that the machine's moods fall on both.

mod comparison;
mod cores;
mod coreutils;
mod gcov;
mod libraries;
mod make;
mod measure;
mod parsers;
mod report;
mod scaling;
mod selection;
mod solvers;
mod test_comp;

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use klee_test_suite::toolchain;

use comparison::Comparison;
use selection::Selection;

/// The program that measures start-up. It is too short to say anything about speed.
const START_UP: &str = "get_sign";
/// The same program with the C library and the POSIX model.
const POSIX_START_UP: &str = "posix_sign";

/// The directories of the workloads. Nothing is profiled or tuned on the last.
const WORKLOAD_GROUPS: [&str; 3] = ["workloads", "workloads/further", "workloads/held-out"];

/// Times this engine and upstream KLEE on the same programs.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, arg_required_else_help = true)]
pub struct CommandLine {
    #[command(subcommand)]
    mode: Option<Mode>,
    #[command(flatten)]
    workloads: Option<Options>,
}

#[derive(clap::Subcommand)]
enum Mode {
    /// Compare the two engines' coverage of echo, expr, printf, test and tr
    Coreutils(coreutils::coverage::Options),
    /// Measure this engine's coverage of every Coreutils program
    CoreutilsAlone(coreutils::coverage::Alone),
    /// Explore every Coreutils program, and check each test against a native run
    CoreutilsSweep {
        /// How long each program is explored
        #[arg(long, default_value_t = 10)]
        seconds: u64,
        #[command(flatten)]
        selection: Selection,
    },
    /// List the bugs that --all-functions reports in libraries
    Functions(libraries::functions::Options),
    /// Compare this engine's coverage of twelve libraries with libFuzzer's and AFL++'s
    Libraries(libraries::Options),
    /// Compare the two engines' and libFuzzer's coverage of a YAML, an XML and a PNG parser
    Parsers(parsers::Options),
    /// Compare the lines of real commits that a run covers with and without --diff
    Patches(libraries::patches::Options),
    /// Measure this engine with two workers, a million states, more paths and a larger heap
    Scaling(scaling::Options),
    /// Check each solver stage against Boolector, and Boolector against Z3, on all benchmarks' queries
    Solvers(solvers::Options),
    /// Run Test-Comp's tasks beside KLEE, and check each test on a native build by gcc
    TestComp(test_comp::Options),
}

#[derive(clap::Args)]
struct Options {
    /// Upstream's klee executable
    upstream: PathBuf,
    /// The workloads to run, or get_sign or posix_sign; all by default
    names: Vec<String>,
    /// Run upstream with this solver only, not with the faster of the two
    #[arg(long, value_parser = comparison::UPSTREAM_SOLVERS)]
    upstream_solver: Option<String>,
    /// Replay each of this engine's tests natively, and check that it ends as the engine said
    #[arg(long)]
    replay: bool,
}

pub fn run(command_line: CommandLine) -> Result<()> {
    match command_line.mode {
        Some(Mode::Coreutils(options)) => coreutils::coverage::compare(&options),
        Some(Mode::CoreutilsAlone(options)) => coreutils::coverage::measure_alone(&options),
        Some(Mode::CoreutilsSweep { seconds, selection }) => {
            coreutils::sweep::run(Duration::from_secs(seconds), &selection)
        }
        Some(Mode::Functions(options)) => libraries::functions::list(&options),
        Some(Mode::Libraries(options)) => libraries::compare(&options),
        Some(Mode::Parsers(options)) => parsers::compare(&options),
        Some(Mode::Patches(options)) => libraries::patches::compare(&options),
        Some(Mode::Scaling(options)) => scaling::measure(&options),
        Some(Mode::Solvers(options)) => solvers::audit(&options),
        Some(Mode::TestComp(options)) => test_comp::compare(&options),
        None => compare_workloads(&command_line.workloads.context("name upstream's klee")?),
    }
}

fn compare_workloads(options: &Options) -> Result<()> {
    let mut comparisons = Vec::new();
    report::print_heading();
    for (name, source) in programs(&options.names)? {
        let comparison = Comparison::run(options, &name, &source).context(name)?;
        report::print_row(&comparison);
        comparisons.push(comparison);
    }
    report::print_conclusions(&comparisons);
    for Comparison {
        name,
        ours,
        upstream,
        ..
    } in &comparisons
    {
        ensure!(
            ours.error_kinds == upstream.error_kinds,
            "{name}: the two sides found different errors"
        );
    }
    Ok(())
}

/// The names and sources of the programs to run.
fn programs(wanted: &[String]) -> Result<Vec<(String, PathBuf)>> {
    let suite = toolchain::suite_directory();
    let mut programs = Vec::new();
    for group in WORKLOAD_GROUPS {
        let entries = fs::read_dir(suite.join(group))?.map(|entry| Ok(entry?.path()));
        let mut sources = entries.collect::<Result<Vec<_>>>()?;
        sources.sort();
        for source in sources.into_iter().filter(|it| it.is_file()) {
            let name = source.file_stem().unwrap_or_default().display().to_string();
            programs.push((name, source));
        }
    }
    for name in [START_UP, POSIX_START_UP] {
        programs.push((name.to_owned(), suite.join("examples/get_sign.c")));
    }
    let known: Vec<_> = programs.iter().map(|(name, _)| name.clone()).collect();
    for name in wanted {
        ensure!(
            known.contains(name),
            "no workload is called {name}; there are {}",
            known.join(", ")
        );
    }
    programs.retain(|(name, _)| wanted.is_empty() || wanted.contains(name));
    Ok(programs)
}
