//! Runs the test of a finding again with some inputs changed, to learn which of them the fault needs.

use std::path::Path;
use std::time::Duration;

use klee_core::{Config, Finding};
use klee_support::ktest::KTest;

use super::run_quietly;

/// A probe is one concrete run. One that takes longer counts as having no fault.
const LONGEST_PROBE: Duration = Duration::from_secs(3);

pub(super) struct Probe<'a> {
    /// That of the run which made the finding.
    config: &'a Config,
    test: KTest,
}

impl<'a> Probe<'a> {
    pub fn new(config: &'a Config, run: &Path, finding: &Finding) -> Option<Self> {
        let test = KTest::read(&run.join(finding.test_file()?)).ok()?;
        Some(Self { config, test })
    }

    /// The names and the bytes of the test's inputs.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let objects = self.test.objects.iter();
        objects.filter_map(|it| Some((str::from_utf8(&it.name).ok()?, &it.bytes[..])))
    }

    /// The bugs of a run in which each chosen input is filled with copies of `pattern`. Gives `None`
    /// if the run fails, or strays from the test.
    pub fn with(&self, is_chosen: impl Fn(&str) -> bool, pattern: &[u8]) -> Option<Vec<Finding>> {
        let mut test = self.test.clone();
        for object in &mut test.objects {
            if str::from_utf8(&object.name).is_ok_and(&is_chosen) {
                let copies = pattern.iter().copied().cycle();
                object.bytes = copies.take(object.bytes.len()).collect();
            }
        }
        let scratch = tempfile::tempdir().ok()?;
        let (mut config, file) = (self.config.clone(), scratch.path().join("probe.ktest"));
        std::fs::write(&file, test.to_bytes()).ok()?;
        config.replay.ktest_files = vec![file];
        (config.statistics.stats, config.statistics.istats) = (None, None);
        let summary = run_quietly(config, &scratch.path().join("run"), LONGEST_PROBE).ok()?;
        let has_strayed = summary.findings.iter().any(|it| it.kind == "user");
        let bugs = summary.findings.into_iter().filter(|it| it.is_bug);
        (!has_strayed).then(|| bugs.collect())
    }
}
