//! Writes and names files, with errors that say which.

use std::path::{Path, PathBuf};
use std::{env, fs};

use klee_support::records::coverage::normalise_path;

use crate::error::{OrCannot, Result};

/// Writes a file, and makes the directories on the way to it.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result {
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory).or_cannot("create", directory)?;
    }
    fs::write(path, contents).or_cannot("write", path)
}

/// Makes `directory`, or removes from it the tests that were exported before the run was resumed.
pub(crate) fn make_room_for_tests(directory: &Path) -> Result {
    fs::create_dir_all(directory).or_cannot("create", directory)?;
    for entry in fs::read_dir(directory).or_cannot("read", directory)? {
        let path = entry.or_cannot("read", directory)?.path();
        let name = path.file_prefix().unwrap_or_default().to_string_lossy();
        if (name.strip_prefix("test")).is_some_and(|number| number.parse::<u64>().is_ok()) {
            fs::remove_file(&path).or_cannot("remove", &path)?;
        }
    }
    Ok(())
}

/// The directory for what is kept between runs, if the user has one.
pub(crate) fn cache_directory() -> Option<PathBuf> {
    let variable = |name| Some(PathBuf::from(env::var_os(name)?)).filter(|it| it.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    Some(cache?.join("klee"))
}

/// Where compiled, linked and lowered code is kept.
pub(crate) fn code_cache() -> Option<PathBuf> {
    Some(cache_directory()?.join("bitcode"))
}

/// The one absolute name of a file, or a tidy one if it does not exist.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| normalise_path(path))
}
