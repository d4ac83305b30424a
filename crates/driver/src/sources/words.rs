//! Splits a build's command lines into words.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use klee_support::text;

/// Deeper nesting than this can only be a response file that includes itself.
const DEEPEST_NESTING: usize = 32;

pub(super) fn split(line: &[u8]) -> Result<Vec<Vec<u8>>, &'static str> {
    shlex::bytes::split(line).ok_or("a quote is not closed")
}

/// Replaces each `@file` by the words in that file.
pub(super) fn expand(written: Vec<Vec<u8>>, directory: &Path) -> Result<Vec<OsString>, String> {
    let mut words = Vec::new();
    expand_into(written, directory, 0, &mut words)?;
    Ok(words)
}

fn expand_into(
    written: Vec<Vec<u8>>,
    directory: &Path,
    depth: usize,
    words: &mut Vec<OsString>,
) -> Result<(), String> {
    for word in written {
        let Some(name) = word.strip_prefix(b"@") else {
            words.push(OsString::from_vec(word));
            continue;
        };
        let path = directory.join(OsString::from_vec(name.to_vec()));
        // CMake lists these for C++ modules, and writes them only while it builds.
        if path.extension().is_some_and(|suffix| suffix == "modmap") {
            continue;
        }
        let problem = |reason: &str| format!("response file {}: {reason}", path.display());
        if depth == DEEPEST_NESTING {
            return Err(problem("it includes itself"));
        }
        let contents = text::read(&path).map_err(|error| problem(&text::reason(&error)))?;
        expand_into(
            split(&contents).map_err(problem)?,
            directory,
            depth + 1,
            words,
        )?;
    }
    Ok(())
}
