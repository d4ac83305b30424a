//! What the user asks for: the program, its confinement, its time and its tests.
//!
//! Invariant: every path of a [`Replay`] is absolute and exists, since the program runs elsewhere.

use std::env;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use klee_support::ktest::KTest;
use klee_support::posix::Inputs;
use klee_support::text;

/// Limits each run, in seconds.
pub const TIMEOUT_VARIABLE: &str = "KLEE_REPLAY_TIMEOUT";

#[derive(Clone, Debug)]
pub struct Request {
    /// The program to run, which is also its `argv[0]`.
    pub executable: OsString,
    pub keeps_directory: bool,
    pub is_confined: bool,
    /// Where a confined program may write, besides its scratch directory.
    pub writable: Vec<PathBuf>,
    /// The program's root directory, which holds the executable.
    pub root: Option<PathBuf>,
    /// Set to run the program under gdb, which starts with these commands.
    pub gdb: Option<Vec<String>>,
}

/// A [`Request`] that can be followed.
pub(crate) struct Replay {
    pub program_name: OsString,
    pub executable: PathBuf,
    pub keeps_directory: bool,
    pub is_confined: bool,
    pub writable: Vec<PathBuf>,
    pub root: Option<PathBuf>,
    pub gdb: Option<Vec<String>>,
}

impl Request {
    pub(crate) fn resolve(&self) -> Result<Replay> {
        timeout()?;
        let executable = find_executable(Path::new(&self.executable))?;
        let root = self.root.as_deref().map(directory).transpose()?;
        if let Some(root) = &root {
            let (inner, outer) = (executable.display(), root.display());
            ensure!(
                executable.starts_with(root),
                "{inner} is not inside {outer}"
            );
        }
        let writable = self.writable.iter().map(|path| directory(path));
        Ok(Replay {
            program_name: self.executable.clone(),
            executable,
            keeps_directory: self.keeps_directory,
            is_confined: self.is_confined,
            writable: writable.collect::<Result<_>>()?,
            root,
            gdb: self.gdb.clone(),
        })
    }
}

pub(crate) fn read_inputs(test: &Path) -> Result<Inputs> {
    let name = test.display();
    let test =
        KTest::read(test).map_err(|error| anyhow!("input file {name} not valid. {error}"))?;
    Inputs::of_test(&test).with_context(|| format!("{name} cannot be replayed"))
}

pub(crate) fn timeout() -> Result<Duration> {
    let Some(value) = env::var_os(TIMEOUT_VARIABLE) else {
        return Ok(Duration::MAX);
    };
    let seconds = value.to_str().and_then(|text| text.parse().ok());
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|timeout| !timeout.is_zero())
        .ok_or_else(|| anyhow!("{TIMEOUT_VARIABLE} must be a positive number, not {value:?}"))
}

fn resolve(path: &Path, role: &str) -> Result<PathBuf> {
    path.canonicalize()
        .map_err(|error| anyhow!("{role} {}: {}", path.display(), text::reason(&error)))
}

fn directory(path: &Path) -> Result<PathBuf> {
    let resolved = resolve(path, "directory")?;
    ensure!(resolved.is_dir(), "{} is not a directory", path.display());
    Ok(resolved)
}

fn find_executable(path: &Path) -> Result<PathBuf> {
    let resolved = resolve(path, "executable")?;
    let metadata = resolved.metadata()?;
    let can_run = metadata.is_file() && metadata.permissions().mode() & 0o111 != 0;
    ensure!(can_run, "{} is not an executable file", path.display());
    Ok(resolved)
}
