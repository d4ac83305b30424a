//! Compiles generated programs, a batch at a time, with the drivers in `complete/`.
//!
//! Invariant: the native build traps on undefined behaviour, so a mistake in the grammar is never
//! taken for one in the engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use klee_test_suite::process;
use klee_test_suite::toolchain::{self, DEFAULT_CLANG, Language};

use crate::campaign::TOOL_LIMIT;
use crate::complete::compiler::Compiler;
use crate::complete::outcomes::Outcomes;

pub const LEVELS: [&str; 2] = ["-O0", "-O2"];

/// The parts that all programs share, built once.
pub struct Builder {
    pub symbolic_driver: PathBuf,
    native_driver: PathBuf,
    for_host: Compiler,
    for_engine: Vec<(&'static str, Compiler)>,
    checks_addresses: bool,
}

impl Builder {
    pub fn new(directory: &Path, checks_addresses: bool) -> Result<Self> {
        let mut driver = native_clang(checks_addresses);
        driver.args(["-c", "-DNATIVE"]);
        let for_host = Compiler::behind(driver, "c")?;
        let at_level = |level| {
            let mut driver = toolchain::bitcode_compiler(Language::C, DEFAULT_CLANG);
            driver.arg(level);
            Ok((level, Compiler::behind(driver, "c")?))
        };
        let for_engine: Vec<_> = LEVELS.into_iter().map(at_level).collect::<Result<_>>()?;
        let symbolic = for_engine[0].1.compile_driver("symbolic.c", directory)?;
        let native = for_host.compile_driver("native.c", directory)?;
        Ok(Self {
            symbolic_driver: symbolic.with_extension("bc"),
            native_driver: native.with_extension("o"),
            for_host,
            for_engine,
            checks_addresses,
        })
    }

    /// Builds all `sources` into one native program, and runs each on every input.
    pub fn run_natively(&self, sources: &[PathBuf]) -> Result<Vec<Outcomes>> {
        self.for_host.compile(sources)?;
        let executable = self.native_driver.with_extension("");
        let mut linker = native_clang(self.checks_addresses);
        linker.args(sources.iter().map(|source| source.with_extension("o")));
        linker.arg(&self.native_driver).args(["-lm", "-o"]);
        process::succeed(linker.arg(&executable), TOOL_LIMIT)?;
        let run = |source: &PathBuf| {
            let mut command = Command::new(&executable);
            // A fault leaves the subject at once, with its blocks.
            command.arg(source).env("ASAN_OPTIONS", "detect_leaks=0");
            let finished = process::succeed(&command, TOOL_LIMIT);
            let finished = finished.context("the generated program is at fault")?;
            Ok(Outcomes::parse(finished.stdout))
        };
        sources.iter().map(run).collect()
    }

    /// Makes the [`bitcode`] of all `sources` at each level.
    pub fn compile_for_engine(&self, sources: &[PathBuf]) -> Result<()> {
        for (level, compiler) in &self.for_engine {
            compiler.compile(sources)?;
            for source in sources {
                fs::rename(source.with_extension("bc"), bitcode(source, level))?;
            }
        }
        Ok(())
    }
}

pub fn bitcode(source: &Path, level: &str) -> PathBuf {
    source.with_file_name(format!("program{level}.bc"))
}

fn native_clang(checks_addresses: bool) -> Command {
    let mut clang = Command::new(format!("clang-{DEFAULT_CLANG}"));
    clang.args(["-fsanitize=undefined", "-fsanitize-trap=undefined"]);
    clang.args(checks_addresses.then_some("-fsanitize=address"));
    clang
}
