//! Which findings are accepted, and what is shown of a finding and of the program's own output.

use std::ffi::OsStr;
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
    /// Explore nothing, but build the program of this test's run natively and show its finding. The
    /// status is 2 if the bug shows, and 0 if it does not.
    #[arg(long, value_name = "KTEST", conflicts_with_all = ["gdb", "resume"])]
    reproduce: Option<PathBuf>,
    /// The same in gdb, which stops at the fault.
    #[arg(long, value_name = "KTEST", conflicts_with = "resume")]
    pub gdb: Option<PathBuf>,
    /// What becomes of the program's own output. muted, the default for sources, keeps its end with
    /// each finding; shown, the default for bitcode, escapes control characters; raw is KLEE's way.
    #[arg(long, value_name = "STYLE", value_parser = one_of(OUTPUT_STYLES), help_heading = TOPIC)]
    program_output: Option<ShownOutput>,
}

impl FindingOptions {
    pub fn test_to_run(&self) -> Option<&Path> {
        self.reproduce.as_deref().or(self.gdb.as_deref())
    }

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

/// A name of this program that works in any directory.
pub fn own_name(typed: &OsStr) -> PathBuf {
    let is_searched = !typed.is_empty() && !typed.as_encoded_bytes().contains(&b'/');
    let executable = std::env::current_exe().ok().filter(|_| !is_searched);
    executable.unwrap_or_else(|| typed.into())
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
