//! Compiles many C files in one process, since clang takes longer to start than to compile one.
//!
//! Invariant: the flags are those that clang's driver would give its front end for each file alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use klee_test_suite::{process, toolchain};

use crate::campaign::TOOL_LIMIT;

/// A command line of clang's front end, without its input and output.
pub struct Compiler(Vec<String>);

impl Compiler {
    /// Asks `driver`, which has `-c` among its flags, what it would run.
    pub fn behind(mut driver: Command, language: &str) -> Result<Self> {
        // Whether a product and a sum are fused would otherwise depend on the level.
        driver
            .args(["-w", "-ffp-contract=off", "-I"])
            .arg(sources());
        driver.args(["-###", "-x", language, "-"]);
        let finished = process::succeed(&driver, TOOL_LIMIT)?;
        let words = finished.stderr.lines().last().and_then(shlex::split);
        let mut words = words.with_context(|| format!("clang names no command\n{finished}"))?;
        let output = words.iter().position(|word| word == "-o");
        words.truncate(output.with_context(|| format!("clang names no output\n{finished}"))?);
        if let Some(name) = words.iter().position(|word| word == "-main-file-name") {
            words.drain(name..name + 2);
        }
        Ok(Self(words))
    }

    /// Writes each result beside its source, as `.o` or `.bc`.
    pub fn compile(&self, files: &[PathBuf]) -> Result<()> {
        if !files.is_empty() {
            let mut command = Command::new(&self.0[0]);
            process::succeed(command.args(&self.0[1..]).args(files), TOOL_LIMIT)?;
        }
        Ok(())
    }

    /// Compiles a copy in `directory` of one of the drivers, and returns the copy's name.
    pub fn compile_driver(&self, name: &str, directory: &Path) -> Result<PathBuf> {
        let copy = directory.join(name);
        std::fs::copy(sources().join(name), &copy)?;
        self.compile(std::slice::from_ref(&copy))?;
        Ok(copy)
    }
}

pub fn sources() -> PathBuf {
    toolchain::suite_directory().join("complete")
}
