//! Rust programs: builds a file or a package with the user's own toolchain, and explores each harness.
//!
//! Invariant: nothing of the user's is changed, not even `Cargo.lock`. A build writes only to a
//! directory of its own, and each harness is a run of `klee` on the linked module.

mod cargo;
mod explore;
mod file;
mod function;
mod kit;
mod linker;
mod native;
mod outcome;
mod overlay;
mod product;
mod rebuild;
mod roles;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use klee_core::{Config, Halt};

pub use self::cargo::Packages;
pub use self::explore::BACKTRACE_VARIABLES;
pub use self::file::RustFile;
use self::kit::Purpose;
use self::overlay::Overlay;
use self::product::{Harness, Kind, Product};
pub use self::rebuild::RustRebuild;
pub use self::roles::act_for_build;
use crate::error::{DriverError, Result};
use crate::{FailOn, Request, Verdict, files};

const FIRST_HARNESS: &str = "there is no harness to run. Add one such as this, and run again:

    #[cfg(kani)]
    #[kani::proof]
    fn never_panics() {
        let input: [u8; 4] = kani::any();
        let _ = std::str::from_utf8(&input);
    }

A fuzz_target! will do too. Harnesses in test code need --tests, and --bin NAME explores a main";

pub enum RustSource {
    File(RustFile),
    Packages(Packages),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RustAction {
    Explore,
    List,
    /// Runs the crate's `#[test]` functions natively, with the harnesses compiled in.
    Playback,
}

pub struct RustRequest {
    pub source: RustSource,
    pub action: RustAction,
    /// A harness runs if its name contains one of these, or if there is none.
    pub filters: Vec<String>,
    /// Whether a filter has to be the whole name.
    pub is_exact: bool,
    /// Whether the engine's own output is shown as it comes.
    pub shows_output: bool,
    pub has_real_hashes: bool,
    /// The options for each run of the engine.
    pub engine_options: Vec<OsString>,
    /// Further options, for the runs of fuzz targets.
    pub fuzzing_options: Vec<OsString>,
    /// The arguments of the program.
    pub arguments: Vec<OsString>,
    pub output_directory: Option<PathBuf>,
    pub fail_on: FailOn,
    /// What concerns clang, functions, native runs and exported tests. Its sources are the C that a
    /// port is compared with.
    pub native: Request,
    /// An earlier run of this request, of which only the native build is to be made again.
    pub rebuild: Option<RustRebuild>,
    /// The limit that the engine's options set.
    pub time_limit: Option<Duration>,
    /// For the record of a run of all functions.
    pub command_line: String,
    /// Reads the words after `klee`, for a run within this process.
    pub configure: fn(&[OsString]) -> std::result::Result<Config, String>,
}

impl RustRequest {
    /// No further harness starts once `interrupted` is set.
    pub fn run(&self, halt: &Halt, interrupted: &AtomicBool) -> Result<Verdict> {
        let (functions, clang) = (&self.native.functions, self.native.clang.as_deref());
        functions.check(&self.native, true)?;
        if self.action == RustAction::Playback && !functions.are_wanted() {
            return self.source.play_back(self);
        }
        if self.native.confirm {
            crate::native::Replayer::find(&self.native)?.check_sandbox()?;
        }
        if functions.are_wanted() {
            return function::run(self, halt, interrupted);
        }
        let natively = || self.source.build(Purpose::Confirmation, clang, None);
        if let Some(earlier) = &self.rebuild {
            return earlier.build(&natively);
        }
        let products = self.source.build(Purpose::Engine, clang, None)?;
        let harnesses = self.select(&products)?;
        if self.action == RustAction::List {
            harnesses
                .iter()
                .for_each(|it| outcome::print(format_args!("{}: {}", it.name, it.kind)));
            return Ok(Verdict::Pass);
        }
        let has_fuzz_target = harnesses.iter().any(|it| it.kind == Kind::FuzzTarget);
        if let Some(option) = self.fuzzing_options.first().filter(|_| !has_fuzz_target) {
            return Err(DriverError::Usage(format!(
                "{} needs a fuzz target",
                option.display()
            )));
        }
        explore::run_all(self, &harnesses, interrupted, &natively)
    }

    fn select(&self, products: &[Product]) -> Result<Vec<Harness>> {
        let mut all = product::harnesses(products)?;
        let has_own = all.iter().any(|it| it.kind != Kind::Main);
        all.retain(|it| it.kind != Kind::Main || !has_own && self.source.may_start_at_main());
        if all.is_empty() {
            return Err(DriverError::Usage(FIRST_HARNESS.into()));
        }
        let fits = |name: &str, filter: &String| match self.is_exact {
            true => name == filter,
            false => name.contains(filter),
        };
        let count = all.len();
        all.retain(|it| self.filters.is_empty() || self.filters.iter().any(|f| fits(&it.name, f)));
        if all.is_empty() {
            // A job whose filter has gone stale must not pass.
            return Err(DriverError::Usage(format!(
                "no harness matches {}; --list shows all {count}",
                self.filters.join(" or ")
            )));
        }
        Ok(all)
    }
}

impl RustSource {
    fn build(
        &self,
        purpose: Purpose,
        clang: Option<&Path>,
        overlay: Option<&Overlay>,
    ) -> Result<Vec<Product>> {
        match self {
            Self::File(file) => Ok(vec![file.build(purpose, clang, overlay)?]),
            Self::Packages(packages) => packages.build(purpose, clang, overlay),
        }
    }

    /// Gives the rlib of the crate at `root`, and the flags that say where its dependencies are.
    fn build_library(
        &self,
        purpose: Purpose,
        clang: Option<&Path>,
        overlay: &Overlay,
        root: &Path,
    ) -> Result<(PathBuf, Vec<OsString>)> {
        let kit = kit::Kit::open(purpose, clang)?;
        match self {
            Self::File(file) => Ok((file.build_library(&kit, overlay)?, Vec::new())),
            Self::Packages(packages) => packages.build_library(&kit, overlay, root),
        }
    }

    /// The name and the root file of each crate whose functions can be checked.
    fn crates(&self, prefers_libraries: bool) -> Result<Vec<(String, PathBuf)>> {
        match self {
            Self::File(file) => Ok(vec![(file.name(), self.main_file()?)]),
            Self::Packages(packages) => packages.crates(prefers_libraries),
        }
    }

    /// The file itself, or the manifest.
    fn main_file(&self) -> Result<PathBuf> {
        match self {
            Self::File(file) => Ok(files::resolve(file.path())),
            Self::Packages(packages) => packages.manifest_path(),
        }
    }

    fn play_back(&self, request: &RustRequest) -> Result<Verdict> {
        let clang = request.native.clang.as_deref();
        let mut tests = match self {
            Self::File(file) => file.tests(clang)?,
            Self::Packages(packages) => packages.tests(clang)?,
        };
        tests
            .args(&request.filters)
            .args(request.is_exact.then_some("--exact"));
        Ok(match kit::succeeds(&mut tests)? {
            true => Verdict::Pass,
            false => Verdict::Bug,
        })
    }

    fn may_start_at_main(&self) -> bool {
        match self {
            Self::File(_) => true,
            Self::Packages(packages) => packages.names_binary(),
        }
    }
}
