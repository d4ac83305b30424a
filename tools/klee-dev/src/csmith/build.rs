//! Compiles generated programs with the driver in `csmith/`, and runs the native builds.
//!
//! Invariant: a native build is made from bitcode that the engine gets too, and is not optimised
//! any further.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use klee_support::ktest::{KTest, KTestObject};
use klee_test_suite::process;
use klee_test_suite::toolchain::{self, DEFAULT_CLANG, Language};

use crate::csmith::TOOL_LIMIT;
use crate::csmith::tally::Mode;

/// The parts that all programs share, built once.
pub struct Driver {
    pub bitcode: PathBuf,
    /// The test that runs a program on its own initial values.
    pub concrete_test: PathBuf,
    object: PathBuf,
}

impl Driver {
    pub fn build(directory: &Path) -> Result<Self> {
        let driver = Self {
            bitcode: directory.join("driver.bc"),
            concrete_test: directory.join("concrete.ktest"),
            object: directory.join("driver.o"),
        };
        let mut for_engine = toolchain::bitcode_compiler(Language::C, DEFAULT_CLANG);
        for_engine.args(["-g0", "-Wall", "-Wextra", "-Werror", "-o"]);
        for_engine.arg(&driver.bitcode);
        let mut for_replay = toolchain::native_compiler(Language::C);
        for_replay
            .args(["-DNATIVE", "-c", "-o"])
            .arg(&driver.object);
        for mut compiler in [for_engine, for_replay] {
            process::succeed(compiler.arg(sources().join("driver.c")), TOOL_LIMIT)?;
        }
        let test = KTest {
            args: Vec::new(),
            objects: vec![KTestObject {
                name: b"mode".to_vec(),
                bytes: vec![Mode::Concrete as u8],
            }],
        };
        fs::write(&driver.concrete_test, test.to_bytes())?;
        Ok(driver)
    }

    pub fn link_natively(&self, bitcode: &Path, clang: u32) -> Result<Native> {
        let executable = bitcode.with_extension("native");
        // An older clang cannot read a newer one's bitcode.
        let mut compiler = Command::new(format!("clang-{}", clang.max(DEFAULT_CLANG)));
        compiler.args(toolchain::native_compiler(Language::C).get_args());
        compiler.arg("-g0").arg(bitcode).arg(&self.object);
        process::succeed(compiler.arg("-o").arg(&executable), TOOL_LIMIT)?;
        Ok(Native { executable })
    }
}

/// Compiles `source` at `level`, such as `O2`, to a file beside it.
pub fn compile(source: &Path, level: &str, clang: u32) -> Result<PathBuf> {
    let bitcode = source.with_file_name(format!("{level}.bc"));
    let mut compiler = toolchain::bitcode_compiler(Language::C, clang);
    // Free inputs can make a loop endless, which the optimiser would take for unreachable.
    compiler.arg("-fno-finite-loops");
    compiler.args(["-g0", "-w", &format!("-{level}"), "-I"]);
    compiler.arg(sources()).arg(source).arg("-o").arg(&bitcode);
    process::succeed(&compiler, TOOL_LIMIT)?;
    Ok(bitcode)
}

fn sources() -> PathBuf {
    toolchain::suite_directory().join("csmith")
}

pub struct Native {
    executable: PathBuf,
}

impl Native {
    /// The checksum on the inputs in `test`, or nothing if the driver's timer ended the run.
    pub fn checksum(&self, test: &Path) -> Result<Option<u64>> {
        let mut command = Command::new(&self.executable);
        let finished = process::run(command.env("KTEST_FILE", test), TOOL_LIMIT)?;
        if finished.status.signal() == Some(libc::SIGVTALRM) {
            return Ok(None);
        }
        let checksum = finished.stdout.trim().parse().ok();
        let checksum = checksum.filter(|_| finished.status.success() && finished.stderr.is_empty());
        let failure = || format!("the replay of {} failed\n{finished}", test.display());
        checksum.with_context(failure).map(Some)
    }
}
