//! Saving a run, and going on with it.

use std::ffi::OsString;
use std::path::PathBuf;

use klee_checkpoint::Invocation;
use klee_cli::TimeSpan;
use klee_core::Config;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Settling {
    Records,
    Verdict,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Long runs")]
pub struct CheckpointOptions {
    /// Go on with the run in DIR, from its checkpoint. It has its own options and module, so give
    /// only those that are to change, such as limits and --jobs.
    #[arg(long, value_name = "DIR")]
    pub resume: Option<PathBuf>,
    /// Save a checkpoint this often, so that a run that is killed can be resumed; 0 is never. By
    /// default the interval grows from 5 s to a minute, or more if saving takes over 2% of the time.
    #[arg(long, value_name = "TIME")]
    checkpoint_interval: Option<TimeSpan>,
    /// Save a checkpoint when a limit or a signal halts the run. On, unless --compat is given.
    #[arg(long)]
    checkpoint_on_halt: Option<bool>,
    /// With --resume, go on with the program as it was although its sources have changed.
    #[arg(long)]
    pub allow_changed_sources: bool,
    /// With --resume, explore nothing and only rewrite the records, as klee-cluster does after a
    /// merge. A verdict also applies --confirm, --export-tests and --fail-on.
    #[arg(long, value_name = "WHAT", hide = true)]
    pub settle: Option<Settling>,
    /// How the resumed run was started.
    #[arg(skip)]
    pub first: Option<Invocation>,
    /// Whether the resumed run was started with --env-file.
    #[arg(skip)]
    pub had_environment_file: bool,
    /// The module to go on with, if not the one that the command line names.
    #[arg(skip)]
    pub copy: Option<PathBuf>,
}

impl CheckpointOptions {
    pub fn apply(&self, config: &mut Config, words: &[OsString], compat: bool) {
        let checkpoints = &mut config.checkpoints;
        checkpoints.at_halt = self
            .checkpoint_on_halt
            .unwrap_or(!compat && checkpoints.at_halt);
        checkpoints.interval = self.checkpoint_interval.and_then(|span| span.limit());
        checkpoints.is_periodic = self.checkpoint_interval.is_none();
        checkpoints.resume.clone_from(&self.resume);
        checkpoints.only_settles = self.settle.is_some();
        let Some(first) = &self.first else {
            // Whoever resumes may have another KLEE_COMPAT.
            let (tool, rest) = words.split_at(words.len().min(1));
            checkpoints.command = [tool, &[format!("--compat={compat}").into()], rest].concat();
            return;
        };
        checkpoints.command.clone_from(&first.command);
        config.process.first_run = Some(first.clone());
        config.process.inherits_environment = !self.had_environment_file;
        if let (Some(name), [ours, ..]) = (first.arguments.first(), &mut *config.process.arguments)
        {
            ours.clone_from(name);
        }
        if let Some(copy) = &self.copy {
            config.module.input.clone_from(copy);
        }
    }
}
