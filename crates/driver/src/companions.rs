//! Compiles the sources that `--program` and `--plugin` name.

use klee_core::Config;
use tempfile::TempDir;

use crate::clang::Clang;
use crate::error::{OrCannot, Result};
use crate::sources::{Language, Sources};
use crate::{Request, embedded};

/// Points each companion of `config` that is a source at its bitcode, which lasts as long as the
/// directories that are returned.
pub fn compile_companions(request: &Request, config: &mut Config) -> Result<Vec<TempDir>> {
    let mut directories = Vec::new();
    for companion in &mut config.module.companions {
        if Language::of(&companion.path).is_none_or(|language| language == Language::Bitcode) {
            continue;
        }
        let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
        let scratch = scratch.or_cannot("create a directory in", std::env::temp_dir())?;
        embedded::unpack(embedded::HEADER, scratch.path())?;
        let sources = Sources {
            files: vec![companion.path.clone()],
            database: None,
            ..request.sources.clone()
        };
        let clang = Clang::find(request.clang.as_deref())?;
        if let Some(object) = sources.compile(&clang, scratch.path(), &[])?.pop() {
            companion.path = object.bitcode;
        }
        directories.push(scratch);
    }
    Ok(directories)
}
