//! The options that `klee FILE.rs` and `cargo klee` have beside the engine's.

use std::ffi::OsString;
use std::path::PathBuf;

use klee_driver::{Packages, RustAction};

#[derive(Debug, clap::Args)]
pub struct HarnessOptions {
    /// Run only the harnesses whose names contain this. Several may be given.
    #[arg(long, value_name = "TEXT")]
    pub harness: Vec<String>,
    /// Take a filter for the whole name of a harness.
    #[arg(long)]
    pub exact: bool,
    /// List the harnesses, and run none.
    #[arg(long)]
    list: bool,
    /// Show the engine's own output, and so run one harness at a time.
    #[arg(long, alias = "nocapture")]
    pub no_capture: bool,
    /// Explore the real hash function of HashMap and HashSet, which is much slower.
    #[arg(long)]
    pub real_hashes: bool,
    /// Run the #[test] functions natively, those written from findings included.
    #[arg(long, conflicts_with = "list")]
    playback: bool,
}

impl HarnessOptions {
    pub fn action(&self) -> RustAction {
        match (self.list, self.playback) {
            (true, _) => RustAction::List,
            (_, true) => RustAction::Playback,
            _ => RustAction::Explore,
        }
    }
}

/// Explores the harnesses of a Rust file, or else its main. It takes the options of klee too.
#[derive(Debug, clap::Parser)]
#[command(name = "klee")]
pub struct FileOptions {
    /// The .rs file, and then any C files that it calls and the corpus of a fuzz target.
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub harnesses: HarnessOptions,
    /// The file's edition of Rust.
    #[arg(long, value_name = "YEAR", default_value = "2021")]
    pub edition: String,
    /// Give this word to rustc.
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    pub rustc_flag: Vec<OsString>,
}

/// Explores the #[kani::proof] harnesses and the fuzz targets of a package.
#[derive(Debug, clap::Parser)]
#[command(name = "cargo-klee", version)]
#[command(
    after_help = "It takes the options of klee too. These have other defaults here: \
    --fail-on=error,incomplete, and --max-time=60s for each harness."
)]
pub struct CargoOptions {
    /// Run only the harnesses whose names contain this.
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    #[command(flatten)]
    pub harnesses: HarnessOptions,

    /// The package's Cargo.toml.
    #[arg(long, value_name = "FILE", help_heading = FOR_CARGO)]
    manifest_path: Option<PathBuf>,
    /// Take this package of the workspace.
    #[arg(short, long, value_name = "NAME", help_heading = FOR_CARGO)]
    package: Vec<String>,
    /// Take all packages of the workspace.
    #[arg(long, help_heading = FOR_CARGO)]
    workspace: bool,
    /// With --workspace, leave this package out.
    #[arg(long, value_name = "NAME", help_heading = FOR_CARGO)]
    exclude: Vec<String>,
    /// Build only the library.
    #[arg(long, help_heading = FOR_CARGO)]
    lib: bool,
    /// Build this binary, and explore its main if it has no harness.
    #[arg(long, value_name = "NAME", help_heading = FOR_CARGO)]
    bin: Vec<String>,
    /// The same for an example.
    #[arg(long, value_name = "NAME", help_heading = FOR_CARGO)]
    example: Vec<String>,
    /// Build the test code, with the dev-dependencies.
    #[arg(long, help_heading = FOR_CARGO)]
    tests: bool,
    /// Build only this integration test.
    #[arg(long, value_name = "NAME", help_heading = FOR_CARGO)]
    test: Vec<String>,
    /// Turn these features on.
    #[arg(short = 'F', long, value_name = "NAMES", help_heading = FOR_CARGO)]
    features: Vec<String>,
    /// Turn all features on.
    #[arg(long, help_heading = FOR_CARGO)]
    all_features: bool,
    /// Turn the default features off.
    #[arg(long, help_heading = FOR_CARGO)]
    no_default_features: bool,
    /// Do not use the network.
    #[arg(long, help_heading = FOR_CARGO)]
    offline: bool,
    /// Do not change Cargo.lock.
    #[arg(long, help_heading = FOR_CARGO)]
    locked: bool,
    /// Do not show cargo's progress.
    #[arg(short, long, help_heading = FOR_CARGO)]
    quiet: bool,
}

const FOR_CARGO: &str = "As for cargo";

impl CargoOptions {
    pub fn packages(&self) -> Packages {
        let flags = |switches: &[(&str, bool)], lists: &[(&str, &Vec<String>)]| {
            let switches = switches.iter().filter(|(_, is_on)| *is_on);
            let values = (lists.iter())
                .flat_map(|(name, values)| values.iter().map(move |it| format!("--{name}={it}")));
            switches
                .map(|(name, _)| format!("--{name}"))
                .chain(values)
                .collect()
        };
        Packages {
            manifest: self.manifest_path.clone(),
            names: self.package.clone(),
            is_whole_workspace: self.workspace,
            excluded: self.exclude.clone(),
            target_flags: flags(
                &[("lib", self.lib), ("tests", self.tests)],
                &[
                    ("bin", &self.bin),
                    ("example", &self.example),
                    ("test", &self.test),
                ],
            ),
            feature_flags: flags(
                &[
                    ("all-features", self.all_features),
                    ("no-default-features", self.no_default_features),
                ],
                &[("features", &self.features)],
            ),
            general_flags: flags(
                &[
                    ("offline", self.offline),
                    ("locked", self.locked),
                    ("quiet", self.quiet),
                ],
                &[],
            ),
        }
    }
}
