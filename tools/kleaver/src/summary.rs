//! What is printed after the last answer.

use std::io::{self, Write};

use klee_queries::Comparison;
use klee_solver::{SolverStatistics, StageKind};

pub fn write_comparison(comparison: Comparison, output: &mut impl Write) -> io::Result<()> {
    let Comparison {
        agreeing,
        differing,
        unchecked,
    } = comparison;
    writeln!(
        output,
        "--\nrecorded answers: {agreeing} agree, {differing} differ, {unchecked} not checked"
    )
}

/// KLEE's totals, which count what reached the core solver.
pub fn write_totals(statistics: &SolverStatistics, output: &mut impl Write) -> io::Result<()> {
    if statistics.core_queries == 0 {
        return Ok(());
    }
    writeln!(output, "--")?;
    writeln!(output, "total queries = {}", statistics.core_queries)?;
    writeln!(
        output,
        "total query constructs = {}",
        statistics.core_constructs
    )?;
    writeln!(output, "valid queries = {}", statistics.core_unsat)?;
    writeln!(output, "invalid queries = {}", statistics.core_sat)?;
    writeln!(output, "query cex = {}", statistics.core_queries)
}

pub fn write_stages(statistics: &SolverStatistics, output: &mut impl Write) -> io::Result<()> {
    writeln!(
        output,
        "--\n{:<12}{:>12}{:>12}{:>12}",
        "stage", "answered", "passed on", "time (ms)"
    )?;
    for kind in StageKind::ALL {
        let stage = statistics.stage(kind);
        let milliseconds = stage.time.as_secs_f64() * 1000.0;
        writeln!(
            output,
            "{:<12}{:>12}{:>12}{milliseconds:>12.1}",
            kind.name(),
            stage.hits,
            stage.misses
        )?;
    }
    Ok(())
}
