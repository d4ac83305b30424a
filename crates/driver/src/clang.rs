//! Finds clang and runs it.
//!
//! Invariant: what clang prints reaches the user unchanged, and one file's lines stay together.

use std::borrow::Cow;
use std::env;
use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use klee_support::programs::on_search_path;

use crate::error::{DriverError, OrCannot, Result};

/// The releases whose bitcode the engine reads.
const VERSIONS: RangeInclusive<u32> = 13..=19;

#[derive(Clone, Debug)]
pub(crate) struct Clang(PathBuf);

/// How one run of the compiler went.
pub(crate) struct Outcome {
    pub succeeded: bool,
    diagnostics: Vec<u8>,
}

impl Clang {
    /// The one that the user chose, or else the newest that will do.
    pub fn find(chosen: Option<&Path>) -> Result<Self> {
        if let Some(chosen) = chosen {
            // It runs in other directories, where a relative path would mean something else.
            return Ok(Self(match chosen.components().count() {
                1 => chosen.to_owned(),
                _ => path::absolute(chosen).or_cannot("find", chosen)?,
            }));
        }
        let numbered = |version| on_search_path(&format!("clang-{version}")).map(Self);
        let is_readable = |clang: &Self| {
            let version = clang.ask("-dumpversion").unwrap_or_default();
            let major = version.split('.').next().unwrap_or_default().parse();
            major.is_ok_and(|major| VERSIONS.contains(&major))
        };
        numbered(*VERSIONS.end())
            .or_else(|| on_search_path("clang").map(Self).filter(is_readable))
            .or_else(|| VERSIONS.rev().find_map(numbered))
            .ok_or(DriverError::NoClang)
    }

    pub fn command(&self) -> Command {
        Command::new(&self.0)
    }

    /// What clang prints for a query such as `-dumpversion`.
    pub fn ask(&self, query: &str) -> Option<String> {
        let output = self.command().arg(query).output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub fn run(&self, command: &mut Command) -> Result<Outcome> {
        if io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none() {
            command.arg("-fcolor-diagnostics");
        }
        let output = command.stdin(Stdio::null()).output();
        let output = output.or_cannot("run", &self.0)?;
        Ok(Outcome {
            succeeded: output.status.success(),
            diagnostics: output.stderr,
        })
    }
}

impl Outcome {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.diagnostics)
    }

    pub fn show(&self) {
        let _ = io::stderr().write_all(&self.diagnostics);
    }
}
