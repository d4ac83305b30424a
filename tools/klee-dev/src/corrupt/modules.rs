//! Bitcode, textual IR and archives, as compilers write them and then damaged.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use klee_test_suite::process;
use klee_test_suite::toolchain::{self, DEFAULT_CLANG, LLVM_TOOLS, Language};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::campaign::TOOL_LIMIT;
use crate::corrupt::ending::{self, Ending};
use crate::corrupt::{Originals, damage};

/// Each file's name and source, and the version and the flags of its clang.
const COMPILED: [(&str, &str, u32, &[&str]); 8] = [
    ("c-O0.bc", "program.c", DEFAULT_CLANG, &[]),
    ("c-O2.bc", "program.c", DEFAULT_CLANG, &["-O2"]),
    ("c-old.bc", "program.c", 13, &["-O1"]),
    ("c.ll", "program.c", DEFAULT_CLANG, &["-O2", "-S"]),
    ("cxx-O0.bc", "program.cpp", DEFAULT_CLANG, &[]),
    ("cxx-O2.bc", "program.cpp", DEFAULT_CLANG, &["-O2"]),
    ("cxx.ll", "program.cpp", DEFAULT_CLANG, &["-S"]),
    ("library.bc", "library.c", DEFAULT_CLANG, &[]),
];
const ARCHIVED: [(&str, &[&str]); 2] = [
    ("whole.a", &["c-O2.bc", "library.bc"]),
    ("library.a", &["library.bc"]),
];
/// The file to damage, and the arguments that read it. The intact files are one directory up.
const CASES: [(&str, &[&str]); 10] = [
    ("c-O0.bc", &[LIBRARY, "c-O0.bc"]),
    ("c-O0.bc", &[LIBRARY, "--optimize", "c-O0.bc"]),
    ("c-O2.bc", &[LIBRARY, "c-O2.bc"]),
    ("c-old.bc", &[LIBRARY, "c-old.bc"]),
    ("c.ll", &[LIBRARY, "c.ll"]),
    ("cxx-O0.bc", &["cxx-O0.bc"]),
    ("cxx-O2.bc", &["cxx-O2.bc"]),
    ("cxx.ll", &["cxx.ll"]),
    ("whole.a", &["whole.a"]),
    ("library.a", &["--link-llvm-lib=library.a", "../c-O0.bc"]),
];
const LIBRARY: &str = "--link-llvm-lib=../library.bc";

pub struct Modules(PathBuf);

impl Modules {
    pub fn build(directory: &Path) -> Result<Self> {
        for (name, source, clang, flags) in COMPILED {
            compile(source, clang, flags, &directory.join(name))?;
        }
        for (name, members) in ARCHIVED {
            let mut command = Command::new(Path::new(LLVM_TOOLS).join("llvm-ar"));
            command.args(["rcs", name]).args(members);
            process::succeed(command.current_dir(directory), TOOL_LIMIT)?;
        }
        for (number, (name, arguments)) in CASES.into_iter().enumerate() {
            let trial = directory.join(format!("intact-{number}"));
            fs::create_dir(&trial)?;
            fs::copy(directory.join(name), trial.join(name))?;
            let ending = ending::of_engine(&trial, &with_output(arguments))?;
            ensure!(ending == Ending::Ran, "{name} does not run even if intact");
        }
        Ok(Self(directory.to_owned()))
    }
}

impl Originals for Modules {
    fn damage(&self, random: &mut SmallRng, directory: &Path) -> Result<Vec<String>> {
        let [(name, arguments), (donor, _)] =
            [(); 2].map(|()| CASES[random.random_range(0..CASES.len())]);
        let (mut content, donor) = (fs::read(self.0.join(name))?, fs::read(self.0.join(donor))?);
        match name.ends_with(".ll") {
            true => damage::text(random, &mut content, &donor),
            false => damage::bytes(random, &mut content, &donor),
        }
        fs::write(directory.join(name), content)?;
        Ok(with_output(arguments))
    }
}

/// Compiles a source with debug information, and the same bytes wherever the checkout is.
pub fn compile(source: &str, clang: u32, flags: &[&str], output: &Path) -> Result<()> {
    let language = Language::of(Path::new(source)).context("a source's suffix")?;
    let (mut command, include) = (
        toolchain::bitcode_compiler(language, clang),
        toolchain::include_directory(),
    );
    command
        .args(["-fdebug-compilation-dir=.", source])
        .arg(format!("-ffile-prefix-map={}=include", include.display()))
        .args(flags)
        .arg("-o")
        .arg(output)
        .current_dir(toolchain::suite_directory().join("corrupt"));
    process::succeed(&command, TOOL_LIMIT).map(drop)
}

fn with_output(arguments: &[&str]) -> Vec<String> {
    let words = ["--output-dir=run"].iter().chain(arguments);
    words.map(ToString::to_string).collect()
}
