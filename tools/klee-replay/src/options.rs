//! The command line, checked, with every path made absolute.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::{CommandFactory, Parser};
use klee_support::text;

const TIMEOUT_VARIABLE: &str = "KLEE_REPLAY_TIMEOUT";
pub const PROBE_OPTION: &str = "--probe";

/// Runs a native program on the arguments, files and objects that tests hold.
#[derive(Parser)]
#[command(version, infer_long_args = true)]
#[command(override_usage = "klee-replay [OPTIONS] EXECUTABLE KTEST...
       klee-replay --create-files-only KTEST")]
#[command(after_help = "KLEE_REPLAY_TIMEOUT limits each run, in seconds.")]
struct Options {
    /// Make the test's files in a new directory, keep them and run nothing
    #[arg(short = 'f', long, value_name = "KTEST", conflicts_with = "executable")]
    create_files_only: Option<PathBuf>,
    /// Keep each test's scratch directory
    #[arg(short, long)]
    keep_replay_dir: bool,
    /// Let the program write under DIR, as gcov's counts need; may be repeated
    #[arg(short, long, value_name = "DIR")]
    writable: Vec<PathBuf>,
    /// Run the program unconfined, where a test can delete files and kill processes
    #[arg(long)]
    no_sandbox: bool,
    /// Run nothing where the sandbox does not work
    #[arg(long, conflicts_with = "no_sandbox")]
    require_sandbox: bool,
    /// Make DIR, which must hold the executable, the program's root directory
    #[arg(short = 'r', long, value_name = "DIR")]
    chroot_to_dir: Option<PathBuf>,
    /// Supervise one test in the current directory; the value is the program's argv[0]
    #[arg(long, hide = true)]
    supervise: Option<OsString>,
    /// Do nothing, to show that the sandbox works
    #[arg(long, hide = true)]
    probe: bool,
    /// The native program
    executable: Option<OsString>,
    /// The tests
    #[arg(value_name = "KTEST")]
    tests: Vec<PathBuf>,
}

pub enum Mode {
    Usage(String),
    CreateFiles(PathBuf),
    Replay(Replay),
    Supervise(Job),
    Probe,
}

pub struct Replay {
    /// The executable as it was typed.
    pub program_name: OsString,
    pub executable: PathBuf,
    pub tests: Vec<PathBuf>,
    pub keeps_directory: bool,
    pub is_confined: bool,
    pub requires_sandbox: bool,
    pub writable: Vec<PathBuf>,
    pub root: Option<PathBuf>,
}

/// What a supervisor has to do.
pub struct Job {
    pub program_name: OsString,
    pub executable: PathBuf,
    pub test: PathBuf,
    pub root: Option<PathBuf>,
}

impl Replay {
    pub fn job(&self, test: PathBuf) -> Job {
        Job {
            program_name: self.program_name.clone(),
            executable: self.executable.clone(),
            test,
            root: self.root.clone(),
        }
    }
}

impl Job {
    pub fn to_arguments(&self) -> Vec<OsString> {
        let option = |name: &str, value: &OsStr| [name.as_ref(), value].join(OsStr::new("="));
        let mut arguments = vec![option("--supervise", &self.program_name)];
        arguments.extend(
            self.root
                .iter()
                .map(|root| option("--chroot-to-dir", root.as_ref())),
        );
        arguments.extend([self.executable.clone().into(), self.test.clone().into()]);
        arguments
    }
}

pub fn parse() -> Result<Mode> {
    klee_support::cli::write_manual_if_asked(Options::command);
    let options = match Options::try_parse() {
        Ok(options) => options,
        Err(error) if error.kind() == clap::error::ErrorKind::DisplayVersion => error.exit(),
        Err(error) => return Ok(Mode::Usage(error.to_string())),
    };
    if options.probe {
        return Ok(Mode::Probe);
    }
    if let Some(test) = options.create_files_only {
        return Ok(Mode::CreateFiles(test));
    }
    let (Some(typed), Some(first_test)) = (options.executable, options.tests.first()) else {
        return Ok(Mode::Usage(Options::command().render_help().to_string()));
    };
    if let Some(program_name) = options.supervise {
        return Ok(Mode::Supervise(Job {
            program_name,
            executable: typed.into(),
            test: first_test.clone(),
            root: options.chroot_to_dir,
        }));
    }

    timeout()?;
    let executable = find_executable(Path::new(&typed))?;
    let root = options
        .chroot_to_dir
        .as_deref()
        .map(directory)
        .transpose()?;
    if let Some(root) = &root {
        let (inner, outer) = (executable.display(), root.display());
        ensure!(
            executable.starts_with(root),
            "{inner} is not inside {outer}"
        );
    }
    let writable = options.writable.iter().map(|path| directory(path));
    Ok(Mode::Replay(Replay {
        program_name: typed,
        executable,
        tests: options.tests,
        keeps_directory: options.keep_replay_dir,
        is_confined: !options.no_sandbox,
        requires_sandbox: options.require_sandbox,
        writable: writable.collect::<Result<_>>()?,
        root,
    }))
}

pub fn timeout() -> Result<Duration> {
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
