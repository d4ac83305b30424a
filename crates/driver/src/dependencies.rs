//! The user's files that a program was compiled from, so that a resumed run can tell if one changed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use klee_checkpoint::Source;

use crate::sources::Object;

/// Has clang write a rule for make beside its output, with all headers but the system's.
pub(crate) const FLAG: &str = "-MMD";

/// What is under `scratch` was made for this run, and is left out.
pub(crate) fn of(objects: &[Object], scratch: &Path) -> Vec<Source> {
    let mut paths = BTreeSet::new();
    for object in objects {
        paths.insert(object.unit.path());
        paths.extend(headers(object));
    }
    let scratch = crate::files::resolve(scratch);
    paths.retain(|path| !crate::files::resolve(path).starts_with(&scratch));
    paths.into_iter().filter_map(Source::read).collect()
}

pub(crate) fn headers(Object { unit, bitcode, .. }: &Object) -> Vec<PathBuf> {
    // Bitcode is not compiled, and so has no rule.
    let rule = (*bitcode != unit.path()).then(|| fs::read(bitcode.with_extension("d")));
    let words = words_in(&rule.and_then(Result::ok).unwrap_or_default());
    words
        .iter()
        .skip(2)
        .map(|header| unit.directory.join(header))
        .collect()
}

/// The target with its colon, the source, and the headers.
pub(crate) fn words_in(mut rule: &[u8]) -> Vec<PathBuf> {
    let (mut words, mut word) = (Vec::new(), Vec::new());
    loop {
        rule = match rule {
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', b'\n', rest @ ..] | [b' ' | b'\n', rest @ ..] => {
                if !word.is_empty() {
                    words.push(OsString::from_vec(std::mem::take(&mut word)).into());
                }
                rest
            }
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
            [] => return words,
        }
    }
}
