//! Compiles the libraries that klee-replay preloads to play a test's peers, clock and random bytes.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=CC");
    println!("cargo::rerun-if-changed=src/waiting.h");
    build("peers", &["src/peers.c", "src/waiting.c"])?;
    build("chance", &["src/chance.c"])
}

fn build(name: &str, sources: &[&str]) -> Result<(), Box<dyn Error>> {
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
    }
    let compiler = env::var("CC").unwrap_or_else(|_| "cc".to_owned());
    let directory = PathBuf::from(env::var("OUT_DIR")?);
    let compile = |target: &str, library: &str| {
        Command::new(&compiler)
            .args(["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", target])
            .args(sources)
            .args(["-shared", "-fPIC", "-o"])
            .arg(directory.join(library))
            .status()
            .map(|status| status.success())
            .map_err(|error| format!("cannot run the C compiler '{compiler}': {error}"))
    };
    if !compile("-m64", &format!("{name}.so"))? {
        return Err(format!("the library {name} does not compile").into());
    }
    // A compiler without 32-bit libraries leaves it empty, which klee-replay says when it needs it.
    let for_i386 = format!("{name}-i386.so");
    if !compile("-m32", &for_i386)? {
        fs::write(directory.join(for_i386), [])?;
    }
    Ok(())
}
