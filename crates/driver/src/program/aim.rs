//! Aims a run at the lines of `--diff`.

use klee_core::Config;

use super::{Program, is_bitcode};
use crate::error::Result;
use crate::harness::Harness;
use crate::patch::{DirectCalls, Subject};

impl Program {
    /// `given` is the configuration from before the build.
    pub(super) fn aim(&mut self, given: Config, config: &mut Config) -> Result {
        let Some(mut patch) = self.patch.take() else {
            return Ok(());
        };
        config.module.aim.clone_from(&patch.lines);
        config.output.coverage = true;
        if self.may_call_directly(config) {
            let subject = Subject {
                sources: self.request.sources.clone(),
                objects: self.objects.clone(),
                clang: self.clang()?,
                scratch: self.scratch.path().to_owned(),
                max_links: self.request.functions.max_links,
            };
            patch.direct_calls = Some(DirectCalls::plan(subject, given, config));
        }
        self.patch = Some(patch);
        Ok(())
    }

    /// That takes sources with an entry of the user's own, and a run that looks for new tests.
    fn may_call_directly(&self, config: &Config) -> bool {
        let (replay, seeding) = (&config.replay, &config.seeding);
        let runs_given_tests = !replay.ktest_files.is_empty()
            || !replay.ktest_directories.is_empty()
            || replay.path_file.is_some()
            || seeding.only_replay
            || seeding.only_seed;
        self.request.allows_direct_calls
            && matches!(self.harness, None | Some(Harness::Fuzzer))
            && !self.objects.is_empty()
            && !self.objects.iter().any(is_bitcode)
            && self.request.resumed.is_none()
            && !config.output.no_tests
            && !runs_given_tests
    }
}
