//! What the program is linked with, and what it starts with.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use klee_cli::FIRST_TOPIC;
use klee_core::config::{Config, Libc, LibraryConfig};
use klee_module::{Companion, CompanionKind, Library};
use klee_support::text;

use super::{Environment, OptionError, env_file, one_of, variable};

const LIBCS: &[(&str, Libc)] = &[
    ("none", Libc::None),
    ("klee", Libc::Klee),
    ("musl", Libc::Musl),
    ("uclibc", Libc::Musl),
];

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Start-up and linking")]
pub struct StartOptions {
    /// Start at this function, not at main or LLVMFuzzerTestOneInput.
    #[arg(long, value_name = "FUNCTION", help_heading = FIRST_TOPIC)]
    pub entry_point: Option<String>,
    /// Model files and arguments, and accept --sym-arg, --sym-args, --sym-files, --sym-stdin and
    /// --sym-stdout after FILE.
    #[arg(long, help_heading = FIRST_TOPIC)]
    posix_runtime: bool,
    /// The C library to link; uclibc is another name for musl. Without the option, musl supplies
    /// whatever the program leaves undefined.
    #[arg(long, value_name = "LIBRARY", value_parser = one_of(LIBCS))]
    libc: Option<Libc>,
    /// Link libc++ and exception support.
    #[arg(long)]
    libcxx: bool,
    /// Report the checks that -fsanitize=undefined compiled into the program.
    #[arg(long)]
    ubsan_runtime: bool,
    /// Take undefined symbols from this bitcode file or archive.
    #[arg(long, value_name = "FILE")]
    link_llvm_lib: Vec<PathBuf>,
    /// Explore this source or bitcode file when the program runs exec on NAME, which by default is
    /// the file's own name without its suffix.
    #[arg(long, value_name = "[NAME=]FILE")]
    program: Vec<String>,
    /// Explore this source or bitcode file when the program opens NAME or NAME.so with dlopen.
    #[arg(long, value_name = "[NAME=]FILE")]
    plugin: Vec<String>,
    /// Give the program the NAME=VALUE lines of this file in place of klee's own environment.
    /// Lines with quotes or export are read as in a .env file, but nothing is substituted.
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    /// Change to this directory just before the program starts.
    #[arg(long, value_name = "DIR")]
    run_in_dir: Option<PathBuf>,
}

impl StartOptions {
    pub fn libraries(
        &self,
        compat: bool,
        threads: bool,
        environment: &Environment,
    ) -> LibraryConfig {
        let default_libc = if compat { Libc::None } else { Libc::default() };
        LibraryConfig {
            libc: self.libc.unwrap_or(default_libc),
            posix_runtime: self.posix_runtime,
            libcxx: self.libcxx,
            ubsan_runtime: self.ubsan_runtime,
            without_threads: !threads,
            directory: variable(environment, "KLEE_RUNTIME_LIBRARY_PATH").map(PathBuf::from),
        }
    }

    pub fn apply(
        &self,
        config: &mut Config,
        environment: &Environment,
        compat: bool,
    ) -> Result<(), OptionError> {
        let library = |path: &PathBuf| Library {
            path: path.clone(),
            is_runtime: false,
        };
        if let Some(entry) = &self.entry_point {
            config.module.entry_point.clone_from(entry);
        }
        config.module.libraries = self.link_llvm_lib.iter().map(library).collect();
        config.module.companions = self.companions();
        config.process.environment = self.program_environment(environment, compat)?;
        config.process.inherits_environment = self.env_file.is_none();
        config.process.run_in_directory.clone_from(&self.run_in_dir);
        Ok(())
    }

    fn program_environment(
        &self,
        inherited: &Environment,
        compat: bool,
    ) -> Result<Vec<OsString>, OptionError> {
        let Some(path) = &self.env_file else {
            let entries = inherited
                .iter()
                .map(|(name, value)| [name.as_os_str(), value].join(OsStr::new("=")));
            return Ok(entries.collect());
        };
        let content = text::read(path).map_err(|source| OptionError::EnvironmentFile {
            path: path.clone(),
            source,
        })?;
        env_file::entries(&content, compat).map_err(|source| OptionError::EnvironmentLine {
            path: path.clone(),
            source,
        })
    }

    pub fn companions(&self) -> Vec<Companion> {
        let programs = (self.program.iter()).map(|it| companion(CompanionKind::Program, it));
        let plugins = (self.plugin.iter()).map(|it| companion(CompanionKind::Plugin, it));
        programs.chain(plugins).collect()
    }
}

fn companion(kind: CompanionKind, value: &str) -> Companion {
    let (name, path) = value.split_once('=').unwrap_or_else(|| {
        let stem = Path::new(value).file_stem().and_then(OsStr::to_str);
        (stem.unwrap_or(value), value)
    });
    Companion {
        kind,
        name: name.to_owned(),
        path: path.into(),
    }
}
