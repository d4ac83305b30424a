//! The branches of real libraries that this engine, libFuzzer and AFL++ cover in a fixed time.
//!
//! Invariant: all three run the same harness on one core each, and one native build scores what they
//! kept.

mod build;
pub mod functions;
pub mod patches;
mod tool;

use anyhow::{Context, Result};

use self::build::Library;
use self::tool::{Search, Tool};
use crate::bench::cores::Cores;
use crate::bench::report::{self, geometric_mean, megabytes};
use crate::bench::selection::Selection;

#[derive(clap::Args)]
pub struct Options {
    /// How long each tool has for each library
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// The length of the longest input
    #[arg(long, default_value_t = 256)]
    max_len: u32,
    /// Start each tool from sample files of the library's, of up to 4,096 bytes
    #[arg(long)]
    seeds: bool,
    /// How often each tool runs; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// The tools to run
    #[arg(long, value_delimiter = ',', default_value = "ours,libfuzzer,afl")]
    only: Vec<Tool>,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    selection: Selection,
}

const MOST_BYTES: u64 = 2_000_000_000;

struct Score {
    branches: u64,
    early_branches: Option<u64>,
    peak_bytes: u64,
    runs_per_second: Option<f64>,
}

pub fn compare(options: &Options) -> Result<()> {
    let libraries = Library::build_selected(&options.selection)?;
    let workspace = options.selection.workspace()?;
    let names: Vec<_> = options.only.iter().map(|tool| tool.name()).collect();
    let mut runs = Vec::new();
    for library in &libraries {
        for seed in 1..=options.runs {
            runs.extend(options.only.iter().map(|tool| (library, *tool, seed)));
        }
    }
    let results = options.cores.map(&runs, |&(library, tool, seed)| {
        let name = format!("{}-{}-{seed}", library.name, tool.name());
        let directory = &workspace.path().join(&name);
        let search = Search {
            options,
            library,
            seed,
            directory,
        };
        let score = score(&search, tool).context(name.clone())?;
        eprintln!(
            "{name}: {} branches, {} MB",
            score.branches,
            megabytes(score.peak_bytes)
        );
        Ok(score)
    })?;

    let headings = "over the better fuzzer | the same in a third of the time | runs a second over libFuzzer's | peak MB";
    println!("| library | {} | {headings} |", names.join(" | "));
    println!("|---|{}", "---|".repeat(names.len() + 4));
    let (mut ratios, mut misses) = (Vec::new(), Vec::new());
    for (library, scores) in libraries
        .iter()
        .zip(results.chunks(runs.len() / libraries.len()))
    {
        let of = |tool| {
            let tools = options.only.iter().cycle();
            scores
                .iter()
                .zip(tools)
                .filter(move |(_, it)| **it == tool)
                .map(|(score, _)| score)
        };
        let branches = |tool| median(of(tool).map(|score| score.branches as f64));
        let speed = |tool| median(of(tool).filter_map(|score| score.runs_per_second));
        let fuzzers = [Tool::Libfuzzer, Tool::Afl]
            .into_iter()
            .filter_map(branches);
        let better = fuzzers.reduce(f64::max);
        let early = median(of(Tool::Ours).filter_map(|score| Some(score.early_branches? as f64)));
        let pairs = [
            (branches(Tool::Ours), better),
            (early, better),
            (speed(Tool::Ours), speed(Tool::Libfuzzer)),
        ];
        let quotients = pairs.map(|(ours, theirs)| Some(ours? / theirs?));
        let peak = of(Tool::Ours).map(|score| score.peak_bytes).max();

        let counts = options
            .only
            .iter()
            .map(|tool| branches(*tool).map(|it| it.to_string()));
        let shown = quotients.map(|quotient| quotient.map(|it| format!("{it:.2}")));
        let cells = counts.chain(shown).chain([peak.map(megabytes)]);
        let name = &library.name;
        println!(
            "| {name} | {} |",
            Vec::from_iter(cells.map(Option::unwrap_or_default)).join(" | ")
        );
        ratios.extend(quotients[0].map(|ratio| (library, ratio)));
        if quotients[0].is_some_and(|ratio| ratio < 1.0) {
            misses.push(format!("{name}: a fuzzer covers more"));
        }
        if peak > Some(MOST_BYTES) {
            misses.push(format!("{name}: over {} MB", megabytes(MOST_BYTES)));
        }
    }
    for (is_held_out, group) in [(false, "tuned on"), (true, "held out")] {
        let of_group = ratios
            .iter()
            .filter(|(library, _)| library.is_held_out == is_held_out);
        if let Some(mean) = geometric_mean(of_group.map(|(_, ratio)| *ratio)) {
            println!("\nGeometric mean, {group}: {mean:.2}");
        }
    }
    report::fail_on(&misses)
}

fn score(search: &Search, tool: Tool) -> Result<Score> {
    let harvest = search.by(tool)?;
    let branches = |inputs: &[_]| search.library.covered_branches(inputs, search.directory);
    Ok(Score {
        early_branches: harvest.early_inputs.as_deref().map(branches).transpose()?,
        branches: branches(&harvest.inputs)?,
        peak_bytes: harvest.peak_bytes,
        runs_per_second: harvest.runs_per_second,
    })
}

/// Of an even number of values, gives the lower of the middle two.
fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len().checked_sub(1)? / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::median;

    #[test]
    fn the_median_is_one_of_the_values() {
        assert_eq!(median([9.0, 1.0, 5.0].into_iter()), Some(5.0));
        assert_eq!(median([9.0, 1.0].into_iter()), Some(1.0));
        assert_eq!(median([].into_iter()), None);
    }
}
