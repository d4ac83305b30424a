//! The cached builds of the libraries, which `test-suite/libraries/Makefile` declares and makes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use klee_test_suite::{process, toolchain};

use crate::bench::make::Makefile;
use crate::bench::measure::TIMEOUT;
use crate::bench::selection::Selection;

const MAKEFILE: Makefile = Makefile("libraries");

pub struct Library {
    pub name: String,
    /// Whether the search was never tuned on it.
    pub is_held_out: bool,
    pub directory: PathBuf,
}

impl Library {
    pub fn build_selected(selection: &Selection) -> Result<Vec<Self>> {
        Self::build(|known| selection.among(known), "")
    }

    /// Only unpacks the sources of the libraries that `choose` takes from all.
    pub fn unpack(
        choose: impl for<'k> Fn(&[&'k str]) -> Result<Vec<&'k str>>,
    ) -> Result<Vec<Self>> {
        Self::build(choose, "-words")
    }

    /// `suffix` makes a target of the Makefile from a library's name.
    fn build(
        choose: impl for<'k> Fn(&[&'k str]) -> Result<Vec<&'k str>>,
        suffix: &str,
    ) -> Result<Vec<Self>> {
        let list = MAKEFILE.ask("list")?;
        let rows: Vec<_> = list.lines().filter_map(|row| row.split_once(' ')).collect();
        let names = choose(&Vec::from_iter(rows.iter().map(|row| row.0)))?;
        let targets = Vec::from_iter(names.iter().map(|name| format!("{name}{suffix}")));
        let directory = MAKEFILE.build(&Vec::from_iter(targets.iter().map(String::as_str)))?;
        let selected = rows.into_iter().filter(|(name, _)| names.contains(name));
        let library = |(name, group): (&str, &str)| Self {
            name: name.to_owned(),
            is_held_out: group == "held-out",
            directory: directory.join(name),
        };
        Ok(selected.map(library).collect())
    }

    /// The harness, the sources and the flags, relative to [`Self::sources`].
    pub fn words(&self) -> Result<Vec<String>> {
        let words = fs::read_to_string(self.directory.join("words"))?;
        Ok(words.lines().map(str::to_owned).collect())
    }

    /// The engine, to be run among the sources for so many seconds.
    pub fn engine(&self, seconds: u64, output: &Path) -> Command {
        let mut command = Command::new(toolchain::tool_directory().join("klee"));
        command
            .current_dir(self.sources())
            .arg(format!("--max-time={seconds}s"));
        command.arg("--output-dir").arg(output);
        command
    }

    pub fn sources(&self) -> PathBuf {
        self.directory.join("source")
    }

    pub fn seeds(&self) -> PathBuf {
        self.directory.join("seeds")
    }

    /// Counts the sides of branches that the `inputs` take. The profile is left in `scratch`.
    pub fn covered_branches(&self, inputs: &[PathBuf], scratch: &Path) -> Result<u64> {
        let replayer = self.directory.join("replay");
        let (raw, merged) = (scratch.join("profraw"), scratch.join("profdata"));
        let mut replay = Command::new(&replayer);
        replay.current_dir(scratch).env("LLVM_PROFILE_FILE", &raw);
        replay.args(
            inputs
                .iter()
                .map(|it| it.strip_prefix(scratch).unwrap_or(it)),
        );
        process::succeed(&replay, TIMEOUT)?;
        let mut merge = Command::new("llvm-profdata-19");
        process::succeed(merge.arg("merge").arg(&raw).arg("-o").arg(&merged), TIMEOUT)?;
        let mut export = Command::new("llvm-cov-19");
        export.args(["export", "--summary-only", "--instr-profile"]);
        let summary = process::succeed(export.arg(&merged).arg(&replayer), TIMEOUT)?.stdout;
        let summary: serde_json::Value = serde_json::from_str(&summary)?;
        let covered = &summary["data"][0]["totals"]["branches"]["covered"];
        covered
            .as_u64()
            .context("llvm-cov gave no count of branches")
    }
}
