//! Runs a native program on the inputs that tests hold.
//!
//! Invariant: the status is 1 only if a test or the executable is unusable, whatever the program did.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use klee_replay::{Request, log};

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
    /// Run nothing where no sandbox works, which is the default
    #[arg(long, conflicts_with = "no_sandbox")]
    require_sandbox: bool,
    /// Make DIR, which must hold the executable, the program's root directory
    #[arg(short = 'r', long, value_name = "DIR")]
    chroot_to_dir: Option<PathBuf>,
    /// Open the program in gdb, where `run` starts it on the test
    #[arg(long, conflicts_with = "chroot_to_dir")]
    gdb: bool,
    /// Have gdb begin with this command; may be repeated
    #[arg(long, value_name = "COMMAND", requires = "gdb")]
    gdb_command: Vec<String>,
    /// The native program
    executable: Option<OsString>,
    /// The tests
    #[arg(value_name = "KTEST")]
    tests: Vec<PathBuf>,
}

fn main() -> ExitCode {
    klee_replay::supervise_if_asked();
    klee_cli::write_manual_if_asked(Options::command);
    let options = match Options::try_parse() {
        Ok(options) => options,
        Err(error) if error.kind() == ErrorKind::DisplayVersion => error.exit(),
        Err(error) => return refuse(error),
    };
    let outcome = match (options.create_files_only, options.executable) {
        (Some(test), _) => klee_replay::create_files(&test).map(|()| true),
        (None, Some(executable)) if !options.tests.is_empty() => {
            let request = Request {
                executable,
                keeps_directory: options.keep_replay_dir,
                is_confined: options.require_sandbox || !options.no_sandbox,
                writable: options.writable,
                root: options.chroot_to_dir,
                gdb: options.gdb.then_some(options.gdb_command),
            };
            klee_replay::replay(&request, &options.tests)
        }
        _ => return refuse(Options::command().render_help()),
    };
    match outcome.inspect_err(log::error) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) | Err(_) => ExitCode::FAILURE,
    }
}

fn refuse(usage: impl std::fmt::Display) -> ExitCode {
    eprint!("{usage}");
    ExitCode::FAILURE
}
