//! Builds the crates with their generated code, and with the version that they are compared with.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::draft::Draft;
use crate::error::{DriverError, Result};
use crate::rust::file::compile_c;
use crate::rust::kit::{Kit, Purpose, flag};
use crate::rust::overlay::Overlay;
use crate::rust::product::{self, Harness, Kind, Product};
use crate::rust::{RustRequest, RustSource};

/// What the new version calls the old version's crate.
pub(super) const OLD_CRATE: &str = "klee_old";

pub(super) enum OldVersion<'a> {
    None,
    /// With the pieces of its function.
    Rust(&'a RustSource, Draft<'a>, Vec<usize>),
    /// Files, each with its flags.
    C(Vec<(PathBuf, Vec<OsString>)>),
}

pub(super) struct Builder<'a> {
    pub request: &'a RustRequest,
    pub scratch: &'a Path,
    pub source: &'a RustSource,
    pub draft: Draft<'a>,
    pub old: OldVersion<'a>,
}

/// The error of the first of the pieces that did not compile.
pub(super) fn check_pieces(overlay: &Overlay, pieces: &[usize]) -> Result {
    match pieces.iter().find_map(|it| overlay.error_of(*it)) {
        Some(error) => Err(DriverError::Usage(format!(
            "the harness does not compile:\n{error}"
        ))),
        None => Ok(()),
    }
}

/// The generated harnesses among those of the products.
pub(super) fn generated_harnesses(products: &[Product]) -> Result<Vec<Harness>> {
    let mut all = product::harnesses(products)?;
    all.retain(|it| it.kind == Kind::Proof);
    all.iter_mut().for_each(|it| it.kind = Kind::Function);
    Ok(all)
}

pub(super) fn is_called(harness: &Harness, name: &str) -> bool {
    harness.path.rsplit("::").next() == Some(name)
}

impl Builder<'_> {
    pub fn build(&self, purpose: Purpose) -> Result<(Vec<Product>, Overlay)> {
        let clang = self.request.native.clang.as_deref();
        let directory = self.scratch.join(format!("{purpose:?}"));
        let flags = match &self.old {
            OldVersion::None => Vec::new(),
            OldVersion::Rust(source, draft, pieces) => {
                let overlay = draft.write(directory.join("old"), Vec::new(), true)?;
                let root = draft.items.modules[draft.pieces[pieces[0]].module].crate_number;
                let (library, mut flags) =
                    source.build_library(purpose, clang, &overlay, &overlay.roots[root])?;
                check_pieces(&overlay, pieces)?;
                flags.push(flag("-Ldependency=", library.with_file_name("")));
                flags.push(flag(&format!("--extern={OLD_CRATE}="), library));
                flags
            }
            OldVersion::C(files) => {
                let kit = Kit::open(purpose, clang)?;
                let compile = |(number, (file, flags)): (usize, &(PathBuf, Vec<_>))| {
                    let object = self.scratch.join(format!("{purpose:?}-{number}.o"));
                    compile_c(&kit, file, flags, &object)
                };
                (0..).zip(files).map(compile).collect::<Result<_>>()?
            }
        };
        let overlay = self.draft.write(directory.join("new"), flags, false)?;
        Ok((self.source.build(purpose, clang, Some(&overlay))?, overlay))
    }

    pub fn build_natively(&self) -> Result<Vec<Product>> {
        Ok(self.build(Purpose::Confirmation)?.0)
    }
}
