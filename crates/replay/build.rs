//! Compiles the library that klee-replay preloads to play a test's symbolic peers.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/peers.c");
    println!("cargo::rerun-if-env-changed=CC");
    let compiler = env::var("CC").unwrap_or_else(|_| "cc".to_owned());
    let directory = PathBuf::from(env::var("OUT_DIR")?);
    let compile = |target: &str, library: &str| {
        Command::new(&compiler)
            .args(["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", target])
            .args(["-shared", "-fPIC", "src/peers.c", "-o"])
            .arg(directory.join(library))
            .status()
            .map(|status| status.success())
            .map_err(|error| format!("cannot run the C compiler '{compiler}': {error}"))
    };
    if !compile("-m64", "peers.so")? {
        return Err("src/peers.c does not compile".into());
    }
    // A compiler without 32-bit libraries leaves it empty, which klee-replay says when it needs it.
    if !compile("-m32", "peers-i386.so")? {
        fs::write(directory.join("peers-i386.so"), [])?;
    }
    Ok(())
}
