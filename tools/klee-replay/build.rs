//! Compiles the library that klee-replay preloads to play a test's symbolic peers.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/peers.c");
    println!("cargo::rerun-if-env-changed=CC");
    let compiler = env::var("CC").unwrap_or_else(|_| "cc".to_owned());
    let status = Command::new(&compiler)
        .args(["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror"])
        .args(["-shared", "-fPIC", "src/peers.c", "-o"])
        .arg(PathBuf::from(env::var("OUT_DIR")?).join("peers.so"))
        .status()
        .map_err(|error| format!("cannot run the C compiler '{compiler}': {error}"))?;
    if !status.success() {
        return Err("src/peers.c does not compile".into());
    }
    Ok(())
}
