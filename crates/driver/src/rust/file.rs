//! Builds one `.rs` file, with the C files that it calls.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

use super::kit::{self, Kit, Purpose, TARGET, flag};
use super::overlay::Overlay;
use super::product::{self, Product};
use super::roles::add_c_flags;
use crate::clang::Clang;
use crate::error::{DriverError, OrCannot, Result};

pub struct RustFile {
    path: PathBuf,
    edition: String,
    rustc_flags: Vec<OsString>,
    c_files: Vec<PathBuf>,
    c_flags: Vec<OsString>,
    scratch: TempDir,
}

impl RustFile {
    pub fn new(
        path: PathBuf,
        edition: String,
        rustc_flags: Vec<OsString>,
        c_files: Vec<PathBuf>,
        c_flags: Vec<OsString>,
    ) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
        Ok(Self {
            scratch: scratch.or_cannot("create a directory in", env::temp_dir())?,
            path,
            edition,
            rustc_flags,
            c_files,
            c_flags,
        })
    }

    /// Another version of the file, which is built in the same way.
    pub(super) fn with_path(&self, path: PathBuf) -> Result<Self> {
        let (flags, c_files) = (self.rustc_flags.clone(), self.c_files.clone());
        Self::new(
            path,
            self.edition.clone(),
            flags,
            c_files,
            self.c_flags.clone(),
        )
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The file's name as that of a crate.
    pub(super) fn name(&self) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        stem.replace(|letter: char| !letter.is_alphanumeric(), "_")
    }

    pub(super) fn build(
        &self,
        purpose: Purpose,
        clang: Option<&Path>,
        overlay: Option<&Overlay>,
    ) -> Result<Product> {
        let kit = Kit::open(purpose, clang)?;
        let path = match overlay {
            None => self.build_as_written(&kit)?,
            Some(overlay) => {
                let flags = [
                    self.compile_c(&kit)?,
                    self.search_flags(),
                    overlay.flags.clone(),
                ];
                product::link_library(&kit, &self.build_library(&kit, overlay)?, &flags.concat())?
            }
        };
        Ok(Product {
            name: self.name(),
            id: self.name(),
            left_out: &[],
            path,
        })
    }

    /// Gives the rlib of the file with its generated code. A `main` is no more than a function there.
    pub(super) fn build_library(&self, kit: &Kit, overlay: &Overlay) -> Result<PathBuf> {
        let name = format!(
            "{}{}",
            self.name(),
            if overlay.is_former { "_old" } else { "" }
        );
        let path = overlay.directory.join(format!("lib{name}.rlib"));
        let root = overlay.root_for(&self.path).unwrap_or(self.path.clone());
        let mut rustc = self.rustc_for(kit, &name, &root);
        rustc
            .args(["--crate-type=rlib", "--error-format=json", "-o"])
            .arg(&path);
        if self.is_fuzzed()? {
            rustc.arg(flag("--extern=libfuzzer_sys=", kit.fuzzing_library()));
        }
        overlay
            .compile(&mut rustc)?
            .map(|_| path)
            .map_err(|failure| {
                _ = io::stderr().write_all(String::from_iter(failure.errors()).as_bytes());
                DriverError::Compile(self.path.display().to_string())
            })
    }

    fn is_fuzzed(&self) -> Result<bool> {
        self.has("fuzz_target!")
    }

    /// Whether a line that is no comment has the text.
    fn has(&self, word: &str) -> Result<bool> {
        let text = fs::read(&self.path).or_cannot("read", &self.path)?;
        let text = String::from_utf8_lossy(&text);
        let mut code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
        Ok(code.any(|line| line.contains(word)))
    }

    fn build_as_written(&self, kit: &Kit) -> Result<PathBuf> {
        let is_fuzzed = self.is_fuzzed()?;
        let (mut rustc, objects) = (self.rustc(kit), self.compile_c(kit)?);
        let mut path = self
            .scratch
            .path()
            .join(format!("lib{:?}.rlib", kit.purpose));
        if is_fuzzed {
            rustc
                .arg("--cfg=fuzzing")
                .arg(flag("--extern=libfuzzer_sys=", kit.fuzzing_library()));
        }
        // With harnesses, a `main` is no more than a function, and often one of them.
        if is_fuzzed || self.has("fn main")? && !self.has("kani::proof")? {
            path.set_extension("linked");
            self.compile(kit, rustc.args(objects), &path)?;
            Ok(path)
        } else {
            rustc.arg("--crate-type=rlib");
            self.compile(kit, &mut rustc, &path)?;
            product::link_library(kit, &path, &[objects, self.search_flags()].concat())
        }
    }

    /// The command that runs the file's `#[test]` functions.
    pub(super) fn tests(&self, clang: Option<&Path>) -> Result<Command> {
        let (kit, path) = (
            Kit::open(Purpose::Playback, clang)?,
            self.scratch.path().join("tests"),
        );
        let mut rustc = self.rustc(&kit);
        rustc.args(self.compile_c(&kit)?).arg("--test");
        self.compile(&kit, &mut rustc, &path)?;
        Ok(Command::new(path))
    }

    fn rustc(&self, kit: &Kit) -> Command {
        self.rustc_for(kit, &self.name(), &self.path)
    }

    fn rustc_for(&self, kit: &Kit, name: &str, root: &Path) -> Command {
        let mut rustc = kit::rustc();
        rustc.args(["--cfg=kani", "--target", TARGET, "--edition", &self.edition]);
        // The first build has shown the warnings.
        rustc.args((kit.purpose == Purpose::Confirmation).then_some("-Awarnings"));
        rustc.args(["--crate-name", name]).args(&self.rustc_flags);
        kit.add_flags(&mut rustc);
        rustc.arg(root);
        rustc
    }

    fn compile(&self, kit: &Kit, rustc: &mut Command, output: &Path) -> Result {
        let is_coloured = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
        rustc.args(is_coloured.then_some("--color=always"));
        let compiled = kit.compile_own_crate(rustc.arg("-o").arg(output))?;
        compiled
            .then_some(())
            .ok_or_else(|| DriverError::Compile(self.path.display().to_string()))
    }

    /// Those of the user's flags that say where other crates are.
    fn search_flags(&self) -> Vec<OsString> {
        let flags = self.rustc_flags.iter().cloned();
        flags
            .filter(|it| it.as_encoded_bytes().starts_with(b"-L"))
            .collect()
    }

    /// Gives the flags that link the C files.
    fn compile_c(&self, kit: &Kit) -> Result<Vec<OsString>> {
        let compile = |(number, file): (usize, &PathBuf)| {
            let object = self
                .scratch
                .path()
                .join(format!("{:?}-{number}.o", kit.purpose));
            compile_c(kit, file, &self.c_flags, &object)
        };
        self.c_files.iter().enumerate().map(compile).collect()
    }
}

/// Gives the flag that links the object.
pub(super) fn compile_c(
    kit: &Kit,
    file: &Path,
    flags: &[OsString],
    object: &Path,
) -> Result<OsString> {
    let mut clang = Clang::find(kit.clang.as_deref())?.command();
    clang.args(flags).arg("-c").arg(file).arg("-o").arg(object);
    add_c_flags(kit, &mut clang);
    kit::compile(&mut clang, file.display())?;
    Ok(flag("-Clink-arg=", object))
}
