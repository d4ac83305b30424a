//! The lines that end a run: its findings once more, and the known findings that it did not meet.

use std::path::Path;

use klee_core::{Finding, Loss, Summary};
use klee_support::known_findings::KnownFindings;
use klee_support::say;
use klee_support::text::printable;

/// New bugs come last, where a reader of a long log looks first.
pub fn list_findings(summary: &Summary) {
    let findings = || summary.findings.iter();
    let is_open = |finding: &&Finding| finding.accepted.is_none();
    let groups: [(_, Vec<_>); 3] = [
        (
            "known findings",
            findings().filter(|it| !is_open(it)).collect(),
        ),
        (
            "findings that may be no bug",
            findings().filter(is_open).filter(|it| !it.is_bug).collect(),
        ),
        ("bugs", findings().filter(|it| it.is_new_bug()).collect()),
    ];
    for (title, group) in groups.iter().filter(|(_, group)| !group.is_empty()) {
        say(format_args!("{title}: {}", group.len()));
        for finding in group {
            say(format_args!("  {}", line_for(finding, &summary.findings)));
        }
    }
}

fn line_for(finding: &Finding, all: &[Finding]) -> String {
    let headline = finding.headline() + &finding.distinction(all);
    let verdict = finding
        .confirmation
        .as_ref()
        .map(|it| it.verdict.to_string());
    let remarks = match &finding.accepted {
        Some(reason) => vec![printable(reason)],
        None => finding.test_file().into_iter().chain(verdict).collect(),
    };
    match remarks.is_empty() {
        true => headline,
        false => format!("{headline} ({})", remarks.join(", ")),
    }
}

/// Names the entries of `file` that accept no finding. Only a complete run shows that one is stale.
pub fn list_unmatched(summary: &Summary, known: &KnownFindings, file: &Path) {
    let has_lost = |is_known| {
        let mut losses = summary.losses.iter();
        losses.any(|lost| (lost.loss == Loss::KnownFinding) == is_known)
    };
    let news = if has_lost(false) {
        "known finding not met, but the run was incomplete"
    } else if has_lost(true) || (summary.findings.iter()).any(|it| !it.is_survived) {
        "known finding not met; it is stale, unless it lies behind another finding"
    } else {
        "stale known finding, which no input within this run's bounds reaches"
    };
    for entry in known.unmatched(&summary.findings) {
        let (file, line) = (file.display(), entry.line);
        let entry = format!("{} {}", entry.fingerprint, entry.description);
        crate::note(printable(&format!("{file}:{line}: {news}: {entry}")));
    }
}
