//! Starts supervisors, confined by bubblewrap where that is wanted and possible.
//!
//! Invariant: a confined program has its own mount, PID and network namespaces and no privileges,
//! and can write only to its scratch directory and those that the user named.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use klee_support::text;

use crate::log::warn;
use crate::request::{Confinement, Replay};
use crate::supervisor::SUPERVISE;

/// The supervisor is process 1, which no signal from inside can kill, and a new session keeps
/// `kill 0` and the terminal's input queue out of reach.
const CONFINEMENT: &str = "--unshare-all --as-pid-1 --new-session --die-with-parent --cap-drop ALL \
    --ro-bind / / --dev /dev --proc /proc --ro-bind-try /dev/shm /dev/shm";

/// Where services keep their Unix sockets, which a read-only mount does not close off.
const SERVICE_DIRECTORY: &str = "/run";

pub struct Launcher<'a> {
    replay: &'a Replay,
    supervisor: PathBuf,
    is_confined: bool,
}

impl<'a> Launcher<'a> {
    pub fn new(replay: &'a Replay) -> Result<Self> {
        let mut launcher = Self {
            replay,
            supervisor: env::current_exe().context("cannot find klee-replay's own executable")?,
            is_confined: replay.confinement != Confinement::None,
        };
        if let Some(reason) = launcher.is_confined.then(|| launcher.obstacle()).flatten() {
            ensure!(
                replay.confinement != Confinement::Required,
                "the sandbox does not work here: {reason}"
            );
            warn(format_args!(
                "the program runs UNCONFINED, as the sandbox does not work here: {reason}"
            ));
            launcher.is_confined = false;
        }
        Ok(launcher)
    }

    /// The command that starts a supervisor in `scratch`, able to read `test`.
    pub fn command(&self, scratch: &Path, test: &Path) -> Command {
        if self.is_confined {
            return self.confined(Some(scratch), test);
        }
        let mut command = Command::new(&self.supervisor);
        command.current_dir(scratch).env("PWD", scratch);
        command
    }

    fn obstacle(&self) -> Option<String> {
        let mut probe = self.confined(None, Path::new("/"));
        match probe.arg(SUPERVISE).stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => None,
            Ok(output) => Some(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
            Err(error) => Some(format!(
                "cannot run bwrap ({}); install the package bubblewrap",
                text::reason(&error)
            )),
        }
    }

    fn confined(&self, scratch: Option<&Path>, test: &Path) -> Command {
        let mut command = Command::new("bwrap");
        command.args(CONFINEMENT.split_whitespace());
        if Path::new(SERVICE_DIRECTORY).is_dir() {
            command.args(["--tmpfs", SERVICE_DIRECTORY]);
            for path in [test, &self.supervisor, &self.replay.executable] {
                if path.starts_with(SERVICE_DIRECTORY) {
                    command.arg("--ro-bind").args([path, path]);
                }
            }
        }
        for directory in self
            .replay
            .writable
            .iter()
            .map(PathBuf::as_path)
            .chain(scratch)
        {
            command.arg("--bind").args([directory, directory]);
        }
        if self.replay.root.is_some() {
            command.args(["--cap-add", "CAP_SYS_CHROOT"]);
        }
        command
            .arg("--chdir")
            .arg(scratch.unwrap_or(Path::new("/")));
        command.arg("--").arg(&self.supervisor);
        command
    }
}
