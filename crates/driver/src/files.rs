//! The C files that this crate carries within it, and writing files.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::error::{OrCannot, Result};

/// Each file's path under `runtime/`, and its contents.
pub(crate) type Embedded = &'static [(&'static str, &'static str)];

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../runtime/", $path)))),*]
    };
}

pub(crate) const HEADER: Embedded = embed!["include/klee/klee.h"];
pub(crate) const FUZZER: Embedded = embed!["harness/fuzzer.c", "harness/fuzzer.h"];
pub(crate) const RAW_FUZZER: Embedded = embed!["harness/fuzzer_raw.c", "harness/fuzzer.h"];
pub(crate) const TASK: Embedded = embed!["harness/task.c"];
pub(crate) const PROBE: Embedded = embed!["harness/probe.c"];
pub(crate) const ENTRY: Embedded = embed!["harness/entry.c"];
pub(crate) const SUITE_SCRIPT: &str = include_str!("../../../runtime/harness/run.sh");
pub(crate) const REPLAY: Embedded = embed![
    "harness/replay.c",
    "include/klee/ADT/KTest.h",
    "runtest/concrete.c",
    "runtest/inputs.c",
    "runtest/ktest.c",
    "runtest/memory.c",
    "runtest/posix_objects.c",
    "runtest/reports.c",
    "runtest/runtest.h",
];

/// Writes `files` under `root`, and gives the path of the first, which includes the others.
pub(crate) fn unpack(files: Embedded, root: &Path) -> Result<PathBuf> {
    for (path, contents) in files {
        write(&root.join(path), contents)?;
    }
    Ok(root.join(files[0].0))
}

/// Also makes the directories on the way.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory).or_cannot("create", directory)?;
    }
    fs::write(path, contents).or_cannot("write", path)
}

/// Makes `directory`, or removes from it the tests that were exported before the run was resumed.
pub(crate) fn make_room_for_tests(directory: &Path) -> Result {
    fs::create_dir_all(directory).or_cannot("create", directory)?;
    for entry in fs::read_dir(directory).or_cannot("read", directory)? {
        let path = entry.or_cannot("read", directory)?.path();
        let name = path.file_prefix().unwrap_or_default().to_string_lossy();
        if (name.strip_prefix("test")).is_some_and(|number| number.parse::<u64>().is_ok()) {
            fs::remove_file(&path).or_cannot("remove", &path)?;
        }
    }
    Ok(())
}

/// The one absolute name of a file, or a tidy one if it does not exist.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let mut tidy = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => drop(tidy.pop()),
                _ => tidy.push(component),
            }
        }
        tidy
    })
}
