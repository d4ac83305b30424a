//! The steps of a run that only a generated harness or a patch needs.

use std::fs;
use std::path::Path;

use klee_core::{Config, EngineError, Halt, Summary};
use klee_support::OutputDirectory;
use klee_support::records::coverage::SourceCoverage;
use klee_support::records::summary::RunSummary;
use klee_support::run_files::BUILT_MODULE;

use super::Program;
use crate::error::{OrCannot, Result};
use crate::function::Outcomes;
use crate::function::fitting::{self, Trial};
use crate::{confirm, harness, note};

const MANY_PATHS: &str =
    "this function has many paths even for short arguments; --max-time or --assume can end the run";

impl Program {
    /// Shortens the strings and arrays of a function until its run ends soon, unless the user has
    /// chosen a length or a time. `given` is the configuration from before the first build.
    pub(super) fn fit_length(&mut self, given: &Config, config: &mut Config) -> Result {
        let has_lengths =
            (self.generated.as_ref()).is_some_and(|(_, text)| text.contains("(--max-len)"));
        let is_chosen = self.request.lengths.max.is_some()
            || config.limits.time.is_some()
            || self.request.resumed.is_some();
        if !has_lengths || is_chosen {
            return Ok(());
        }
        let longest = fitting::LENGTHS[0];
        for length in fitting::LENGTHS {
            if length != longest {
                self.build_with_length(length, given, config)?;
            }
            // The longer trials have looked for a difference, and only the shortest may still give a proof.
            let is_last_resort = self.request.functions.against.is_some()
                && Some(&length) == fitting::LENGTHS.last();
            let trial = match is_last_resort {
                true => {
                    note(MANY_PATHS);
                    Trial::Ends
                }
                false => fitting::try_out(config, self.scratch.path()),
            };
            match trial {
                Trial::GoesOn => continue,
                Trial::HasBug => fitting::limit_after_trial(config),
                Trial::Ends => {}
            }
            if length != longest {
                note(fitting::explanation(length));
            }
            return Ok(());
        }
        note(MANY_PATHS);
        self.build_with_length(longest, given, config)
    }

    fn build_with_length(&mut self, length: u32, given: &Config, config: &mut Config) -> Result {
        self.request.functions.fitted_length = Some(length);
        config.clone_from(given);
        self.build(None, config).map(drop)
    }

    /// Checks each function in a run of its own, if `--all-functions` asks for that.
    pub fn check_all_functions(&mut self, config: &Config, halt: &Halt) -> Result<Option<Summary>> {
        let Some(library) = self.library.take() else {
            return Ok(None);
        };
        let output =
            OutputDirectory::create(config.output.directory.as_deref(), Path::new(BUILT_MODULE));
        let directory = output.map_err(EngineError::from)?.path().to_owned();
        klee_support::say(format_args!(
            "output directory is \"{}\"",
            directory.display()
        ));
        fs::copy(&config.module.input, directory.join(BUILT_MODULE))
            .or_cannot("write in", &directory)?;
        let mut outcomes: Outcomes = library.run(config, &directory, halt);
        for outcome in outcomes
            .0
            .iter_mut()
            .filter(|_| self.request.confirm && !halt.is_requested())
        {
            if let (Ok(entry), Some(Ok(summary))) = (&outcome.check.entry, &mut outcome.summary) {
                confirm::confirm(
                    &self.natives(Some(entry))?,
                    &mut summary.findings,
                    &summary.output_directory,
                )?;
            }
        }
        let runs = Vec::from_iter(outcomes.0.iter().map(|it| directory.join(&it.directory)));
        let summary = outcomes.conclude(&directory, &config.output.command_line)?;
        self.patch
            .iter()
            .try_for_each(|patch| patch.report(&summary, &runs))?;
        Ok(Some(summary))
    }

    /// Whether a new bug is on a line that `--diff` names, or inside a call on one.
    pub fn has_bug_in_patch(&self, summary: &Summary) -> bool {
        let mut bugs = summary.findings.iter().filter(|it| it.is_new_bug());
        bugs.any(|bug| {
            self.patch
                .as_ref()
                .is_some_and(|patch| patch.is_behind(bug))
        })
    }
}

pub(super) fn leave_harness_out_of_coverage(run: &Path) -> Result {
    let (mut coverage, mut summary) = (SourceCoverage::read(run)?, RunSummary::read(run)?);
    coverage
        .files
        .retain(|file| !harness::is_generated(&file.path()));
    summary.coverage = coverage.totals();
    coverage.write(run)?;
    Ok(summary.write(run)?)
}
