//! What is printed after the last answer.

use std::io::{self, Write};

use klee_queries::Comparison;
use klee_solver::{Audit, SolverStatistics, StageKind};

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

pub fn write_audit(audit: &Audit, output: &mut impl Write) -> io::Result<()> {
    let coverage = audit.coverage();
    let totals = [
        ("queries", coverage.queries),
        ("checked queries", coverage.checked_queries),
        ("queries put to the stages", coverage.staged_queries),
        ("distinct questions", coverage.questions),
        ("checked questions", coverage.checked_questions),
    ];
    for (name, count) in totals {
        writeln!(output, "{name} = {count}")?;
    }
    let mut write_row = |name: &str, cells: [String; 5]| {
        let cells = cells.map(|cell| format!("{cell:>10}"));
        writeln!(output, "{name:<12}{}", cells.concat())
    };
    write_row(
        "--",
        ["sat", "unsat", "passed", "unknown", "wrong"].map(String::from),
    )?;
    for score in audit.scores() {
        write_row(&score.name, score.counts().map(|count| count.to_string()))?;
    }
    Ok(())
}
