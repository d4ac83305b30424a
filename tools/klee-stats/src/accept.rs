//! The options that add the bugs of runs to a list of known findings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use klee_statistics::runs;
use klee_support::known_findings::{KnownFindings, NO_REASON};
use klee_support::records::summary::RunSummary;

#[derive(clap::Args)]
#[command(next_help_heading = "Known findings")]
pub struct Acceptance {
    /// Add the runs' bugs to this file, for klee --known-findings; what it holds already stays
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["table_format", "json", "watch", "to_csv", "grafana", "report"])]
    pub accept_findings: Option<PathBuf>,
    /// The reason for the entries that are added
    #[arg(long, value_name = "TEXT", default_value = NO_REASON, requires = "accept_findings")]
    reason: String,
}

impl Acceptance {
    pub fn update(&self, file: &Path, roots: &[PathBuf]) -> Result<()> {
        let mut findings = Vec::new();
        for run in runs::with_summaries(roots)? {
            findings.extend(RunSummary::read(&run)?.findings);
        }
        let (known, added) = KnownFindings::update(file, &findings, &self.reason)?;
        for finding in &added {
            eprintln!("accepted {}", finding.headline());
        }
        let (added, unmatched) = (added.len(), known.unmatched(&findings).len());
        eprintln!(
            "{}: {added} added, {unmatched} kept although not met",
            file.display()
        );
        Ok(())
    }
}
