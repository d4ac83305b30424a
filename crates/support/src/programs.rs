//! Finds the programs that a tool runs.
//!
//! Invariant: another of our tools is looked for beside this one first, so that both are of one release.

use std::env;
use std::path::{self, PathBuf};

pub fn beside_this_one(name: &str) -> Option<PathBuf> {
    let path = env::current_exe().ok()?.with_file_name(name);
    path.is_file().then_some(path)
}

/// The absolute path of the program that `PATH` gives for `name`.
pub fn on_search_path(name: &str) -> Option<PathBuf> {
    path::absolute(which::which(name).ok()?).ok()
}

/// The `klee` beside this tool, or else its bare name, which each machine looks up for itself.
pub fn engine() -> PathBuf {
    beside_this_one("klee").unwrap_or_else(|| "klee".into())
}
