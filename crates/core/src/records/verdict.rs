//! Writes `summary.json` and `coverage.json`.
//!
//! Invariant: no line is called infeasible on the strength of a loss that left no marks, or before
//! the run has ended in order.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use klee_support::records::coverage::{self, Sources};
use klee_support::records::summary::{self, Counts, LossKind, RunSummary, Status};

use super::{Records, bounds, findings, lines, warn_on_failure};
use crate::error::EngineError;
use crate::summary::{Loss, LossCount, Summary};

fn blank(records: &Records) -> RunSummary {
    let (module, output) = (&records.image.config.module, &records.image.config.output);
    let name = output.program_name.as_ref().or(module.made_for.as_ref());
    let program = name.unwrap_or(&module.input);
    RunSummary::new(program.display().to_string(), output.command_line.clone())
}

/// What the run has found and lost so far.
pub(crate) fn summary(records: &Records) -> Summary {
    let (totals, lost) = records.ledger.totals();
    let mut by_position = BTreeMap::<_, u64>::new();
    for ((loss, pc), count) in lost {
        *by_position
            .entry((loss, records.image.own_position(pc)))
            .or_default() += count;
    }
    let findings = totals.findings.into_iter();
    let findings = Vec::from_iter(findings.map(|finding| findings::annotate(records, finding)));
    for finding in findings.iter().filter(|it| findings::ends_paths(it)) {
        let place = (Loss::KnownFinding, finding.position.clone());
        *by_position.entry(place).or_default() += 1;
    }
    let counted = |((loss, position), count)| LossCount {
        loss,
        position,
        count,
    };
    let mut losses = Vec::from_iter(by_position.into_iter().map(counted));
    losses.sort_by_key(|loss| std::cmp::Reverse(loss.count));
    Summary {
        output_directory: records.output.path().to_owned(),
        findings,
        losses,
        bounds: bounds::complete(records, totals.bounds),
        ..totals
    }
}

/// Writes a first summary, so that even a run that is killed at once leaves one.
pub(super) fn open(records: &Records) {
    save(records, &blank(records));
}

pub(super) fn update(records: &Records) {
    write(records, Some(Status::Running), None);
}

/// Writes the last summary of a run, which `error` ended if there is one.
pub(crate) fn close(records: &Records, error: Option<&EngineError>) {
    let text = error.map(|error| error.to_string().trim_end().to_owned());
    write(records, error.map(|_| Status::Failed), text);
}

/// `unsettled` is the status of a run whose paths are not all accounted for.
fn write(records: &Records, unsettled: Option<Status>, error: Option<String>) {
    let accounts = summary(records);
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
    let lines = lines::measure(records, untraced);
    warn_on_failure(
        records,
        coverage::FILE_NAME,
        lines.write(records.output.path()),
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
            forks: records.ledger.paths.forks(),
            queries: work.queries,
        },
        wall_seconds: records.wall_time().as_micros() as f64 / 1e6,
        solver_seconds: work.solver_time.as_micros() as f64 / 1e6,
        coverage: lines.totals(),
        losses: accounts.losses.iter().map(Into::into).collect(),
        unmatched_known_findings: (records.image.config.output.known_findings)
            .unmatched(&accounts.findings),
        findings: accounts.findings,
        bounds: accounts.bounds,
        ..blank(records)
    };
    summary.conclude(status);
    let (counts, findings) = (summary.counts, summary.findings.len());
    tracing::info!(target: "klee::run", ?status, findings, ?counts, "summary written");
    save(records, &summary);
}

fn save(records: &Records, summary: &RunSummary) {
    warn_on_failure(
        records,
        summary::FILE_NAME,
        summary.write(records.output.path()),
    );
}
