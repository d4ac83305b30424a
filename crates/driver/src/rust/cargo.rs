//! Builds packages with cargo, in a directory of their own below the usual one.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use super::kit::{C_COMPILER, Kit, Purpose, RUSTC_WRAPPER, TARGET, flag};
use super::overlay::{self, Overlay};
use super::product::{self, Kind, Product};
use super::roles::{FUZZING_PACKAGE, FUZZING_VARIABLE};
use crate::error::{DriverError, OrCannot, Result};
use crate::files;

/// Where cargo-fuzz keeps a package's targets.
const FUZZ_MANIFEST: &str = "fuzz/Cargo.toml";

/// Cargo's own choice of what to build.
#[derive(Clone, Default)]
pub struct Packages {
    pub manifest: Option<PathBuf>,
    pub names: Vec<String>,
    pub is_whole_workspace: bool,
    pub excluded: Vec<String>,
    /// Such as `--lib` or `--bin=NAME`.
    pub target_flags: Vec<String>,
    /// Such as `--features=NAMES`.
    pub feature_flags: Vec<String>,
    /// Those that every command of cargo takes, such as `--offline`.
    pub general_flags: Vec<String>,
}

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    manifest_path: PathBuf,
    dependencies: Vec<Named>,
    targets: Vec<Target>,
    metadata: serde_json::Value,
}

impl Package {
    fn may_have_fuzz_targets(&self) -> bool {
        (self.dependencies.iter()).any(|it| it.name == FUZZING_PACKAGE)
    }

    /// cargo-fuzz marks its packages, which need not compile without `cfg(fuzzing)`.
    fn is_only_for_fuzzing(&self) -> bool {
        self.metadata["cargo-fuzz"] == true
    }
}

/// The `cfg` of a build. Crates change their behaviour by it, so a build has only one.
#[derive(Clone, Copy, PartialEq)]
enum Cfg {
    Kani,
    Fuzzing,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Message {
    CompilerArtifact {
        package_id: String,
        target: Target,
        filenames: Vec<PathBuf>,
        executable: Option<PathBuf>,
    },
    BuildScriptExecuted {
        linked_paths: Vec<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
}

impl Target {
    /// The flag of cargo that chooses it, unless it is a library.
    fn flag(&self) -> String {
        format!("--{}={}", self.kind.concat(), self.name)
    }
}

/// What cargo has built of the chosen packages.
struct Built {
    /// The target and the file of each, by its [`Product::id`].
    made: BTreeMap<String, (Target, PathBuf)>,
    /// They say where the dependencies are.
    search_flags: Vec<OsString>,
}

impl Packages {
    pub(super) fn names_binary(&self) -> bool {
        let names_one =
            |flag: &String| flag.starts_with("--bin=") || flag.starts_with("--example=");
        self.target_flags.iter().any(names_one)
    }

    /// The directory below which builds and runs are kept.
    pub(super) fn home(&self) -> Result<PathBuf> {
        Ok(self.workspace()?.target_directory.join("klee"))
    }

    /// The same choice of packages, in another copy of the workspace.
    pub(super) fn with_manifest(&self, manifest: PathBuf) -> Self {
        Self {
            manifest: Some(manifest),
            ..self.clone()
        }
    }

    pub(super) fn manifest_path(&self) -> Result<PathBuf> {
        let mut cargo = self.cargo("locate-project");
        let text = output_of(cargo.arg("--message-format=plain"))?;
        Ok(files::resolve(Path::new(OsStr::from_bytes(
            text.trim_ascii_end(),
        ))))
    }

    /// The name and the root file of each library and binary. With `prefers_libraries`, binaries count
    /// only if they are named or there is no library.
    pub(super) fn crates(&self, prefers_libraries: bool) -> Result<Vec<(String, PathBuf)>> {
        let workspace = self.workspace()?;
        let targets = Vec::from_iter(self.chosen(&workspace).flat_map(|it| &it.targets));
        let is_library = |target: &Target| target.kind.iter().any(|it| it.ends_with("lib"));
        let takes_binaries = !prefers_libraries || !targets.iter().any(|it| is_library(it));
        let is_wanted = |target: &&Target| match &self.target_flags[..] {
            _ if is_library(target) => !prefers_libraries || !self.names_binary(),
            [] => takes_binaries && target.kind == ["bin"],
            flags => flags.contains(&target.flag()),
        };
        let wanted = targets.into_iter().filter(is_wanted);
        Ok(Vec::from_iter(wanted.map(|it| {
            (it.name.replace('-', "_"), files::resolve(&it.src_path))
        })))
    }

    pub(super) fn build_library(
        &self,
        kit: &Kit,
        overlay: &Overlay,
        root: &Path,
    ) -> Result<(PathBuf, Vec<OsString>)> {
        let built = self.run_build(&self.workspace()?, kit, Cfg::Kani, Some(overlay))?;
        let mut made = built.made.into_values();
        let found =
            made.find(|(target, path)| files::resolve(&target.src_path) == root && is_rlib(path));
        let refusal = || {
            DriverError::Usage("--against needs the function in a library, built as an rlib".into())
        };
        Ok((found.ok_or_else(refusal)?.1, built.search_flags))
    }

    pub(super) fn build(
        &self,
        purpose: Purpose,
        clang: Option<&Path>,
        overlay: Option<&Overlay>,
    ) -> Result<Vec<Product>> {
        let (kit, workspace) = (Kit::open(purpose, clang)?, self.workspace()?);
        if overlay.is_some() {
            return self.build_in(&workspace, &kit, Cfg::Kani, overlay);
        }
        let mut products = self.build_both_ways(&workspace, &kit)?;
        for package in self.chosen(&workspace) {
            let manifest = package.manifest_path.with_file_name(FUZZ_MANIFEST);
            let is_built = self
                .chosen(&workspace)
                .any(|it| it.manifest_path == manifest);
            if !manifest.is_file() || is_built || !self.target_flags.is_empty() {
                continue;
            }
            if !self.feature_flags.is_empty() {
                let name = manifest.display();
                crate::note(format_args!(
                    "{name} is left out, as it chooses its own features"
                ));
                continue;
            }
            let fuzz = Self {
                manifest: Some(manifest),
                general_flags: self.general_flags.clone(),
                ..Self::default()
            };
            products.extend(fuzz.build_both_ways(&fuzz.workspace()?, &kit)?);
        }
        Ok(products)
    }

    /// Makes a build for the proofs and one for the fuzz targets, as far as there may be any.
    fn build_both_ways(&self, workspace: &Workspace, kit: &Kit) -> Result<Vec<Product>> {
        let Some(for_proofs) = self.for_proofs(workspace) else {
            return self.build_in(workspace, kit, Cfg::Fuzzing, None);
        };
        let mut products = for_proofs.build_in(workspace, kit, Cfg::Kani, None)?;
        if self.chosen(workspace).any(Package::may_have_fuzz_targets) {
            (products.iter_mut()).for_each(|it| it.left_out = &[Kind::FuzzTarget]);
            let fuzzed = self.build_in(workspace, kit, Cfg::Fuzzing, None)?;
            products.extend(fuzzed.into_iter().map(|product| Product {
                id: format!("{} fuzzing", product.id),
                left_out: &[Kind::Proof, Kind::Main],
                ..product
            }));
        }
        Ok(products)
    }

    /// The same choice without cargo-fuzz's packages, unless that leaves nothing.
    fn for_proofs(&self, workspace: &Workspace) -> Option<Self> {
        let (fuzzed, others): (Vec<_>, Vec<_>) =
            (self.chosen(workspace)).partition(|it| it.is_only_for_fuzzing());
        if fuzzed.is_empty() {
            return Some(self.clone());
        }
        let mut targets = others.iter().flat_map(|it| &it.targets);
        let is_wanted =
            |it: &Target| !self.names_binary() || self.target_flags.contains(&it.flag());
        targets.any(is_wanted).then(|| Self {
            names: others.iter().map(|it| it.name.clone()).collect(),
            is_whole_workspace: false,
            excluded: Vec::new(),
            ..self.clone()
        })
    }

    /// The command that runs the packages' `#[test]` functions. It takes the test runner's options.
    pub(super) fn tests(&self, clang: Option<&Path>) -> Result<Command> {
        let kit = Kit::open(Purpose::Playback, clang)?;
        let workspace = self.workspace()?;
        let (packages, cfg) = match self.for_proofs(&workspace) {
            Some(packages) => (packages, Cfg::Kani),
            None => (self.clone(), Cfg::Fuzzing),
        };
        let (mut cargo, _) = packages.building("test", &workspace, &kit, cfg, None);
        cargo
            .args(self.target_flags.is_empty().then_some("--tests"))
            .arg("--");
        Ok(cargo)
    }

    fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .arg(subcommand)
            .args(&self.general_flags)
            .stderr(Stdio::inherit());
        cargo.args(self.manifest.iter().map(|it| flag("--manifest-path=", it)));
        cargo
    }

    fn workspace(&self) -> Result<Workspace> {
        let mut cargo = self.cargo("metadata");
        let text = output_of(cargo.args(["--no-deps", "--format-version=1"]))?;
        serde_json::from_slice(&text)
            .map_err(|it| DriverError::malformed("cargo metadata".as_ref(), it))
    }

    fn chosen<'w>(&self, workspace: &'w Workspace) -> impl Iterator<Item = &'w Package> {
        let is_among = |package: &Package, specifications: &[String]| {
            specifications.iter().any(|specification| {
                let name = specification.split('@').next().unwrap_or_default();
                glob::Pattern::new(name).is_ok_and(|pattern| pattern.matches(&package.name))
            })
        };
        workspace
            .packages
            .iter()
            .filter(move |package| match &self.names[..] {
                _ if self.is_whole_workspace => !is_among(package, &self.excluded),
                [] => workspace.workspace_default_members.contains(&package.id),
                names => is_among(package, names),
            })
    }

    /// Also gives the directory that the command builds in.
    fn building(
        &self,
        subcommand: &str,
        workspace: &Workspace,
        kit: &Kit,
        cfg: Cfg,
        overlay: Option<&Overlay>,
    ) -> (Command, PathBuf) {
        let is_fuzzing = cfg == Cfg::Fuzzing;
        // Cargo does not see the flags that our wrapper adds, so each set of them has a directory.
        let mut directory = workspace.target_directory.join("klee").join(kit.name());
        directory.push(if is_fuzzing { "fuzzing" } else { "kani" });
        let mut cargo = self.cargo(subcommand);
        cargo.env_remove(overlay::VARIABLE);
        if let Some(overlay) = overlay {
            // A crate that was built from an overlay is built again, since that copy is gone. One that
            // was not would be taken as it is, so each choice of crates has a directory too.
            let names = Vec::from_iter(self.chosen(workspace).map(|it| &it.name));
            let choice = format!(
                "{names:?} {:?} {} {}",
                self.target_flags,
                overlay.roots.len(),
                overlay.is_former
            );
            let digest = hmac_sha256::Hash::hash(choice.as_bytes());
            directory.add_extension(hex::encode(&digest[..4]));
            cargo.env(overlay::VARIABLE, &overlay.directory);
        }
        cargo
            .args(["--target", TARGET])
            .arg(flag("--target-dir=", &directory));
        cargo.args(self.names.iter().map(|name| format!("--package={name}")));
        cargo.args(self.is_whole_workspace.then_some("--workspace"));
        cargo.args(self.excluded.iter().map(|name| format!("--exclude={name}")));
        cargo.args(&self.target_flags).args(&self.feature_flags);
        cargo.env("RUSTC_WRAPPER", kit.directory.join(RUSTC_WRAPPER));
        cargo
            .env("CARGO_BUILD_BUILD_DIR", &directory)
            .env("CARGO_INCREMENTAL", "0");
        cargo
            .env("CARGO_PROFILE_DEV_LTO", "false")
            .env("CARGO_PROFILE_DEV_PANIC", "unwind");
        match is_fuzzing {
            true => cargo.env(FUZZING_VARIABLE, "1"),
            false => cargo.env_remove(FUZZING_VARIABLE),
        };
        if kit.clang.is_some() {
            for language in ["CC", "CXX"] {
                cargo.env(
                    format!("{language}_{TARGET}"),
                    kit.directory.join(C_COMPILER),
                );
            }
        }
        (cargo, directory)
    }

    fn build_in(
        &self,
        workspace: &Workspace,
        kit: &Kit,
        cfg: Cfg,
        overlay: Option<&Overlay>,
    ) -> Result<Vec<Product>> {
        let Built {
            made,
            mut search_flags,
        } = self.run_build(workspace, kit, cfg, overlay)?;
        search_flags.extend(overlay.iter().flat_map(|it| it.flags.clone()));
        let link = |(id, (target, path)): (String, (Target, PathBuf))| {
            let path = match is_rlib(&path) {
                true => product::link_library(kit, &path, &search_flags)?,
                false => path,
            };
            let name = target.name;
            Ok(Product {
                name,
                id,
                path,
                left_out: &[],
            })
        };
        made.into_iter().map(link).collect()
    }

    fn run_build(
        &self,
        workspace: &Workspace,
        kit: &Kit,
        cfg: Cfg,
        overlay: Option<&Overlay>,
    ) -> Result<Built> {
        let (mut cargo, directory) = self.building("build", workspace, kit, cfg, overlay);
        let text = output_of(cargo.arg("--message-format=json-render-diagnostics"))?;
        let for_target = directory.join(TARGET);
        let searched =
            [&for_target, &directory].map(|it| flag("-Ldependency=", it.join("debug/deps")));
        let mut search_flags = Vec::from(searched);
        let mut made = BTreeMap::new();
        // A procedural macro may print lines of its own.
        let lines = text.split(|byte| *byte == b'\n');
        for message in lines.filter_map(|line| serde_json::from_slice(line).ok()) {
            match message {
                Message::CompilerArtifact {
                    package_id,
                    target,
                    filenames,
                    executable,
                } if self.chosen(workspace).any(|it| it.id == package_id) => {
                    let with_suffix = |suffix: &str| {
                        filenames
                            .iter()
                            .find(|it| it.extension() == Some(suffix.as_ref()))
                            .cloned()
                    };
                    let is_executable = executable.is_some();
                    let path = (executable.or_else(|| with_suffix("rlib")))
                        .or_else(|| with_suffix("so"))
                        .or_else(|| rlib_beside(&with_suffix("a")?));
                    let id = format!("{package_id} {} {}", target.kind.join(" "), target.name);
                    // A library's test executable has all of the library's harnesses, and more.
                    if let Some(path) = path.filter(|it| it.starts_with(&for_target))
                        && (is_executable || !made.contains_key(&id))
                    {
                        made.insert(id, (target, path));
                    }
                }
                Message::BuildScriptExecuted { linked_paths } => {
                    search_flags.extend(linked_paths.iter().map(|it| flag("-L", it)));
                }
                _ => {}
            }
        }
        Ok(Built { made, search_flags })
    }
}

/// The rlib that our wrapper has rustc make with a static library. Cargo does not know of it.
fn rlib_beside(library: &Path) -> Option<PathBuf> {
    let inode = |path: &Path| path.metadata().ok().map(|it| it.ino());
    let built = library.with_file_name("deps").read_dir().ok()?;
    let mut built = built.filter_map(|entry| Some(entry.ok()?.path()));
    let original = built.find(|path| inode(path) == inode(library))?;
    Some(original.with_extension("rlib"))
}

fn is_rlib(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "rlib")
}

fn output_of(cargo: &mut Command) -> Result<Vec<u8>> {
    let output = cargo.output().or_cannot("run", "cargo")?;
    let failed = || DriverError::Build("cargo failed; see its errors above".into());
    output
        .status
        .success()
        .then_some(output.stdout)
        .ok_or_else(failed)
}
