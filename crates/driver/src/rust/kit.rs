//! What a build needs beside the user's toolchain: our libraries, compiled by that toolchain, and
//! the programs that stand between cargo and the compilers.
//!
//! Invariant: a kit's directory is named after all that goes into it, so it never goes stale. Its
//! `kit.json` is written last, and marks it as whole.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use serde::{Deserialize, Serialize};

use crate::clang::Clang;
use crate::error::{DriverError, OrCannot, Result};
use crate::{embedded, files, note};

pub(super) const TARGET: &str = "x86_64-unknown-linux-gnu";
/// The names under which `klee` serves a build.
pub(super) const RUSTC_WRAPPER: &str = "klee-rustc";
pub(super) const LINKER: &str = "klee-linker";
pub(super) const C_COMPILER: &str = "klee-clang";
const FILE_NAME: &str = "kit.json";
/// The first release with all that the libraries use.
const OLDEST_RUST: u32 = 85;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Purpose {
    /// Bitcode, for the engine.
    Engine,
    /// Executables with AddressSanitizer, for `--confirm`.
    Confirmation,
    /// Plain executables, for `--playback`.
    Playback,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Kit {
    pub directory: PathBuf,
    pub purpose: Purpose,
    pub sysroot: PathBuf,
    /// For C that is part of the program. Without one, C is compiled natively.
    pub clang: Option<PathBuf>,
}

pub(super) fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
}

/// Runs a command that shows its own errors.
pub(super) fn succeeds(command: &mut Command) -> Result<bool> {
    let status = command.status().or_cannot("run", command.get_program())?;
    Ok(status.success())
}

pub(super) fn compile(command: &mut Command, what: impl ToString) -> Result {
    let compiled = succeeds(command)?.then_some(());
    compiled.ok_or_else(|| DriverError::Compile(what.to_string()))
}

/// The flag with `value` attached, whatever bytes that has.
pub(super) fn flag(start: &str, value: impl AsRef<Path>) -> OsString {
    OsString::from_iter([start.as_ref(), value.as_ref().as_os_str()])
}

fn ask_rustc(question: &str) -> Result<String> {
    match rustc().arg(question).stderr(Stdio::inherit()).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).or_cannot("run", "rustc")
        }
        _ => Err(DriverError::Usage(
            "Rust programs need a working rustc on PATH; see https://rustup.rs".into(),
        )),
    }
}

fn check_release(version: &str) -> Result {
    let release = version
        .lines()
        .find_map(|line| line.strip_prefix("release: "));
    let minor = release.and_then(|it| it.split('.').nth(1)?.parse::<u32>().ok());
    match release.filter(|_| minor.is_some_and(|minor| minor < OLDEST_RUST)) {
        Some(release) => Err(DriverError::Usage(format!(
            "rustc {release} is too old; Rust programs need 1.{OLDEST_RUST} or later"
        ))),
        None => Ok(()),
    }
}

fn cache_directory() -> Result<PathBuf> {
    let missing = || DriverError::Usage("Rust programs need a cache; set XDG_CACHE_HOME".into());
    Ok(crate::files::cache_directory()
        .ok_or_else(missing)?
        .join("rust"))
}

impl Kit {
    /// Makes the kit on first use.
    pub fn open(purpose: Purpose, clang: Option<&Path>) -> Result<Self> {
        let version = ask_rustc("-vV")?;
        check_release(&version)?;
        let clang = Clang::find(clang).ok().map(|it| it.path().to_owned());
        let klee = env::current_exe().or_cannot("find", "klee")?;
        let built = klee.metadata().and_then(|it| it.modified()).ok();
        let makings = format!("{version} {clang:?} {klee:?} {built:?}");
        let name = hex::encode(&hmac_sha256::Hash::hash(makings.as_bytes())[..8]);
        let directory = cache_directory()?
            .join(name)
            .join(format!("{purpose:?}").to_lowercase());
        fs::create_dir_all(&directory).or_cannot("create", &directory)?;
        let lock = File::open(&directory).or_cannot("read", &directory)?;
        lock.lock().or_cannot("lock", &directory)?;
        if let Ok(kit) = Self::read(&directory) {
            return Ok(kit);
        }
        let kit = Self {
            sysroot: ask_rustc("--print=sysroot")?.trim_end_matches('\n').into(),
            directory,
            purpose,
            clang,
        };
        if purpose == Purpose::Engine {
            let release = version.lines().next().unwrap_or_default();
            note(format_args!("preparing the libraries for {release}, once"));
        }
        kit.make(&klee)?;
        Ok(kit)
    }

    pub fn read(directory: &Path) -> Result<Self> {
        let path = directory.join(FILE_NAME);
        let text = fs::read(&path).or_cannot("read", &path)?;
        serde_json::from_slice(&text).map_err(|error| DriverError::malformed(&path, error))
    }

    fn make(&self, klee: &Path) -> Result {
        embedded::unpack(embedded::RUST, &self.directory)?;
        files::write(&self.source("nothing.rs"), "fn main() {}\n")?;
        for role in [RUSTC_WRAPPER, LINKER, C_COMPILER] {
            let link = self.directory.join(role);
            _ = fs::remove_file(&link);
            symlink(klee, &link).or_cannot("create", &link)?;
        }
        let library = |name: &str, source: &str| {
            let mut command = rustc();
            command.args(["--edition=2021", "--cap-lints=allow", "--crate-name", name]);
            command
                .arg(self.source(source))
                .arg(flag("--out-dir=", &self.directory));
            command
        };
        let mut macros = library("kani_macros", "macros/lib.rs");
        compile(
            macros.arg("--crate-type=proc-macro"),
            "the crate kani_macros",
        )?;
        let mut kani = library("kani", "kani/lib.rs");
        self.add_code_flags(self.add_library_flags(&mut kani));
        kani.args([
            "--crate-type=rlib",
            "--extern=kani_macros",
            "--target",
            TARGET,
        ]);
        // Its module `function` needs specialisation, which stable toolchains have but do not offer.
        kani.env("RUSTC_BOOTSTRAP", "1");
        compile(kani.arg("-Cdebug-assertions=off"), "the crate kani")?;
        let mut fuzzing = library("libfuzzer_sys", "libfuzzer_sys.rs");
        self.add_flags(self.add_library_flags(&mut fuzzing));
        fuzzing.args([
            "--crate-type=rlib",
            "--cfg=klee_without_arbitrary",
            "--target",
            TARGET,
        ]);
        compile(
            fuzzing.arg("-Cextra-filename=-alone"),
            "the crate libfuzzer_sys",
        )?;
        let mut std = library("lenient_std", "lenient_std.rs");
        self.add_code_flags(self.add_library_flags(&mut std));
        compile(
            std.args(["--crate-type=rlib", "--target", TARGET]),
            "the crate lenient_std",
        )?;
        let path = self.directory.join(FILE_NAME);
        let text =
            serde_json::to_vec(self).map_err(|error| DriverError::malformed(&path, error))?;
        files::write(&path, text)
    }

    /// What sets this kit's builds apart from those of any other.
    pub fn name(&self) -> PathBuf {
        let count = self.directory.components().count();
        self.directory.components().skip(count - 2).collect()
    }

    pub fn source(&self, name: &str) -> PathBuf {
        self.directory.join("rust").join(name)
    }

    pub fn kani_library(&self) -> PathBuf {
        self.directory.join("libkani.rlib")
    }

    /// The stand-in for libfuzzer-sys where cargo has not built one. It takes only bytes.
    pub fn fuzzing_library(&self) -> PathBuf {
        self.directory.join("liblibfuzzer_sys-alone.rlib")
    }

    /// Compiles a crate of the user's. Kani lets `assert_eq!` compare values without `Debug`, so a
    /// crate that fails for want of that trait is tried again with such a macro.
    pub fn compile_own_crate(&self, rustc: &mut Command) -> Result<bool> {
        let first = rustc
            .stdout(Stdio::inherit())
            .output()
            .or_cannot("run", "rustc")?;
        let diagnostics = String::from_utf8_lossy(&first.stderr);
        if !first.status.success() && diagnostics.contains("doesn't implement `Debug`") {
            return succeeds(rustc.arg(flag(
                "--extern=std=",
                self.directory.join("liblenient_std.rlib"),
            )));
        }
        _ = io::stderr().write_all(&first.stderr);
        Ok(first.status.success())
    }

    /// For our own sources. A finding is never blamed on a file under `/rustc`.
    pub fn add_library_flags<'c>(&self, rustc: &'c mut Command) -> &'c mut Command {
        let mut remapping = flag("--remap-path-prefix=", self.source(""));
        remapping.push("=/rustc/klee/");
        let is_native = self.purpose != Purpose::Engine;
        rustc
            .arg(remapping)
            .args(is_native.then_some("--cfg=klee_native"))
    }

    /// For every crate of the program. They override cargo's own flags.
    pub fn add_flags(&self, rustc: &mut Command) {
        self.add_code_flags(rustc);
        rustc.args(["-Cdebug-assertions=on", "-Coverflow-checks=on"]);
        rustc.arg(match self.purpose {
            // It marks the start of a run, also in a program that does not use it.
            Purpose::Confirmation => flag("--extern=force:kani=", self.kani_library()),
            _ => flag("--extern=kani=", self.kani_library()),
        });
    }

    fn add_code_flags(&self, rustc: &mut Command) {
        // An optimiser assumes that the program has no faults, and may remove them.
        rustc.args([
            "-Copt-level=0",
            "-Cdebuginfo=1",
            "-Cstrip=none",
            "-Csplit-debuginfo=off",
        ]);
        rustc
            .arg("-Csymbol-mangling-version=v0")
            .arg(flag("-L", &self.directory));
        match self.purpose {
            Purpose::Engine => {
                rustc.args([
                    "-Clinker-plugin-lto",
                    "-Cembed-bitcode=yes",
                    "-Ccodegen-units=1",
                ]);
                rustc.arg(flag("-Clinker=", self.directory.join(LINKER)));
                rustc.arg("-Clinker-flavor=gcc");
            }
            // Stable toolchains ship the sanitizer, but do not offer the flag yet.
            Purpose::Confirmation => {
                rustc.env("RUSTC_BOOTSTRAP", "1");
                rustc.args(["-Zsanitizer=address", "-Zunstable-options"]);
            }
            Purpose::Playback => {}
        }
    }

    /// The LLVM that rustc uses, unless it is the system's.
    pub fn llvm_library(&self) -> Option<PathBuf> {
        let entries = fs::read_dir(self.sysroot.join("lib")).ok()?.flatten();
        let is_llvm = |name: &str| name.starts_with("libLLVM") && name.contains("rust");
        let named = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_llvm));
        // The smaller file of that name is only a linker script.
        let largest = named.max_by_key(|entry| entry.metadata().map_or(0, |it| it.len()));
        largest.map(|entry| entry.path())
    }
}
