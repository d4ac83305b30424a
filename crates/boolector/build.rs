//! Compiles the Boolector sources that `boolector-sys` ships, with CaDiCaL as their SAT solver.
//!
//! That crate's own vendored build downloads code, so it stays off. Nothing here uses the network.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A package whose only purpose is to make cargo say where it keeps `boolector-sys`. Asking about
/// the real workspace would need crates that `cargo install` has not fetched.
const PROBE_MANIFEST: &str = r#"
[workspace]

[package]
name = "probe"
edition = "2024"

[lib]
path = "Cargo.toml"

[dependencies]
boolector-sys = "=0.7.2"
"#;

/// Sources that need libraries which we do not build.
const LEFT_OUT: &str = "parser/btorbtor2.c";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=c");
    // Clippy links nothing, and would otherwise compile a copy of its own.
    if cfg!(clippy) {
        return Ok(());
    }
    let sources = boolector_sys_directory()?.join("boolector/src");
    cc::Build::new()
        .files(library_files(&sources)?)
        .file("c/no_btor2.c")
        .include("c")
        .include(&sources)
        .std("gnu99")
        .define("NDEBUG", None)
        .define("NBTORLOG", None)
        .define("BTOR_USE_CADICAL", None)
        .opt_level(2)
        .debug(false)
        .warnings(false)
        .cargo_warnings(false)
        .try_compile("boolector")?;
    Ok(())
}

fn boolector_sys_directory() -> Result<PathBuf> {
    let probe = PathBuf::from(env::var("OUT_DIR")?).join("probe");
    fs::create_dir_all(&probe)?;
    let manifest = probe.join("Cargo.toml");
    fs::write(&manifest, PROBE_MANIFEST)?;
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--offline", "--format-version=1"])
        .arg("--manifest-path")
        .arg(&manifest)
        .output()?;
    if !output.status.success() {
        let reason = String::from_utf8_lossy(&output.stderr);
        return Err(format!("cargo cannot locate boolector-sys: {reason}").into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let directory = packages
        .find(|package| package["name"] == "boolector-sys")
        .and_then(|package| Path::new(package["manifest_path"].as_str()?).parent())
        .ok_or("cargo does not list boolector-sys")?;
    Ok(directory.to_owned())
}

/// The C files in the first list of Boolector's `CMakeLists.txt`, which is the library's.
fn library_files(sources: &Path) -> Result<Vec<PathBuf>> {
    let lists = fs::read_to_string(sources.join("CMakeLists.txt"))?;
    let (list, _) = lists
        .split_once("set(libboolector_src_files")
        .and_then(|(_, rest)| rest.split_once(')'))
        .ok_or("Boolector's CMakeLists.txt does not list the library's files")?;
    Ok(list
        .split_whitespace()
        .filter(|file| file.ends_with(".c") && *file != LEFT_OUT)
        .map(|file| sources.join(file))
        .collect())
}
