//! Compiles a generated program, with the drivers in `complete/`.
//!
//! Invariant: the native build traps on undefined behaviour, so a mistake in the grammar is never
//! taken for one in the engine.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use klee_test_suite::process;
use klee_test_suite::toolchain::{self, DEFAULT_CLANG, Language};

use crate::TOOL_LIMIT;
use crate::outcomes::Outcomes;

/// The parts that all programs share, built once.
pub struct Drivers {
    pub symbolic: PathBuf,
    native: PathBuf,
    checks_addresses: bool,
}

impl Drivers {
    pub fn build(directory: &Path, checks_addresses: bool) -> Result<Self> {
        let drivers = Self {
            symbolic: directory.join("symbolic.bc"),
            native: directory.join("native.o"),
            checks_addresses,
        };
        let for_engine = toolchain::bitcode_compiler(Language::C, DEFAULT_CLANG);
        compile(for_engine, &sources().join("symbolic.c"), &drivers.symbolic)?;
        let mut for_host = drivers.native_compiler();
        for_host.arg("-c");
        compile(for_host, &sources().join("native.c"), &drivers.native)?;
        Ok(drivers)
    }

    /// Builds `source` natively, and runs it on every input.
    pub fn run_natively(&self, source: &Path) -> Result<Outcomes> {
        let executable = source.with_file_name("native");
        let mut compiler = self.native_compiler();
        compiler.arg(&self.native).arg("-lm");
        compile(compiler, source, &executable)?;
        let mut command = Command::new(executable);
        // A fault leaves the subject at once, with its blocks.
        command.env("ASAN_OPTIONS", "detect_leaks=0");
        let finished = process::succeed(&command, TOOL_LIMIT);
        let finished = finished.context("the generated program is at fault")?;
        Ok(Outcomes::parse(&finished.stdout))
    }

    fn native_compiler(&self) -> Command {
        let mut compiler = Command::new(format!("clang-{DEFAULT_CLANG}"));
        compiler.args(["-fsanitize=undefined", "-fsanitize-trap=undefined"]);
        compiler.args(self.checks_addresses.then_some("-fsanitize=address"));
        compiler
    }
}

/// Compiles `source` at `level`, such as `-O2`, to a file beside it.
pub fn bitcode(source: &Path, level: &str) -> Result<PathBuf> {
    let bitcode = source.with_file_name(format!("program{level}.bc"));
    let mut compiler = toolchain::bitcode_compiler(Language::C, DEFAULT_CLANG);
    compiler.arg(level);
    compile(compiler, source, &bitcode)?;
    Ok(bitcode)
}

fn compile(mut compiler: Command, source: &Path, output: &Path) -> Result<()> {
    // Whether a product and a sum are fused would otherwise depend on the level.
    compiler
        .args(["-w", "-ffp-contract=off", "-I"])
        .arg(sources());
    process::succeed(compiler.arg(source).arg("-o").arg(output), TOOL_LIMIT)?;
    Ok(())
}

fn sources() -> PathBuf {
    toolchain::suite_directory().join("complete")
}
