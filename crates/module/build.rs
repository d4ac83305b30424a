//! Links LLVM, and compiles `src/llvm/debug_nodes.cpp` against it.
//!
//! The engine uses a quarter of LLVM. Linking that statically saves the loading of the shared
//! library and of those that it needs, which would be most of a short run. The same goes for
//! libstdc++.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCE: &str = "src/llvm/debug_nodes.cpp";
const PREFIX_VARIABLE: &str = "LLVM_SYS_191_PREFIX";
const COMPONENTS: [&str; 3] = ["irreader", "linker", "passes"];
/// The system libraries that those components call. Their plain names would need further packages.
const COMPRESSORS: [(&str, &str); 2] = [("-lz", "libz.so.1"), ("-lzstd", "libzstd.so.1")];

struct LlvmConfig(PathBuf);

impl LlvmConfig {
    fn find() -> Option<Self> {
        let chosen = env::var_os(PREFIX_VARIABLE).map(|it| Path::new(&it).join("bin/llvm-config"));
        let usual = ["llvm-config-19", "llvm-config19", "llvm-config"].map(PathBuf::from);
        let is_19 = |it: &Self| {
            it.ask(&["--version"])
                .is_some_and(|it| it.starts_with("19."))
        };
        chosen.into_iter().chain(usual).map(Self).find(is_19)
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new(&self.0).args(arguments).output().ok()?;
        output.status.success().then_some(())?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
    }

    /// Gives `None` if the installation lacks the libraries of that `form`.
    fn libraries(&self, form: &str, question: &str) -> Option<Vec<String>> {
        let answer = self.ask(&[&[form, question], &COMPONENTS[..]].concat())?;
        Some(answer.split_whitespace().map(String::from).collect())
    }

    /// Gives whether LLVM is linked statically.
    fn link(&self) -> Option<bool> {
        println!(
            "cargo::rustc-link-search=native={}",
            self.ask(&["--libdir"])?
        );
        let (kind, flags) = match self.libraries("--link-static", "--libs") {
            Some(flags) => ("static:-bundle", flags),
            None => ("dylib", self.libraries("--link-shared", "--libs")?),
        };
        for name in flags.iter().filter_map(|flag| flag.strip_prefix("-l")) {
            println!("cargo::rustc-link-lib={kind}={name}");
        }
        let needed = self.libraries("--link-static", "--system-libs");
        for (flag, file) in COMPRESSORS {
            if needed.iter().flatten().any(|it| it == flag) {
                println!("cargo::rustc-link-lib=dylib:+verbatim={file}");
            }
        }
        Some(kind != "dylib")
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
    let llvm = LlvmConfig::find().ok_or_else(|| {
        format!("LLVM 19 is missing; install llvm-19-dev, or set {PREFIX_VARIABLE}")
    })?;
    let flags = llvm.ask(&["--cxxflags"]).ok_or("llvm-config fails")?;
    let mut build = cc::Build::new();
    for flag in flags.split_whitespace() {
        // As system headers, LLVM's give no warnings.
        match flag.strip_prefix("-I") {
            Some(directory) => build.flag("-isystem").flag(directory),
            None => build.flag(flag),
        };
    }
    build.cpp(true).cpp_link_stdlib(None);
    build.file(SOURCE).try_compile("debug_nodes")?;
    let is_static = llvm.link().ok_or("llvm-config names no libraries")?;
    match static_cxx_library(&build).filter(|_| is_static) {
        Some(directory) => {
            println!("cargo::rustc-link-search=native={}", directory.display());
            println!("cargo::rustc-link-lib=static:-bundle=stdc++");
        }
        None => println!("cargo::rustc-link-lib=stdc++"),
    }
    Ok(())
}

/// The directory of the compiler's archive of libstdc++, if it has one.
fn static_cxx_library(build: &cc::Build) -> Option<PathBuf> {
    let mut compiler = build.get_compiler().to_command();
    let answer = compiler.arg("-print-file-name=libstdc++.a").output().ok()?;
    let archive = PathBuf::from(String::from_utf8(answer.stdout).ok()?.trim());
    Some(archive.parent().filter(|_| archive.is_absolute())?.into())
}
