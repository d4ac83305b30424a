//! Compiles libkleeRuntest and puts it beside the tools, with the usual links to it.

use std::error::Error;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SONAME: &str = "libkleeRuntest.so.1.0";
const LINK_NAME: &str = "libkleeRuntest.so";
const SOURCES: [&str; 6] = [
    "concrete.c",
    "inputs.c",
    "ktest.c",
    "memory.c",
    "posix_objects.c",
    "reports.c",
];

fn main() -> Result<(), Box<dyn Error>> {
    for input in SOURCES.into_iter().chain(["runtest.h", "../include"]) {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=CC");

    // OUT_DIR is PROFILE/build/PACKAGE/out, and the tools are in PROFILE.
    let scratch = PathBuf::from(env::var("OUT_DIR")?);
    let tools = scratch.ancestors().nth(3).ok_or("OUT_DIR is too short")?;
    println!("cargo::rustc-env=TOOL_DIRECTORY={}", tools.display());

    let compiler = env::var("CC").unwrap_or_else(|_| "cc".to_owned());
    let status = Command::new(&compiler)
        .args(["-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror"])
        .args(["-shared", "-fPIC", "-I../include"])
        .arg(format!("-Wl,-soname,{SONAME}"))
        .args(SOURCES)
        .arg("-o")
        .arg(scratch.join(SONAME))
        .status()
        .map_err(|error| format!("cannot run the C compiler '{compiler}': {error}"))?;
    if !status.success() {
        return Err("libkleeRuntest does not compile".into());
    }

    // Renaming replaces the files without disturbing a program that has them loaded.
    symlink(SONAME, scratch.join(LINK_NAME))?;
    for name in [SONAME, LINK_NAME] {
        fs::rename(scratch.join(name), tools.join(name))?;
    }
    Ok(())
}
