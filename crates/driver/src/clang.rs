//! Finds clang and runs it.
//!
//! Invariant: what clang prints reaches the user unchanged, and one file's lines stay together.

use std::borrow::Cow;
use std::env;
use std::io::{self, IsTerminal, Write};
use std::ops::RangeInclusive;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use klee_module::{Format, InputFile};
use klee_support::programs::on_search_path;

use crate::error::{DriverError, OrCannot, Result};

/// The releases whose bitcode the engine reads as it is.
const VERSIONS: RangeInclusive<u32> = 13..=19;
/// The later releases that are looked for by name. The engine reads their textual IR.
const NEWER_VERSIONS: RangeInclusive<u32> = 20..=30;

#[derive(Clone, Debug)]
pub(crate) struct Clang(PathBuf);

/// How one run of the compiler went.
pub(crate) struct Outcome {
    pub succeeded: bool,
    pub diagnostics: Vec<u8>,
}

impl Clang {
    /// The one that the user chose, or else clang-19, or else any that will do.
    pub fn find(chosen: Option<&Path>) -> Result<Self> {
        if let Some(chosen) = chosen {
            // It runs in other directories, where a relative path would mean something else.
            return Ok(Self(match chosen.components().count() {
                1 => chosen.to_owned(),
                _ => path::absolute(chosen).or_cannot("find", chosen)?,
            }));
        }
        let numbered = |version| on_search_path(&format!("clang-{version}")).map(Self);
        let is_readable = |clang: &Self| clang.major_version() >= Some(*VERSIONS.start());
        numbered(*VERSIONS.end())
            .or_else(|| on_search_path("clang").map(Self).filter(is_readable))
            .or_else(|| NEWER_VERSIONS.chain(VERSIONS.rev()).find_map(numbered))
            .ok_or(DriverError::NoClang)
    }

    /// Like [`Self::find`], for a native build with these files of bitcode, which a clang older
    /// than their own cannot read.
    pub fn for_bitcode(
        chosen: Option<&Path>,
        files: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self> {
        let mut newest = None;
        for file in files {
            for member in InputFile::open(&file)?.members()? {
                if let Ok(Format::Bitcode { major_version }) = member.format() {
                    newest = newest.max(major_version);
                }
            }
        }
        let Some(needed) = newest.filter(|it| chosen.is_none() && it > VERSIONS.end()) else {
            return Self::find(chosen);
        };
        let names = (needed..=*NEWER_VERSIONS.end()).map(|version| format!("clang-{version}"));
        let installed = names.chain(["clang".into()]);
        let mut installed = installed.filter_map(|name| on_search_path(&name).map(Self));
        (installed.find(|clang| clang.major_version() >= Some(needed))).ok_or_else(|| {
            DriverError::Usage(format!(
                "bitcode of LLVM {needed} is built natively by the package clang-{needed}; \
                 install it, or give --clang"
            ))
        })
    }

    fn major_version(&self) -> Option<u32> {
        self.ask("-dumpversion")?.split('.').next()?.parse().ok()
    }

    /// The flags that go with `-emit-llvm`. A newer clang writes text, which needs no llvm-dis.
    pub fn readable_output(&self) -> &'static [&'static str] {
        let is_usual = self.0.ends_with(format!("clang-{}", VERSIONS.end()));
        match !is_usual && self.major_version() > Some(*VERSIONS.end()) {
            true => &["-S", "-Qunused-arguments"],
            false => &[],
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The executable, also if it was chosen by its bare name.
    pub fn file(&self) -> Option<PathBuf> {
        match self.0.is_absolute() {
            true => Some(self.0.clone()),
            false => on_search_path(self.0.to_str()?),
        }
    }

    pub fn prints_colours() -> bool {
        io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none()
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
        if Self::prints_colours() {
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
