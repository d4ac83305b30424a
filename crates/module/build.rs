//! Compiles `src/llvm/debug_nodes.cpp` against the LLVM that `llvm-sys` links.

use std::env;
use std::error::Error;
use std::process::Command;

const SOURCE: &str = "src/llvm/debug_nodes.cpp";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let llvm_config = env::var_os("DEP_LLVM_19_CONFIG_PATH").ok_or("llvm-sys found no LLVM 19")?;
    let flags = Command::new(llvm_config).arg("--cxxflags").output()?;
    let mut build = cc::Build::new();
    for flag in str::from_utf8(&flags.stdout)?.split_whitespace() {
        // As system headers, LLVM's give no warnings.
        match flag.strip_prefix("-I") {
            Some(directory) => build.flag("-isystem").flag(directory),
            None => build.flag(flag),
        };
    }
    build.cpp(true).file(SOURCE).try_compile("debug_nodes")?;
    Ok(())
}
