//! Which findings are accepted, and what is shown of a finding and of the program's own output.

use std::path::{Path, PathBuf};

use klee_core::config::{OutputConfig, ShownOutput};
use klee_support::known_findings::KnownFindings;
use klee_support::say;

use super::statistics::TOPIC;
use super::{OptionError, one_of};

const OUTPUT_STYLES: &[(&str, ShownOutput)] = &[
    ("muted", ShownOutput::Muted),
    ("shown", ShownOutput::Escaped),
    ("raw", ShownOutput::Raw),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Verdicts")]
pub struct FindingOptions {
    /// Accept the findings that this file lists: they neither fail nor halt the run. klee-stats
    /// --accept-findings writes it.
    #[arg(long, value_name = "FILE")]
    pub known_findings: Option<PathBuf>,
    /// What becomes of the program's own output. muted, the default for sources, keeps its end with
    /// each finding; shown, the default for bitcode, escapes control characters; raw is KLEE's way.
    #[arg(long, value_name = "STYLE", value_parser = one_of(OUTPUT_STYLES), help_heading = TOPIC)]
    program_output: Option<ShownOutput>,
}

impl FindingOptions {
    pub fn apply(
        &self,
        output: &mut OutputConfig,
        compat: bool,
        has_sources: bool,
    ) -> Result<(), OptionError> {
        output.shown_output = self.program_output.unwrap_or(match (compat, has_sources) {
            (true, _) => ShownOutput::Raw,
            (false, true) => ShownOutput::Muted,
            (false, false) => ShownOutput::Escaped,
        });
        output.separates_causes = has_sources && !compat || self.known_findings.is_some();
        if let Some(file) = &self.known_findings {
            output.known_findings = read(file)?;
        }
        Ok(())
    }
}

/// A job can name its file before there is anything to accept.
fn read(file: &Path) -> Result<KnownFindings, OptionError> {
    if file.try_exists().is_ok_and(|exists| !exists) {
        let file = file.display();
        say(format_args!(
            "NOTE: {file} does not exist, so no finding is accepted"
        ));
        return Ok(KnownFindings::default());
    }
    Ok(KnownFindings::read(file)?)
}
