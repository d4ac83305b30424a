//! Builds and installs what `cargo install` cannot: the bitcode libraries, libkleeRuntest, its
//! header and its pkg-config file.
//!
//! Invariant: it needs no checkout. The sources of `runtime/` are inside it, so the libraries
//! always suit the tools that were installed with it.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{CommandFactory, Parser};
use klee_cli as cli;
use klee_support::text;

const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// Each program that the build runs, and its Debian package.
const PROGRAMS: [(&str, &str); 3] = [
    ("make", "make"),
    ("clang-19", "clang-19"),
    ("llvm-ar-19", "llvm-19"),
];

/// Builds the libraries that klee links into programs, and installs them with libkleeRuntest
#[derive(Parser)]
#[command(version)]
#[command(
    after_help = "The sources of musl and libc++ are fetched and compiled once, and kept in \
    ~/.cache/klee. Where glibc's i386 headers are installed, the 32-bit libraries are built too."
)]
struct Options {
    /// Install into DIR/lib/klee and DIR/include, and not into ~/.local/share/klee
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
    /// Leave out libc++ and libstdc++, whose sources are a download of 250 MB
    #[arg(long)]
    without_cxx: bool,
}

fn main() -> ExitCode {
    cli::write_manual_if_asked(Options::command);
    let Err(error) = install(&Options::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("klee-libraries: {error:#}");
    ExitCode::FAILURE
}

fn install(options: &Options) -> Result<()> {
    for (program, package) in PROGRAMS {
        let found = Command::new(program).arg("--version").output();
        found.map_err(|error| {
            let reason = text::reason(&error);
            anyhow!("cannot run {program}: {reason}; on Debian, install the package {package}")
        })?;
    }
    let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
    let sources = scratch.path().join("runtime");
    unpack(&sources).context("cannot unpack the libraries' sources")?;

    let jobs = thread::available_parallelism().map_or(1, NonZero::get);
    let mut make = Command::new("make");
    make.current_dir(&sources)
        .args(["--no-print-directory", &format!("--jobs={jobs}")])
        .args(["OUT=../lib", "OBJ=../objects", "libraries", "install"]);
    if options.without_cxx {
        make.arg("WITH_CXX=");
    }
    // The recipes read it from the environment, where no character is special.
    match &options.prefix {
        Some(prefix) => make.env("PREFIX", absolute(prefix)?),
        None => make.env_remove("PREFIX"),
    };
    let status = make.status().context("cannot run make")?;
    ensure!(
        status.success(),
        "the build failed; the messages above say why"
    );
    Ok(())
}

fn absolute(prefix: &Path) -> Result<OsString> {
    let prefix = path::absolute(prefix).context("--prefix needs a directory")?;
    Ok(prefix.into())
}

fn unpack(directory: &Path) -> Result<()> {
    for (name, bytes) in SOURCES {
        let path = directory.join(name);
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        fs::write(path, bytes)?;
    }
    Ok(())
}
