//! Lists the files of `runtime/` for the tool to carry inside itself.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

const RUNTIME: &str = "../../runtime";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={RUNTIME}");
    let root = Path::new(RUNTIME).canonicalize()?;
    let (mut unread, mut files) = (vec![root.clone()], Vec::new());
    while let Some(directory) = unread.pop() {
        for entry in fs::read_dir(directory)? {
            let path = entry?.path();
            match path.is_dir() {
                true => unread.push(path),
                false => files.push(path),
            }
        }
    }
    files.sort();
    let mut list = String::new();
    for path in files {
        let name = path.strip_prefix(&root)?;
        writeln!(list, "({name:?}, include_bytes!({path:?})),")?;
    }
    let output = PathBuf::from(env::var("OUT_DIR")?).join("sources.rs");
    Ok(fs::write(output, format!("&[{list}]"))?)
}
