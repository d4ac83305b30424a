//! Compiles `host/` to the executable that the crate carries inside itself.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=host");
    let mut sources = Vec::new();
    for entry in fs::read_dir("host")? {
        sources.push(entry?.path());
    }
    sources.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    sources.sort();
    let libffi = pkg_config::Config::new()
        .cargo_metadata(false)
        .probe("libffi")?;
    let status = cc::Build::new()
        .includes(&libffi.include_paths)
        .opt_level(2)
        .try_get_compiler()?
        .to_command()
        .args(["-std=gnu17", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"])
        // The compiler must not turn the allocator in `blocks.c` into calls of itself.
        .args(["-fno-builtin", "-fPIC", "-pie", "-s", "-o"])
        .arg(PathBuf::from(env::var("OUT_DIR")?).join("host"))
        .args(sources)
        .args(
            libffi
                .link_paths
                .iter()
                .flat_map(|path| ["-L".as_ref(), path.as_os_str()]),
        )
        .args(["-lffi", "-Wl,--no-as-needed", "-lm"])
        .status()?;
    Ok(status
        .success()
        .then_some(())
        .ok_or("cannot compile host/")?)
}
