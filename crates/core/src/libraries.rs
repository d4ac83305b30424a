//! Chooses the runtime libraries that a run links, and finds them.
//!
//! Invariant: all archives come from one directory, so they are from one build. A library that an
//! option asks for is linked or the run fails; one that is only a default may be left out with a note.

mod host_math;
mod reuse;
mod unvouched;

use std::env;
use std::path::{Path, PathBuf};

use klee_module::{Architecture, Library, LoadConfig, Loaded};
use klee_support::cache;

pub(crate) use self::host_math::{
    Arguments as HostArguments, HostFunction, Results as HostResults, is_in_host_library,
};
use self::reuse::Entry;
pub(crate) use self::unvouched::Unvouched;
use crate::config::{Libc, LibraryConfig};
use crate::error::{EngineError, LibraryError};

#[derive(Debug, Default)]
pub(crate) struct Libraries {
    pub libraries: Vec<Library>,
    pub start_up: Option<String>,
    pub notes: Vec<String>,
}

const FREESTANDING: &str = "freestanding.bca";
const SMALL_LIBC: &str = "libc.bca";
const UBSAN: &str = "ubsan.bca";
const THREADS: &str = "threads.bca";
const POSIX: &str = "posix.bca";
const MUSL: &str = "musl.bca";
pub(crate) const LIBCXX: &str = "libcxx.bca";
pub(crate) const LIBSTDCXX: &str = "libstdcxx.bca";

/// Loads the program with the libraries for its target, which are added to `module`.
pub(crate) fn load(
    module: &mut LoadConfig,
    config: &LibraryConfig,
    cache: Option<&Path>,
) -> Result<(Loaded, Libraries), EngineError> {
    if module.optimize {
        module.opaque_functions = Unvouched::names().map(String::from).collect();
        module.opaque_functions.sort();
    }
    let entry = cache.and_then(|directory| Entry::of(directory, module, config));
    if let Some((loaded, runtime)) = entry.as_ref().and_then(|entry| entry.read(config)) {
        runtime.add_to(module);
        return Ok((loaded, runtime));
    }
    let (mut runtime, mut target) = (Libraries::default(), None);
    let loaded = klee_module::load_with(module, |module, architecture| {
        runtime = resolve(config, architecture)?;
        runtime.add_to(module);
        target = entry
            .as_ref()
            .and_then(|_| Some((architecture, runtime.stamp()?)));
        Ok::<_, EngineError>(())
    })?;
    if let Some((entry, target)) = entry.zip(target) {
        entry.write(&target, &loaded);
    }
    Ok((loaded, runtime))
}

impl Libraries {
    fn add_to(&self, module: &mut LoadConfig) {
        module.libraries.extend(self.libraries.iter().cloned());
        module.start_up.clone_from(&self.start_up);
    }

    /// A text that changes with the choice of libraries, and with their files.
    fn stamp(&self) -> Option<String> {
        let stamps = self.libraries.iter().map(|it| cache::stamp(&it.path));
        Some(format!("{self:?} {}", stamps.collect::<Option<String>>()?))
    }
}

pub(crate) fn resolve(
    config: &LibraryConfig,
    architecture: Architecture,
) -> Result<Libraries, LibraryError> {
    let chosen = config
        .directory
        .clone()
        .or_else(|| path_variable("KLEE_RUNTIME_LIBRARY_PATH"));
    let mut searched = chosen.map_or_else(usual_directories, |directory| vec![directory]);
    let is_i386 = matches!(architecture, Architecture::I386 | Architecture::Embedded32);
    if is_i386 {
        searched.iter_mut().for_each(|path| path.push("i386"));
    }
    let found = searched
        .iter()
        .find(|directory| directory.join(FREESTANDING).is_file());
    let mut choice = Choice {
        searched: found.map_or(&searched, std::slice::from_ref),
        is_i386,
        libraries: Libraries::default(),
    };
    if architecture.is_embedded() && !config.posix_runtime && config.libc == Libc::OnDemand {
        // The structures and variadic calls of the larger libraries are those of x86.
        choice.require(SMALL_LIBC, "--target")?;
        choice.libraries.start_up = Some("__klee_start".to_owned());
    } else {
        choice.choose(config)?;
    }
    Ok(choice.libraries)
}

/// What builds the archive: a recipe for tools that run from a checkout, else the tool for it.
pub(crate) fn build_command(archive: &str) -> &'static str {
    let executable = env::current_exe().unwrap_or_default();
    let is_in_checkout =
        (executable.ancestors().nth(3)).is_some_and(|root| root.join("runtime/Makefile").is_file());
    match archive {
        _ if !is_in_checkout => "klee-libraries",
        MUSL | LIBCXX | LIBSTDCXX => "./bootstrap libraries",
        _ => "just build",
    }
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Beside the executable, in its installation or its cargo target directory, and in the user's data.
fn usual_directories() -> Vec<PathBuf> {
    let executable = env::current_exe().unwrap_or_default();
    let beside = executable.parent();
    let installed = beside
        .and_then(Path::parent)
        .map(|prefix| prefix.join("lib/klee"));
    let data = path_variable("XDG_DATA_HOME")
        .or_else(|| Some(path_variable("HOME")?.join(".local/share")));
    [
        beside.map(Path::to_owned),
        installed,
        data.map(|data| data.join("klee/lib")),
    ]
    .into_iter()
    .flatten()
    .collect()
}

struct Choice<'a> {
    searched: &'a [PathBuf],
    is_i386: bool,
    libraries: Libraries,
}

impl Choice<'_> {
    fn choose(&mut self, config: &LibraryConfig) -> Result<(), LibraryError> {
        if config.ubsan_runtime {
            self.require(UBSAN, "--ubsan-runtime")?;
        }
        if !config.without_threads {
            // Without it, starting a thread ends the path and says so.
            _ = self.link(THREADS);
        }
        let may_use_musl = config.posix_runtime
            || config.libcxx
            || matches!(config.libc, Libc::Musl | Libc::OnDemand);
        if may_use_musl && self.find(MUSL).is_ok() {
            // It comes first, since libc++'s archive has stand-ins for some of its names.
            _ = self.link(LIBSTDCXX);
        }
        if config.libcxx {
            self.require(LIBCXX, "--libcxx")?;
        } else {
            // It holds the language runtime too. A path that misses it says so when it ends.
            _ = self.link(LIBCXX);
        }
        // The model sits below the system calls, so only musl can reach it; musl has all of the others.
        match config.libc {
            _ if config.posix_runtime => self.require_musl("--posix-runtime")?,
            _ if config.libcxx => self.require_musl("--libcxx")?,
            Libc::Musl => self.require_musl("--libc=musl")?,
            Libc::Klee => drop(self.require(SMALL_LIBC, "--libc=klee")?),
            Libc::OnDemand if self.link_best_libc() => {}
            Libc::OnDemand | Libc::None => {
                if let Err(problem) = self.link(FREESTANDING) {
                    let note = format!("{} for want of {problem}", self.without("memcmp"));
                    self.libraries.notes.push(note);
                }
                return Ok(());
            }
        }
        let start_up = if config.posix_runtime {
            "__klee_start_posix"
        } else {
            "__klee_start"
        };
        self.libraries.start_up = Some(start_up.to_owned());
        Ok(())
    }

    fn require_musl(&mut self, option: &'static str) -> Result<(), LibraryError> {
        let musl = self.require(MUSL, option)?;
        let posix = self.require(POSIX, option)?;
        self.libraries
            .notes
            .push(format!("Using POSIX model: {}", posix.display()));
        self.libraries
            .notes
            .push(format!("Using musl: {}", musl.display()));
        Ok(())
    }

    /// Whether there is a C library at all.
    fn link_best_libc(&mut self) -> bool {
        let both = self.find(MUSL).and(self.find(POSIX));
        let Err(problem) = both.and_then(|_| self.link(MUSL).and(self.link(POSIX))) else {
            return true;
        };
        let has_small_libc = self.link(SMALL_LIBC).is_ok();
        let fallback = if has_small_libc {
            "using the small C library (--libc=klee)".to_owned()
        } else {
            self.without("the C library")
        };
        self.libraries
            .notes
            .push(format!("{fallback} for want of {problem}"));
        has_small_libc
    }

    /// What becomes of calls that no library takes.
    fn without(&self, callee: &str) -> String {
        match self.is_i386 {
            true => format!("doing without {callee}"),
            false => format!("calling {callee} natively"),
        }
    }

    fn require(&mut self, archive: &str, option: &'static str) -> Result<PathBuf, LibraryError> {
        self.link(archive)
            .map_err(|problem| LibraryError::Missing { option, problem })
    }

    fn link(&mut self, archive: &str) -> Result<PathBuf, String> {
        let path = self.find(archive)?;
        self.libraries.libraries.push(Library {
            path: path.clone(),
            is_runtime: true,
        });
        Ok(path)
    }

    /// The archive's path, or else what is missing and how to get it.
    fn find(&self, file: &str) -> Result<PathBuf, String> {
        let mut paths = self.searched.iter().map(|directory| directory.join(file));
        paths.find(|path| path.is_file()).ok_or_else(|| {
            let directories: Vec<_> = self
                .searched
                .iter()
                .map(|directory| directory.display().to_string())
                .collect();
            let first = if self.is_i386 {
                "install gcc-multilib and "
            } else {
                ""
            };
            format!(
                "{file}, which is not in {}; {first}build it with `{}`",
                directories.join(" or "),
                build_command(file)
            )
        })
    }
}
