//! What the user wants done before and after a run.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use klee_core::Config;
use klee_module::Companion;

use crate::corpus::Fuzzing;
use crate::error::{DriverError, OrCannot, Result};
use crate::function::Functions;
use crate::harness::FUZZER_ENTRY;
use crate::harness::fuzzer::Lengths;
use crate::native::Replayer;
use crate::sources::Sources;

#[derive(Clone, Debug)]
pub struct Request {
    /// The files to compile. If there are none, the run's input is bitcode already.
    pub sources: Sources,
    /// The files of `--program` and `--plugin`, as the user gave them.
    pub companions: Vec<Companion>,
    pub clang: Option<PathBuf>,
    /// The entry function, if the user chose one.
    pub entry: Option<String>,
    /// Whether bitcode is given the harness that it seems to need. Sources always are.
    pub detects_harness: bool,
    pub functions: Functions,
    /// A file with a diff, or a git revision, to aim the run at.
    pub patch: Option<OsString>,
    /// Whether the functions around changed lines that the entry misses may be called directly.
    pub allows_direct_calls: bool,
    pub lengths: Lengths,
    pub fuzzing: Fuzzing,
    /// A property file, which makes the program a Test-Comp task.
    pub property: Option<PathBuf>,
    /// The directory of the run that this one continues.
    pub resumed: Option<PathBuf>,
    pub confirm: bool,
    /// The new directory for a regression suite.
    pub export: Option<PathBuf>,
    /// The time limit on each native run.
    pub replay_time_limit: Option<Duration>,
    /// Whether the user has opted out of the sandbox for those runs.
    pub replays_unconfined: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            fuzzing: Fuzzing::default(),
            sources: Sources::default(),
            companions: Vec::new(),
            clang: None,
            entry: None,
            detects_harness: true,
            functions: Functions::default(),
            patch: None,
            allows_direct_calls: true,
            lengths: Lengths::default(),
            property: None,
            resumed: None,
            confirm: false,
            export: None,
            replay_time_limit: Some(Duration::from_secs(10)),
            replays_unconfined: false,
        }
    }
}

impl Request {
    /// The functions at which the program may start.
    pub(crate) fn entries(&self) -> Vec<&str> {
        match (&self.entry, &self.property) {
            (Some(entry), _) => vec![entry],
            (None, Some(_)) => vec!["main"],
            (None, None) => vec!["main", FUZZER_ENTRY],
        }
    }

    pub(crate) fn builds_natively(&self) -> bool {
        self.confirm || self.export.is_some()
    }

    /// Refuses what could only fail after the run.
    pub(crate) fn check(&self, config: &Config) -> Result {
        let usage = |problem: String| Err(DriverError::Usage(problem));
        if self.sources.is_empty() && !self.sources.flags.is_empty() {
            return usage("flags for the compiler need source files, not bitcode".into());
        }
        self.functions.check(self, false)?;
        if !self.builds_natively() {
            return Ok(());
        }
        let option = if self.confirm {
            "--confirm"
        } else {
            "--export-tests"
        };
        if self.sources.is_empty() {
            return usage(format!(
                "{option} builds the program natively, so it needs source files"
            ));
        }
        if config.output.no_tests || !config.output.ktests {
            return usage(format!(
                "{option} needs the .ktest files that this run would not write"
            ));
        }
        let is_own = |suite: &Path| self.resumed.is_some() && suite.join("support").is_dir();
        if let Some(suite) = self.export.as_deref().filter(|suite| suite.exists())
            && !is_own(suite)
            && suite
                .read_dir()
                .or_cannot("export to", suite)?
                .next()
                .is_some()
        {
            return usage(format!(
                "cannot export to {}: it is not empty",
                suite.display()
            ));
        }
        Replayer::find(self)?.check_sandbox()
    }
}
