//! What one unit has done, as of its checkpoint.
//!
//! Invariant: a part that has been read is whole, so it is merged entirely or not at all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use klee_checkpoint::{Accounts, Checkpoint, Store};
use klee_support::OutputDirectory;
use klee_support::records::carried::Statistics;
use klee_support::run_files::{split_test_file, test_file};

use crate::error::{ClusterError, Result};
use crate::files;
use crate::plan::{LABEL, Label};

pub struct Part {
    pub directory: PathBuf,
    pub checkpoint: Checkpoint,
    /// `None` if it has not run.
    pub statistics: Option<Statistics>,
    pub tests: BTreeMap<u64, Test>,
}

/// A test's files by suffix. Those that a full disk had no room for come with their content.
#[derive(Default)]
pub struct Test(BTreeMap<String, Option<Vec<u8>>>);

impl Part {
    pub fn read(directory: &Path, label: &Label) -> Result<Self> {
        if files::read_json::<Label>(&directory.join(LABEL))? != *label {
            return Err(ClusterError::damaged(directory, "it is of another unit"));
        }
        let store = Store::of_run(directory);
        let mut checkpoint = store.read()?;
        store.verify(&checkpoint.frontier)?;
        let statistics = take_statistics(&mut checkpoint.accounts, directory)?;

        let names = files::names_in(directory)?.into_iter();
        let on_disk = names.filter_map(|name| Some((name.into_string().ok()?, None)));
        let unwritten = checkpoint.files.unwritten.drain(..);
        let (accounts, mut tests) = (&checkpoint.accounts, BTreeMap::<_, Test>::new());
        for (name, content) in on_disk.chain(unwritten.map(|(name, bytes)| (name, Some(bytes)))) {
            if let Some((number, suffix)) = split_test_file(&name)
                && number <= accounts.numbered_tests
            {
                let test = tests.entry(number).or_default();
                test.0.insert(suffix.to_owned(), content);
            }
        }
        let present = tests.values().filter(|test| test.has_inputs()).count() as u64;
        if present != accounts.generated_tests {
            let reason = format!("it has {present} of its {} tests", accounts.generated_tests);
            return Err(ClusterError::damaged(directory, reason));
        }
        if accounts.findings.len() > accounts.reported_faults.len() {
            let reason = "it has findings without faults";
            return Err(ClusterError::damaged(directory, reason));
        }
        Ok(Self {
            directory: directory.to_owned(),
            checkpoint,
            statistics,
            tests,
        })
    }

    /// Gives the run the files of the test `number` as its test `new_number`.
    pub fn share_test(&self, number: u64, new_number: u64, run: &OutputDirectory) -> Result {
        for (suffix, content) in self.tests.get(&number).iter().flat_map(|test| &test.0) {
            match content {
                Some(content) => run.write_test(new_number, suffix, content)?,
                None => files::share(
                    &self.directory.join(test_file(number, suffix)),
                    &run.path().join(test_file(new_number, suffix)),
                )?,
            }
        }
        Ok(())
    }
}

impl Test {
    /// Whether it counts as a generated test.
    pub fn has_inputs(&self) -> bool {
        self.0.contains_key("ktest") || self.0.contains_key("xml")
    }
}

pub fn take_statistics(accounts: &mut Accounts, directory: &Path) -> Result<Option<Statistics>> {
    serde_json::from_value(accounts.statistics.take())
        .map_err(|error| ClusterError::damaged(directory, format!("its statistics: {error}")))
}
