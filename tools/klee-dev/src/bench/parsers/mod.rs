//! The lines of three real parsers that this engine, upstream and libFuzzer cover in a fixed time.
//!
//! Invariant: all three choose among the same inputs, on one core each, and one native build
//! scores what they kept.

pub mod build;
mod tool;

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::bench::cores::Cores;
use crate::bench::report::{self, megabytes};
use crate::bench::selection::Selection;
use build::Parser;
use tool::Tool;

/// A fuzzer comes close to all that its few bytes can reach, so a draw is enough.
const SATURATED: &str = "yaml";

#[derive(clap::Args)]
pub struct Options {
    /// Upstream's klee executable
    upstream: PathBuf,
    /// How long each tool has for each parser
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// The tools to run
    #[arg(long, value_delimiter = ',', default_value = "ours,klee,libfuzzer")]
    only: Vec<Tool>,
    #[command(flatten)]
    cores: Cores,
    #[command(flatten)]
    selection: Selection,
}

pub fn compare(options: &Options) -> Result<()> {
    let parsers = Parser::build_selected(&options.selection)?;
    let workspace = options.selection.workspace()?;
    let runs: Vec<_> = (parsers.iter())
        .flat_map(|parser| options.only.iter().map(move |who| (parser, *who)))
        .collect();
    println!("| parser | tool | lines covered, % | inputs | crashes | time, s | peak MB |");
    println!("|---|---|---|---|---|---|---|");
    let percents = options.cores.map(&runs, |&(parser, tool)| {
        let (name, who) = (&parser.name, tool.name());
        let directory = workspace.path().join(format!("{name}-{who}"));
        let found = tool.search(options, parser, &directory);
        let (measured, inputs) = found.with_context(|| format!("{name}, {who}"))?;
        let replay = parser.replay(&inputs, &directory)?;
        println!(
            "| {name}: {} bytes, {} | {who} | {:.1} | {} | {} | {:.1} | {} |",
            parser.input_size,
            parser.scored_file,
            replay.percent_covered,
            inputs.len(),
            replay.crashes,
            measured.time.as_secs_f64(),
            megabytes(measured.peak_bytes),
        );
        Ok((tool, replay.percent_covered))
    })?;
    let rows = parsers.iter().zip(percents.chunks(options.only.len()));
    report::fail_on(&Vec::from_iter(
        rows.flat_map(|(parser, row)| misses(&parser.name, row)),
    ))
}

/// A line for each peer that this engine should have beaten on the parser `name`, and did not.
fn misses(name: &str, percents: &[(Tool, f64)]) -> Vec<String> {
    let is_ours = |(who, _): &&(Tool, f64)| *who == Tool::Ours;
    let Some(&(_, ours)) = percents.iter().find(is_ours) else {
        return Vec::new();
    };
    let peers = percents.iter().filter(|score| !is_ours(score));
    peers
        .filter(|&&(_, theirs)| ours < theirs || ours == theirs && name != SATURATED)
        .map(|(who, theirs)| {
            format!(
                "{name}: {ours:.1}% is not ahead of {}'s {theirs:.1}%",
                who.name()
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Tool::{Klee, Libfuzzer, Ours};
    use super::*;

    #[test]
    fn a_draw_is_enough_only_on_the_saturated_parser() {
        let cases = [
            ("yaml", 83.0, 0),
            ("yaml", 82.9, 1),
            ("png", 83.0, 1),
            ("png", 83.1, 0),
            ("png", 10.0, 2),
        ];
        for (name, ours, expected) in cases {
            let percents = [(Klee, 40.0), (Ours, ours), (Libfuzzer, 83.0)];
            assert_eq!(misses(name, &percents).len(), expected, "{name} {ours}");
        }
    }
}
