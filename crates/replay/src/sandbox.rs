//! Starts supervisors: under bubblewrap, or where that does not work, with orders to confine the
//! program by Landlock and seccomp.
//!
//! Invariant: unless the user has opted out, a program can write only to its scratch directory and
//! those that the user named, and reaches no network. Where nothing can ensure that, none runs.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use klee_support::text;

use crate::log::note;
use crate::request::Replay;
use crate::supervisor::SUPERVISE;

/// The supervisor is process 1, which no signal from inside can kill, and a new session keeps
/// `kill 0` and the terminal's input queue out of reach.
const CONFINEMENT: &str = "--unshare-all --as-pid-1 --new-session --die-with-parent --cap-drop ALL \
    --ro-bind / / --dev /dev --proc /proc --ro-bind-try /dev/shm /dev/shm";

/// Where services keep their Unix sockets, which a read-only mount does not close off.
const SERVICE_DIRECTORY: &str = "/run";

enum Sandbox {
    None,
    Namespaces,
    /// Landlock confines the program. This holds the reason why bubblewrap does not work.
    Landlock(String),
}

pub struct Launcher<'a> {
    replay: &'a Replay,
    supervisor: PathBuf,
    sandbox: Sandbox,
}

/// Fails if `tool`, which is klee-replay, could not confine a program here.
pub fn check_sandbox(tool: &Path) -> Result<()> {
    best_sandbox(tool).map(drop)
}

fn best_sandbox(supervisor: &Path) -> Result<Sandbox> {
    let mut probe = bubblewrap(&[supervisor]);
    probe.arg("--").arg(supervisor).arg(SUPERVISE);
    let obstacle = match probe.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(Sandbox::Namespaces),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => format!(
            "cannot run bwrap ({}); install the package bubblewrap",
            text::reason(&error)
        ),
    };
    if let Err(error) = klee_confinement::check() {
        bail!(
            "nothing can confine the program here, so it is not run. {obstacle}. {error}. \
             --no-sandbox runs it unconfined, where a test can delete your files"
        );
    }
    Ok(Sandbox::Landlock(obstacle))
}

/// `needed` are files that must stay readable wherever they are.
fn bubblewrap(needed: &[&Path]) -> Command {
    let mut command = Command::new("bwrap");
    command.args(CONFINEMENT.split_whitespace());
    if Path::new(SERVICE_DIRECTORY).is_dir() {
        command.args(["--tmpfs", SERVICE_DIRECTORY]);
        for path in needed {
            if path.starts_with(SERVICE_DIRECTORY) {
                command.arg("--ro-bind").args([path, path]);
            }
        }
    }
    command
}

impl<'a> Launcher<'a> {
    pub fn new(replay: &'a Replay) -> Result<Self> {
        let supervisor = env::current_exe().context("cannot find klee-replay's own executable")?;
        let sandbox = match replay.is_confined {
            true => best_sandbox(&supervisor)?,
            false => Sandbox::None,
        };
        if let Sandbox::Landlock(obstacle) = &sandbox {
            note(format_args!(
                "confining the program with Landlock and seccomp, not namespaces: {obstacle}"
            ));
        }
        Ok(Self {
            replay,
            supervisor,
            sandbox,
        })
    }

    /// Where the program may write beside its scratch directory, if its supervisor has to confine it.
    pub fn restriction(&self) -> Option<Vec<PathBuf>> {
        matches!(self.sandbox, Sandbox::Landlock(_)).then(|| self.replay.writable.clone())
    }

    /// Ctrl-C would end bubblewrap, and with it the whole sandbox.
    pub fn keep_from_interrupts(&self, command: &mut Command) {
        if matches!(self.sandbox, Sandbox::Namespaces) {
            command.process_group(0);
        }
    }

    /// The command that starts a supervisor in `scratch`, able to read `test`.
    pub fn command(&self, scratch: &Path, test: &Path) -> Command {
        if !matches!(self.sandbox, Sandbox::Namespaces) {
            let mut command = Command::new(&self.supervisor);
            command.current_dir(scratch).env("PWD", scratch);
            return command;
        }
        let mut command = bubblewrap(&[test, &self.supervisor, &self.replay.executable]);
        let writable = self.replay.writable.iter().map(PathBuf::as_path);
        for directory in writable.chain([scratch]) {
            command.arg("--bind").args([directory, directory]);
        }
        if self.replay.root.is_some() {
            command.args(["--cap-add", "CAP_SYS_CHROOT"]);
        }
        command.arg("--chdir").arg(scratch);
        command.arg("--").arg(&self.supervisor);
        command
    }
}
