//! The files of `runtime/` that this crate carries within it.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::files::write;

/// Each file's path under `runtime/`, and its contents.
pub(crate) type Embedded = &'static [(&'static str, &'static str)];

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../runtime/", $path)))),*]
    };
}

pub(crate) const HEADER: Embedded = embed![
    "include/klee/klee.h",
    "include/klee/harness.h",
    "include/klee/captured.h"
];
pub(crate) const FUNCTION: Embedded = embed![
    "harness/function.c",
    "harness/observe.c",
    "harness/detached.c",
    "harness/compare.c",
    "include/klee/harness.h"
];
pub(crate) const NEWLIB: Embedded = embed!["harness/newlib.c"];
pub(crate) const FUZZER: Embedded = embed!["harness/fuzzer.c", "harness/fuzzer.h"];
pub(crate) const RAW_FUZZER: Embedded = embed!["harness/fuzzer_raw.c", "harness/fuzzer.h"];
pub(crate) const TASK: Embedded = embed!["harness/task.c"];
pub(crate) const PROBE: Embedded = embed!["harness/probe.c"];
pub(crate) const WITNESS: Embedded = embed![
    "harness/witness.c",
    "harness/character_tables.c",
    "harness/messages.c"
];
pub(crate) const ENTRY: Embedded = embed!["harness/entry.c"];
pub(crate) const RUST: Embedded = embed![
    "rust/kani/arbitrary.rs",
    "rust/kani/bounded.rs",
    "rust/kani/ending.rs",
    "rust/kani/engine.rs",
    "rust/kani/function/made.rs",
    "rust/kani/function/mod.rs",
    "rust/kani/function/observed.rs",
    "rust/kani/function/port.rs",
    "rust/kani/function/versions.rs",
    "rust/kani/lib.rs",
    "rust/kani/native.rs",
    "rust/lenient_std.rs",
    "rust/libfuzzer_sys.rs",
    "rust/macros/item.rs",
    "rust/macros/lib.rs",
];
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
