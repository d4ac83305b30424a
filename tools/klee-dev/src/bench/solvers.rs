//! Logs the queries of every benchmark, and has kleaver audit the solver on them.
//!
//! Invariant: what was left out of a log, or not decided in time, is counted and shown.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fmt, fs};

use anyhow::{Context, Result};
use klee_test_suite::process;
use klee_test_suite::toolchain::{self, Language};

use crate::bench::comparison::COMMON_CLANG;
use crate::bench::coreutils::coverage::{self, COMPARED};
use crate::bench::parsers::build::Parser;
use crate::bench::selection::Selection;
use crate::bench::{POSIX_START_UP, START_UP, report};

const LOGGING: [&str; 2] = ["--use-query-log=all:kquery", "--write-no-tests"];
/// The limit on any one command, which only a hang reaches.
const LIMIT: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Options {
    /// How long each of the Coreutils and the parsers is explored; the workloads run to their end
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// Check this many of a log's distinct questions, and ever fewer of the later ones
    #[arg(long, value_name = "N", default_value_t = 1000)]
    sample: u64,
    /// The same for those of them that the second solver gets too
    #[arg(long, value_name = "N", default_value_t = 100)]
    second_sample: u64,
    /// The solver that is compared with Boolector
    #[arg(long, value_name = "SOLVER", default_value = "z3")]
    second: String,
    /// The time that each stage and solver has for a query
    #[arg(long, value_name = "TIME", default_value = "2s")]
    max_solver_time: String,
    #[command(flatten)]
    selection: Selection,
}

enum Benchmark {
    Workload(PathBuf),
    Coreutil,
    Parser,
}

pub fn audit(options: &Options) -> Result<()> {
    let benchmarks = benchmarks()?;
    let known = Vec::from_iter(benchmarks.iter().map(|(name, _)| name.as_str()));
    let (wanted, workspace) = (
        options.selection.among(&known)?,
        options.selection.workspace()?,
    );
    let (mut totals, mut faults) = (Counts::default(), Vec::new());
    for (name, benchmark) in benchmarks
        .iter()
        .filter(|(name, _)| wanted.contains(&name.as_str()))
    {
        let directory = workspace.path().join(name);
        fs::create_dir(&directory)?;
        (benchmark.explore(name, options, &directory)).with_context(|| name.clone())?;
        let finished = process::run(&kleaver(options, &directory), LIMIT)?;
        println!("{name}\n{}{}", finished.stdout, finished.stderr);
        totals.add(&finished.stdout);
        if !finished.status.success() {
            faults.push(format!("{name}: the audit found a fault"));
        }
    }
    println!("all\n{totals}");
    if wanted == known {
        faults.extend(
            totals
                .silent()
                .map(|name| format!("{name} confirmed no answer")),
        );
    }
    report::fail_on(&faults)
}

fn benchmarks() -> Result<Vec<(String, Benchmark)>> {
    let workloads = (crate::bench::programs(&[])?.into_iter())
        .filter(|(name, _)| ![START_UP, POSIX_START_UP].contains(&name.as_str()))
        .map(|(name, source)| (name, Benchmark::Workload(source)));
    let coreutils = COMPARED.map(|name| (name.to_owned(), Benchmark::Coreutil));
    let parsers = (Parser::names()?.into_iter()).map(|name| (name, Benchmark::Parser));
    Ok(workloads.chain(coreutils).chain(parsers).collect())
}

impl Benchmark {
    /// Runs the engine as the benchmark does, and leaves its results in `directory/output`.
    fn explore(&self, name: &str, options: &Options, directory: &Path) -> Result<()> {
        let flags = [
            &LOGGING.map(String::from),
            &options.selection.engine_flags[..],
        ]
        .concat();
        let mut engine = Command::new(toolchain::tool_directory().join("klee"));
        engine
            .args(&flags)
            .arg("--output-dir")
            .arg(directory.join("output"));
        match self {
            Self::Workload(source) => {
                let bitcode = directory.join("program.bc");
                let mut compiler = toolchain::bitcode_compiler(Language::C, COMMON_CLANG);
                process::succeed(compiler.arg(source).arg("-o").arg(&bitcode), LIMIT)?;
                engine.arg(bitcode);
            }
            Self::Coreutil => return coverage::explore(name, &flags, options.seconds, directory),
            Self::Parser => {
                engine.arg(format!("--max-time={}s", options.seconds));
                engine.arg(Parser::build_bitcode(name)?);
            }
        }
        process::succeed(&engine, LIMIT).map(drop)
    }
}

fn kleaver(options: &Options, directory: &Path) -> Command {
    let mut command = Command::new(toolchain::tool_directory().join("kleaver"));
    command.args([
        "--audit".to_owned(),
        format!("--audit-sample={}", options.sample),
        format!("--audit-crosscheck-sample={}", options.second_sample),
        format!("--debug-crosscheck-core-solver={}", options.second),
        format!("--max-solver-time={}", options.max_solver_time),
    ]);
    command.arg(directory.join("output/all-queries.kquery"));
    command
}

/// The sums of kleaver's reports: for each of its lines, the label and the numbers after it.
#[derive(Default)]
struct Counts(Vec<(String, Vec<u64>)>);

impl Counts {
    fn add(&mut self, report: &str) {
        for (row, line) in report.lines().enumerate() {
            let words = line.split_whitespace();
            let numbers: Vec<u64> = words.filter_map(|word| word.parse().ok()).collect();
            let Some((_, sums)) = self.0.get_mut(row) else {
                let label = line
                    .split(' ')
                    .take_while(|word| word.parse::<u64>().is_err());
                let label = Vec::from_iter(label).join(" ").trim_end().to_owned();
                self.0.push((label, numbers));
                continue;
            };
            for (sum, number) in sums.iter_mut().zip(numbers) {
                *sum += number;
            }
        }
    }

    /// The stages and solvers of which Boolector confirmed nothing, and so nothing is known.
    fn silent(&self) -> impl Iterator<Item = &str> {
        let is_silent = |(_, sums): &&(String, Vec<u64>)| sums.starts_with(&[0, 0]);
        self.0.iter().filter(is_silent).map(|(name, _)| &name[..])
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, sums) in &self.0 {
            match sums[..] {
                [total] => write!(formatter, "{label} {total}")?,
                _ => {
                    write!(formatter, "{label:<12}")?;
                    (sums.iter()).try_for_each(|sum| write!(formatter, "{sum:>10}"))?;
                }
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_add_up_and_show_who_never_answered() {
        let mut counts = Counts::default();
        counts.add("all queries = 4\n--  sat  unsat\ncache  0  0\nZ3  0  0\n");
        counts.add("all queries = 5\n--  sat  unsat\ncache  0  0\nZ3  0  2\n");
        assert_eq!(Vec::from_iter(counts.silent()), ["cache"]);
        let text = counts.to_string();
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        assert_eq!(words, "all queries = 9 -- sat unsat cache 0 0 Z3 0 2");
    }
}
