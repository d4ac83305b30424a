//! The cached builds of Coreutils, which `test-suite/coreutils/Makefile` makes.

use std::path::PathBuf;

use anyhow::Result;

use crate::bench::make::Makefile;

pub struct Build {
    directory: PathBuf,
    /// The native build's directory.
    native: &'static str,
}

impl Build {
    /// The five compared programs, natively with gcov's counters.
    pub fn for_comparison() -> Result<Self> {
        Self::new("compared", "gcov")
    }

    /// All programs, natively with gcov's counters.
    pub fn for_coverage() -> Result<Self> {
        Self::new("coverage", "gcov")
    }

    /// All programs, natively with AddressSanitizer.
    pub fn for_sweep() -> Result<Self> {
        Self::new("sweep", "asan")
    }

    /// One program, natively with MemorySanitizer.
    pub fn for_uninitialised(name: &str) -> Result<Self> {
        Self::new(&format!("msan-{name}"), "msan")
    }

    fn new(target: &str, native: &'static str) -> Result<Self> {
        let directory = Makefile("coreutils").build(&[target])?;
        Ok(Self { directory, native })
    }

    /// The names of all programs, one on each line.
    pub fn programs(&self) -> Result<String> {
        Ok(klee_support::text::read_to_string(
            &self.directory.join("programs"),
        )?)
    }

    pub fn bitcode(&self, name: &str) -> PathBuf {
        self.directory.join(format!("bitcode/src/{name}.bc"))
    }

    /// Holds the native executables and their objects.
    pub fn native_directory(&self) -> PathBuf {
        self.directory.join(self.native).join("src")
    }
}
