//! What it takes to compile for a microcontroller: its flags, its headers and its C library.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use klee_module::Architecture;
use klee_support::programs::on_search_path;

use crate::clang::Clang;
use crate::error::Result;
use crate::{embedded, harness};

/// Where Debian has newlib's headers, which serve every target.
const NEWLIB_HEADERS: &str = "/usr/include/newlib";

pub(crate) fn architecture(triple: &str) -> Architecture {
    let processor = triple.split('-').next().unwrap_or_default();
    Architecture::of_triple(
        triple,
        if processor.is_empty() || processor.contains("64") {
            64
        } else {
            32
        },
    )
}

/// The target that `flags` ask for, if it is that of firmware.
pub(crate) fn target_in(flags: &[OsString]) -> Option<&str> {
    let target = flags
        .iter()
        .rev()
        .find_map(|flag| flag.to_str()?.strip_prefix("--target="));
    target.filter(|target| architecture(target).is_embedded())
}

/// The flags that go before those of a file for `target`.
pub(crate) fn default_flags(target: &str) -> Vec<OsString> {
    let has_newlib = !target.contains("linux") && Path::new(NEWLIB_HEADERS).is_dir();
    let headers = has_newlib.then_some(["-idirafter", NEWLIB_HEADERS]);
    headers.into_iter().flatten().map(OsString::from).collect()
}

/// The flags with which clang compiles as a build's `compiler` does for `target`, or `None` if that is
/// no firmware. `flags` are the build's own.
pub(crate) fn flags_of_cross_compiler(
    target: &str,
    compiler: Option<&Path>,
    flags: &[OsString],
) -> Option<Vec<OsString>> {
    // One compiler serves both widths of RISC-V.
    let width = flags
        .iter()
        .rev()
        .find_map(|flag| flag.to_str()?.strip_prefix("-march=rv")?.get(..2));
    let triple = match (
        target.starts_with("riscv") && !target.contains("linux"),
        width,
    ) {
        (true, Some(width)) => format!("riscv{width}-unknown-elf"),
        (true, None) if !target.starts_with("riscv64") => "riscv32-unknown-elf".to_owned(),
        _ => target.to_owned(),
    };
    if !architecture(&triple).is_embedded() || target.contains(' ') {
        return None;
    }
    let mut own = vec![OsString::from(format!("--target={triple}"))];
    let is_gcc = compiler.is_some_and(|it| !it.to_string_lossy().contains("clang"));
    // gcc gives an enum the smallest type that holds it, on ARM without an operating system.
    own.extend(
        (is_gcc && triple.starts_with("arm") && !triple.contains("linux"))
            .then(|| "-fshort-enums".into()),
    );
    let installed = compiler.and_then(|it| {
        if it.is_absolute() {
            Some(it.to_owned())
        } else {
            on_search_path(it.to_str()?)
        }
    });
    let headers =
        installed.and_then(|it| Some(it.parent()?.parent()?.join(target).join("include")));
    own.extend(
        headers
            .filter(|it| it.is_dir())
            .into_iter()
            .flat_map(|it| ["-isystem".into(), it.into()]),
    );
    Some(own)
}

/// The part of the C library that is compiled for the target itself, if that is firmware.
pub(crate) fn library(triple: &str, clang: &Clang, scratch: &Path) -> Result<Option<PathBuf>> {
    let compile = || harness::compile_runtime(embedded::NEWLIB, clang, triple, &[], scratch);
    architecture(triple).is_embedded().then(compile).transpose()
}
