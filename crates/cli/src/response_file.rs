//! Replaces each `@file` on a command line by the words in that file.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use klee_support::text;

/// Deeper nesting than this can only be a file that includes itself.
const DEEPEST_NESTING: usize = 32;

pub(super) fn expand(mut words: impl Iterator<Item = OsString>) -> Result<Vec<OsString>, String> {
    let mut expanded = Vec::from_iter(words.next());
    for word in words {
        push_expansion(word, 0, &mut expanded)?;
    }
    Ok(expanded)
}

fn push_expansion(word: OsString, depth: usize, words: &mut Vec<OsString>) -> Result<(), String> {
    let Some(name) = word.as_bytes().strip_prefix(b"@") else {
        words.push(word);
        return Ok(());
    };
    let path = Path::new(OsStr::from_bytes(name));
    let problem = |reason: &str| format!("cannot expand '@{}': {reason}", path.display());
    let content = match text::read(path) {
        Ok(content) => content,
        // As in LLVM, this keeps a program argument such as `@home` usable.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            words.push(word);
            return Ok(());
        }
        Err(error) => return Err(problem(&text::reason(&error))),
    };
    if depth == DEEPEST_NESTING {
        return Err(problem("it includes itself"));
    }
    for inner in shlex::bytes::split(&content).ok_or_else(|| problem("a quote is not closed"))? {
        push_expansion(OsString::from_vec(inner), depth + 1, words)?;
    }
    Ok(())
}
