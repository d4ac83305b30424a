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
use crate::bench::report::{self, megabytes};
use crate::bench::selection::Selection;

#[derive(clap::Args)]
pub struct Options {
    /// How long each tool has for each library
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// The length of the longest input
    #[arg(long, default_value_t = 256)]
    max_len: u32,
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
        let (corpus, peak_bytes) = search.by(tool).context(name.clone())?;
        let branches = library
            .covered_branches(&corpus, directory)
            .context(name.clone())?;
        eprintln!("{name}: {branches} branches, {} MB", megabytes(peak_bytes));
        Ok(branches)
    })?;

    println!(
        "| library | {} | over the better fuzzer |",
        names.join(" | ")
    );
    println!("|---|{}---|", "---|".repeat(names.len()));
    let mut ratios = Vec::new();
    for (library, results) in libraries
        .iter()
        .zip(results.chunks(runs.len() / libraries.len()))
    {
        let of_tool = |at| {
            results
                .iter()
                .skip(at)
                .step_by(names.len())
                .copied()
                .collect()
        };
        let medians: Vec<_> = (0..names.len()).map(of_tool).map(median).collect();
        let ratio = over_the_better_fuzzer(&options.only, &medians);
        let cells: Vec<_> = medians.iter().map(u64::to_string).collect();
        let shown = ratio.map_or(String::new(), |ratio| format!("{ratio:.2}"));
        println!("| {} | {} | {shown} |", library.name, cells.join(" | "));
        ratios.extend(ratio.map(|ratio| (library, ratio)));
    }
    for (is_held_out, group) in [(false, "tuned on"), (true, "held out")] {
        let of_group = ratios
            .iter()
            .filter(|(library, _)| library.is_held_out == is_held_out);
        let logarithms: Vec<_> = of_group.map(|(_, ratio)| ratio.ln()).collect();
        if !logarithms.is_empty() {
            let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
            println!("\nGeometric mean, {group}: {mean:.2}");
        }
    }
    let behind = ratios.iter().filter(|(_, ratio)| *ratio < 1.0);
    let miss = |(library, _): &(&Library, _)| format!("{}: a fuzzer covers more", library.name);
    report::fail_on(&Vec::from_iter(behind.map(miss)))
}

fn median(mut counts: Vec<u64>) -> u64 {
    counts.sort_unstable();
    counts[(counts.len() - 1) / 2]
}

/// Gives `None` unless this engine and a fuzzer have both run.
fn over_the_better_fuzzer(tools: &[Tool], branches: &[u64]) -> Option<f64> {
    let scores = || tools.iter().zip(branches);
    let (_, ours) = scores().find(|(tool, _)| **tool == Tool::Ours)?;
    let fuzzers = scores().filter(|(tool, _)| **tool != Tool::Ours);
    Some(*ours as f64 / *fuzzers.map(|(_, count)| count).max()? as f64)
}

#[cfg(test)]
mod tests {
    use super::Tool::{Afl, Libfuzzer, Ours};
    use super::{median, over_the_better_fuzzer};

    #[test]
    fn the_median_is_held_against_the_better_fuzzer() {
        assert_eq!(median(vec![9, 1, 5]), 5);
        assert_eq!(
            over_the_better_fuzzer(&[Afl, Ours, Libfuzzer], &[20, 30, 10]),
            Some(1.5)
        );
        assert_eq!(over_the_better_fuzzer(&[Ours], &[30]), None);
    }
}
