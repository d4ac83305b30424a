//! Compiles the sources that `--program` and `--plugin` name.

use std::path::Path;

use klee_core::Config;
use klee_module::combine::Symbols;
use tempfile::TempDir;

use crate::clang::Clang;
use crate::error::{OrCannot, Result};
use crate::sources::{Language, Object, Sources, Unit};
use crate::{Request, embedded};

/// Points each companion of `config` that is a source at its bitcode, which lasts as long as the
/// directories that are returned.
pub fn compile_companions(request: &Request, config: &mut Config) -> Result<Vec<TempDir>> {
    let mut directories = Vec::new();
    for companion in &mut config.module.companions {
        if is_source(&companion.path) {
            let (scratch, mut objects) = compile(request, &companion.path)?;
            if let Some(object) = objects.pop() {
                companion.path = object.bitcode;
            }
            directories.push(scratch);
        }
    }
    Ok(directories)
}

fn is_source(file: &Path) -> bool {
    Language::of(file).is_some_and(|language| language != Language::Bitcode)
}

/// Gives a companion's objects, with a directory that holds them and `include/klee/klee.h`.
pub(crate) fn compile(request: &Request, file: &Path) -> Result<(TempDir, Vec<Object>)> {
    let scratch = tempfile::Builder::new().prefix("klee-").tempdir();
    let scratch = scratch.or_cannot("create a directory in", std::env::temp_dir())?;
    embedded::unpack(embedded::HEADER, scratch.path())?;
    if !is_source(file) {
        return Ok((scratch, vec![bitcode_object(file)?]));
    }
    let sources = Sources {
        files: vec![file.to_owned()],
        database: None,
        ..request.sources.clone()
    };
    let clang = Clang::find(request.clang.as_deref())?;
    let objects = sources.compile(&clang, scratch.path(), &[])?;
    Ok((scratch, objects))
}

pub(crate) fn bitcode_object(file: &Path) -> Result<Object> {
    let symbols = Symbols::of(file)?;
    let unit = Unit {
        directory: std::env::current_dir().or_cannot("find", "the current directory")?,
        file: file.to_owned(),
        language: Language::Bitcode,
        flags: Vec::from_iter(symbols.triple.starts_with('i').then(|| "-m32".into())),
        expanded: None,
    };
    Ok(Object {
        bitcode: unit.path(),
        unit,
        symbols,
    })
}
