//! Runs the engine on one build of a program, and holds each of its tests against a native run.
//!
//! Invariant: a test counts only if the native run printed the checksum that the test claims.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use klee_support::ktest::KTest;
use klee_test_suite::results::{self, Ending};
use klee_test_suite::{process, toolchain};

use crate::csmith::TOOL_LIMIT;
use crate::csmith::build::{Driver, Native};
use crate::csmith::tally::{Confirmed, Mode};

/// One run explores all three modes. Once the forks are used up, each path still goes on to its end.
const ENGINE_OPTIONS: [&str; 11] = [
    "--debug-compile-all",
    "--libc=none",
    "--search=random-path",
    "--max-forks=6",
    "--max-instructions=400000",
    "--max-solver-time=2s",
    "--max-time=20s",
    "--dump-states-on-halt=false",
    "--output-stats=false",
    "--output-istats=false",
    "--output-source=false",
];

/// Explores `bitcode` and replays its tests in `native`. A difference is an error.
pub fn confirm_tests(
    driver: &Driver,
    bitcode: &Path,
    native: &Native,
    extra_options: &[String],
) -> Result<Confirmed> {
    let output = bitcode.with_extension("out");
    let mut engine = Command::new(toolchain::tool_directory().join("klee"));
    engine.args(ENGINE_OPTIONS).args(extra_options);
    engine.arg("--link-llvm-lib").arg(&driver.bitcode);
    engine.arg("--output-dir").arg(&output).arg(bitcode);
    let finished = process::succeed(&engine, TOOL_LIMIT)?;

    let mut confirmed = Confirmed::default();
    for test in results::tests_in(&output)? {
        match &test.ending {
            Ending::Exit => {}
            Ending::Early => continue,
            Ending::Error { kind, .. } if kind == "solver" => continue,
            // With other values in its variables, a program may well never end.
            Ending::Error { kind, .. }
                if kind == "hang" && native.checksum(&test.inputs)?.is_none() =>
            {
                continue;
            }
            Ending::Error { report, .. } => bail!("{}{finished}", fs::read_to_string(report)?),
        }
        let (mode, claimed) = claim_of(&test.inputs)?;
        let actual = native.checksum(&test.inputs)?;
        ensure!(
            actual == Some(claimed),
            "{} ({mode:?}) claims the checksum {claimed}, but the native run gives {}\n{finished}",
            test.inputs.display(),
            actual.map_or("none in time".to_owned(), |actual| actual.to_string()),
        );
        confirmed[mode as usize] += 1;
    }
    let unfinished = results::summary_count(&finished.stderr, "partially completed paths")?;
    for mode in Mode::ALL {
        let count = confirmed[mode as usize];
        ensure!(
            (count > 0 || unfinished > 0) && (count <= 1 || mode == Mode::Free),
            "the mode {mode:?} has {count} paths\n{finished}"
        );
    }
    Ok(confirmed)
}

/// The mode of a test, and the engine's checksum on its inputs.
fn claim_of(path: &Path) -> Result<(Mode, u64)> {
    let test = KTest::read(path)?;
    let bytes_of = |name: &str| {
        let mut objects = test.objects.iter();
        let object = objects.find(|object| object.name == name.as_bytes());
        let object = object.with_context(|| format!("{} has no {name}", path.display()));
        object.map(|object| object.bytes.as_slice())
    };
    Ok((
        Mode::from_choice(u8::from_le_bytes(bytes_of("mode")?.try_into()?)),
        u64::from_le_bytes(bytes_of("checksum")?.try_into()?),
    ))
}
