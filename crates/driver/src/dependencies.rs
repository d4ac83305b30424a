//! The user's files that a program was compiled from, so that a resumed run can tell if one changed.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use klee_checkpoint::Source;

use crate::sources::Object;

/// Has clang write a rule for make beside its output, with all headers but the system's.
pub(crate) const FLAG: &str = "-MMD";

pub(crate) fn of(objects: &[Object]) -> Vec<Source> {
    let mut paths = BTreeSet::new();
    for Object { unit, bitcode, .. } in objects {
        paths.insert(unit.path());
        // Bitcode is not compiled, and so has no rule.
        if *bitcode != unit.path() {
            let rule = fs::read(bitcode.with_extension("d")).unwrap_or_default();
            let headers = words_in(&rule).into_iter().skip(2);
            paths.extend(headers.map(|header| unit.directory.join(header)));
        }
    }
    paths.into_iter().filter_map(Source::read).collect()
}

/// The target with its colon, the source, and the headers.
fn words_in(mut rule: &[u8]) -> Vec<PathBuf> {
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
