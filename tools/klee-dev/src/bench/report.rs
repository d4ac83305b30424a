//! Prints the results as a Markdown table, a row at a time.

use anyhow::{Result, ensure};

use crate::bench::comparison::{Comparison, Side};
use crate::bench::{POSIX_START_UP, START_UP, WORKLOAD_GROUPS};

const HEADINGS: [&str; 8] = [
    "program   ",
    "time, s",
    "KLEE, s",
    "with",
    "speed-up",
    "peak MB   ",
    "paths        ",
    "errors         ",
];

pub fn print_heading() {
    println!("Pairs are this engine / KLEE.\n");
    print_cells(HEADINGS.map(str::to_owned));
    print_cells(HEADINGS.map(|heading| "-".repeat(heading.len())));
}

pub fn print_row(comparison: &Comparison) {
    let (ours, upstream) = (&comparison.ours, &comparison.upstream);
    let pair = |cell: fn(&Side) -> String| format!("{} / {}", cell(ours), cell(upstream));
    print_cells([
        comparison.name.clone(),
        format!("{:.3}", ours.time().as_secs_f64()),
        format!("{:.3}", upstream.time().as_secs_f64()),
        comparison.upstream_solver.clone(),
        format!("{:.1}", comparison.speed_up()),
        pair(|side| megabytes(side.peak_bytes)),
        pair(|side| side.completed_paths.to_string()),
        pair(errors),
    ]);
}

pub fn print_conclusions(comparisons: &[Comparison]) {
    println!();
    let (start_up, workloads): (Vec<_>, Vec<_>) = comparisons
        .iter()
        .partition(|comparison| [START_UP, POSIX_START_UP].contains(&&*comparison.name));
    for group in WORKLOAD_GROUPS {
        let is_in_group =
            |it: &&&Comparison| it.source.parent().is_some_and(|it| it.ends_with(group));
        let speed_ups = workloads.iter().filter(is_in_group).map(|it| it.speed_up());
        if let Some(mean) = geometric_mean(speed_ups) {
            println!("Geometric mean of the speed-ups in {group}: {mean:.1}");
        }
    }
    for comparison in start_up {
        let ratio = comparison.speed_up().recip();
        println!("{} takes {ratio:.2} times KLEE's time", comparison.name);
    }
    for comparison in comparisons {
        let name = &comparison.name;
        if let Some(native) = comparison.native_time {
            let ratio = comparison.ours.time().div_duration_f64(native);
            println!("{name} takes {ratio:.1} times its native -O0 build's {native:.1?}");
        }
        if let Some((replayed, tests)) = comparison.replayed {
            println!(
                "{name}: {replayed} of {tests} tests replayed, each ending as the engine said"
            );
        }
    }
}

pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms = Vec::from_iter(ratios.map(f64::ln));
    let count = Some(logarithms.len()).filter(|count| *count > 0)?;
    Some((logarithms.iter().sum::<f64>() / count as f64).exp())
}

fn print_cells(cells: [String; HEADINGS.len()]) {
    for (cell, heading) in cells.iter().zip(HEADINGS) {
        print!("| {cell:width$} ", width = heading.len());
    }
    println!("|");
}

/// Ends a benchmark that has missed any of its targets.
pub fn fail_on(misses: &[String]) -> Result<()> {
    ensure!(
        misses.is_empty(),
        "targets missed:\n  {}",
        misses.join("\n  ")
    );
    Ok(())
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0}", bytes as f64 / 1e6)
}

fn errors(side: &Side) -> String {
    if side.error_kinds.is_empty() {
        return "none".to_owned();
    }
    Vec::from_iter(side.error_kinds.iter().map(String::as_str)).join(",")
}
