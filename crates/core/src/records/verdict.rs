//! Writes `summary.json` and `coverage.json`.
//!
//! Invariant: no line is called infeasible on the strength of a loss that left no marks, or before
//! the run has ended in order.

use std::sync::atomic::Ordering::Relaxed;

use klee_support::records::coverage::{self, Sources};
use klee_support::records::summary::{self, Counts, LossKind, RunSummary, Status};

use super::{lines, warn_on_failure};
use crate::engine::Engine;
use crate::error::EngineError;
use crate::summary::Loss;

fn blank(engine: &Engine) -> RunSummary {
    let (module, output) = (&engine.config.module, &engine.config.output);
    let name = output.program_name.as_ref().or(module.made_for.as_ref());
    let program = name.unwrap_or(&module.input);
    RunSummary::new(program.display().to_string(), output.command_line.clone())
}

/// So that even a run that is killed at once leaves a summary.
pub(super) fn open(engine: &Engine) {
    save(engine, &blank(engine));
}

pub(super) fn update(engine: &Engine) {
    write(engine, Some(Status::Running), None);
}

/// Writes the last summary of a run, which `error` ended if there is one.
pub(crate) fn close(engine: &Engine, error: Option<&EngineError>) {
    let text = error.map(|error| error.to_string().trim_end().to_owned());
    write(engine, error.map(|_| Status::Failed), text);
}

/// `unsettled` is the status of a run whose paths are not all accounted for.
fn write(engine: &Engine, unsettled: Option<Status>, error: Option<String>) {
    let records = &engine.records;
    let accounts = engine
        .ledger
        .summary(engine, engine.exchange.instructions());
    let lost = |kind| -> u64 {
        let losses = accounts
            .losses
            .iter()
            // The lines behind any finding are marked as such, whether or not it is known.
            .filter(|lost| lost.loss.kind() == kind && lost.loss != Loss::KnownFinding);
        losses.map(|lost| lost.count).sum()
    };
    let mut untraced = unsettled.map_or(Sources::NONE, |_| Sources::UNFINISHED);
    for kind in [
        LossKind::Concretized,
        LossKind::Dropped,
        LossKind::Unfinished,
    ] {
        if lost(kind) > records.frontier.traced[kind as usize].load(Relaxed) {
            untraced |= kind.into();
        }
    }
    let lines = lines::measure(engine, untraced);
    warn_on_failure(
        engine,
        coverage::FILE_NAME,
        lines.write(engine.output.path()),
    );

    let status = unsettled.unwrap_or(match lost(LossKind::Unfinished) {
        0 => Status::Finished,
        _ => Status::Halted,
    });
    let work = records.work();
    let mut summary = RunSummary {
        error,
        counts: Counts {
            instructions: accounts.instructions,
            completed_paths: accounts.completed_paths,
            partial_paths: accounts.partial_paths,
            generated_tests: accounts.generated_tests,
            forks: engine.ledger.forks(),
            queries: work.queries,
        },
        wall_seconds: records.wall_time().as_micros() as f64 / 1e6,
        solver_seconds: work.solver_time.as_micros() as f64 / 1e6,
        coverage: lines.totals(),
        losses: accounts.losses.iter().map(Into::into).collect(),
        unmatched_known_findings: (engine.config.output.known_findings)
            .unmatched(&accounts.findings),
        findings: accounts.findings,
        bounds: accounts.bounds,
        ..blank(engine)
    };
    summary.conclude(status);
    let (counts, findings) = (summary.counts, summary.findings.len());
    tracing::info!(target: "klee::run", ?status, findings, ?counts, "summary written");
    save(engine, &summary);
}

fn save(engine: &Engine, summary: &RunSummary) {
    warn_on_failure(
        engine,
        summary::FILE_NAME,
        summary.write(engine.output.path()),
    );
}
