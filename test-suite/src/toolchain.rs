//! Where the tools and compilers are, and the flags that every program is built with.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The clang that matches the engine's LLVM.
pub const DEFAULT_CLANG: u32 = 19;

/// Holds `FileCheck`, `not`, `split-file` and the `llvm-*` tools.
pub const LLVM_TOOLS: &str = "/usr/lib/llvm-19/bin";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Ir,
}

impl Language {
    pub fn of(source: &Path) -> Option<Self> {
        match source.extension().and_then(OsStr::to_str)? {
            "c" => Some(Self::C),
            "cpp" => Some(Self::Cxx),
            "ll" => Some(Self::Ir),
            _ => None,
        }
    }
}

/// The `test-suite` directory.
pub fn suite_directory() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The directory that holds `klee/klee.h`.
pub fn include_directory() -> PathBuf {
    suite_directory().with_file_name("runtime").join("include")
}

/// The directory of the tools under test: `KLEE_TOOLS`, or else that of this build.
pub fn tool_directory() -> PathBuf {
    let chosen = env::var_os("KLEE_TOOLS").and_then(|path| std::path::absolute(path).ok());
    chosen.unwrap_or_else(|| klee_runtest::DIRECTORY.into())
}

/// The clang that makes a program test's bitcode: `KLEE_TEST_CLANG`, or else the default one.
pub fn chosen_clang() -> u32 {
    let chosen = env::var("KLEE_TEST_CLANG").ok();
    chosen
        .and_then(|it| it.parse().ok())
        .unwrap_or(DEFAULT_CLANG)
}

/// A compiler that writes bitcode the way the tutorial does. Later flags override these.
pub fn bitcode_compiler(language: Language, version: u32) -> Command {
    let mut command = clang(language, version);
    command.args(["-emit-llvm", "-c", "-Xclang", "-disable-O0-optnone"]);
    command
}

/// A compiler that links an executable with libkleeRuntest.
pub fn native_compiler(language: Language) -> Command {
    let i386 = format!("{}/../lib/klee/i386", klee_runtest::DIRECTORY);
    let mut command = clang(language, DEFAULT_CLANG);
    command
        .args(["-w", "-L", klee_runtest::DIRECTORY])
        .args(["-Xlinker", "-rpath", "-Xlinker", klee_runtest::DIRECTORY])
        // These are for -m32. The linker and the loader pass over a library of the other kind.
        .args(["-L", &i386, "-Xlinker", "-rpath", "-Xlinker", &i386])
        .args(["-lkleeRuntest", "-lm"]);
    command
}

fn clang(language: Language, version: u32) -> Command {
    let mut command = Command::new(match language {
        Language::C | Language::Ir => format!("clang-{version}"),
        Language::Cxx => format!("clang++-{version}"),
    });
    command.arg("-I").arg(include_directory());
    command.args(["-g", "-O0"]);
    command
}
