//! What a build has made, and the harnesses in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use klee_module::rust::PROOF_PREFIX;
use serde::{Deserialize, Serialize};

use super::kit::{self, Kit, Purpose, TARGET, flag};
use super::linker::ROOT_FLAG;
use crate::error::{DriverError, OrCannot, Result};
use crate::files;
use crate::harness::FUZZER_ENTRY;

/// One linked crate.
pub(super) struct Product {
    /// The name of its target.
    pub name: String,
    /// Tells it from every other product, and is the same in builds for any purpose.
    pub id: String,
    /// An executable, or in a build for the engine the file of its [`Contents`].
    pub path: PathBuf,
    /// The kinds of harness that are taken from another build of the crate.
    pub left_out: &'static [Kind],
}

/// What our linker writes in place of an executable.
#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    pub module: PathBuf,
    /// Each entry function, with the `cover!` statements that it may reach.
    pub entries: Vec<(String, BTreeSet<String>)>,
}

impl Contents {
    pub fn write(&self, path: &Path) -> Result {
        let text = serde_json::to_vec(self).map_err(|error| DriverError::malformed(path, error))?;
        files::write(path, text)
    }

    fn read(path: &Path) -> Result<Self> {
        let text = fs::read(path).or_cannot("read", path)?;
        serde_json::from_slice(&text).map_err(|error| DriverError::malformed(path, error))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Proof,
    /// A proof that was generated for a function.
    Function,
    FuzzTarget,
    Main,
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Proof => "proof",
            Self::Function => "function",
            Self::FuzzTarget => "fuzz target",
            Self::Main => "main",
        })
    }
}

pub(super) struct Harness {
    /// What the user knows it as. No two harnesses have the same.
    pub name: String,
    pub kind: Kind,
    /// The path of a proof with its crate, or else the name of the target.
    pub path: String,
    /// The [`Product::id`] of its crate.
    pub product: String,
    pub module: PathBuf,
    pub covers: BTreeSet<String>,
    /// A limit of its own, which holds in place of the user's.
    pub time_limit: Option<Duration>,
}

impl Harness {
    /// The function of the module at which a proof starts.
    pub fn entry(&self) -> String {
        format!("{PROOF_PREFIX}{}", self.path)
    }
}

pub(super) fn harnesses(products: &[Product]) -> Result<Vec<Harness>> {
    let mut all = Vec::new();
    for product in products {
        let contents = Contents::read(&product.path)?;
        for (entry, covers) in contents.entries {
            let (kind, path) = match entry.strip_prefix(PROOF_PREFIX) {
                Some(path) => (Kind::Proof, path.to_owned()),
                None if entry == FUZZER_ENTRY => (Kind::FuzzTarget, product.name.clone()),
                None if entry == "main" => (Kind::Main, product.name.clone()),
                None => continue,
            };
            if product.left_out.contains(&kind) {
                continue;
            }
            all.push(Harness {
                name: path.clone(),
                kind,
                path,
                product: product.id.clone(),
                module: contents.module.clone(),
                covers,
                time_limit: None,
            });
        }
    }
    let proofs = all.iter().filter(|it| it.kind == Kind::Proof);
    let has_one_crate = BTreeSet::from_iter(proofs.map(|it| &it.product)).len() == 1;
    let mut taken = BTreeSet::new();
    for harness in &mut all {
        let short = harness.path.split_once("::").filter(|_| has_one_crate);
        let name = short.map_or(&*harness.path, |(_, rest)| rest);
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let mut names = [name.to_owned()].into_iter().chain(numbered);
        harness.name = (names.find(|it| taken.insert(it.clone()))).unwrap_or_default();
    }
    Ok(all)
}

/// Links a library's `rlib` into a program that does nothing else, unless that is up to date.
/// `search_flags` say where its dependencies are.
pub(super) fn link_library(
    kit: &Kit,
    rlib: &Path,
    search_flags: &[std::ffi::OsString],
) -> Result<PathBuf> {
    let (source, output) = (rlib.with_extension("rs"), rlib.with_extension("linked"));
    // Cargo puts an older rlib back when the features change back, so only the same time will do.
    let time = |path: &Path| path.metadata().and_then(|it| it.modified());
    let built_at = time(rlib).or_cannot("read", rlib)?;
    if time(&output).is_ok_and(|it| it == built_at) {
        return Ok(output);
    }
    files::write(&source, "extern crate klee_root;\nfn main() {}\n")?;
    let mut rustc = kit::rustc();
    kit.add_flags(&mut rustc);
    rustc
        .args(["--crate-name=klee_program", "--target", TARGET])
        .args(search_flags);
    if kit.purpose == Purpose::Engine {
        rustc.arg(flag(&format!("-Clink-arg={ROOT_FLAG}"), rlib));
    }
    rustc.arg(flag("--extern=klee_root=", rlib)).arg(source);
    kit::compile(rustc.arg("-o").arg(&output), rlib.display())?;
    let stamped = fs::File::open(&output).and_then(|file| file.set_modified(built_at));
    stamped.or_cannot("write", &output)?;
    Ok(output)
}
