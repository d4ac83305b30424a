//! What a run of the engine claims: its tests, how each one ends, and the summary's counts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use klee_support::records::finding::DOUBT_MARK;

/// The per-test files that say nothing about how the path ended.
const NEUTRAL_SUFFIXES: [&str; 12] = [
    "ktest", "kquery", "smt2", "cvc", "cov", "path", "sym.path", "info", "xml", "stdout", "stderr",
    "status",
];

#[derive(Debug)]
pub struct Test {
    /// The `.ktest` file, which `--write-ktests=false` leaves out.
    pub inputs: PathBuf,
    pub ending: Ending,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Exit,
    /// The engine stopped the path before its end.
    Early,
    /// `kind` is the report's suffix without `.err`, and with `?` if the fault may be no bug.
    Error {
        kind: String,
        report: PathBuf,
    },
}

/// The tests in an output directory, in order.
pub fn tests_in(directory: &Path) -> Result<Vec<Test>> {
    let mut tests = BTreeMap::new();
    let entries = fs::read_dir(directory);
    for entry in entries.with_context(|| format!("cannot read {}", directory.display()))? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some((stem, suffix)) = name.split_once('.') else {
            continue;
        };
        let Some(Ok(number)) = stem.strip_prefix("test").map(str::parse::<u64>) else {
            continue;
        };
        let test = tests.entry(number).or_insert_with(|| Test {
            inputs: directory.join(format!("{stem}.ktest")),
            ending: Ending::Exit,
        });
        if suffix == "early" {
            test.ending = Ending::Early;
        } else if !NEUTRAL_SUFFIXES.contains(&suffix) {
            let report = fs::read(&path)?;
            let is_doubtful = String::from_utf8_lossy(&report).contains(&format!("{DOUBT_MARK}\n"));
            let mark = if is_doubtful { "?" } else { "" };
            test.ending = Ending::Error {
                kind: format!("{}{mark}", suffix.trim_end_matches(".err")),
                report: path.clone(),
            };
        }
    }
    Ok(tests.into_values().collect())
}

pub fn error_kinds(tests: &[Test]) -> BTreeSet<String> {
    let kinds = tests.iter().filter_map(|test| match &test.ending {
        Ending::Error { kind, .. } => Some(kind.clone()),
        Ending::Exit | Ending::Early => None,
    });
    kinds.collect()
}

/// The number in the summary line `KLEE: done: NAME = N`.
pub fn summary_count(stderr: &str, name: &str) -> Result<u64> {
    let prefix = format!("KLEE: done: {name} = ");
    let count = stderr
        .lines()
        .find_map(|line| line.strip_prefix(&prefix)?.parse().ok());
    count.with_context(|| format!("the summary has no '{name}'"))
}

/// The line of the innermost stack frame of an error report that lies in the file `source_name`.
pub fn reported_line(report: &str, source_name: &str) -> Option<usize> {
    let frames = report.lines().filter(|line| line.starts_with("\t#"));
    frames.into_iter().find_map(|frame| {
        let (file, line) = frame.rsplit_once(" at ")?.1.rsplit_once(':')?;
        Path::new(file)
            .ends_with(source_name)
            .then(|| line.parse().ok())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endings_come_from_suffixes() {
        let directory = tempfile::tempdir().unwrap();
        let names = "info test000001.ktest test000001.sym.path test000002.ptr.err \
            test000002.kquery test000003.early test000004.custom";
        for name in names.split(' ') {
            fs::write(directory.path().join(name), "").unwrap();
        }
        let tests = tests_in(directory.path()).unwrap();
        assert_eq!(tests[0].ending, Ending::Exit);
        assert_eq!(tests[2].ending, Ending::Early);
        assert_eq!(Vec::from_iter(error_kinds(&tests)), ["custom", "ptr"]);
    }

    #[test]
    fn library_frames_are_passed_over() {
        let report = "Line: 3\nStack: \n\t#01 in memcpy(n=1) at memcpy.c:3\n\
            \t#12 in f() at dir/copy.c:9\n\t#23 in main() at dir/copy.c:20\n";
        assert_eq!(reported_line(report, "copy.c"), Some(9));
        assert_eq!(reported_line(report, "other.c"), None);
    }
}
